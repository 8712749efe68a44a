// Stands in for `<cuda_fp8.h>`. Code that includes it tests `__CUDA_ARCH__` to see what it may use.
#pragma once

#include "compat/narrow/fp8.h"
#include "dialect/cuda_macros.h"
