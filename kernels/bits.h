// Unsigned integers of any width, with the operators that radix sorts need.
#pragma once

#include "base.h"

namespace anywarp {

// An integer of more than 64 bits, least significant word first. Every loop unrolls, so that the
// words stay in registers even when a shift is not a constant.
template <int Words>
struct Wide {
  u32 words[Words];

  Wide() = default;
  AW_DEVICE explicit Wide(u64 x) : words{u32(x), u32(x >> 32)} {}
  template <int Other>
  AW_DEVICE explicit Wide(const Wide<Other>& x) {
    *this = from_words([&](int i) { return x.word(i); });
  }
  AW_DEVICE explicit operator u32() const { return words[0]; }
  AW_DEVICE explicit operator u64() const { return u64(words[1]) << 32 | words[0]; }

  // Word `index`, or zero outside the integer.
  AW_DEVICE u32 word(int index) const {
    u32 found = 0;
    AW_UNROLL
    for (int i = 0; i < Words; ++i) found = i == index ? words[i] : found;
    return found;
  }

  AW_DEVICE Wide operator~() const {
    return from_words([&](int i) { return ~words[i]; });
  }
  AW_DEVICE Wide operator&(const Wide& b) const {
    return from_words([&](int i) { return words[i] & b.words[i]; });
  }
  AW_DEVICE Wide operator|(const Wide& b) const {
    return from_words([&](int i) { return words[i] | b.words[i]; });
  }
  AW_DEVICE Wide operator^(const Wide& b) const {
    return from_words([&](int i) { return words[i] ^ b.words[i]; });
  }
  AW_DEVICE Wide operator+(const Wide& b) const { return plus(b, 0); }
  AW_DEVICE Wide operator-(const Wide& b) const { return plus(~b, 1); }
  AW_DEVICE Wide operator>>(int shift) const {
    return from_words([&](int i) { return u32(pair(i + (shift >> 5)) >> (shift & 31)); });
  }
  AW_DEVICE Wide operator<<(int shift) const {
    return from_words([&](int i) { return u32(pair(i - (shift >> 5) - 1) << (shift & 31) >> 32); });
  }

  AW_DEVICE bool operator==(const Wide& b) const {
    u32 differing = 0;
    AW_UNROLL
    for (int i = 0; i < Words; ++i) differing |= words[i] ^ b.words[i];
    return differing == 0;
  }
  AW_DEVICE bool operator!=(const Wide& b) const { return !(*this == b); }
  AW_DEVICE bool operator<(const Wide& b) const {
    bool less = pair(0) < b.pair(0);
    AW_UNROLL
    for (int i = 2; i < Words; ++i) {
      less = (words[i] < b.words[i]) | ((words[i] == b.words[i]) & less);
    }
    return less;
  }
  AW_DEVICE bool operator>(const Wide& b) const { return b < *this; }

 private:
  AW_DEVICE u64 pair(int low) const { return u64(word(low + 1)) << 32 | word(low); }

  AW_DEVICE Wide plus(const Wide& b, u64 carry) const {
    return from_words([&](int i) {
      const u64 sum = carry + words[i] + b.words[i];
      carry = sum >> 32;
      return u32(sum);
    });
  }

  template <class WordAt>
  static AW_DEVICE Wide from_words(WordAt word_at) {
    Wide made;
    AW_UNROLL
    for (int i = 0; i < Words; ++i) made.words[i] = word_at(i);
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
  int length = 0;
  AW_UNROLL
  for (int i = 0; i < Words; ++i) length = x.words[i] ? 32 * i + bit_length(x.words[i]) : length;
  return length;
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
