// Integers of 128 bits. No other header names them, because not every compiler has them.
#pragma once

#include "item.h"

static_assert(anywarp::target::has_int128,
              "this compiler has no 128-bit integers (NVRTC has them on Linux only): "
              "use a pair of u64 in place of u128 or i128");

namespace anywarp {

using u128 = unsigned __int128;
using i128 = __int128;

template <>
inline constexpr bool is_signed_integer<i128> = true;
template <>
inline constexpr bool is_unsigned_integer<u128> = true;

namespace detail {
template <>
struct Integers<16> : IntegerPair<u128, i128> {};
}  // namespace detail

}  // namespace anywarp
