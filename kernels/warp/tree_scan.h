// `WarpStripedScan`, with its operands grouped by their places alone, so that the width of the warp
// makes no difference to any bit.
//
// A lane's `Width` neighbours are a slot. The end of each slot gets the pairwise sum through it, by
// Sklansky's scan: at each level, the upper half of every block takes the lower half's sum. The
// other items add their slot's sum so far to the end of the slot before.
#pragma once

#include "bits.h"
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
  static constexpr int lane_levels = detail::doublings(warp_size);
  static constexpr int round_levels = detail::doublings(Rounds);

  template <bool Segmented, class Op>
  static AW_DEVICE T scan_rounds(T (&items)[Width * Rounds], u64 heads, Op& op, int valid) {
    // For each level above a round, the sum of the lower half that is waiting for its upper half.
    T halves[round_levels + 1], last;
    u32 latest_head = 0;  // Its slot, among the earlier rounds.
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

      // The levels at which the slot is in an upper half, and its segment began in the lower.
      const u32 base = round * warp_size, slot = base + lane_id();
      u32 levels = own >= Width ? slot : 0;
      if constexpr (Segmented) {
        const LaneMask breaks = ballot(starts != 0), near = breaks & lanes_through();
        levels &= levels_above(near ? base + highest_lane(near) : latest_head, slot);
        if (breaks) latest_head = base + highest_lane(breaks);
      }
      T& end = run[Width - 1];
      detail::repeat<T, lane_levels>([&](int level) {
        const T lower = shuffle(end, ((lane_id() >> level << level) + warp_size - 1) % warp_size);
        if (levels >> level & 1) end = op(lower, end);
      });
      AW_UNROLL
      for (int level = 0; level < round_levels; ++level) {
        if (round >> level & 1) {
          if (levels >> (lane_levels + level) & 1) end = op(halves[level], end);
        } else if ((round + 1) % (1 << level) == 0) {
          halves[level] = shuffle(end, warp_size - 1);
        }
      }

      if constexpr (Width > 1) {
        // The last lane passes the end of its previous round around to the first.
        const bool wraps = lane_id() == warp_size - 1;
        const T before = shuffle(choose(wraps, round > 0 ? run[-1] : end, end),
                                 (lane_id() + warp_size - 1) % warp_size);
        AW_UNROLL
        for (int k = 0; k < Width - 1; ++k) {
          if (slot > 0 && joins(0, k)) run[k] = op(before, run[k]);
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
