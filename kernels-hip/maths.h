// AMD's maths: the float functions that C++ has no operator for.
#pragma once

#include "target.h"

#define AW_OFFSET_OF(Type, field) __builtin_offsetof(Type, field)

namespace anywarp::target {

inline constexpr bool has_int128 = true;

// Rounds to nearest, ties to even.
AW_DEVICE u16 narrow_to_f16(f32 x) { return __builtin_bit_cast(u16, _Float16(x)); }
AW_DEVICE f32 widen_f16(u16 bits) { return __builtin_bit_cast(_Float16, bits); }

}  // namespace anywarp::target
