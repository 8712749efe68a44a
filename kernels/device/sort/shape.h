// One row of the sort's tuning table.
#pragma once

#include "base.h"

namespace anywarp::tuning {

// Threads in a block, the items of each, and the blocks that should fit on a processor. `bins` is
// how many of `BlockBinSort`'s bins each thread scans.
struct SortShape {
  int threads, items, blocks, bins;
};

// `shape`, with no more items than fit this target's shared memory at `bytes` each, beside `fixed`
// bytes a thread. Their number stays even.
AW_HOST_DEVICE constexpr SortShape fitted(SortShape shape, int bytes, int fixed) {
  constexpr int scans_and_offsets = 3 << 10;
  const int room = (target::shared_bytes - scans_and_offsets) / shape.threads - fixed;
  shape.items = lesser(shape.items, room / bytes / 2 * 2);
  return shape;
}

}  // namespace anywarp::tuning
