// The usual maths and bit functions, for compilers that lack them. The target's dialect.h says,
// through `AW_MATHS_CALL`, where the float functions come from.
#pragma once

#include "target.h"

// Defines `namef` for `float`, and `name` for `float` and for what converts to `double`.
#define AW_MATHS(name, parameters, arguments)                                      \
  namespace anywarp::dialect::single {                                             \
  using T = f32;                                                                   \
  AW_DEVICE T name parameters { AW_MATHS_CALL(f32, name, parameters, arguments); } \
  }                                                                                \
  namespace anywarp::dialect::wide {                                               \
  using T = f64;                                                                   \
  AW_DEVICE T name parameters { AW_MATHS_CALL(f64, name, parameters, arguments); } \
  }                                                                                \
  template <class... Args>                                                         \
  AW_DEVICE float name##f(Args... args) {                                          \
    return anywarp::dialect::single::name(args...);                                \
  }                                                                                \
  template <class... Args>                                                         \
  AW_DEVICE auto name(Args... args) {                                              \
    if constexpr ((anywarp::is_same<Args, float> && ...)) {                        \
      return anywarp::dialect::single::name(args...);                              \
    } else {                                                                       \
      return anywarp::dialect::wide::name(args...);                                \
    }                                                                              \
  }
#define AW_MATHS_1(name) AW_MATHS(name, (T x), (x))
#define AW_MATHS_2(name) AW_MATHS(name, (T x, T y), (x, y))

// clang-format off
AW_MATHS_1(sqrt) AW_MATHS_1(cbrt) AW_MATHS_1(fabs)
AW_MATHS_1(floor) AW_MATHS_1(ceil) AW_MATHS_1(trunc) AW_MATHS_1(round) AW_MATHS_1(rint)
AW_MATHS_1(exp) AW_MATHS_1(exp2) AW_MATHS_1(exp10) AW_MATHS_1(expm1)
AW_MATHS_1(log) AW_MATHS_1(log2) AW_MATHS_1(log10) AW_MATHS_1(log1p)
AW_MATHS_1(sin) AW_MATHS_1(cos) AW_MATHS_1(tan) AW_MATHS_1(asin) AW_MATHS_1(acos) AW_MATHS_1(atan)
AW_MATHS_1(sinh) AW_MATHS_1(cosh) AW_MATHS_1(tanh) AW_MATHS_1(asinh) AW_MATHS_1(acosh)
AW_MATHS_1(atanh) AW_MATHS_1(erf) AW_MATHS_1(erfc) AW_MATHS_1(tgamma) AW_MATHS_1(lgamma)
AW_MATHS_2(pow) AW_MATHS_2(atan2) AW_MATHS_2(hypot) AW_MATHS_2(fmod) AW_MATHS_2(remainder)
AW_MATHS_2(fmin) AW_MATHS_2(fmax) AW_MATHS_2(copysign)
AW_MATHS(fma, (T x, T y, T z), (x, y, z))
AW_MATHS(ldexp, (T x, int exponent), (x, exponent))

#undef AW_MATHS
#undef AW_MATHS_1
#undef AW_MATHS_2

AW_DEVICE float rsqrtf(float x) { return 1 / sqrtf(x); }
// clang-format on
AW_FALLBACK float pow(float x, int y) { return powf(x, y); }
AW_FALLBACK float ldexp(float x, int exponent) { return ldexpf(x, exponent); }
AW_DEVICE float rsqrt(float x) { return rsqrtf(x); }
AW_DEVICE double rsqrt(double x) { return 1 / sqrt(x); }
AW_DEVICE bool isnan(double x) { return __builtin_isnan(x); }
AW_DEVICE bool isinf(double x) { return __builtin_isinf(x); }
AW_DEVICE bool isfinite(double x) { return __builtin_isfinite(x); }
AW_DEVICE bool signbit(double x) { return __builtin_signbit(x); }

// The fast forms promise less, so the exact ones serve.
#define __expf expf
#define __logf logf
#define __log2f log2f
#define __sinf sinf
#define __cosf cosf
#define __powf powf
#define __sincosf sincosf
template <class T>
AW_DEVICE void sincos(anywarp::Exactly<T> x, T* sine, T* cosine) {
  *sine = sin(x);
  *cosine = cos(x);
}
#define sincosf sincos<float>
AW_DEVICE float __fdividef(float a, float b) { return a / b; }

// Of floats, `min` and `max` pass over a NaN.
template <class A, class B>
AW_HOST_DEVICE auto min(A a, B b) -> decltype(a + b) {
  return b < a || a != a ? b : a;
}
template <class A, class B>
AW_HOST_DEVICE auto max(A a, B b) -> decltype(a + b) {
  return a < b || a != a ? b : a;
}
template <class T>
AW_HOST_DEVICE auto abs(T x) -> decltype(-x) {
  return x <= 0 ? 0 - x : x;
}

AW_DEVICE int __popc(unsigned x) { return anywarp::target::count_ones(x); }
AW_DEVICE int __popcll(unsigned long long x) { return anywarp::target::count_ones(x); }
AW_DEVICE int __clz(unsigned x) { return anywarp::target::leading_zeros(x); }
AW_DEVICE int __clzll(unsigned long long x) { return anywarp::target::leading_zeros(x); }
AW_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
AW_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
AW_DEVICE unsigned long long __brevll(unsigned long long x) {
  x = (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
  x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
  return __builtin_bswap64((x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4);
}
AW_DEVICE unsigned __brev(unsigned x) { return __brevll(x) >> 8 * sizeof x; }
AW_DEVICE unsigned __umulhi(unsigned a, unsigned b) { return 1ull * a * b >> 8 * sizeof a; }
AW_DEVICE int __mulhi(int a, int b) { return 1ll * a * b >> 8 * sizeof a; }
AW_DEVICE unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 8 * sizeof a;
}

AW_DEVICE int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
AW_DEVICE unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
AW_DEVICE float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
AW_DEVICE float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
AW_DEVICE long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
AW_DEVICE double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }
