// Flags as the bits of bytes: flag `i` is bit `i % 8` of byte `i / 8`.
#pragma once

#include "atomic.h"
#include "iter/slice.h"
#include "warp/vote.h"

namespace anywarp {

// The flags in a reader's bytes.
template <class Bytes>
struct UnpackedBits {
  using Item = Bool;
  static constexpr int widest = 1, bytes = 1, cost = 3 + cost_of<Bytes>;

  Bytes inner;
  u64 host_only;

  AW_DEVICE u64 open() { return 8 * inner.open(); }
  AW_DEVICE bool get(u64 i, Bool& flag) const {
    flag = read(inner, i / 8) >> i % 8 & 1;
    return true;
  }

  // Up to eight neighbours come from the bytes of the first and of the last.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Bool (&flags)[N]) const {
    constexpr int run = lesser(Width, 8);
    AW_UNROLL
    for (int k = 0; k < N; k += run) {
      const u64 i = first + place<Width, Stride>(k);
      const u32 bits = (read(inner, i / 8) | read(inner, (i + run - 1) / 8) << 8) >> i % 8;
      detail::repeat<Bool, run>([&](int j) { flags[k + j] = bits >> j & 1; });
    }
    return all_present<N>;
  }
};

// A byte for each eight of a reader's flags. The last is filled up with zeros.
template <class Flags>
struct PackedBits {
  using Item = u8;
  static constexpr int widest = 16, bytes = 8 * Flags::bytes, cost = 8 * (3 + cost_of<Flags>);

  Flags inner;
  u64 len;

  AW_DEVICE u64 open() { return div_ceil(len = inner.open(), 8); }
  AW_DEVICE bool get(u64 i, u8& byte) const {
    byte = 0;
    AW_NO_UNROLL
    for (u64 at = 8 * i; at < lesser(8 * i + 8, len); ++at) byte |= bool(read(inner, at)) << at % 8;
    return true;
  }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, u8 (&packed)[N]) const {
    if (any(first + place<Width, Stride>(N - 1) >= len / 8)) {
      const auto one = [&](int offset, u8(&byte)[1]) { return get(first + offset, byte[0]); };
      return detail::load_in_parts<Width, Stride, 1>(packed, one);
    }
    AW_UNROLL
    for (int k = 0; k < N; ++k) {
      Bool flags[8];
      load_all<8, 8>(inner, 8 * (first + place<Width, Stride>(k)), flags);
      packed[k] = 0;
      detail::repeat<Bool, 8>([&](int bit) { packed[k] |= bool(flags[bit]) << bit; });
    }
    return all_present<N>;
  }
};

// Writes flags to the bits of `inner`. Other threads may have the other bits of a word.
struct BitPlaces {
  using Item = Bool;
  static constexpr int widest = 1, bytes = 0;

  Slice<u8> inner;

  AW_DEVICE u64 open() { return 8 * inner.open(); }
  AW_DEVICE void put(u64 i, Bool flag) const { set(i, 1, bool(flag)); }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Bool (&flags)[N]) const {
    AW_UNROLL
    for (int k = 0; k < N; k += Width) {
      u32 bits = 0;
      detail::repeat<Bool, Width>([&](int j) { bits |= bool(flags[k + j]) << j; });
      set(first + place<Width, Stride>(k), all_present<Width>, bits);
    }
  }

 private:
  // Gives the flags of `mask`, counted from flag `i`, the values in `bits`.
  AW_DEVICE void set(u64 i, u32 mask, u32 bits) const {
    u8* const byte = inner.data + i / 8;
    const u32 offset = reinterpret_cast<u64>(byte) % sizeof(u32), shift = 8 * offset + i % 8;
    u64 ones = u64(bits) << shift, zeros = u64(mask ^ bits) << shift;
    AW_NO_UNROLL
    for (u32* word = reinterpret_cast<u32*>(byte - offset); ones | zeros; ++word) {
      if (u32(ones)) atomic_or(word, u32(ones));
      if (u32(zeros)) atomic_and(word, ~u32(zeros));
      ones >>= 32, zeros >>= 32;
    }
  }
};

}  // namespace anywarp
