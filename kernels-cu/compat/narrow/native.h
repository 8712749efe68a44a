// NVIDIA's instructions for 16-bit floats. kernels/compat/narrow/arithmetic.h says what each does.
#pragma once

#include "half.h"

namespace anywarp::dialect {

// `r` is the constraint of a register that holds a `Bits`.
#define AW_BINARY(Format, shape, Bits, r, type, name)              \
  AW_DEVICE Bits shape##_##name(Format, Bits a, Bits b) {          \
    asm(#name ".rn." type " %0, %1, %2;" : "=" r(a) : r(a), r(b)); \
    return a;                                                      \
  }
#define AW_NATIVE(Format, shape, Bits, r, type)                     \
  AW_BINARY(Format, shape, Bits, r, type, add)                      \
  AW_BINARY(Format, shape, Bits, r, type, sub)                      \
  AW_BINARY(Format, shape, Bits, r, type, mul)                      \
  AW_DEVICE Bits shape##_atomic_add(Format, Bits* at, Bits value) { \
    asm volatile("atom.add.noftz." type " %0, [%1], %2;"            \
                 : "=" r(value)                                     \
                 : "l"(at), r(value)                                \
                 : "memory");                                       \
    return value;                                                   \
  }
#define AW_FUSED(Format, shape, Bits, r, type)                            \
  AW_DEVICE Bits shape##_fma(Format, Bits a, Bits b, Bits c) {            \
    asm("fma.rn." type " %0, %1, %2, %3;" : "=" r(a) : r(a), r(b), r(c)); \
    return a;                                                             \
  }
#define AW_SHAPES(define, Format, type) \
  define(Format, narrow, u16, "h", type) define(Format, pair, u32, "r", type "x2")

AW_SHAPES(AW_NATIVE, Binary16, "f16")
AW_SHAPES(AW_FUSED, Binary16, "f16")

#if __CUDA_ARCH__ >= 800
AW_SHAPES(AW_FUSED, Brain16, "bf16")
AW_DEVICE u16 narrow_nearest(Brain16, f32 x) {
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}
#endif
#if __CUDA_ARCH__ >= 900
AW_SHAPES(AW_NATIVE, Brain16, "bf16")
#endif

#undef AW_BINARY
#undef AW_NATIVE
#undef AW_FUSED
#undef AW_SHAPES

}  // namespace anywarp::dialect
