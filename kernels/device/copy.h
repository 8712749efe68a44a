// Moves a reader's items to a writer: map, fill, gather, scatter and for_each are all this.
#pragma once

#include "device/tile.h"

namespace anywarp {

template <class Input, class Output>
struct Copy {
  using T = typename Input::Item;
  static constexpr int bytes = greater(Input::bytes, sizeof(T));
  // Items of a few words count as narrower, so that a thread has enough of them to load vectors.
  static constexpr int counted = bytes <= 32 ? lesser(bytes, 8) : bytes;
  using Tiling = Tile<UnrolledShape<tuning::Copy, Input, counted>, counted,
                      greater(Input::widest, Output::widest)>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  using Storage = NoStorage;

  Input input;
  Output output;
  Fault too_short;

  AW_DEVICE void run(Storage&) {
    const u64 len = input.open();
    if (!open_for(output, len, too_short)) return;
    // More than one turn only where the tiles outnumber the largest grid.
    for (u64 index = block_id(); index < div_ceil(len, tile); index += blocks_in_grid()) {
      if (Tiling::valid(index, len) == tile) {
        T items[Tiling::items];
        const auto present = Tiling::load(input, index, tile, items);
        if (present == all_present<Tiling::items>) {
          Tiling::store(output, index, tile, items);
          continue;
        }
        AW_UNROLL
        for (int k = 0; k < Tiling::items; ++k) {
          const int offset = Tiling::offset() + place<Tiling::width, Tiling::stride>(k);
          if (present >> k & 1) output.put(index * tile + offset, items[k]);
        }
      } else {
        AW_NO_UNROLL
        for (u64 i = index * tile + thread_id(); i < len; i += threads) {
          T item;
          if (input.get(i, item)) output.put(i, item);
        }
      }
    }
  }
};

// Zeroes memory, in place of a driver's memset.
struct Clear {
  static constexpr int threads = 256, tile = threads * 64, blocks = 1;
  using Storage = NoStorage;

  u8* start;
  u64 bytes;

  AW_DEVICE void run(Storage&) {
    const u64 thread = block_id() * threads + thread_id(), step = blocks_in_grid() * threads;
    const u64 words = reinterpret_cast<u64>(start) % sizeof(u32) == 0 ? bytes / sizeof(u32) : 0;
    for (u64 i = thread; i < words; i += step) reinterpret_cast<u32*>(start)[i] = 0;
    for (u64 i = words * sizeof(u32) + thread; i < bytes; i += step) start[i] = 0;
  }
};

// Writes a reader's length.
template <class Input>
struct Measure {
  static constexpr int threads = 1, tile = 1, blocks = 1;
  using Storage = NoStorage;

  Input input;
  u64* len;

  AW_DEVICE void run(Storage&) { *len = input.open(); }
};

}  // namespace anywarp
