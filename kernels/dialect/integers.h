// What a kernel gets for `<stdint.h>`.
#pragma once

#include "types.h"

using int8_t = anywarp::i8;
using int16_t = anywarp::i16;
using int32_t = anywarp::i32;
using int64_t = anywarp::i64;
using uint8_t = anywarp::u8;
using uint16_t = anywarp::u16;
using uint32_t = anywarp::u32;
using uint64_t = anywarp::u64;
using uintptr_t = decltype(sizeof 0);

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t,
    ::uintptr_t;
}
