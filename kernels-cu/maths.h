// NVIDIA's maths: the float functions that C++ has no operator for.
#pragma once

#include "target.h"

#define AW_OFFSET_OF(Type, field) __INTADDR__(&static_cast<Type*>(nullptr)->field)

namespace anywarp::target {

#if defined(__CUDACC_RTC_INT128__) || (!defined(__CUDACC_RTC__) && defined(__SIZEOF_INT128__))
inline constexpr bool has_int128 = true;
#else
inline constexpr bool has_int128 = false;
#endif

// Rounds to nearest, ties to even.
AW_DEVICE u16 narrow_to_f16(f32 x) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
AW_DEVICE f32 widen_f16(u16 bits) {
  f32 x;
  asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
  return x;
}

#define AW_EXACT(name) AW_DEFINE_MATHS(name, ::name##f, ::name)
#define AW_LIBRARY(name, ...) AW_EXACT(name)
#include "maths_functions.h"

}  // namespace anywarp::target
