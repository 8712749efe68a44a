// Stands in for `<hip/hip_runtime.h>`, most of which `dialect.h` has declared.
#pragma once

#include "dialect/vector_operators.h"
