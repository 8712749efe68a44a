// The rarer functions of CUDA's maths library. The GPUs' compilers have nearly all of them; on the
// host they come from C's library, or are worked out in `double`.
#pragma once

#include "target.h"

#ifdef AW_HAS_C_LIBRARY

// Defines `namef` for `float`, and `name` for `float` and for what converts to `double`. In the
// other arguments `T` is that float type.
#define AW_SPECIAL(Result, name, parameters, ...)                         \
  namespace anywarp::dialect::special {                                   \
  template <class T>                                                      \
  AW_DEVICE Result name##_as parameters {                                 \
    return __VA_ARGS__;                                                   \
  }                                                                       \
  }                                                                       \
  template <class... Args>                                                \
  AW_DEVICE auto name##f(Args... args)                                    \
      -> decltype(anywarp::dialect::special::name##_as<float>(args...)) { \
    return anywarp::dialect::special::name##_as<float>(args...);          \
  }                                                                       \
  template <class... Args, class T = anywarp::dialect::FloatOf<Args...>>  \
  AW_DEVICE auto name(Args... args)                                       \
      -> decltype(anywarp::dialect::special::name##_as<T>(args...)) {     \
    return anywarp::dialect::special::name##_as<T>(args...);              \
  }
#define AW_FROM_C(Result, name, parameters, arguments) \
  AW_SPECIAL(Result, name, parameters, [&] {           \
    if constexpr (is_same<T, f32>) {                   \
      return __builtin_##name##f arguments;            \
    } else {                                           \
      return __builtin_##name arguments;               \
    }                                                  \
  }())
#define AW_OF_ONE(name, ...) AW_SPECIAL(T, name, (T x), __VA_ARGS__)

namespace anywarp::dialect {

// `float` if some argument is one or points to one, and none is a `double`.
template <class... Args>
using FloatOf =
    Conditional<((is_same<Args, f32> || is_same<Args, f32*> || is_same<Args, const f32*>) || ...) &&
                    !(is_same<Args, f64> || ...),
                f32, f64>;

f64 bessel_j(int order, f64 x) __asm__("jn");
f64 bessel_y(int order, f64 x) __asm__("yn");

// The sine of `x` half turns, or with `quarter` 1 the cosine. The reduction is exact.
AW_DEVICE f64 sin_pi(f64 x, int quarter) {
  const f64 halves = rint(2 * (x = fmod(x, 2.0))), rest = (x - halves / 2) * M_PI;
  if (x != x) return x;
  quarter += int(halves);
  const f64 y = quarter & 1 ? cos(rest) : sin(rest);
  return y == 0 ? (quarter == int(halves) ? copysign(0.0, x) : 0.0) : quarter & 2 ? -y : y;
}

// `exp(x * x) * erfc(x)`. Past where `erfc` is a normal number, a continued fraction gives it.
AW_DEVICE f64 scaled_erfc(f64 x) {
  if (x < -27) return INFINITY;
  if (x < 26) return exp(x * x) * erfc(x) * (1 + fma(x, x, -(x * x)));
  f64 tail = x;
  for (int k = 12; k > 0; --k) tail = x + k / 2.0 / tail;
  return 0.56418958354775628695 / tail;
}

// The `x` from 0 up for which `erf(x)` is `p` and `erfc(x)` is `q`, by Newton's method on the
// lesser of the two, which is the exact one.
AW_DEVICE f64 invert_erf(f64 p, f64 q) {
  if (!(q > 0)) return q == 0 ? INFINITY : NAN;
  constexpr f64 half_root_pi = 0.88622692545275801365;
  f64 x = p < q ? p * half_root_pi : sqrt(-log(q));
  for (int i = 0; i < 8; ++i) {
    x += half_root_pi * (p < q ? (p - erf(x)) * exp(x * x)
                               : (log(scaled_erfc(x)) - fma(x, x, log(q))) * scaled_erfc(x));
  }
  return x;
}
AW_DEVICE f64 invert_erfc(f64 q) {
  return q > 1 ? -invert_erf(q - 1, 2 - q) : invert_erf(1 - q, q);
}

// The modified Bessel function of order 0 or 1, by its series.
AW_DEVICE f64 bessel_i(int order, f64 x) {
  f64 term = order ? x / 2 : 1, sum = term;
  for (int k = 1; fabs(term) > fabs(sum) * 0x1p-60; ++k) {
    sum += term *= x * x / (4.0 * k * (k + order));
  }
  return x == x ? sum : x;
}

template <class T>
AW_DEVICE f64 length(int count, const T* parts) {
  f64 sum = 0;
  for (int i = 0; i < count; ++i) sum = hypot(sum, f64(parts[i]));
  return sum;
}

}  // namespace anywarp::dialect

AW_FROM_C(T, fdim, (T x, T y), (x, y))
AW_FROM_C(T, nextafter, (T x, T y), (x, y))
AW_FROM_C(T, nearbyint, (T x), (x))
AW_FROM_C(T, logb, (T x), (x))
AW_FROM_C(int, ilogb, (T x), (x))
AW_FROM_C(long, lrint, (T x), (x))
AW_FROM_C(long, lround, (T x), (x))
AW_FROM_C(long long, llrint, (T x), (x))
AW_FROM_C(long long, llround, (T x), (x))
AW_FROM_C(T, scalbn, (T x, int exponent), (x, exponent))
AW_FROM_C(T, scalbln, (T x, long exponent), (x, exponent))
AW_FROM_C(T, frexp, (T x, int* exponent), (x, exponent))
AW_FROM_C(T, modf, (T x, T* whole), (x, whole))
AW_FROM_C(T, remquo, (T x, T y, int* quotient), (x, y, quotient))
AW_SPECIAL(T, nan, (const char*), NAN)

AW_OF_ONE(sinpi, sin_pi(x, 0))
AW_OF_ONE(cospi, sin_pi(x, 1))
AW_SPECIAL(void, sincospi, (T x, T* sine, T* cosine),
           void((*sine = sin_pi(x, 0), *cosine = sin_pi(x, 1))))
AW_OF_ONE(erfcx, scaled_erfc(x))
AW_OF_ONE(erfinv, copysign(invert_erf(fabs(f64(x)), 1 - fabs(f64(x))), f64(x)))
AW_OF_ONE(erfcinv, invert_erfc(x))
AW_OF_ONE(normcdf, erfc(x * -0.70710678118654752440) / 2)
AW_OF_ONE(normcdfinv, invert_erfc(2.0 * x) * -1.41421356237309504880)
AW_OF_ONE(j0, bessel_j(0, x))
AW_OF_ONE(j1, bessel_j(1, x))
AW_OF_ONE(y0, bessel_y(0, x))
AW_OF_ONE(y1, bessel_y(1, x))
AW_SPECIAL(T, jn, (int order, T x), order < 0 ? NAN : bessel_j(order, x))
AW_SPECIAL(T, yn, (int order, T x), order < 0 ? NAN : bessel_y(order, x))
AW_OF_ONE(cyl_bessel_i0, bessel_i(0, x))
AW_OF_ONE(cyl_bessel_i1, bessel_i(1, x))

AW_OF_ONE(rcbrt, 1 / cbrt(f64(x)))
AW_SPECIAL(T, rhypot, (T x, T y), 1 / hypot(f64(x), f64(y)))
AW_SPECIAL(T, norm3d, (T x, T y, T z), hypot(hypot(f64(x), y), z))
AW_SPECIAL(T, rnorm3d, (T x, T y, T z), 1 / norm3d_as<f64>(x, y, z))
AW_SPECIAL(T, norm4d, (T x, T y, T z, T w), hypot(norm3d_as<f64>(x, y, z), w))
AW_SPECIAL(T, rnorm4d, (T x, T y, T z, T w), 1 / norm4d_as<f64>(x, y, z, w))
AW_SPECIAL(T, norm, (int count, const T* parts), length(count, parts))
AW_SPECIAL(T, rnorm, (int count, const T* parts), 1 / length(count, parts))

#undef AW_SPECIAL
#undef AW_FROM_C
#undef AW_OF_ONE

#endif

#define AW_CLASS_TESTS(T)                                                              \
  AW_FALLBACK bool isnormal(T x) {                                                     \
    return isfinite(x) && fabs(x) >= (sizeof(T) == sizeof(float) ? FLT_MIN : DBL_MIN); \
  }                                                                                    \
  AW_FALLBACK bool isunordered(T a, T b) { return a != a || b != b; }
AW_CLASS_TESTS(float)
AW_CLASS_TESTS(double)
#undef AW_CLASS_TESTS
