// Unsigned integers of any width, with the operators that radix sorts need.
#pragma once

#include "base.h"

namespace anywarp {

// An integer of more than 64 bits, least significant word first. No word is indexed by a variable,
// so they stay in registers even when a shift is not a constant.
template <int Words, class = IndicesBelow<Words>>
struct Wide;

template <int Words, int... I>
struct Wide<Words, Indices<I...>> {
  u32 words[Words];

  Wide() = default;
  AW_DEVICE explicit Wide(u64 x) : words{u32(x), u32(x >> 32)} {}
  template <int Other>
  AW_DEVICE explicit Wide(const Wide<Other>& x) : words{(I < Other ? x.words[I % Other] : 0)...} {}
  AW_DEVICE explicit operator u32() const { return words[0]; }
  AW_DEVICE explicit operator u64() const { return u64(words[1]) << 32 | words[0]; }

  AW_DEVICE Wide operator~() const { return of(~words[I]...); }
  AW_DEVICE Wide operator&(const Wide& b) const { return of((words[I] & b.words[I])...); }
  AW_DEVICE Wide operator|(const Wide& b) const { return of((words[I] | b.words[I])...); }
  AW_DEVICE Wide operator^(const Wide& b) const { return of((words[I] ^ b.words[I])...); }
  AW_DEVICE Wide operator+(const Wide& b) const { return plus(b, 0); }
  AW_DEVICE Wide operator-(const Wide& b) const { return plus(~b, 1); }
  AW_DEVICE Wide operator>>(int shift) const {
    const u32 moved[] = {word(I + (shift >> 5))..., 0};
    return of(u32((u64(moved[I + 1]) << 32 | moved[I]) >> (shift & 31))...);
  }
  AW_DEVICE Wide operator<<(int shift) const {
    const u32 moved[] = {0, word(I - (shift >> 5))...};
    return of(u32((u64(moved[I + 1]) << 32 | moved[I]) << (shift & 31) >> 32)...);
  }

  AW_DEVICE bool operator==(const Wide& b) const { return ((words[I] ^ b.words[I]) | ...) == 0; }
  AW_DEVICE bool operator!=(const Wide& b) const { return !(*this == b); }
  AW_DEVICE bool operator<(const Wide& b) const {
    bool less = u64(*this) < u64(b);
    ((less = I < 2 ? less : (words[I] < b.words[I]) | ((words[I] == b.words[I]) & less)), ...);
    return less;
  }
  AW_DEVICE bool operator>(const Wide& b) const { return b < *this; }

  // The number of bits up to the highest that is set.
  AW_DEVICE int length() const {
    u32 top = words[0];
    int below = 0;
    ((below = words[I] ? 32 * I : below, top = words[I] ? u32(words[I]) : top), ...);
    return below + 32 - target::leading_zeros(top);
  }

 private:
  template <class... Word>
  static AW_DEVICE Wide of(Word... word) {
    Wide made;
    ((made.words[I] = word), ...);
    return made;
  }

  // Word `index`, or zero outside the integer.
  AW_DEVICE u32 word(int index) const {
    u32 found = 0;
    ((found = I == index ? u32(words[I]) : found), ...);
    return found;
  }

  AW_DEVICE Wide plus(const Wide& b, u64 sum) const {
    Wide made;
    ((sum += u64(words[I]) + b.words[I], made.words[I] = u32(sum), sum >>= 32), ...);
    return made;
  }
};

// The narrowest of `u32`, `u64` and `Wide` that has `Count` bits.
template <int Count>
using Bits = Conditional<Count <= 32, u32, Conditional<Count <= 64, u64, Wide<(Count + 31) / 32>>>;

// The number of bits up to the highest that is set.
AW_DEVICE int bit_length(u32 x) { return 32 - target::leading_zeros(x); }
AW_DEVICE int bit_length(u64 x) { return 64 - target::leading_zeros(x); }
template <int Words>
AW_DEVICE int bit_length(const Wide<Words>& x) {
  return x.length();
}

// An integer whose lowest `count` bits are set, for any `count` from 0 to its width.
template <class Integer>
AW_DEVICE Integer low_bits(int count) {
  return count < 8 * int(sizeof(Integer)) ? ~(~Integer(0) << count) : ~Integer(0);
}

// A mask of the levels of a binary tree at which `earlier` and `later`, both below 2^31, are under
// different nodes. For 3 and 6 it is 0b111, and for 4 and 6 it is 0b11.
AW_DEVICE u32 levels_above(u32 earlier, u32 later) {
  return (1u << bit_length(earlier ^ later)) - 1;
}

// `x`, of which the optimiser may assume nothing. It then leaves the arithmetic as written, where
// it would have merged it into longer code, or kept results that are cheaper to compute again.
AW_DEVICE u32 opaque(u32 x) {
#ifdef AW_OPAQUE
  AW_OPAQUE(x);
#endif
  return x;
}

// `opaque` for a word of flags. Else each flag takes a predicate register, of which there are few.
template <class Flags>
AW_DEVICE Flags packed_flags(Flags flags) {
  if constexpr (sizeof(Flags) == sizeof(u32)) {
    return opaque(flags);
  } else {
    return u64(opaque(u32(flags >> 32))) << 32 | opaque(u32(flags));
  }
}

AW_DEVICE u32 multiply_high(u32 a, u32 b) {
#ifdef AW_HAS_MULTIPLY_HIGH
  return target::multiply_high(a, b);
#else
  return u64(a) * b >> 32;
#endif
}

// The `width` bits of `x` from bit `shift` up. `shift` is inside `x`, and `width` is below 32.
template <class Integer>
AW_DEVICE u32 digit_of(const Integer& x, int shift, int width) {
  return opaque(u32(x >> shift) & ((1u << width) - 1));
}

}  // namespace anywarp
