// Steps that one thread takes alone, over the items that it holds.
#pragma once

#include "base.h"

namespace anywarp {

// The value type of a sort of keys alone.
struct NoValue {};

// Swaps two items if the second goes before the first.
template <class T, class Less>
AW_DEVICE void order_two(T& first, T& second, Less& less) {
  const T a = first, b = second;
  const bool swapped = less(b, a);
  first = swapped ? b : a;
  second = swapped ? a : b;
}

namespace detail {

// Loops over larger items stay rolled: they live in memory anyway, and unrolling them would
// multiply the time to compile.
template <class T>
inline constexpr bool fits_registers = sizeof(T) <= 64;

// Calls `step(i)` for each `i` in `0..Count`, where a step works on items of type `T`.
template <class T, int Count, class Step>
AW_DEVICE void repeat(Step step) {
  if constexpr (Count > 0 && fits_registers<T>) {
    AW_UNROLL
    for (int i = 0; i < Count; ++i) step(i);
  } else if constexpr (Count > 0) {
    AW_NO_UNROLL
    for (int i = 0; i < Count; ++i) step(i);
  }
}

// How many doublings take 1 to `count` or beyond.
AW_HOST_DEVICE constexpr int doublings(int count) {
  return count <= 1 ? 0 : 1 + doublings((count + 1) / 2);
}

// The sum of the first `valid` items. It is unspecified if there are none.
template <class T, int Items, class Op>
AW_DEVICE T fold_items(const T (&items)[Items], Op& op, int valid) {
  T sum = items[0];
  repeat<T, Items - 1>([&](int i) {
    if (i + 1 < valid) sum = op(sum, items[i + 1]);
  });
  return sum;
}

// The pairwise sum of `get(i)` for `Count` numbers from `First` on.
template <int Count, int First = 0, class Get, class Op>
AW_DEVICE auto pairwise(Get get, const Op& op) -> decltype(get(0)) {
  if constexpr (Count == 1) {
    return get(First);
  } else {
    const auto lower = pairwise<Count / 2, First>(get, op);
    return op(lower, pairwise<Count - Count / 2, First + Count / 2>(get, op));
  }
}

}  // namespace detail
}  // namespace anywarp
