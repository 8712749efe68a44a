// Stands in for `<limits>`.
#pragma once

#include "compat/std/base.h"
#include "item.h"

namespace anywarp::dialect {

template <int Digits, int MaxExponent>
struct FloatLimits {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false,
                        is_exact = false, is_iec559 = true, is_bounded = true, is_modulo = false,
                        has_infinity = true, has_quiet_NaN = true;
  static constexpr int radix = 2, digits = Digits, digits10 = (Digits - 1) * 301 / 1000,
                       max_digits10 = Digits * 301 / 1000 + 2, max_exponent = MaxExponent,
                       min_exponent = 3 - MaxExponent;
};

// What is known of an integer. Of a type that is no number, all is zero.
template <class T>
struct Limits {
  static constexpr bool is_integer = anywarp::is_integer<T> || is_same<T, bool>;
  static constexpr bool is_specialized = is_integer, is_signed = is_signed_integer<T>,
                        is_exact = is_integer, is_iec559 = false, is_bounded = is_integer,
                        is_modulo = is_unsigned_integer<T>, has_infinity = false,
                        has_quiet_NaN = false;
  static constexpr int radix = 2 * is_integer,
                       digits = anywarp::is_integer<T> ? 8 * sizeof(T) - is_signed : is_integer,
                       digits10 = digits * 301 / 1000, max_digits10 = 0, max_exponent = 0,
                       min_exponent = 0;

  AW_HOST_DEVICE static constexpr T max() {
    static_assert(is_integer, "anywarp's std::numeric_limits does not know this type");
    return T(~0ull >> (64 - digits));
  }
  AW_HOST_DEVICE static constexpr T min() { return is_signed ? T(-1 - max()) : T(max() & 0); }
  AW_HOST_DEVICE static constexpr T lowest() { return min(); }
  AW_HOST_DEVICE static constexpr T epsilon() { return T(); }
  AW_HOST_DEVICE static constexpr T denorm_min() { return T(); }
  AW_HOST_DEVICE static constexpr T infinity() { return T(); }
  AW_HOST_DEVICE static constexpr T quiet_NaN() { return T(); }
};

#define AW_LIMITS(T, prefix, digits, max_exponent)                                                \
  template <>                                                                                     \
  struct Limits<T> : FloatLimits<digits, max_exponent> {                                          \
    AW_HOST_DEVICE static constexpr T min() { return prefix##_MIN; }                              \
    AW_HOST_DEVICE static constexpr T max() { return prefix##_MAX; }                              \
    AW_HOST_DEVICE static constexpr T lowest() { return -prefix##_MAX; }                          \
    AW_HOST_DEVICE static constexpr T epsilon() { return prefix##_EPSILON; }                      \
    AW_HOST_DEVICE static constexpr T round_error() { return 0.5; }                               \
    AW_HOST_DEVICE static constexpr T denorm_min() { return min() * epsilon(); }                  \
    AW_HOST_DEVICE static constexpr T infinity() { return __builtin_bit_cast(f32, 0x7f800000); }  \
    AW_HOST_DEVICE static constexpr T quiet_NaN() { return __builtin_bit_cast(f32, 0x7fc00000); } \
  };
AW_LIMITS(f32, FLT, 24, 128)
AW_LIMITS(f64, DBL, 53, 1024)
#undef AW_LIMITS

}  // namespace anywarp::dialect

namespace std {
template <class T>
struct numeric_limits : anywarp::dialect::Limits<T> {};
template <class T>
struct numeric_limits<const T> : numeric_limits<T> {};
}  // namespace std
