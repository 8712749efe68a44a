// Scans a warp's items that lie in rounds, where in each round a lane holds `Width` neighbours:
// the arrangement that vector loads give.
#pragma once

#include "warp/scan.h"

namespace anywarp {

template <class T, int Width, int Rounds>
struct WarpStripedScan {
  static constexpr int round_size = Width * warp_size, size = Rounds * round_size;

  // Scans the first `valid` items in place, and returns their sum in every lane. An exclusive scan
  // leaves the first lane's first item unspecified. `valid` is at least one.
  template <bool Exclusive, class Op>
  static AW_DEVICE T scan(T (&items)[Width * Rounds], Op op, int valid = size) {
    T carry;
    AW_UNROLL
    for (int round = 0; round < Rounds; ++round) {
      const int left = valid - round * round_size;
      if (left <= 0) break;
      const bool full = left >= round_size;
      const int lanes = full ? warp_size : div_ceil(left, Width);
      const int own = full ? Width : left - lane_id() * Width;

      // A lane that runs out of items repeats its last sum.
      T* run = items + round * Width;
      AW_UNROLL
      for (int k = 1; k < Width; ++k) run[k] = k < own ? T(op(run[k - 1], run[k])) : run[k - 1];
      const T through = full ? WarpScan<T>::inclusive(run[Width - 1], op)
                             : WarpScan<T>::inclusive(run[Width - 1], op, lanes);
      T before = shuffle_up(through, 1);
      const T sum = shuffle(through, lanes - 1);

      if (round > 0 && own > 0) before = lane_id() > 0 ? T(op(carry, before)) : carry;
      const bool follows = own > 0 && (round > 0 || lane_id() > 0);
      AW_UNROLL
      for (int k = Width - 1; k >= Exclusive; --k) {
        run[k] = follows ? T(op(before, run[k - Exclusive])) : run[k - Exclusive];
      }
      if (Exclusive) run[0] = before;
      carry = round > 0 ? T(op(carry, sum)) : sum;
    }
    return carry;
  }

  // Puts `prefix` before the results of `scan`.
  template <bool Exclusive, class Op>
  static AW_DEVICE void prepend(const T& prefix, T (&items)[Width * Rounds], Op op,
                                int valid = size) {
    AW_UNROLL
    for (int k = 0; k < Width * Rounds; ++k) {
      if (Exclusive && k == 0 && lane_id() == 0) {
        items[k] = prefix;
      } else if (valid >= size || k / Width * round_size + lane_id() * Width + k % Width < valid) {
        items[k] = op(prefix, items[k]);
      }
    }
  }
};

}  // namespace anywarp
