// Reduces several batches across a logical warp at once. Each lane holds one item of each batch.
//
// At each step two lanes share out their batches: each hands over half of its sums, and adds its
// partner's to the half that it keeps. That takes about one shuffle a batch, where a reduction of
// its own takes one for each doubling of the width.
#pragma once

#include "warp/reduce.h"

namespace anywarp {

// Every lane of the logical warp calls. A sum that belongs to no batch is unspecified.
template <class T, int Batches, int Width = warp_size>
struct WarpBatchedReduce {
  static constexpr int sums_each = div_ceil(Batches, Width);
  struct Storage {};

  // The sum of the batch whose number is the caller's rank.
  template <class Op>
  static AW_DEVICE T reduce(const T (&items)[Batches], Op op) {
    static_assert(Batches <= Width, "with more batches than lanes, use `reduce_to_striped`");
    T sums[1];
    reduce_to_striped(items, sums, op);
    return sums[0];
  }

  template <class Op>
  static AW_DEVICE void reduce_to_striped(const T (&items)[Batches], T (&sums)[sums_each], Op op) {
    constexpr bool at_once = Width == warp_size && detail::reduces_at_once<T, Op>;
    if constexpr (Width != floor_power_of_two(Width) || (at_once && Batches <= few_batches)) {
      detail::repeat<T, Batches>([&](int batch) {
        const T sum = WarpReduce<T, Width>::all_reduce(items[batch], op);
        if (batch % Width == 0 || batch % Width == Team::rank()) sums[batch / Width] = sum;
      });
    } else {
      share_out<1>(items, sums, op);
    }
  }

  AW_IGNORING_STORAGE(reduce, 1)
  AW_IGNORING_STORAGE(reduce_to_striped, 2)

 private:
  using Team = Warp<Width>;

  // Up to here, the target's own instruction for each batch is faster.
  static constexpr int few_batches = 8;

  template <int Count>
  static AW_DEVICE void swap_all(T (&a)[Count], T (&b)[Count]) {
    detail::repeat<T, Count>([&](int i) {
      const T first = a[i];
      a[i] = b[i];
      b[i] = first;
    });
  }

  // Of two lanes that differ in `Bit`, the lower keeps the even sums and the upper the odd.
  template <int Bit, int Count, class Op>
  static AW_DEVICE void share_out(const T (&held)[Count], T (&sums)[sums_each], Op& op) {
    if constexpr (Bit == Width) {
      detail::repeat<T, Count>([&](int i) { sums[i] = held[i]; });
    } else {
      constexpr int half = div_ceil(Count, 2);
      const bool upper = Team::rank() & Bit;
      T kept[half], given[half];
      detail::repeat<T, half>([&](int i) {
        kept[i] = held[2 * i];
        given[i] = held[lesser(2 * i + 1, Count - 1)];
      });
      // All in one branch, or NVIDIA's compiler would put the shuffles on both sides of it.
      if (upper) swap_all(kept, given);
      detail::repeat<T, half>(
          [&](int i) { given[i] = shuffle_xor(given[i], Bit, Team::members()); });
      if (!is_commutative<Op> && upper) swap_all(kept, given);
      detail::repeat<T, half>([&](int i) { kept[i] = op(kept[i], given[i]); });
      share_out<2 * Bit>(kept, sums, op);
    }
  }
};

}  // namespace anywarp
