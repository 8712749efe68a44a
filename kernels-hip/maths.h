// AMD's maths: the float functions that C++ has no operator for.
#pragma once

#include "target.h"

#define AW_OFFSET_OF(Type, field) __builtin_offsetof(Type, field)

namespace anywarp::target {

inline constexpr bool has_int128 = true;

// Rounds to nearest, ties to even.
AW_DEVICE u16 narrow_to_f16(f32 x) {
  // Hides where `x` came from. LLVM would make a product and this conversion one `v_fma_mixlo_f16`
  // that adds +0.0, and so loses the sign of -0.0.
  asm("" : "+v"(x));
  return __builtin_bit_cast(u16, _Float16(x));
}
AW_DEVICE f32 widen_f16(u16 bits) { return __builtin_bit_cast(_Float16, bits); }

// For all but the exact functions the compiler's builtins are rough or missing. ROCm's device
// library has them: hipRTC links it itself, and hipcc needs the package `rocm-device-libs`.
#define AW_EXACT(name) AW_DEFINE_MATHS(name, __builtin_##name##f, __builtin_##name)
#define AW_PARAMETERS_1(T) T
#define AW_PARAMETERS_2(T) T, T
#define AW_LIBRARY(name, count)                                                           \
  extern "C" __attribute__((device)) f32 __ocml_##name##_f32(AW_PARAMETERS_##count(f32)); \
  extern "C" __attribute__((device)) f64 __ocml_##name##_f64(AW_PARAMETERS_##count(f64)); \
  AW_DEFINE_MATHS(name, __ocml_##name##_f32, __ocml_##name##_f64)
#include "maths_functions.h"

}  // namespace anywarp::target
