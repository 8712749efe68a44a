// Transposes a matrix through shared memory, so that both the reads and the writes coalesce.
//
// A tile's sides are powers of two. It is square, unless the matrix is narrower or flatter than
// that: then it grows the other way.
#pragma once

#include "block/storage.h"
#include "iter/matrix.h"
#include "tuning/chosen.h"

namespace anywarp {

template <class Rows, class Output>
struct Transpose {
  using T = typename Rows::Item;
  static constexpr int threads = tuning::Copy::threads, blocks = tuning::Copy::blocks;
  static constexpr int tile = floor_power_of_two(lesser(16 * threads, (16 << 10) / sizeof(T)));

 private:
  static constexpr int items = div_ceil(tile, threads), tile_bits = detail::doublings(tile);
  // A gap follows each row of a tile, or each so many items if the rows are shorter, so that a
  // column's items lie in different banks.
  static constexpr int gap_bits = 5;

 public:
  struct Storage {
    Slots<T, tile + (tile >> gap_bits)> slots;
  };

  Rows rows;
  Output output;
  Fault too_short;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = rows.open(), width = rows.width, height = len / width;
    if (!open_for(output, len, too_short)) return;
    const int column_bits =
        lesser(bits_for(width), greater(tile_bits / 2, tile_bits - bits_for(height)));
    const int row_bits = tile_bits - column_bits;
    const auto slot = [&](u32 j) -> T& {
      return storage.slots[j + (j >> greater(column_bits, gap_bits))];
    };
    const u64 across = ((width - 1) >> column_bits) + 1;
    for (u64 index = block_id();; index += blocks_in_grid()) {
      const u64 top = index / across << row_bits, left = index % across << column_bits;
      if (top >= height) return;
      const u32 tall = lesser(height - top, 1 << row_bits);
      const u32 wide = lesser(width - left, 1 << column_bits);

      T loaded[items];
      const Patch from = {top * width + left, width, column_bits, tall, wide};
      const auto present = load_all<1, threads>(PatchReader{rows, from}, thread_id(), loaded);
      detail::repeat<T, items>([&](int k) {
        if (present >> k & 1) slot(thread_id() + k * threads) = loaded[k];
      });
      sync_block();  // Shows each thread the items that others loaded.

      const Patch to = {left * height + top, height, row_bits, wide, tall};
      detail::repeat<T, items>([&](int k) {
        const u32 j = thread_id() + k * threads;
        if (to.has(j)) output.put(to.index(j), slot(to.along(j) << column_bits | to.line(j)));
      });
      sync_block();  // All have read this tile before any writes the next.
    }
  }

 private:
  // A tile in memory: `lines` of `length` neighbours, `pitch` apart. Its item `j` is counted as if
  // each line had `2^bits`.
  struct Patch {
    u64 first, pitch;
    int bits;
    u32 lines, length;

    AW_DEVICE u32 line(u32 j) const { return j >> bits; }
    AW_DEVICE u32 along(u32 j) const { return j & ((1 << bits) - 1); }
    AW_DEVICE bool has(u32 j) const { return (line(j) < lines) & (along(j) < length); }
    AW_DEVICE u64 index(u32 j) const { return first + line(j) * pitch + along(j); }
  };

  struct PatchReader {
    using Item = T;
    static constexpr int cost = 12 + cost_of<Rows>;

    const Rows& rows;
    Patch patch;

    AW_DEVICE bool get(u64 j, T& item) const {
      return patch.has(j) && rows.get(patch.index(j), item);
    }
    AW_LOAD_EACH
  };

  // The exponent of the least power of two that is at least `count`.
  static AW_DEVICE int bits_for(u64 count) {
    return 64 - target::leading_zeros(greater(count, 1) - 1);
  }
};

}  // namespace anywarp
