// Decoupled look-back (Merrill and Garland, 2016): the sum of all the tiles before this one, in the
// same pass. The tiles are added pairwise, so the result does not depend on which tile ran first.
//
// Tiles form groups of `group_size`. Every tile posts its aggregate. The last tile of a group also
// posts a node of a Fenwick tree: the sum of the largest aligned block of groups that ends there.
// A tile's prefix is then one block of tiles for each set bit of its rank in its group, and one
// node for each set bit of its group's number. With groups of 4, tile 27 has rank 3 in group 6:
//
//     tiles    0 ........... 15 | 16 ...... 23 | 24 25 | 26 | 27
//     source   node of group 3  | of group 5   | aggregates
//     prefix = [0, 16)        + ([16, 24)    + ([24, 26) + [26, 27)))
//
// One lane reads each aggregate and each node, so a tile needs about one round trip, however many
// are in flight. Any power of two as the size of a group gives the same blocks, and the same bits.
#pragma once

#include "device/board.h"
#include "functional.h"
#include "tuning/chosen.h"
#include "warp/pairwise.h"
#include "warp/tree_scan.h"

namespace anywarp {

// `tile` is a ticket of `board`, out of `tiles`. Slot `t` has the aggregate of tile `t`, and slot
// `tiles + g` the node of group `g`. One whole warp calls each method, with the same arguments in
// all its lanes.
template <class T>
struct LookBack {
  Board board;
  u32 tile, tiles;

  // Posts this tile's aggregate. Later tiles wait for it, so call it as early as possible.
  AW_DEVICE void publish(const T& aggregate) const {
    if (tile + 1 < tiles && lane_id() == 0) board.post(tile, 1, aggregate);
  }

  // Puts the sum of all earlier tiles before `later`. `aggregate` has been published.
  template <class Op>
  AW_DEVICE Option<T> prepend_prefix(const T& aggregate, Option<T> later, Op op) const {
    for_each_span(aggregate, op,
                  [&](const T& span) { later = OnOptions<Op>{op}({span, true}, later); });
    return later;
  }

  // For a tile whose `count` warps have left their sums in `warp_sums`. This publishes their total,
  // and `write_warp_prefixes` then replaces each by the sum of all before it, `start` included.
  // Without a start, the first part of the first tile is left unspecified.
  template <class Op>
  AW_DEVICE Scans<T> publish_warp_sums(const T* warp_sums, int count, Op op) const {
    T through[1] = {warp_sums[lesser(lane_id(), count - 1)]};
    const T aggregate = WarpTreeScan<T, 1, 1, 1>::scan(through, op, count);
    publish(aggregate);
    return {through[0], shuffle_up(through[0], 1), aggregate};
  }
  template <class Op>
  AW_DEVICE void write_warp_prefixes(T* warp_sums, int count, const Option<T>& start, Op op,
                                     const Scans<T>& scanned) const {
    const int lane = lane_id();
    const Option<T> within = {scanned.exclusive, lane > 0 && lane < count};
    const Option<T> before =
        OnOptions<Op>{op}(start, prepend_prefix(scanned.aggregate, within, op));
    Warp<>::sync();  // Every lane has read its part.
    if (lane < count) warp_sums[lane] = before.value;
  }

 private:
  static constexpr u32 group_size = tuning::table.look_back_group;
  static constexpr int rank_bits = detail::doublings(group_size);
  static_assert(group_size >= 4 && group_size <= warp_size, "the host sizes the board for these");

  // A slot that this lane polls until it is filled.
  struct PolledSlot {
    u32 slot;
    bool missing;
    Board::Words<T> words = {};
  };

  // Calls `visit` with the sum of each block of earlier tiles, from the nearest and smallest on.
  // The last tile of a group posts its node on the way.
  //
  // Later tiles wait for every step here, and each shuffle queues behind the other warps' loads. So
  // few shuffles depend on each other, and none is under a condition.
  template <class Op, class Visit>
  AW_DEVICE void for_each_span(T aggregate, Op op, Visit visit) const {
    const u32 lane = lane_id(), rank = tile % group_size, group = tile / group_size;

    // Lane `i` reads tile `i` of this group, and the node for bit `i` of the group's number.
    const u64 high_bits = u64(group) >> lane;
    PolledSlot predecessor = {tile - rank + lane, lane < rank};
    PolledSlot node = {tiles + u32(high_bits << lane) - 1, bool(high_bits & 1)};
    const auto poll_while = [&](auto is_missing) {
      for (; any(is_missing()); target::pause()) {
        if (predecessor.missing) board.fetch(predecessor.slot, predecessor.words);
        if (node.missing) board.fetch(node.slot, node.words);
        predecessor.missing &= board.decode(predecessor.words).state == 0;
        node.missing &= board.decode(node.words).state == 0;
      }
    };

    poll_while([&] { return predecessor.missing; });
    // At each level, `run` is the sum of the `size` tiles from this lane's on.
    T run = board.decode(predecessor.words).value, spans[rank_bits];
    detail::repeat<T, rank_bits>([&](int level) {
      const u32 size = 1 << level;
      spans[level] = shuffle(run, rank & ~(2 * size - 1));
      const T next = shuffle_down(run, size);
      if (lane % (2 * size) == 0 && lane + 2 * size <= rank) run = op(run, next);
    });

    const auto for_each_node = [&](u32 bits, auto use) {
      poll_while([&] { return node.missing && u64(bits) >> lane & 1; });
      for_each_lane<(sizeof(T) <= 16 ? 4 : 1)>(bits, board.decode(node.words).value, use);
    };
    if (rank == group_size - 1 && tile + 1 < tiles) {
      // This waits only for the nodes that the new one includes, or the groups would form a chain.
      const auto add = [&](const T& span) { aggregate = op(span, aggregate); };
      detail::repeat<T, rank_bits>([&](int level) { add(spans[level]); });
      for_each_node(group & ~(group + 1), add);
      if (lane == 0) board.post(tiles + group, 1, aggregate);
    }
    detail::repeat<T, rank_bits>([&](int level) {
      if (rank >> level & 1) visit(spans[level]);
    });
    for_each_node(group, visit);
  }
};

}  // namespace anywarp
