// `__nv_bfloat16`, under CUDA's names and HIP's.
#pragma once

#include "compat/narrow/arithmetic.h"
#include "compat/narrow/fp16.h"

#define AW_T __nv_bfloat16
#define AW_T2 __nv_bfloat162
#define AW_RAW __nv_bfloat16_raw
#define AW_RAW2 __nv_bfloat162_raw
#define AW_FORMAT anywarp::Brain16
#define AW_NAMED(before, after) before##bfloat16##after
#define AW_SPLAT __bfloat162bfloat162
#include "compat/narrow/define.h"

#define CUDART_INF_BF16 __nv_bfloat16(__nv_bfloat16_raw{0x7f80})
#define CUDART_NAN_BF16 __nv_bfloat16(__nv_bfloat16_raw{0x7fff})
#define CUDART_MIN_DENORM_BF16 __nv_bfloat16(__nv_bfloat16_raw{1})
#define CUDART_MAX_NORMAL_BF16 __nv_bfloat16(__nv_bfloat16_raw{0x7f7f})
#define CUDART_NEG_ZERO_BF16 __nv_bfloat16(__nv_bfloat16_raw{0x8000})
#define CUDART_ZERO_BF16 __nv_bfloat16(__nv_bfloat16_raw{0})
#define CUDART_ONE_BF16 __nv_bfloat16(__nv_bfloat16_raw{0x3f80})

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

// Macros, so that a program can declare them as structs.
#define __hip_bfloat16 __nv_bfloat16
#define __hip_bfloat162 __nv_bfloat162
#define __hip_bfloat16_raw __nv_bfloat16_raw
#define __hip_bfloat162_raw __nv_bfloat162_raw

// HIP's older type. It computes as a `float`.
struct hip_bfloat16 {
  unsigned short data;

  hip_bfloat16() = default;
  AW_DEVICE explicit hip_bfloat16(float x) : data(__nv_bfloat16(x).__x) {}
  AW_DEVICE operator float() const { return anywarp::Brain16::widen(data); }
  AW_DEVICE hip_bfloat16& operator=(float x) { return *this = hip_bfloat16(x); }
  AW_DEVICE static hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  AW_DEVICE hip_bfloat16 operator-() const { return hip_bfloat16(-float(*this)); }
#define AW_OPERATOR(op)                                                       \
  AW_DEVICE friend hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(float(a) op float(b));                                \
  }                                                                           \
  AW_DEVICE hip_bfloat16& operator op## = (hip_bfloat16 b) { return *this = *this op b; }
  AW_OPERATOR(+) AW_OPERATOR(-) AW_OPERATOR(*) AW_OPERATOR(/)
#undef AW_OPERATOR
};
