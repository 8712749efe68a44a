// The least and the greatest of a block's unsigned integers.
#pragma once

#include "bits.h"
#include "block/storage.h"
#include "functional.h"
#include "warp/reduce.h"

namespace anywarp {

// `T` is one of the `Bits`. Every thread calls, and the block is whole warps.
template <class T, int Threads>
struct BlockBounds {
  static constexpr int warps = Threads / warp_size;

  struct Storage {
    T lows[warps], highs[warps];
  };

  // Widens each thread's `low` and `high` to the block's. It passes one barrier.
  static AW_DEVICE void widen(Storage& storage, T& low, T& high) {
    low = ~greatest_in_warp(~low), high = greatest_in_warp(high);
    if (lane_id() == 0) storage.lows[warp_id()] = low, storage.highs[warp_id()] = high;
    sync_block();  // Shows each warp's bounds.
    low = ~greatest_in_warp(~storage.lows[lane_id() % warps]);
    high = greatest_in_warp(storage.highs[lane_id() % warps]);
  }

 private:
  // A word at a time, from the top, since some targets reduce a word in one instruction.
  static AW_DEVICE T greatest_in_warp(const T& own) {
    T most(0);
    bool leads = true;
    AW_UNROLL
    for (int bit = 8 * sizeof(T) - 32; bit >= 0; bit -= 32) {
      const u32 word = u32(own >> bit), best = WarpReduce<u32>::all_reduce(leads ? word : 0, Max{});
      leads &= word == best;
      most = most | T(best) << bit;
    }
    return most;
  }
};

}  // namespace anywarp
