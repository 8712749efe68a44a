// `LookBack`, with each prefix grouped as the pairwise sum of all the shares before it.
//
// Tiles form groups, groups form larger ones, and so on. A tile posts its sum, and the last of a
// group goes on to post the group's. At each level a tile reads its earlier mates, and adds them up
// into one block for each set bit of its rank. Any power of two as the size of a group or of a tile
// gives the same blocks, so tuning changes no bit.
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

  // One whole warp calls, with `total` in every lane. If `wanted`, each lane calls `visit` with the
  // sum of each block of earlier tiles, from the nearest and smallest on.
  template <class Op, class Visit>
  AW_DEVICE void climb(T total, Op op, bool wanted, Visit visit) const {
    const int lane = lane_id();
    bool closes = tile + 1 < tiles;
    u32 first_slot = 0;
    const auto mate_slot = [&](u32 first_slot, u32 place) {
      return first_slot + place - place % group_size + lesser(u32(lane), place % group_size - 1);
    };
    // Each level's mates are asked for a level early. Those of the high levels are long there.
    Board::Copy<T> copy = {}, next_copy = {};
    AW_NO_UNROLL
    for (u32 place = tile, count = tiles;; place /= group_size, count /= group_size) {
      const int rank = place % group_size;
      if (closes && lane == 0) board.post(first_slot + place, 1, total);
      closes = closes && rank == group_size - 1;
      if (!closes && (place == 0 || !wanted)) return;

      copy = next_copy;
      if (place / group_size % group_size > 0) {
        board.fetch(mate_slot(first_slot + count, place / group_size), next_copy);
      } else {
        next_copy = {};
      }
      for (bool lacks = rank > 0 && board.open(copy).state == 0; any(lacks); target::pause()) {
        if (lacks) board.fetch(mate_slot(first_slot, place), copy);
        lacks = board.open(copy).state == 0;
      }
      T mates = board.open(copy).value;  // The sum of the `half` mates from this lane's on.
      AW_NO_UNROLL
      for (int half = 1; half <= rank; half *= 2) {
        if (rank & half) {
          const T block = shuffle(mates, rank & -2 * half);
          if (wanted) visit(block);
          if (closes) total = op(block, total);
        }
        const T next = shuffle_down(mates, half);
        if ((lane & (2 * half - 1)) == 0 && lane + 2 * half <= rank) mates = op(mates, next);
      }
      first_slot += count;
    }
  }

  // As those of `LookBack`, but nothing is posted before `hand_out`.
  template <class Op>
  AW_DEVICE Scans<T> announce(const T* parts, int count, const Option<T>&, Op op) const {
    T through[1] = {parts[lesser(lane_id(), count - 1)]};
    const T total = WarpTreeScan<T, 1, 1>::scan(through, op, count);
    return {through[0], shuffle_up(through[0], 1), total};
  }
  template <class Op>
  AW_DEVICE void hand_out(T* parts, int count, const Option<T>& start, Op op,
                          const Scans<T>& sums) const {
    const int lane = lane_id();
    Option<T> before = {sums.exclusive, lane > 0};
    const auto prepend = [&](const T& earlier) {
      if (lane < count) before = OnOptions<Op>{op}(Option<T>{earlier, true}, before);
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
  static constexpr int group_size = tuning::look_back_group;
};

}  // namespace anywarp
