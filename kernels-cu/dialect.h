// Kernels as people write them, on NVIDIA. The compiler knows CUDA's words; this adds HIP's.
#pragma once

#include "dialect/hip_names.h"
#include "target.h"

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
