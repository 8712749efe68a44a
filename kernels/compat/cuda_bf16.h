// Stands in for `<cuda_bf16.h>`. Code that includes it tests `__CUDA_ARCH__` to see what it may
// use.
#pragma once

#include "compat/narrow/bf16.h"
#include "dialect/cuda_macros.h"
