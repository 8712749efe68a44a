// Scans a warp's items that lie in rounds, where in each round a lane holds `Width` neighbours:
// the arrangement that vector loads give.
#pragma once

#include "warp/scan.h"
#include "warp/vote.h"

namespace anywarp {

template <class T, int Width, int Rounds>
struct WarpStripedScan {
  static constexpr int round_size = Width * warp_size, size = Rounds * round_size;

  // Scans the first `valid` items in place, inclusively, and returns their sum in every lane.
  // `valid` is at least one.
  template <class Op>
  static AW_DEVICE T scan(T (&items)[Width * Rounds], Op op, int valid = size) {
    return scan_rounds<false>(items, 0, op, valid);
  }

  // The same, starting again at each item whose bit is set in `heads`, and returning the sum of
  // the last segment.
  template <class Op>
  static AW_DEVICE T segmented(T (&items)[Width * Rounds], u64 heads, Op op, int valid = size) {
    return scan_rounds<true>(items, heads, op, valid);
  }

  // Puts `prefix` before each of the first `valid` items.
  template <class Op>
  static AW_DEVICE void prepend(const T& prefix, T (&items)[Width * Rounds], Op op,
                                int valid = size) {
    AW_UNROLL
    for (int k = 0; k < Width * Rounds; ++k) {
      if (valid >= size || k / Width * round_size + lane_id() * Width + k % Width < valid) {
        items[k] = op(prefix, items[k]);
      }
    }
  }

  // Moves each item one place on and puts `first` in the gap, which makes a scan exclusive. Done
  // any earlier than last, it would scatter the registers that a vector store needs side by side.
  static AW_DEVICE void shift(const T& first, T (&items)[Width * Rounds]) {
    T passed = first;
    AW_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      T* run = items + round * Width;
      const T last = run[Width - 1];
      AW_UNROLL
      for (int k = Width - 1; k > 0; --k) run[k] = run[k - 1];
      run[0] = shuffle_previous(last, passed);
      passed = last;
    }
  }

 private:
  template <bool Segmented, class Op>
  static AW_DEVICE T scan_rounds(T (&items)[Width * Rounds], u64 heads, Op& op, int valid) {
    T carry;
    AW_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const int left = valid - round * round_size;
      if (left <= 0) break;
      const bool full = left >= round_size;
      const int own = full ? Width : left - lane_id() * Width;
      const u32 starts = u32(heads >> round * Width) & ((u32(1) << Width) - 1);

      // Within the lane. One that runs out of items repeats its last sum.
      T* run = items + round * Width;
      AW_UNROLL
      for (int k = 1; k < Width; ++k) {
        if (!(starts >> k & 1)) run[k] = k < own ? T(op(run[k - 1], run[k])) : run[k - 1];
      }

      // Across the lanes, each as far back as the nearest head.
      const LaneMask breaks = Segmented ? ballot(starts != 0) : 0;
      const int reach = lane_id() - (Segmented ? highest_lane((breaks | 1) & lanes_through()) : 0);
      const T through =
          detail::scan_lanes<warp_size>(run[Width - 1], op, own > 0 ? reach : 0, all_lanes);
      const T sum = shuffle(through, (full ? warp_size : div_ceil(left, Width)) - 1);
      T before = shuffle_up(through, 1);

      // Across the rounds.
      if (round > 0 && own > 0 && !(breaks & lanes_below())) {
        before = lane_id() > 0 ? T(op(carry, before)) : carry;
      }
      carry = round > 0 && !breaks ? T(op(carry, sum)) : sum;

      const bool follows = own > 0 && (round > 0 || lane_id() > 0);
      AW_UNROLL
      for (int k = 0; k < Width; ++k) {
        if (follows && !(starts & ((u32(2) << k) - 1))) run[k] = op(before, run[k]);
      }
    }
    return carry;
  }
};

}  // namespace anywarp
