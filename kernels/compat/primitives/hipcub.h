// Stands in for hipCUB's headers. docs/porting.md lists what it has.
#pragma once

#include "compat/primitives/cub_warp.h"

#define HIPCUB_WARP_THREADS ::anywarp::warp_size
#define HIPCUB_DEVICE_WARP_THREADS ::anywarp::warp_size

namespace hipcub {
AW_CUB_NAMES(HIPCUB_DEVICE_WARP_THREADS)
}  // namespace hipcub
