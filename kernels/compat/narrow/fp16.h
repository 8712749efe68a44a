// `__half`, under CUDA's names and HIP's.
#pragma once

#include "compat/narrow/arithmetic.h"

#define AW_T __half
#define AW_T2 __half2
#define AW_RAW __half_raw
#define AW_RAW2 __half2_raw
#define AW_FORMAT anywarp::Binary16
#define AW_NAMED(before, after) before##half##after
#define AW_SPLAT __half2half2
#include "compat/narrow/define.h"

#define CUDART_INF_FP16 __half(__half_raw{0x7c00})
#define CUDART_NAN_FP16 __half(__half_raw{0x7fff})
#define CUDART_MIN_DENORM_FP16 __half(__half_raw{1})
#define CUDART_MAX_NORMAL_FP16 __half(__half_raw{0x7bff})
#define CUDART_NEG_ZERO_FP16 __half(__half_raw{0x8000})
#define CUDART_ZERO_FP16 __half(__half_raw{0})
#define CUDART_ONE_FP16 __half(__half_raw{0x3c00})

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;
