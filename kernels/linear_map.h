// Maps a range of unsigned integers of any width onto a few equal parts, in order.
#pragma once

#include "bits.h"

namespace anywarp {

// `Key` is one of the `Bits`. A key's part is its distance from `base`, cut to 32 bits, times
// `scale / 2^32`. If each key can have its own part, that factor would be one. So it is a little
// less, and `base` is one below the range.
template <class Key>
struct LinearMap {
  Key base;
  int shift;
  u32 scale;

  // Onto nearly `parts` parts, and no more.
  static AW_DEVICE LinearMap onto(const Key& low, const Key& high, u32 parts) {
    constexpr f32 under_2_to_32 = 0x0.fffffp32f;  // By more than the roundings below can add.
    LinearMap map = with_scale(low, high, 0);
    const u32 range = map.distance(high);
    if (range < parts) return with_scale(low, high, exact);
    map.scale = u32(f32(parts) * under_2_to_32 / (f32(range) + 1));
    return map;
  }

  // By the top `count` bits of the distance, or by all of them if there are fewer.
  static AW_DEVICE LinearMap by_top_bits(const Key& low, const Key& high, int count) {
    const int bits = lesser(bit_length(high - low), 32);
    return with_scale(low, high, bits <= count ? exact : 1u << (32 + count - bits));
  }

  static AW_DEVICE LinearMap with_scale(const Key& low, const Key& high, u32 scale) {
    return {low - Key(scale == exact), greater(bit_length(high - low) - 32, 0), scale};
  }

  // The part of a key in the range.
  AW_DEVICE u32 operator()(const Key& key) const { return multiply_high(distance(key), scale); }

  // Whether different keys have different parts.
  AW_DEVICE bool is_exact() const { return scale == exact; }

 private:
  static constexpr u32 exact = ~0u;

  AW_DEVICE u32 distance(const Key& key) const {
    return sizeof(Key) == sizeof(u32) ? u32(key - base) : u32((key - base) >> shift);
  }
};

}  // namespace anywarp
