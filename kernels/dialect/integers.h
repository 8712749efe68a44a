// The integer types of `<stdint.h>`.
#pragma once

#include "types.h"

using intptr_t = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));
using uintptr_t = decltype(sizeof 0);
using intmax_t = anywarp::i64;
using uintmax_t = anywarp::u64;

#define AW_INTEGERS(bits)                                                               \
  using int##bits##_t = anywarp::i##bits;                                               \
  using uint##bits##_t = anywarp::u##bits;                                              \
  using int_least##bits##_t = anywarp::i##bits;                                         \
  using uint_least##bits##_t = anywarp::u##bits;                                        \
  using int_fast##bits##_t = anywarp::i##bits;                                          \
  using uint_fast##bits##_t = anywarp::u##bits;                                         \
  namespace std {                                                                       \
  using ::int##bits##_t, ::uint##bits##_t, ::int_least##bits##_t, ::int_fast##bits##_t, \
      ::uint_least##bits##_t, ::uint_fast##bits##_t;                                    \
  }
AW_INTEGERS(8)
AW_INTEGERS(16)
AW_INTEGERS(32)
AW_INTEGERS(64)
#undef AW_INTEGERS

namespace std {
using ::intptr_t, ::uintptr_t, ::intmax_t, ::uintmax_t;
}
