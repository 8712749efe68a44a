// Totals that many threads add to at once. One may be a number, or an `f64` and the sum of its
// rounding errors.
#pragma once

#include "atomic.h"
#include "functional.h"

namespace anywarp {
namespace counter {

using Compensated = Array<f64, 2>;

// What `a + b` loses to rounding (Knuth's two-sum), or zero if that is not finite.
AW_DEVICE f64 rounding_error(f64 a, f64 b) {
  const f64 sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
  return error == error ? error : 0;
}

template <class T>
AW_DEVICE bool is_zero(T count) {
  return count == T(0);
}
AW_DEVICE bool is_zero(Compensated sum) { return sum.items[0] == 0 && sum.items[1] == 0; }

template <class T>
AW_DEVICE T plus(T a, T b) {
  return Plus{}(a, b);
}
AW_DEVICE Compensated plus(Compensated a, Compensated b) {
  const f64 errors = a.items[1] + b.items[1];
  return {a.items[0] + b.items[0], errors + rounding_error(a.items[0], b.items[0])};
}

template <class Total, class T>
AW_DEVICE void add(Total* total, T count) {
  atomic_add(total, count);
}
AW_DEVICE void add(f64* total, f64* errors, Compensated sum) {
  const f64 before = atomic_add(total, sum.items[0]);
  const f64 error = sum.items[1] + rounding_error(before, sum.items[0]);
  if (error != 0) atomic_add(errors, error);
}
AW_DEVICE void add(Compensated* total, Compensated sum) {
  add(total->items, total->items + 1, sum);
}

// Whether `combine` is one instruction. Otherwise threads that meet at a total have to retry.
template <class T, class Op>
inline constexpr bool is_native = is_integer<T> && !__is_base_of(Times, Op);

// Combines `value` into `total` by a built-in operator that takes any order.
template <class T, class Op>
AW_DEVICE void combine(T* total, T value, const Op& op) {
  if constexpr (is_native<T, Op>) {
    if constexpr (__is_base_of(Plus, Op)) atomic_add(total, value);
    if constexpr (__is_base_of(Min, Op)) atomic_min(total, value);
    if constexpr (__is_base_of(Max, Op)) atomic_max(total, value);
    if constexpr (__is_base_of(BitAnd, Op)) atomic_and(total, value);
    if constexpr (__is_base_of(BitOr, Op)) atomic_or(total, value);
    if constexpr (__is_base_of(BitXor, Op)) atomic_xor(total, value);
  } else {
    atomic_combine(total, value, op);
  }
}

}  // namespace counter

}  // namespace anywarp
