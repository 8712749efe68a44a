// Keys as unsigned integers that compare in the order of the library's sorts.
//
// `RadixKey<T>` has `bits`, the type `Encoded` that holds them, and the inverse functions `encode`
// and `decode`. Bits above `bits` are zero. Distinct keys have distinct codes, so a sort of keys
// alone need not be stable to seem so.
//
// Floats that differ can still be equal: the two zeros, and all the NaNs. `has_ties` says that a
// key has such a part, and `rank` is a code that is the same for equal keys.
#pragma once

#include "bits.h"
#include "item.h"

namespace anywarp {

template <class Format>
struct Half;
struct Binary16;
struct Brain16;

namespace detail {

template <class T>
inline constexpr int mantissa_bits = sizeof(T) == 4 ? 23 : 52;
template <>
inline constexpr int mantissa_bits<Half<Binary16>> = 10;
template <>
inline constexpr int mantissa_bits<Half<Brain16>> = 7;

// Integers move their sign bit. Floats order as -inf, ..., -0.0, +0.0, ..., +inf, then the NaNs:
// flipping as for a sign and a magnitude leaves the negative NaNs first, and subtracting their
// number wraps them around to the end.
template <class T>
struct NumberKey {
  static_assert(is_integer<T> || is_float<T>, "a radix key is a number, a bool or `KeyFields`");

  static constexpr int bits = 8 * sizeof(T);
  using Encoded = Bits<bits>;

  static AW_DEVICE Encoded encode(const T& key) {
    const Raw raw = bit_cast<Raw>(key);
    if constexpr (is_float<T>) {
      return Raw(Raw(raw ^ (spread_sign(raw) | sign)) - negative_nans);
    } else {
      return Raw(raw ^ (is_signed_integer<T> ? sign : 0));
    }
  }

  static constexpr bool has_ties = is_float<T>;

  static AW_DEVICE Encoded rank(const T& key) {
    if constexpr (is_float<T>) {
      // Negating a negative float's bits takes -0.0 to where +0.0 goes, and keeps the others'
      // order.
      const Raw raw = bit_cast<Raw>(key), negative = spread_sign(raw);
      return key != key ? Raw(~Raw(0)) : Raw(Raw(raw ^ (negative | sign)) - negative);
    } else {
      return encode(key);
    }
  }

  static AW_DEVICE T decode(Encoded code) {
    if constexpr (is_float<T>) {
      const Raw flipped = Raw(code + negative_nans);
      return bit_cast<T>(Raw(flipped ^ (spread_sign(Raw(~flipped)) | sign)));
    } else {
      return bit_cast<T>(Raw(code ^ (is_signed_integer<T> ? sign : 0)));
    }
  }

 private:
  using Raw = Unsigned<T>;
  static constexpr Raw sign = Raw(1) << (bits - 1);
  static constexpr Raw negative_nans = Raw((u64(1) << mantissa_bits<T>)-1);

  static AW_DEVICE Raw spread_sign(Raw raw) { return Raw(Signed<T>(raw) >> (bits - 1)); }
};

template <class T>
struct BoolKey {
  static constexpr int bits = 1;
  using Encoded = u32;

  static constexpr bool has_ties = false;

  static AW_DEVICE Encoded encode(T key) { return bool(key); }
  static AW_DEVICE Encoded rank(T key) { return bool(key); }
  static AW_DEVICE T decode(Encoded code) { return code != 0; }
};

}  // namespace detail

template <class T>
struct RadixKey;

// A key of type `Field` at `Offset` bytes into a larger one.
template <class Field, int Offset, bool Reversed = false>
struct KeyField {
  using Own = typename RadixKey<Field>::Encoded;
  static constexpr int bits = RadixKey<Field>::bits;
  static constexpr bool has_ties = RadixKey<Field>::has_ties;

  template <bool Rank, class Encoded, class T>
  static AW_DEVICE void append(Encoded& code, const T& key) {
    Field field;
    target::copy_bytes<sizeof(Field)>(&field, reinterpret_cast<const u8*>(&key) + Offset);
    const auto own = Rank ? RadixKey<Field>::rank(field) : RadixKey<Field>::encode(field);
    code = code << (bits - 1) << 1 | Encoded(Reversed ? ~own & low_bits<Own>(bits) : own);
  }

  // `below` counts the bits of this field and of those after it.
  template <class Encoded, class T>
  static AW_DEVICE void extract(const Encoded& code, T& key, int& below) {
    below -= bits;
    const Own own = Own(code >> below);
    const Field field = RadixKey<Field>::decode((Reversed ? ~own : own) & low_bits<Own>(bits));
    target::copy_bytes<sizeof(Field)>(reinterpret_cast<u8*>(&key) + Offset, &field);
  }
};

// Orders a `T` by its `KeyField`s, the most significant first. They must cover all but its padding.
// To give a struct this order, derive its `RadixKey` from here.
template <class T, class... Fields>
struct KeyFields {
  static constexpr int bits = (Fields::bits + ...);
  static constexpr bool has_ties = (Fields::has_ties || ...);
  using Encoded = Bits<bits>;

  template <bool Rank = false>
  static AW_DEVICE Encoded encode(const T& key) {
    Encoded code(0);
    (Fields::template append<Rank>(code, key), ...);
    return code;
  }

  static AW_DEVICE Encoded rank(const T& key) { return encode<true>(key); }

  static AW_DEVICE T decode(const Encoded& code) {
    T key{};
    int below = bits;
    (Fields::extract(code, key, below), ...);
    return key;
  }
};

namespace detail {
template <class T>
using HalvesKey =
    KeyFields<T, KeyField<Conditional<is_signed_integer<T>, i64, u64>, 8>, KeyField<u64, 0>>;
}  // namespace detail

template <class T>
struct RadixKey : Conditional<is_same<T, bool> || is_same<T, Bool>, detail::BoolKey<T>,
                              Conditional<is_integer<T> && sizeof(T) == 16, detail::HalvesKey<T>,
                                          detail::NumberKey<T>>> {};

}  // namespace anywarp
