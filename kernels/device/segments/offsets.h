// Where segments start and end. Segment `j` is `at(j)..at(j + 1)`.
#pragma once

#include "iter/concept.h"

namespace anywarp::segments {

// The offsets of rows of `width` items, as a reader. If the last row is short they pass the end.
struct RowOffsets {
  using Item = u64;
  static constexpr int widest = 1, bytes = 0;

  Length items;
  u64 width;

  AW_DEVICE u64 open() { return div_ceil(items.get(), width) + 1; }
  AW_DEVICE bool get(u64 i, u64& offset) const {
    offset = i * width;
    return true;
  }
  AW_LOAD_EACH
};

template <class Reader>
struct Offsets {
  Reader reader;
  Fault bad;

  // The number of segments.
  AW_DEVICE u64 open() { return greater(reader.open(), 1) - 1; }

  // A negative offset becomes larger than any length.
  AW_DEVICE u64 at(u64 i) const { return u64(read(reader, i)); }

  AW_DEVICE void refuse() const {
    bad.raise(is_same<Reader, RowOffsets> ? FaultKind::ragged_rows : FaultKind::bad_offsets);
  }
};

// Checks offsets against the items' length, for later kernels of the same call to trust. It can
// also set a bit for each item that starts a segment, or the items before or after them all.
template <class Offsets, class Items>
struct CheckOffsets {
  using Storage = NoStorage;
  static constexpr int threads = 256, batch = 4, tile = threads * batch, blocks = 4;

  Offsets offsets;
  Items items;
  // Both are zero before the launch.
  u32* refused;
  u32* heads;

  AW_DEVICE void run(Storage&) {
    const u64 count = offsets.open(), len = items.open();
    if (block_id() == 0 && thread_id() == 0) {
      mark(0, len);
      if (count > 0) mark(offsets.at(0), len);
    }
    for (u64 first = block_id() * tile + thread_id(); first < count;
         first += blocks_in_grid() * tile) {
      u64 begins[batch], ends[batch];
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const u64 segment = lesser(first + i * threads, count - 1);
        begins[i] = offsets.at(segment);
        ends[i] = offsets.at(segment + 1);
      }
      bool bad = false;
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        bad |= begins[i] > ends[i] || ends[i] > len;
        if (begins[i] < ends[i] && first + i * threads < count) mark(ends[i], len);
      }
      if (!bad) continue;
      offsets.refuse();
      target::post(refused, 1);
    }
  }

 private:
  AW_DEVICE void mark(u64 item, u64 len) const {
    if (heads && item < len) target::atomic_or(heads + item / 32, 1u << item % 32);
  }
};

// The bits that `CheckOffsets` set, as the `Heads` of `device/runs.h`.
struct Heads {
  using Item = u8;
  static constexpr int widest = 1, bytes = 0;

  const u32* words;
  u64 len;

  AW_DEVICE u64 open() { return len; }
  AW_DEVICE bool get(u64 i, u8& item) const {
    item = 0;
    return words[i / 32] >> i % 32 & 1;
  }

  // A run starts at a multiple of its width, so it lies in one word.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, u8 (&)[N]) const {
    static_assert(32 % Width == 0 && Stride % 32 == 0);
    const u32* const own = words + first / 32;
    Present<N> present = 0;
    AW_UNROLL
    for (int k = 0; k < N; k += Width) {
      present |= Present<N>(own[k / Width * Stride / 32] >> first % 32 & all_present<Width>) << k;
    }
    return present;
  }
};

}  // namespace anywarp::segments
