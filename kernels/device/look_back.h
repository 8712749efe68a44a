// The sum of all the tiles before this one, in a single pass and in a fixed order.
//
// This is decoupled look-back (Merrill and Garland, 2016) on two levels. Tiles form groups as wide
// as a warp. A tile posts its aggregate and reads those of its earlier mates. The last of a group
// posts the group's sum, and later the sum of everything through the group. One more read covers a
// warp's width of groups: from the nearest finished one, the later sums are added left to right.
//
// So a tile needs about one round trip however many are in flight. And whichever finished group it
// finds, the same operands meet in the same order: float sums repeat bit for bit.
#pragma once

#include "device/board.h"
#include "item.h"
#include "tuning/one_pass.h"
#include "warp/scan.h"
#include "warp/vote.h"

namespace anywarp {

// `tile` is a ticket of `board`, out of `tiles`.
template <class T>
struct LookBack {
  Board board;
  u32 tile, tiles;

  // One thread calls, as early as it can.
  AW_DEVICE void publish(const T& aggregate) const {
    if (tile + 1 < tiles) board.post(tile, summed, aggregate);
  }

  // One whole warp calls, with `aggregate` in every lane, for any tile but the first.
  template <class Op>
  AW_DEVICE T prefix(const T& aggregate, Op op) const {
    const int lane = lane_id(), rank = tile % group_size;
    const u32 group = tile / group_size;
    const bool closes = rank == group_size - 1 && tile + 1 < tiles && lane == rank;
    // Lanes with nothing of their own to read repeat a neighbour's read.
    const u32 mate_slot = tile - rank + greater(lesser(lane, rank - 1), 0);
    const u32 group_slot = tiles + group - lesser(u32(lesser(lane + 1, group_size)), group);

    // Hundreds of warps poll the same few lines, so a lane only reads again what it still lacks.
    Board::Copy<T> mate_copy = {}, group_copy = {};
    bool lacks_mate = rank > 0, lacks_group = group > 0;
    T mates;  // The sum through this lane's tile.
    Notice<T> earlier;
    int nearest = 0;
    for (bool has_mates = false;; target::pause()) {
      if (lacks_mate) board.fetch(mate_slot, mate_copy);
      if (lacks_group) board.fetch(group_slot, group_copy);
      const Notice<T> mate = board.open(mate_copy);
      earlier = board.open(group_copy);
      lacks_mate = lacks_mate && mate.state == 0;
      if (!has_mates && !any(lacks_mate)) {
        has_mates = true;
        mates = WarpScan<T>::inclusive(choose(lane < rank, mate.value, aggregate), op, rank + 1);
        if (closes) board.post(tiles + group, group == 0 ? finished : summed, mates);
      }
      if (group == 0) {
        if (has_mates) return shuffle(mates, rank - 1);
        continue;
      }
      const LaneMask done = ballot(earlier.state == finished);
      nearest = lowest_lane(done);
      lacks_group = done == 0 || (lane < nearest && earlier.state == 0);
      if (has_mates && !any(lacks_group)) break;
    }

    T before = shuffle(earlier.value, nearest);
    AW_NO_UNROLL
    for (int next = nearest - 1; next >= 0; --next) {
      before = op(before, shuffle(earlier.value, next));
    }
    if (closes) board.post(tiles + group, finished, T(op(before, mates)));
    return rank == 0 ? before : T(op(before, shuffle(mates, rank - 1)));
  }

  // One whole warp calls. Replaces each of the tile's `count` partial sums by the sum of all that
  // comes before it, `start` included. Without a start, the first tile's first is left unspecified.
  template <class Op>
  AW_DEVICE void hand_out(T* parts, int count, const Option<T>& start, Op op) const {
    hand_out(parts, count, start, op, announce(parts, count, start, op));
  }

  // The same in two steps, for a warp that has work to do while the tile's sum is on its way.
  template <class Op>
  AW_DEVICE Scans<T> announce(const T* parts, int count, const Option<T>& start, Op op) const {
    const Scans<T> sums = WarpScan<T>::scan(parts[lesser(lane_id(), count - 1)], op, count);
    if (lane_id() == 0) {
      publish(tile == 0 && start.present ? T(op(start.value, sums.aggregate)) : sums.aggregate);
    }
    return sums;
  }
  template <class Op>
  AW_DEVICE void hand_out(T* parts, int count, const Option<T>& start, Op op,
                          const Scans<T>& sums) const {
    const int lane = lane_id();
    T before = tile > 0 ? prefix(sums.aggregate, op) : start.value;
    Warp<>::sync();  // Every lane has read its part.
    if (lane >= count) return;
    if (lane > 0)
      before = tile > 0 || start.present ? T(op(before, sums.exclusive)) : sums.exclusive;
    parts[lane] = before;
  }

 private:
  static constexpr int group_size = tuning::look_back_group;
  static_assert(group_size >= 4 && group_size <= warp_size, "the host sizes the board for these");

  static constexpr u32 summed = 1, finished = 2;
};

}  // namespace anywarp
