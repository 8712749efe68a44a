// Stands in for `<cuda_fp16.h>`. Code that includes it tests `__CUDA_ARCH__` to see what it may
// use.
#pragma once

#include "compat/narrow/fp16.h"
#include "dialect/cuda_macros.h"
