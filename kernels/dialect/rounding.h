// CUDA's arithmetic and conversions with a way of rounding in their names, such as `__fadd_rz` and
// `__float2int_rn`. Each rounds to nearest, finds on which side the exact result lies, and steps.
#pragma once

#include "dialect/special.h"
#include "item.h"

namespace anywarp::dialect {

// To nearest with ties to even, towards zero, up and down.
enum class Round { rn, rz, ru, rd };

// The bits of a float of any width, rounded as asked, from those of the `nearest`. `side` has the
// sign of the exact value less that.
template <Round How, class Bits>
AW_DEVICE Bits step(Bits nearest, int side) {
  const bool is_negative = nearest >> (8 * sizeof(Bits) - 1);
  const bool is_outward = (side < 0) == is_negative;
  const bool steps = How == Round::rz ? !is_outward : How == (side < 0 ? Round::rd : Round::ru);
  return side && steps ? nearest + (is_outward ? 1 : -1) : nearest;
}

template <class T>
AW_DEVICE int compare(T a, T b) {
  return (a > b) - (a < b);
}

// The rounded sum, and in `a` what the rounding lost.
AW_DEVICE f64 split_sum(f64& a, f64 b) {
  const f64 sum = a + b, from_b = sum - a;
  a = (a - (sum - from_b)) + (b - from_b);
  return sum;
}

// The sign of the exact `a * b + c - near`, where `near` is within a rounding of the rest.
AW_DEVICE int side_of(f64 a, f64 b, f64 c, f64 near) {
  if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return 0;
  if (a == 0 || b == 0 || !isfinite(near)) return compare(c, near);
  if (c == near) return (a < 0) == (b < 0) ? 1 : -1;
  // Scaled so that the product is about 1, nothing overflows, and of a term that would underflow
  // only the sign matters.
  int a_exponent, b_exponent;
  a = frexp(a, &a_exponent), b = frexp(b, &b_exponent);
  const auto scaled = [&](f64 x) {
    return x == 0 ? x : copysign(fmax(fabs(ldexp(x, -a_exponent - b_exponent)), 0x1p-300), x);
  };
  // Makes terms whose bits do not overlap, with the largest last.
  f64 terms[] = {fma(a, b, -(a * b)), a * b, scaled(c), -scaled(near)};
  for (int last = 2; last < 4; ++last) {
    for (int i = 0; i < last; ++i) terms[last] = split_sum(terms[i], terms[last]);
  }
  int side = 0;
  for (const f64 term : terms) side = term == 0 ? side : compare(term, 0.0);
  return side;
}

template <Round How, class T>
AW_DEVICE T rounded(T nearest, int side) {
  return bit_cast<T>(step<How>(bit_cast<Unsigned<T>>(nearest), side));
}

template <Round How, class T>
AW_DEVICE T multiply_add(T a, T b, T c) {
  // Negated, an exact zero gets the sign that it has when rounding down.
  if constexpr (How == Round::rd) return -multiply_add<Round::ru>(-a, b, -c);
  const T nearest = fma(a, b, c);
  return How == Round::rn ? nearest : rounded<How>(nearest, side_of(a, b, c, nearest));
}

template <Round How, class T>
AW_DEVICE T divide(T a, T b) {
  const T nearest = a / b;
  if (How == Round::rn || b == 0 || !isfinite(a)) return nearest;
  if (isinf(nearest)) return rounded<How>(nearest, compare(T(0), nearest));
  return rounded<How>(nearest, side_of(-nearest, b, a, 0) * compare(b, T(0)));
}

template <Round How, class T>
AW_DEVICE T root(T x) {
  const T nearest = sqrt(x);
  return How == Round::rn ? nearest : rounded<How>(nearest, side_of(-nearest, nearest, x, 0));
}

// One more than the largest `Integer`.
template <class Integer>
inline constexpr f64 end_of =
    (is_signed_integer<Integer> ? 1.0 : 2.0) * (1ull << (8 * sizeof(Integer) - 1));

template <Round How, class To, class From>
AW_DEVICE To to_float(From x) {
  const To nearest = To(x);
  if constexpr (is_integer<From>) {
    if (nearest >= To(end_of<From>)) return rounded<How>(nearest, -1);
  }
  return rounded<How>(nearest, compare(x, From(nearest)));
}

// Saturates. A NaN gives zero, or only the top bit if either type has 64, as NVIDIA's chips do.
template <Round How, class To, class From>
AW_DEVICE To to_integer(From x) {
  constexpr Unsigned<To> top = Unsigned<To>(1) << (8 * sizeof(To) - 1);
  constexpr To least = is_signed_integer<To> ? top : 0;
  x = How == Round::rn ? rint(x) : How == Round::ru ? ceil(x) : How == Round::rd ? floor(x) : x;
  if (x != x) return sizeof(To) == 8 || sizeof(From) == 8 ? top : 0;
  return x >= From(end_of<To>) ? To(~least) : x <= From(least) ? least : To(x);
}

}  // namespace anywarp::dialect

#define AW_EACH_ROUNDING(define, ...) \
  define(rn, __VA_ARGS__) define(rz, __VA_ARGS__) define(ru, __VA_ARGS__) define(rd, __VA_ARGS__)

#ifndef AW_HAS_CUDA_NAMES

#define AW_ROUNDED(how, Result, name, parameters, ...) \
  AW_BUILT_IN Result name##_##how parameters {         \
    using namespace anywarp::dialect;                  \
    constexpr Round How = Round::how;                  \
    return __VA_ARGS__;                                \
  }
#define AW_ROUNDINGS(...) AW_EACH_ROUNDING(AW_ROUNDED, __VA_ARGS__)

// The zero that is added to a product is the one that leaves either zero as it is.
#define AW_ARITHMETIC(T, prefix, fused)                                    \
  AW_ROUNDINGS(T, prefix##add, (T a, T b), multiply_add<How>(a, T(1), b))  \
  AW_ROUNDINGS(T, prefix##sub, (T a, T b), multiply_add<How>(a, T(1), -b)) \
  AW_ROUNDINGS(T, prefix##mul, (T a, T b),                                 \
               multiply_add<How>(a, b, T(How == Round::rd ? 0.0 : -0.0)))  \
  AW_ROUNDINGS(T, fused, (T a, T b, T c), multiply_add<How>(a, b, c))      \
  AW_ROUNDINGS(T, prefix##div, (T a, T b), divide<How>(a, b))              \
  AW_ROUNDINGS(T, prefix##rcp, (T x), divide<How>(T(1), x))                \
  AW_ROUNDINGS(T, prefix##sqrt, (T x), root<How>(x))
AW_ARITHMETIC(float, __f, __fmaf)
AW_ARITHMETIC(double, __d, __fma)
AW_ROUNDINGS(float, __fmaf_ieee, (float a, float b, float c), multiply_add<How>(a, b, c))
AW_BUILT_IN float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

#define AW_CONVERSIONS(T, name, Integer)                                    \
  AW_ROUNDINGS(Integer, __##T##2##name, (T x), to_integer<How, Integer>(x)) \
  AW_ROUNDINGS(T, __##name##2##T, (Integer x), to_float<How, T>(x))
#define AW_EACH_INTEGER(T)          \
  AW_CONVERSIONS(T, int, int)       \
  AW_CONVERSIONS(T, uint, unsigned) \
  AW_CONVERSIONS(T, ll, long long)  \
  AW_CONVERSIONS(T, ull, unsigned long long)
AW_EACH_INTEGER(float)
AW_EACH_INTEGER(double)
AW_ROUNDINGS(float, __double2float, (double x), to_float<How, float>(x))

#undef AW_ROUNDED
#undef AW_ROUNDINGS
#undef AW_ARITHMETIC
#undef AW_CONVERSIONS
#undef AW_EACH_INTEGER

#endif
