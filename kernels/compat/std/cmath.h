// The functions of `<cmath>`, `<cstdlib>`, `<cstring>` and `<cstdio>` that kernels have, in `std`.
#pragma once

#include "compat/std/base.h"
#include "dialect/intrinsics.h"
#include "dialect/special.h"

namespace std {

#define AW_USING(name) using ::name, ::name##f;
// clang-format off
AW_USING(acos) AW_USING(acosh) AW_USING(asin) AW_USING(asinh) AW_USING(atan) AW_USING(atan2)
AW_USING(atanh) AW_USING(cbrt) AW_USING(ceil) AW_USING(copysign) AW_USING(cos) AW_USING(cosh)
AW_USING(erf) AW_USING(erfc) AW_USING(exp) AW_USING(exp2) AW_USING(expm1) AW_USING(fabs)
AW_USING(fdim) AW_USING(floor) AW_USING(fma) AW_USING(fmax) AW_USING(fmin) AW_USING(fmod)
AW_USING(frexp) AW_USING(hypot) AW_USING(ilogb) AW_USING(ldexp) AW_USING(lgamma) AW_USING(llrint)
AW_USING(llround) AW_USING(log) AW_USING(log10) AW_USING(log1p) AW_USING(log2) AW_USING(logb)
AW_USING(lrint) AW_USING(lround) AW_USING(modf) AW_USING(nan) AW_USING(nearbyint) AW_USING(nextafter)
AW_USING(pow) AW_USING(remainder) AW_USING(remquo) AW_USING(rint) AW_USING(round) AW_USING(scalbln)
AW_USING(scalbn) AW_USING(sin) AW_USING(sinh) AW_USING(sqrt) AW_USING(tan) AW_USING(tanh)
AW_USING(tgamma) AW_USING(trunc)
#undef AW_USING

using ::isfinite, ::isinf, ::isnan, ::isnormal, ::isunordered, ::signbit;
using ::abs, ::labs, ::llabs, ::memcpy, ::memset, ::printf;
// clang-format on

}  // namespace std
