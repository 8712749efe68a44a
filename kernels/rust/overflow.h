// The wrapping, checked, overflowing and saturating forms of integer arithmetic.
#pragma once

#include "rust/integer.h"

namespace anywarp::rust {

template <class T>
AW_DEVICE bool add_overflows(T a, T b) {
  return (add(a, b) < a) != (b < T(0));
}
template <class T>
AW_DEVICE bool sub_overflows(T a, T b) {
  return (sub(a, b) > a) != (b < T(0));
}

// Multiplies the magnitudes by halves, so that no wider type and no division is needed.
template <class T>
AW_DEVICE bool mul_overflows(T a, T b) {
  using U = Unsigned<T>;
  constexpr u32 half = width<T> / 2;
  const U small = lesser(unsigned_abs(a), unsigned_abs(b));
  const U large = greater(unsigned_abs(a), unsigned_abs(b));
  const U upper = mul(small, shr(large, half)), lower = mul(small, shr(shl(large, half), half));
  if (shr(small, half) || shr(upper, half) || add_overflows(shl(upper, half), lower)) return true;
  return mul(small, large) > U(U(highest<T>()) + ((a < T(0)) != (b < T(0))));
}

// `is_low` tells which limit an overflow passes.
#define AW_FORMS(name, is_low)                                                           \
  template <class T>                                                                     \
  AW_DEVICE Option<T> checked_##name(T a, T b) {                                         \
    return {name(a, b), !name##_overflows(a, b)};                                        \
  }                                                                                      \
  template <class Pair, class T>                                                         \
  AW_DEVICE Pair overflowing_##name(T a, T b) {                                          \
    Pair pair;                                                                           \
    pair.f0 = name(a, b);                                                                \
    pair.f1 = name##_overflows(a, b);                                                    \
    return pair;                                                                         \
  }                                                                                      \
  template <class T>                                                                     \
  AW_DEVICE T saturating_##name(T a, T b) {                                              \
    return !name##_overflows(a, b) ? name(a, b) : (is_low) ? lowest<T>() : highest<T>(); \
  }

AW_FORMS(add, b < T(0))
AW_FORMS(sub, b > T(0))
AW_FORMS(mul, (a < T(0)) != (b < T(0)))

#undef AW_FORMS

template <class T>
AW_DEVICE Option<T> unless_faulted(Checked<T> result) {
  return {result.value, !result.fault};
}
template <class T>
AW_DEVICE Option<T> checked_div(T a, T b) {
  return unless_faulted(div(a, b));
}
template <class T>
AW_DEVICE Option<T> checked_rem(T a, T b) {
  return unless_faulted(rem(a, b));
}

template <class T>
AW_DEVICE Checked<T> forgive_overflow(Checked<T> result, T wrapped) {
  return result.fault == u32(FaultKind::division_overflow) ? Checked<T>{wrapped} : result;
}
template <class T>
AW_DEVICE Checked<T> wrapping_div(T a, T b) {
  return forgive_overflow(div(a, b), a);
}
template <class T>
AW_DEVICE Checked<T> wrapping_rem(T a, T b) {
  return forgive_overflow(rem(a, b), T(0));
}
template <class T>
AW_DEVICE Bool is_multiple_of(T a, T b) {
  return (b == 0 ? a : wrapping_rem(a, b).value) == 0;
}

}  // namespace anywarp::rust
