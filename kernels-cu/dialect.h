// Kernels as people write them, on NVIDIA. The compiler knows CUDA's words; this adds HIP's.
#pragma once

#include "dialect/hip_names.h"
#include "target.h"

#define AW_HAS_CUDA_NAMES

// The line of a call, which only the simulator passes on.
#define AW_CALLER
#define AW_ONLY_CALLER
#define AW_PASS_CALLER
#define AW_PASS_ONLY_CALLER

// Each begins a function of the dialect. A fallback, being a template, gives way to the compiler's
// function or the program's. A built-in may instead replace the compiler's.
#define AW_FALLBACK       \
  template <class = void> \
  AW_DEVICE
#define AW_BUILT_IN AW_FALLBACK

namespace anywarp::dialect {
AW_DEVICE target::LaneMask active_lanes() { return __activemask(); }
}  // namespace anywarp::dialect

#if defined(__CUDACC_RTC__) && !defined(CUDA_VERSION)
#define CUDA_VERSION CUDART_VERSION
#endif

#ifndef __shfl
#define __shfl(...) __shfl_sync(__activemask(), __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(__activemask(), __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(__activemask(), __VA_ARGS__)
#define __ballot(vote) __ballot_sync(__activemask(), vote)
#define __any(vote) __any_sync(__activemask(), vote)
#define __all(vote) __all_sync(__activemask(), vote)
#endif

// NVRTC lacks the builtins that make these two, but takes the divisions for constants.
#ifndef INFINITY
#define INFINITY (1.0f / 0.0f)
#define NAN (-(0.0f / 0.0f))
#endif

#include "dialect/constants.h"
