// One row of `tuning/merge.h`.
#pragma once

#include "base.h"

namespace anywarp::merge {

struct Shape {
  int threads, items, blocks;

  // Fits a shape that was tuned for items of 4 bytes to items of `bytes` bytes. A thread keeps its
  // share of registers, in an odd number of items, which spreads it over the banks of shared
  // memory.
  AW_HOST_DEVICE constexpr Shape fit(int bytes) const {
    constexpr int kept_back = 8 * 1024;  // For the rest of a kernel's storage.
    const int fitted = (greater(items * 4 / greater(bytes, 4), 1) - 1) | 1;
    const int room = (target::shared_bytes - kept_back) / (fitted * bytes) - 2;
    return {lesser(threads, floor_power_of_two(room)), fitted, bytes > 16 ? 1 : blocks};
  }
};

}  // namespace anywarp::merge
