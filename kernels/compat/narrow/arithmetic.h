// What `__half` and `__nv_bfloat16` compute, on the bits of either `Format`.
#pragma once

#include "atomic.h"
#include "compat/narrow/native.h"
#include "compat/std/limits.h"
#include "dialect/intrinsics.h"
#include "dialect/memory.h"
#include "dialect/rounding.h"
#include "dialect/warp.h"
#include "half.h"

namespace anywarp::dialect {

// `x` as an `f32` whose last bit is set if it is inexact. Rounding that again, to any narrower
// float, gives what rounding `x` would.
template <class T>
AW_DEVICE f32 round_to_odd(T x) {
  if constexpr (is_same<T, f32> || sizeof(T) < sizeof(f32)) {
    return x;
  } else {
    const f32 inner = to_float<Round::rz, f32>(x);
    return bit_cast<f32>(bit_cast<u32>(inner) | (compare(x, T(inner)) != 0));
  }
}

// The target's `native.h` overloads this, and the functions that follow, where it has an
// instruction.
template <class Format>
AW_DEVICE u16 narrow_nearest(Format, f32 x) {
  return Format::narrow(x);
}

template <class Format, Round How = Round::rn, class T>
AW_DEVICE u16 narrow(T value) {
  const f32 x = round_to_odd(value);
  const u16 nearest = narrow_nearest(Format(), x);
  return step<How>(nearest, compare(x, Format::widen(nearest)));
}

// An `f32` has over twice their digits, so for one operation it does no harm to round twice.
#define AW_IN_F32(name, op)                                      \
  template <class Format>                                        \
  AW_DEVICE u16 name(Format, u16 a, u16 b) {                     \
    return narrow<Format>(Format::widen(a) op Format::widen(b)); \
  }
AW_IN_F32(narrow_add, +)
AW_IN_F32(narrow_sub, -)
AW_IN_F32(narrow_mul, *)
AW_IN_F32(narrow_div, /)
#undef AW_IN_F32

// The product is exact. The sum is rounded to odd.
template <class Format>
AW_DEVICE u16 narrow_fma(Format, u16 a, u16 b, u16 c) {
  f64 lost = f64(Format::widen(a)) * Format::widen(b);
  const f64 sum = split_sum(lost, Format::widen(c));
  const int side = compare(lost, 0.0);
  return narrow<Format>(bit_cast<f64>(step<Round::rz>(bit_cast<u64>(sum), side) | (side != 0)));
}

#define AW_ON_PAIRS(name)                                                                         \
  template <class Format, class... Words>                                                         \
  AW_DEVICE u32 pair_##name(Format format, Words... words) {                                      \
    return narrow_##name(format, u16(words)...) | u32(narrow_##name(format, u16(words >> 16)...)) \
                                                      << 16;                                      \
  }
AW_ON_PAIRS(add)
AW_ON_PAIRS(sub)
AW_ON_PAIRS(mul)
AW_ON_PAIRS(div)
AW_ON_PAIRS(fma)
#undef AW_ON_PAIRS

template <class Format>
AW_DEVICE u16 narrow_atomic_add(Format format, u16* at, u16 value) {
  return atomic_update(at, [=](u16 old) { return narrow_add(format, old, value); });
}
template <class Format>
AW_DEVICE u32 pair_atomic_add(Format format, u32* at, u32 value) {
  return atomic_update(at, [=](u32 old) { return pair_add(format, old, value); });
}

// The lesser or the greater, passing over a NaN. Zero is greater than its negative.
template <class T>
AW_DEVICE T extreme(T a, T b, bool is_max) {
  const f32 x = a, y = b;
  if (x == y) return signbit(x) == is_max ? b : a;
  return x != x || (is_max ? x < y : y < x) ? b : a;
}

template <class T, bool = is_integer<T> || is_same<T, bool>>
struct IfInteger {};
template <class T>
struct IfInteger<T, true> {
  using Type = T;
};

template <class T, class Raw, class Format>
struct NarrowLimits
    : FloatLimits<is_same<Format, Binary16> ? 11 : 8, is_same<Format, Binary16> ? 16 : 128> {
  static constexpr u16 least_normal = 1 << (NarrowLimits::digits - 1);
  static constexpr u16 infinite = 0x8000 - least_normal;

  AW_DEVICE static constexpr T min() { return Raw{least_normal}; }
  AW_DEVICE static constexpr T max() { return Raw{infinite - 1}; }
  AW_DEVICE static constexpr T lowest() { return Raw{0x8000 + infinite - 1}; }
  AW_DEVICE static constexpr T epsilon() {
    return Raw{(NarrowLimits::max_exponent - NarrowLimits::digits) * least_normal};
  }
  AW_DEVICE static constexpr T denorm_min() { return Raw{1}; }
  AW_DEVICE static constexpr T infinity() { return Raw{infinite}; }
  AW_DEVICE static constexpr T quiet_NaN() { return Raw{0x7fff}; }
};

}  // namespace anywarp::dialect
