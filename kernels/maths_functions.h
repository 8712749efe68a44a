// The float functions that every target's `maths.h` has, under their names in C. It includes this
// list inside its namespace, having said how to define an `AW_EXACT` function, which is correctly
// rounded, and an `AW_LIBRARY` function, which has this many parameters and needs a maths library.
#pragma once

#define AW_DEFINE_MATHS(name, for_f32, for_f64) \
  template <class T, class... More>             \
  AW_DEVICE T name(T x, More... more) {         \
    if constexpr (is_same<T, f32>) {            \
      return for_f32(x, more...);               \
    } else {                                    \
      return for_f64(x, more...);               \
    }                                           \
  }

AW_EXACT(sqrt)
AW_EXACT(floor)
AW_EXACT(ceil)
AW_EXACT(round)
AW_EXACT(rint)
AW_EXACT(trunc)
AW_EXACT(fma)

AW_LIBRARY(fmod, 2)
AW_LIBRARY(pow, 2)
AW_LIBRARY(hypot, 2)
AW_LIBRARY(atan2, 2)
AW_LIBRARY(cbrt, 1)
AW_LIBRARY(exp, 1)
AW_LIBRARY(exp2, 1)
AW_LIBRARY(expm1, 1)
AW_LIBRARY(log, 1)
AW_LIBRARY(log2, 1)
AW_LIBRARY(log10, 1)
AW_LIBRARY(log1p, 1)
AW_LIBRARY(sin, 1)
AW_LIBRARY(cos, 1)
AW_LIBRARY(tan, 1)
AW_LIBRARY(asin, 1)
AW_LIBRARY(acos, 1)
AW_LIBRARY(atan, 1)
AW_LIBRARY(sinh, 1)
AW_LIBRARY(cosh, 1)
AW_LIBRARY(tanh, 1)
AW_LIBRARY(asinh, 1)
AW_LIBRARY(acosh, 1)
AW_LIBRARY(atanh, 1)

#undef AW_DEFINE_MATHS
#undef AW_EXACT
#undef AW_LIBRARY
