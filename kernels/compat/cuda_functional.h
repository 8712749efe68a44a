// Stands in for `<cuda/functional>`.
#pragma once

#include "compat/primitives/operators.h"
#include "compat/std/utility.h"

namespace cuda {
using anywarp::compat::operators::maximum;
using anywarp::compat::operators::minimum;
}  // namespace cuda
