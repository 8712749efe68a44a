// `LookBack`, with each prefix grouped as the pairwise sum of all the shares before it.
//
// A tile reads the sums of its earlier mates, and adds them up into one block for each set bit of
// its rank. The groups form a Fenwick tree: the last tile of each posts the sum of the largest
// aligned block of groups that ends there, and a tile reads one such for each set bit of its
// group's number. Any power of two as the size of a group or of a tile gives the same blocks, so
// tuning changes no bit.
//
// Later tiles wait for every step that this one warp takes, and its shuffles queue behind the other
// warps' loads. So few of them depend on each other, and none is under a condition.
#pragma once

#include "device/board.h"
#include "functional.h"
#include "tuning/one_pass.h"
#include "warp/tree_scan.h"

namespace anywarp {

// `tile` is a ticket of `board`, out of `tiles`.
template <class T>
struct TreeLookBack {
  Board board;
  u32 tile, tiles;

  // One whole warp calls, as early as it can.
  AW_DEVICE void publish(const T& total) const {
    if (tile + 1 < tiles && lane_id() == 0) board.post(tile, 1, total);
  }

  // One whole warp calls, with the published `total` in every lane. If `wanted`, each lane calls
  // `visit` with the sum of each block of earlier tiles, from the nearest and smallest on.
  template <class Op, class Visit>
  AW_DEVICE void climb(T total, Op op, bool wanted, Visit visit) const {
    const u32 lane = lane_id(), rank = tile % group_size, group = tile / group_size;
    const bool closes = rank == group_size - 1 && tile + 1 < tiles;
    if (!closes && !wanted) return;

    Awaited mate = {tile - rank + lane, lane < rank};
    const u64 above = u64(group) >> lane;
    Awaited node = {tiles + u32(above << lane) - 1, bool(above & 1)};
    const auto poll_while = [&](auto lacks) {
      for (; any(lacks()); target::pause()) {
        fetch(mate);
        fetch(node);
        mate.lacks &= board.open(mate.copy).state == 0;
        node.lacks &= board.open(node.copy).state == 0;
      }
    };

    poll_while([&] { return mate.lacks; });
    T mates = board.open(mate.copy).value;  // The sum of the `half` mates from this lane's on.
    T blocks[mate_levels];
    detail::repeat<T, mate_levels>([&](int level) {
      const u32 half = 1 << level;
      blocks[level] = shuffle(mates, rank & -2 * half);
      const T next = shuffle_down(mates, half);
      if (lane % (2 * half) == 0 && lane + 2 * half <= rank) mates = op(mates, next);
    });

    const auto visit_nodes = [&](u32 levels, auto use) {
      poll_while([&] { return node.lacks && u64(levels) >> lane & 1; });
      visit_lanes(levels, board.open(node.copy).value, use);
    };
    if (closes) {
      // It waits only for the nodes that its own includes, or the groups would form one long chain.
      const auto add = [&](const T& block) { total = op(block, total); };
      detail::repeat<T, mate_levels>([&](int level) { add(blocks[level]); });
      visit_nodes(group & ~(group + 1), add);
      if (lane == 0) board.post(tiles + group, 1, total);
    }
    if (!wanted) return;
    detail::repeat<T, mate_levels>([&](int level) {
      if (rank >> level & 1) visit(blocks[level]);
    });
    visit_nodes(group, visit);
  }

  // As those of `LookBack`.
  template <class Op>
  AW_DEVICE Scans<T> announce(const T* parts, int count, const Option<T>&, Op op) const {
    T through[1] = {parts[lesser(lane_id(), count - 1)]};
    const T total = WarpTreeScan<T, 1, 1>::scan(through, op, count);
    publish(total);
    return {through[0], shuffle_up(through[0], 1), total};
  }
  template <class Op>
  AW_DEVICE void hand_out(T* parts, int count, const Option<T>& start, Op op,
                          const Scans<T>& sums) const {
    const int lane = lane_id();
    Option<T> before = {sums.exclusive, lane > 0};
    const auto prepend = [&](const T& earlier) {
      before = {before.present ? T(op(earlier, before.value)) : T(earlier), true};
    };
    climb(sums.aggregate, op, true, prepend);
    if (start.present) prepend(start.value);
    Warp<>::sync();  // Every lane has read its part.
    if (lane < count) parts[lane] = before.value;
  }
  template <class Op>
  AW_DEVICE void hand_out(T* parts, int count, const Option<T>& start, Op op) const {
    hand_out(parts, count, start, op, announce(parts, count, start, op));
  }

 private:
  static constexpr u32 group_size = tuning::look_back_group;
  static constexpr int mate_levels = detail::doublings(group_size);

  // A slot that this lane reads until it is filled.
  struct Awaited {
    u32 slot;
    bool lacks;
    Board::Copy<T> copy = {};
  };

  AW_DEVICE void fetch(Awaited& awaited) const {
    if (awaited.lacks) board.fetch(awaited.slot, awaited.copy);
  }

  // Calls `visit` with the `value` of each of `lanes`, from the lowest up.
  template <class Visit>
  static AW_DEVICE void visit_lanes(u32 lanes, const T& value, Visit visit) {
    constexpr int batch = sizeof(T) <= 16 ? 4 : 1;
    AW_NO_UNROLL
    while (lanes != 0) {
      T values[batch];
      u32 rest = lanes;
      AW_UNROLL
      for (int i = 0; i < batch; ++i, rest &= rest - 1) {
        values[i] = shuffle(value, target::trailing_zeros(rest) % warp_size);
      }
      AW_UNROLL
      for (int i = 0; i < batch; ++i, lanes &= lanes - 1) {
        if (lanes != 0) visit(values[i]);
      }
    }
  }
};

}  // namespace anywarp
