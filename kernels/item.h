// The mirrors of Rust's types, and what generic code needs to know about numbers.
//
// The mirror of a tuple or a struct is generated. A tuple's fields are `f0`, `f1` and so on, and
// `a.all_pairs(b, visit)` visits matching fields in Rust's order while `visit` returns true.
#pragma once

#include "base.h"
#include "maths.h"

namespace anywarp {

// Rust's `bool`. Device memory can hold any byte, and a C++ `bool` of 2 would be undefined.
struct Bool {
  u8 byte;

  Bool() = default;
  AW_HOST_DEVICE constexpr Bool(bool value) : byte(value) {}
  AW_HOST_DEVICE constexpr operator bool() const { return byte != 0; }
};

// Rust's `()`.
struct Unit {};

template <class T, u64 N>
struct Array {
  T items[N];
};

// Rust's `Option`, but not its layout. `Option<T>{}` is `None`.
template <class T>
struct Option {
  T value;
  Bool present;
};

template <class T>
inline constexpr bool is_float = is_same<T, f32> || is_same<T, f64>;
// `long` and `char` are types of their own in C++, and users' kernels have them.
template <class T>
inline constexpr bool is_signed_integer =
    is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64> || is_same<T, long> ||
    (is_same<T, char> && char(-1) < 0);
template <class T>
inline constexpr bool is_unsigned_integer =
    is_same<T, u8> || is_same<T, u16> || is_same<T, u32> || is_same<T, u64> ||
    is_same<T, unsigned long> || (is_same<T, char> && char(-1) > 0);
template <class T>
inline constexpr bool is_integer = is_signed_integer<T> || is_unsigned_integer<T>;

namespace detail {
template <class U, class S>
struct IntegerPair {
  using Unsigned = U;
  using Signed = S;
};
template <int Bytes>
struct Integers;
template <>
struct Integers<1> : IntegerPair<u8, i8> {};
template <>
struct Integers<2> : IntegerPair<u16, i16> {};
template <>
struct Integers<4> : IntegerPair<u32, i32> {};
template <>
struct Integers<8> : IntegerPair<u64, i64> {};
}  // namespace detail

// The integers of `T`'s size.
template <class T>
using Unsigned = typename detail::Integers<sizeof(T)>::Unsigned;
template <class T>
using Signed = typename detail::Integers<sizeof(T)>::Signed;

// The type in which arithmetic on `T` wraps: C++ would promote a small integer to a signed `int`.
// Whatever is not an integer computes as itself.
template <class T>
using Wrapping =
    Conditional<is_integer<T>, Unsigned<Conditional<is_integer<T> && sizeof(T) >= 4, T, u32>>, T>;

}  // namespace anywarp
