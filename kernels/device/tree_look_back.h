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

  // One whole warp calls, as early as it can.
  AW_DEVICE void publish(const T& total) const {
    if (tile + 1 < tiles && lane_id() == 0) board.post(tile, 1, total);
  }

  // One whole warp calls, with the published `total` in every lane. If `wanted`, each lane calls
  // `visit` with the sum of each block of earlier tiles, from the nearest and smallest on.
  template <class Op, class Visit>
  AW_DEVICE void climb(T total, Op op, bool wanted, Visit visit) const {
    const int lane = lane_id();
    bool closes = tile + 1 < tiles;
    Board::Copy<T> copies[levels_at_once] = {};
    AW_NO_UNROLL
    for (Level level = {0, tiles, tile};; level = level.up()) {
      const int rank = level.rank();
      closes = closes && rank == group_size - 1;
      if (!closes && (level.place == 0 || !wanted)) return;

      T mates = read_mates(level, copies);  // The sum of the `half` mates from this lane's on.
      detail::repeat<T, detail::doublings(group_size)>([&](int step) {
        const int half = 1 << step;
        const T block = shuffle(mates, rank & -2 * half), next = shuffle_down(mates, half);
        if (rank & half && wanted) visit(block);
        if (closes) total = op(block, total);
        if ((lane & (2 * half - 1)) == 0 && lane + 2 * half <= rank) mates = op(mates, next);
      });
      if (closes && lane == 0) board.post(level.up().slot(), 1, total);
    }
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

  // Round trips are what a tile waits for, so it asks for the mates of several levels at once.
  static constexpr int levels_at_once = sizeof(T) <= 16 ? 3 : 1;

  // A row of slots, and which of them holds this tile's sum among others.
  struct Level {
    u32 first_slot, count, place;

    AW_DEVICE int rank() const { return place % group_size; }
    AW_DEVICE u32 slot() const { return first_slot + place; }
    AW_DEVICE Level up() const {
      return {first_slot + count, count / group_size, place / group_size};
    }
  };

  // Tells each lane below the level's rank the sum of that mate. `copies` has what has been read of
  // this level and the next few, and moves up by one.
  AW_DEVICE T read_mates(const Level& level, Board::Copy<T> (&copies)[levels_at_once]) const {
    const auto lacks = [&](const Level& at, int i) {
      return lane_id() < at.rank() && board.open(copies[i]).state == 0;
    };
    for (; any(lacks(level, 0)); target::pause()) {
      Level at = level;
      AW_UNROLL
      for (int i = 0; i < levels_at_once; ++i, at = at.up()) {
        if (lacks(at, i)) board.fetch(at.slot() - at.rank() + lane_id(), copies[i]);
      }
    }
    const T mate = board.open(copies[0]).value;
    AW_UNROLL
    for (int i = 1; i < levels_at_once; ++i) copies[i - 1] = copies[i];
    copies[levels_at_once - 1] = {};
    return mate;
  }
};

}  // namespace anywarp
