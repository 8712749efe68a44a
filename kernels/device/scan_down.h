// The last pass of a scan down the columns: each thread scans a strip, starting from the sum of all
// that lies above it. It reads and writes each item once.
#pragma once

#include "block/storage.h"
#include "iter/bands.h"
#include "iter/slice.h"
#include "tuning/chosen.h"

namespace anywarp {

template <class Rows, class Output, class Op, int Height>
struct ScanDown {
  using T = typename Rows::Item;
  static constexpr int threads = tuning::Copy::threads, tile = threads, blocks = 1;

 private:
  // Narrower rows would be written in parts of sectors, so a block stages whole bands of them.
  static constexpr int narrow = sizeof(T) <= 8 ? lesser(64 / sizeof(T), 32) : 0;
  static constexpr int staged = narrow > 0 ? threads *Height : 1, banks = 32;

 public:
  struct Storage {
    Slots<T, staged + staged / banks> slots;

    AW_DEVICE T& at(u32 i) { return slots[i + i / banks]; }
  };

  Rows rows;
  Output output;
  Op op;
  // For each strip, the sum of its column as far as its last item.
  Slice<T> sums;
  Fault too_short;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = rows.open(), width = rows.width, height = len / width;
    op.open();
    if (!open_for(output, len, too_short)) return;
    const bool is_staged = width < narrow;
    const u32 each = is_staged ? threads - threads % u32(width) : threads;
    const u64 strips = div_ceil(height, Height) * width;
    for (u64 first = block_id() * each; first < strips; first += blocks_in_grid() * each) {
      const u64 i = first + thread_id(), base = first * Height;
      if (u32(thread_id()) < each && i < strips) {
        scan(i, height, [&](u64 index, const T& sum) {
          is_staged ? void(storage.at(index - base) = sum) : output.put(index, sum);
        });
      }
      if (!is_staged) continue;
      sync_block();  // Shows each thread the sums of others.
      const u32 count = lesser(len - base, each * Height);
      for (u32 j = thread_id(); j < count; j += threads) output.put(base + j, storage.at(j));
      sync_block();  // All have read these sums before any writes the next.
    }
  }

 private:
  template <class Put>
  AW_DEVICE void scan(u64 i, u64 height, Put put) const {
    const auto strip = Strip<Rows, Height>::at(rows, height, i);
    const bool has_above = i >= rows.width;
    T sum;
    if (has_above) sums.get(i - rows.width, sum);
    strip.with_items([&](const auto& items, int count) {
      detail::repeat<T, sizeof(items) / sizeof(T)>([&](int k) {
        if (k >= count) return;
        sum = k > 0 || has_above ? op(sum, items[k]) : items[k];
        put(strip.first + k * rows.width, sum);
      });
    });
  }
};

}  // namespace anywarp
