// What the stand-ins for the standard library start from. `cuda::std` is the same library.
#pragma once

#include "dialect/integers.h"
#include "target.h"

namespace std {
using ::ptrdiff_t, ::size_t;
using nullptr_t = decltype(nullptr);
}  // namespace std

namespace cuda::std {
using namespace ::std;
}
