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

      // Gives `sum`, which ends just before item `from`, to those up to `to` or the next head.
      const auto spread = [&](const T sum, int from, int to) {
        AW_UNROLL
        for (int k = from; k < to; ++k) {
          if (k < own && !((starts & ((u32(2) << k) - 1)) >> from)) run[k] = op(sum, run[k]);
        }
      };
      AW_UNROLL
      for (int half = 1; half < Width; half *= 2) {
        AW_UNROLL
        for (int k = half; k < Width; k += 2 * half) spread(run[k - 1], k, k + half);
      }

      const LaneMask breaks = Segmented ? ballot(starts != 0) : 0, below = breaks & lanes_below();
      const int base = round * warp_size, reach = below ? base + highest_lane(below) : broken;
      if (breaks) broken = base + highest_lane(breaks);
      detail::repeat<T, detail::doublings(warp_size)>([&](int level) {
        const int middle = lane_id() >> level << level;
        const T lower = shuffle(run[Width - 1], (middle + warp_size - 1) % warp_size);
        if (middle >> level & 1 && (!Segmented || reach < base + middle)) spread(lower, 0, Width);
      });

      AW_UNROLL
      for (int level = 0; level < levels; ++level) {
        const int middle = (round >> level << level) * warp_size;
        if (round >> level & 1) {
          if (!Segmented || reach < middle) spread(halves[level], 0, Width);
        } else if ((round + 1) % (1 << level) == 0) {
          halves[level] = shuffle(run[Width - 1], warp_size - 1);
        }
      }

      if (left > round_size && round + 1 < Rounds) continue;
      last = run[0];
      AW_UNROLL
      for (int k = 1; k < Width; ++k) last = choose(k < own, run[k], last);
    }
    return shuffle(last, (lesser(valid, size) - 1) % round_size / Width);
  }
};

}  // namespace anywarp
