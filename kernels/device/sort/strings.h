// Strings, laid out as in Arrow, as the `Source` of `device/sort/words.h`.
#pragma once

#include "device/segments/offsets.h"
#include "device/sort/words.h"

namespace anywarp::sort {

template <class Offsets>
struct Strings {
  Slice<u8> text;
  Offsets offsets;
  // What `CheckOffsets` said of the offsets.
  const u32* refused;

  AW_DEVICE u64 open() { return *refused ? 0 : offsets.open(); }

  AW_DEVICE KeyBytes bytes(u32 index, u64 first) const {
    const u64 begin = offsets.at(index) + first, end = offsets.at(u64(index) + 1);
    KeyBytes key = {0, end - lesser(begin, end)};
    const int count = lesser(key.left, word_bytes);
    AW_UNROLL
    for (int i = 0; i < word_bytes; ++i) {
      key.bytes |= u64(i < count ? text.data[begin + i] : 0) << (56 - 8 * i);
    }
    return key;
  }
};

}  // namespace anywarp::sort
