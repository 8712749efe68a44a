// Stands in for CUB's headers. docs/porting.md lists what it has.
#pragma once

#include "compat/primitives/cub_warp.h"

// Code for CUB counts on 32 lanes, so wider hardware runs two of its warps as one.
#define CUB_PTX_WARP_THREADS 32

namespace cub {
AW_CUB_NAMES(CUB_PTX_WARP_THREADS)
}  // namespace cub

// Newer versions of CUB take their operators from here.
#include "compat/cuda_functional.h"
