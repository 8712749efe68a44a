// Keys of any type as the `Source` of `device/sort/words.h`. A table says where their numbers lie,
// so one set of kernels serves every type.
#pragma once

#include "device/sort/words.h"

namespace anywarp::sort {

// The number that makes up one byte of every key's code. One of 128 bits counts as two.
struct KeyPart {
  // The first key's number, and the distance to the next key's.
  const u8* first;
  u16 stride;
  // Its size, and how many bytes of its code come before this one.
  u8 size, skipped;
  enum class Kind : u8 { boolean, unsigned_integer, signed_integer, floating } kind;
  u8 mantissa_bits;
  bool is_reversed;

  // Its `RadixKey::rank` in key `index`, from this byte on, in the top bits.
  AW_DEVICE u64 code(u32 index) const {
    constexpr u64 sign = u64(1) << 63;
    const int unused = 64 - 8 * size;
    u64 code = load(first + u64(index) * stride) << unused;
    if (kind == Kind::boolean) code = u64(code != 0) << unused;
    if (kind == Kind::signed_integer) code ^= sign;
    if (kind == Kind::floating) {
      const u64 magnitude = code & ~sign, infinity = sign - (u64(1) << (mantissa_bits + unused));
      code = code & sign ? sign - magnitude : sign + magnitude;
      if (magnitude > infinity) code = ~u64(0) << unused;
    }
    if (is_reversed) code ^= ~u64(0) << unused;
    return code << 8 * skipped;
  }

 private:
  AW_DEVICE u64 load(const u8* at) const {
    if (size == 8) return *reinterpret_cast<const u64*>(at);
    if (size == 4) return *reinterpret_cast<const u32*>(at);
    return size == 2 ? *reinterpret_cast<const u16*>(at) : *at;
  }
};

struct WideKeys {
  Length count;
  // One for each of the code's `size` bytes.
  const KeyPart* parts;
  u32 size;

  AW_DEVICE u64 open() const { return count.get(); }

  AW_DEVICE KeyBytes bytes(u32 index, u64 first) const {
    KeyBytes key = {0, size - lesser(first, size)};
    AW_NO_UNROLL
    for (int at = 0; at < int(lesser(key.left, word_bytes));) {
      const KeyPart part = parts[first + at];
      key.bytes |= part.code(index) >> 8 * at;
      at += part.size - part.skipped;
    }
    return key;
  }
};

// Stores a tile of the table, from its arguments.
struct StoreParts {
  using Storage = NoStorage;
  static constexpr int threads = 64, tile = threads, blocks = 1;

  KeyPart given[tile];
  KeyPart* parts;

  AW_DEVICE void run(Storage&) {
    // Arguments that are indexed by a variable would first be copied to the stack.
    AW_UNROLL
    for (int i = 0; i < tile; ++i) {
      if (thread_id() == i) parts[i] = given[i];
    }
  }
};

}  // namespace anywarp::sort
