// The simulator's maths: the float functions that C++ has no operator for.
#pragma once

#include "target.h"

#define AW_OFFSET_OF(Type, field) __builtin_offsetof(Type, field)

namespace anywarp::target {

inline constexpr bool has_int128 = true;

// Rounds to nearest, ties to even. Not every host compiler has `_Float16`.
AW_DEVICE u16 narrow_to_f16(f32 x) {
  const u32 sign = __builtin_bit_cast(u32, x) >> 16 & 0x8000;
  const f32 size = __builtin_fabsf(x);
  if (size != size) return sign | 0x7e00;
  if (size >= 65520.0f) return sign | 0x7c00;
  // The last place of 0.5 is that of a denormal f16, so this addition does the rounding.
  if (size < 0x1p-14f) return sign | (__builtin_bit_cast(u32, size + 0.5f) & 0x7ff);
  const u32 bits = __builtin_bit_cast(u32, size) - ((127 - 15) << 23);
  return sign | (bits + 0xfff + (bits >> 13 & 1)) >> 13;
}

AW_DEVICE f32 widen_f16(u16 bits) {
  const u32 size = u32(bits & 0x7fff) << 13;
  const f32 x = (bits & 0x7c00) == 0x7c00 ? __builtin_bit_cast(f32, size | 0x7f800000)
                                          : __builtin_bit_cast(f32, size) * 0x1p112f;
  return bits & 0x8000 ? -x : x;
}

#define AW_EXACT(name) AW_DEFINE_MATHS(name, __builtin_##name##f, __builtin_##name)
#define AW_LIBRARY(name, ...) AW_EXACT(name)
#include "maths_functions.h"

}  // namespace anywarp::target
