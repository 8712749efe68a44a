// What Rust's integers and floats both have: operators and casts. As everywhere in this folder,
// a function does the same as the entry of `builtins!` in `src/op/rust/` that names it.
#pragma once

#include "device/kernel.h"
#include "functional.h"
#include "rust/wide.h"

namespace anywarp::rust {

// A value, unless `fault` is a `FaultKind`.
template <class T>
struct Checked {
  T value;
  // Without this, NVRTC 13.0 leaves it undefined where `Checked{value}` is an operand of `?:`.
  u32 fault = 0;
};

template <class T>
AW_DEVICE Checked<T> fail(FaultKind kind) {
  return {{}, u32(kind)};
}

template <class T>
inline constexpr u32 width = 8 * sizeof(T);

// The limits of an integer.
template <class T>
AW_DEVICE constexpr T highest() {
  return T(Unsigned<T>(~Unsigned<T>(0)) >> is_signed_integer<T>);
}
template <class T>
AW_DEVICE constexpr T lowest() {
  return T(~highest<T>());
}

// A 16-bit float computes as an `f32`. Every other number computes as itself.
template <class T>
using Computed = Conditional<is_float<T> && sizeof(T) == 2, f32, T>;

// `f32` has all of `f16`'s values, so that these are exact for every float.
template <class T>
AW_DEVICE T whole(int x) {
  return T(Computed<T>(x));
}
template <class T>
AW_DEVICE bool has_sign_bit(T x) {
  return bit_cast<Signed<T>>(x) < 0;
}

#define AW_OPERATOR(name, Function) \
  template <class T>                \
  AW_DEVICE T name(T a, T b) {      \
    return Function{}(a, b);        \
  }
AW_OPERATOR(add, Plus)
AW_OPERATOR(sub, Minus)
AW_OPERATOR(mul, Times)
AW_OPERATOR(bit_and, BitAnd)
AW_OPERATOR(bit_or, BitOr)
AW_OPERATOR(bit_xor, BitXor)
#undef AW_OPERATOR

template <class T>
AW_DEVICE T neg(T a) {
  return Negate{}(a);
}
template <class T>
AW_DEVICE T bit_not(T a) {
  return Not{}(a);
}

template <class T>
AW_DEVICE T abs(T x) {
  if constexpr (is_float<T>) {
    return bit_cast<T>(Unsigned<T>(bit_cast<Unsigned<T>>(x) & highest<Signed<T>>()));
  } else {
    return x < T(0) ? neg(x) : x;
  }
}

template <class T>
AW_DEVICE T signum(T x) {
  if (is_float<T> ? x != x : x == whole<T>(0)) return x;
  return whole<T>(has_sign_bit(x) ? -1 : 1);
}

// These two ignore a NaN, unlike `Min` and `Max`.
template <class T>
AW_DEVICE T min(T a, T b) {
  return b < a || a != a ? b : a;
}
template <class T>
AW_DEVICE T max(T a, T b) {
  return b > a || a != a ? b : a;
}

template <class T>
AW_DEVICE Checked<T> clamp(T x, T low, T high) {
  if (!(low <= high)) return fail<T>(FaultKind::bad_argument);
  return {anywarp::clamp(x, low, high)};
}

template <class T>
AW_DEVICE Checked<T> div(T a, T b) {
  if constexpr (is_integer<T>) {
    if (b == 0) return fail<T>(FaultKind::division_by_zero);
    if (is_signed_integer<T> && b == T(-1) && a == lowest<T>()) {
      return fail<T>(FaultKind::division_overflow);
    }
  }
  if constexpr (sizeof(T) == 16) {
    const T size = T(wide::divide(Unsigned<T>(abs(a)), Unsigned<T>(abs(b))));
    return {(a < T(0)) != (b < T(0)) ? neg(size) : size};
  } else {
    return {T(a / b)};
  }
}

template <class T>
AW_DEVICE Checked<T> rem(T a, T b) {
  if constexpr (is_float<T>) {
    return {T(target::fmod(Computed<T>(a), Computed<T>(b)))};
  } else {
    const Checked<T> quotient = div(a, b);
    if (quotient.fault) return quotient;
    return {sub(a, mul(quotient.value, b))};
  }
}

AW_DEVICE_OUTLINED inline u64 long_division(u64 a, u64 b) { return a / b; }

// For `u32` and `u64`, where a thread divides many numbers by one `b`. The compiler finds the
// reciprocal once, since that comes before any test. One of 64 bits would spare the branch, but
// NVRTC finds that again for each item, which slows a softmax by nearly half.
template <class T>
AW_DEVICE Checked<T> div_by_uniform(T a, T b) {
  const u32 divisor = greater(u32(b), 1u), reciprocal = ~0u / divisor;
  // This is at most one too low.
  const u32 estimate = u64(u32(a)) * reciprocal >> 32;
  T quotient = estimate + (u32(a) - estimate * divisor >= divisor);
  if (u64(a | b) >> 32) quotient = long_division(a, greater(b, 1));
  return {quotient, b == 0 ? u32(FaultKind::division_by_zero) : 0};
}
template <class T>
AW_DEVICE Checked<T> rem_by_uniform(T a, T b) {
  const Checked<T> quotient = div_by_uniform(a, b);
  return {a - quotient.value * b, quotient.fault};
}

template <class T>
AW_DEVICE Checked<T> div_euclid(T a, T b) {
  Checked<T> quotient = div(a, b);
  if constexpr (is_float<T>) quotient.value = T(target::trunc(Computed<T>(quotient.value)));
  if (rem(a, b).value < whole<T>(0)) {
    quotient.value = add(quotient.value, whole<T>(b > whole<T>(0) ? -1 : 1));
  }
  return quotient;
}

template <class T>
AW_DEVICE Checked<T> rem_euclid(T a, T b) {
  Checked<T> rest = rem(a, b);
  if (rest.value < whole<T>(0)) rest.value = add(rest.value, abs(b));
  return rest;
}

// Of an integer.
template <class T>
AW_DEVICE u32 leading_zeros(T a) {
  if constexpr (sizeof(T) == 16) {
    return wide::leading_zeros(Unsigned<T>(a));
  } else {
    return target::leading_zeros(Wrapping<T>(Unsigned<T>(a))) - (width<Wrapping<T>> - width<T>);
  }
}

template <class To, class From>
AW_DEVICE To cast(From x);

// `x` cut to an `f32`, whose last bit is set if anything was lost. That is never a tie between two
// 16-bit floats unless `x` is, so rounding it again gives what rounding `x` would.
template <class T>
AW_DEVICE f32 round_to_odd(T x) {
  if constexpr (is_same<T, f32> || sizeof(T) <= 2) {
    return f32(x);
  } else if constexpr (is_integer<T>) {
    const Unsigned<T> size = abs(x);
    const int lost = greater(int(width<T> - leading_zeros(size)) - 24, 0);
    const Unsigned<T> cut = size >> lost << lost;
    return bit_cast<f32>(bit_cast<u32>(cast<f32>(cut)) | (cut != size) | u32(x < T(0)) << 31);
  } else {
    const f32 nearest = f32(x);
    const f64 size = abs(x), rounded = abs(nearest);
    return bit_cast<f32>((bit_cast<u32>(nearest) - (rounded > size)) | (rounded != size));
  }
}

// `x as To`. A float saturates, and a NaN becomes zero; C++ leaves both undefined.
template <class To, class From>
AW_DEVICE To cast(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_same<From, Bool>) {
    return cast<To>(u8(bool(x)));
  } else if constexpr (!is_same<To, Computed<To>>) {
    return To(round_to_odd(x));
  } else if constexpr (!is_same<From, Computed<From>>) {
    return cast<To>(f32(x));
  } else if constexpr (is_float<From> && is_integer<To>) {
    const From limit = 2 * cast<From>(To(highest<To>() / 2 + 1));
    if (x != x) return 0;
    if (x >= limit) return highest<To>();
    if (x <= (is_signed_integer<To> ? -limit : 0)) return lowest<To>();
    if constexpr (sizeof(To) == 16) {
      const To size = To(wide::from_float<Unsigned<To>>(f64(abs(x))));
      return x < 0 ? neg(size) : size;
    } else {
      return To(x);
    }
  } else if constexpr (sizeof(From) == 16 && is_float<To>) {
    const To size = wide::to_float<To>(Unsigned<From>(abs(x)));
    return x < From(0) ? -size : size;
  } else {
    return To(x);
  }
}

// `NumCast::from`: nothing if an integer cannot hold the whole part of `x`.
template <class To, class From>
AW_DEVICE Option<To> from_number(From x) {
  const To y = cast<To>(x);
  if constexpr (is_float<To>) {
    return {y, true};
  } else if constexpr (is_float<From>) {
    const f64 whole = target::trunc(cast<f64>(x)), limit = 2 * cast<f64>(To(highest<To>() / 2 + 1));
    return {y, whole < limit && whole >= (is_signed_integer<To> ? -limit : 0)};
  } else {
    return {y, cast<From>(y) == x && (y < To(0)) == (x < From(0))};
  }
}

}  // namespace anywarp::rust
