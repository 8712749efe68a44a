// The methods of Rust's floats.
#pragma once

#include "rust/number.h"

namespace anywarp::rust {

// A method that is one function of the target's, under the name that C gives it.
#define AW_METHOD(name, c_name)                                     \
  template <class T, class... More>                                 \
  AW_DEVICE T name(T x, More... more) {                             \
    return T(target::c_name(Computed<T>(x), Computed<T>(more)...)); \
  }

AW_METHOD(sqrt, sqrt)
AW_METHOD(floor, floor)
AW_METHOD(ceil, ceil)
AW_METHOD(round, round)
AW_METHOD(round_ties_even, rint)
AW_METHOD(trunc, trunc)
AW_METHOD(mul_add, fma)
AW_METHOD(cbrt, cbrt)
AW_METHOD(exp, exp)
AW_METHOD(exp2, exp2)
AW_METHOD(ln, log)
AW_METHOD(log2, log2)
AW_METHOD(log10, log10)
AW_METHOD(powf, pow)
AW_METHOD(hypot, hypot)
AW_METHOD(sin, sin)
AW_METHOD(cos, cos)
AW_METHOD(tan, tan)
AW_METHOD(asin, asin)
AW_METHOD(acos, acos)
AW_METHOD(atan, atan)
AW_METHOD(atan2, atan2)
AW_METHOD(sinh, sinh)
AW_METHOD(cosh, cosh)
AW_METHOD(tanh, tanh)
AW_METHOD(asinh, asinh)
AW_METHOD(acosh, acosh)
AW_METHOD(atanh, atanh)

#undef AW_METHOD

// A literal in a pattern, from its bits as an `f32` and as an `f64`.
template <class T>
AW_DEVICE T float_like(T, u32 single, u64 twice) {
  return sizeof(T) == 4 ? T(bit_cast<f32>(single)) : T(bit_cast<f64>(twice));
}

template <class T>
AW_DEVICE T recip(T x) {
  return whole<T>(1) / x;
}
template <class T>
AW_DEVICE T fract(T x) {
  return x - trunc(x);
}
template <class T>
AW_DEVICE T log(T x, T base) {
  return T(ln(Computed<T>(x)) / ln(Computed<T>(base)));
}
template <class T>
AW_DEVICE T to_degrees(T x) {
  return T(Computed<T>(x) * Computed<T>(57.29577951308232));
}
template <class T>
AW_DEVICE T to_radians(T x) {
  return T(Computed<T>(x) * Computed<T>(0.017453292519943295));
}
template <class T>
AW_DEVICE T copysign(T x, T sign) {
  return has_sign_bit(sign) ? -abs(x) : abs(x);
}

// These two have the sign of `x`, which ROCm's library loses when the result is zero.
template <class T>
AW_DEVICE T exp_m1(T x) {
  return copysign(T(target::expm1(Computed<T>(x))), x);
}
template <class T>
AW_DEVICE T ln_1p(T x) {
  return copysign(T(target::log1p(Computed<T>(x))), x);
}

// Square and multiply, in the order of the routine that rustc calls.
template <class T>
AW_DEVICE T powi(T x, i32 exponent) {
  Computed<T> base = Computed<T>(x), power = 1;
  for (u32 left = abs(exponent); left > 0; left /= 2, base *= base) {
    if (left % 2) power *= base;
  }
  return T(exponent < 0 ? 1 / power : power);
}

template <class Pair, class T>
AW_DEVICE Pair sin_cos(T x) {
  Pair pair;
  pair.f0 = sin(x);
  pair.f1 = cos(x);
  return pair;
}

template <class T>
AW_DEVICE Unsigned<T> to_bits(T x) {
  return bit_cast<Unsigned<T>>(x);
}
template <class T>
AW_DEVICE T from_bits(Unsigned<T> bits) {
  return bit_cast<T>(bits);
}

template <class T>
AW_DEVICE Bool is_nan(T x) {
  return x != x;
}
template <class T>
AW_DEVICE Bool is_finite(T x) {
  return x - x == whole<T>(0);
}
template <class T>
AW_DEVICE Bool is_infinite(T x) {
  return x == x && !is_finite(x);
}
template <class T>
AW_DEVICE Bool is_normal(T x) {
  // The bits of 2 and of 1 differ by the lowest bit of the exponent.
  return is_finite(x) && to_bits(abs(x)) >= to_bits(whole<T>(2)) - to_bits(whole<T>(1));
}
template <class T>
AW_DEVICE Bool is_sign_negative(T x) {
  return has_sign_bit(x);
}
template <class T>
AW_DEVICE Bool is_sign_positive(T x) {
  return !has_sign_bit(x);
}
template <class T>
AW_DEVICE i8 total_cmp(T a, T b) {
  const int by_bits = (to_bits(a) > to_bits(b)) - (to_bits(a) < to_bits(b));
  return has_sign_bit(a) || has_sign_bit(b) ? -by_bits : by_bits;
}

}  // namespace anywarp::rust
