// `WarpStripedScan`, with each result grouped as a pairwise sum: the items form a binary tree by
// their places alone, so the width of the warp and of its loads make no difference to any bit.
//
// This is Sklansky's scan. At each level, the upper half of every block takes the lower half's sum.
#pragma once

#include "warp/striped_scan.h"

namespace anywarp {

// `Width` is a power of two.
template <class T, int Width, int Rounds>
struct WarpTreeScan : WarpStripedScan<T, Width, Rounds> {
  static constexpr int round_size = Width * warp_size, size = Rounds * round_size;

  template <class Op>
  static AW_DEVICE T scan(T (&items)[Width * Rounds], Op op, int valid = size) {
    return scan_rounds<false>(items, 0, op, valid);
  }

  template <class Op>
  static AW_DEVICE T segmented(T (&items)[Width * Rounds], u64 heads, Op op, int valid = size) {
    return scan_rounds<true>(items, heads, op, valid);
  }

 private:
  template <bool Segmented, class Op>
  static AW_DEVICE T scan_rounds(T (&items)[Width * Rounds], u64 heads, Op& op, int valid) {
    constexpr int levels = detail::doublings(Rounds);
    // For each level above a round, the sum of the lower half that is waiting for its upper half.
    T halves[levels + 1], last;
    // A lane's `Width` items are a slot. This is the latest slot with a head in earlier rounds.
    int broken = -1;
    AW_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const int left = valid - round * round_size;
      if (left <= 0) break;
      const int own = left >= round_size ? Width : left - lane_id() * Width;
      const u32 starts = u32(heads >> round * Width) & ((u32(1) << Width) - 1);
      T* run = items + round * Width;

      // Whether item `k` exists, and no head lies between the start of item `from` and it.
      const auto joins = [&](int from, int k) {
        return k < own && !((starts & ((u32(2) << k) - 1)) >> from);
      };
      AW_UNROLL
      for (int half = 1; half < Width; half *= 2) {
        AW_UNROLL
        for (int k = 0; k < Width; ++k) {
          if (k & half && joins(k & -half, k)) run[k] = op(run[(k & -half) - 1], run[k]);
        }
      }

      // The items that take sums from other lanes. In place of any that does not, the first is
      // summed once more, so that one test serves the lane's whole run.
      T open[Width];
      AW_UNROLL
      for (int k = 0; k < Width; ++k) open[k] = choose(joins(0, k), run[k], run[0]);
      const auto end = [&] { return choose(joins(0, Width - 1), open[Width - 1], run[Width - 1]); };

      const LaneMask breaks = Segmented ? ballot(starts != 0) : 0, below = breaks & lanes_below();
      const int base = round * warp_size;
      const int reach = !joins(0, 0) ? size : below ? base + highest_lane(below) : broken;
      if (breaks) broken = base + highest_lane(breaks);
      // Takes `sum`, which ends just before the slot `middle`, unless a head lies in between.
      const auto take = [&](const T& sum, int middle) {
        if (Segmented ? reach >= middle : own <= 0) return;
        AW_UNROLL
        for (int k = 0; k < Width; ++k) open[k] = op(sum, open[k]);
      };
      detail::repeat<T, detail::doublings(warp_size)>([&](int level) {
        const int middle = lane_id() >> level << level;
        const T lower = shuffle(end(), (middle + warp_size - 1) % warp_size);
        if (middle >> level & 1) take(lower, base + middle);
      });
      AW_UNROLL
      for (int level = 0; level < levels; ++level) {
        if (round >> level & 1) {
          take(halves[level], (round >> level << level) * warp_size);
        } else if ((round + 1) % (1 << level) == 0) {
          halves[level] = shuffle(end(), warp_size - 1);
        }
      }
      AW_UNROLL
      for (int k = 0; k < Width; ++k) run[k] = choose(joins(0, k), open[k], run[k]);

      if (left > round_size && round + 1 < Rounds) continue;
      last = run[0];
      AW_UNROLL
      for (int k = 1; k < Width; ++k) last = choose(k < own, run[k], last);
    }
    return shuffle(last, (lesser(valid, size) - 1) % round_size / Width);
  }
};

}  // namespace anywarp
