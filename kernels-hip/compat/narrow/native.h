// AMD's instructions for 16-bit floats. kernels/compat/narrow/arithmetic.h says what each does.
#pragma once

#include "half.h"

// hipRTC has types of these names, whose members and rounding differ between its releases.
#ifdef AW_HAS_HIP_NAMES
#define __half anywarp_half
#define __half2 anywarp_half2
#define __half_raw anywarp_half_raw
#define __half2_raw anywarp_half2_raw
#define half anywarp_short_half
#define half2 anywarp_short_half2
#define hip_bfloat16 anywarp_hip_bfloat16
#endif

namespace anywarp::dialect {

using HalfPair = _Float16 __attribute__((ext_vector_type(2)));

#define AW_AS(Float, bits) __builtin_bit_cast(Float, bits)
#define AW_BINARY(shape, Bits, Float, name, op)                    \
  AW_DEVICE Bits shape##_##name(Binary16, Bits a, Bits b) {        \
    return AW_AS(Bits, Float(AW_AS(Float, a) op AW_AS(Float, b))); \
  }
#define AW_NATIVE(shape, Bits, Float)                                                           \
  AW_BINARY(shape, Bits, Float, add, +)                                                         \
  AW_BINARY(shape, Bits, Float, sub, -)                                                         \
  AW_BINARY(shape, Bits, Float, mul, *)                                                         \
  AW_DEVICE Bits shape##_fma(Binary16, Bits a, Bits b, Bits c) {                                \
    return AW_AS(Bits,                                                                          \
                 __builtin_elementwise_fma(AW_AS(Float, a), AW_AS(Float, b), AW_AS(Float, c))); \
  }
AW_NATIVE(narrow, u16, _Float16)
AW_NATIVE(pair, u32, HalfPair)
#undef AW_AS
#undef AW_BINARY
#undef AW_NATIVE

}  // namespace anywarp::dialect
