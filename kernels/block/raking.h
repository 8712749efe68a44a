// The two ways in which a block reduces or scans one item a thread.
#pragma once

#include "block/storage.h"
#include "warp/thread.h"
#include "where.h"

namespace anywarp {

enum class BlockMethod {
  // Each warp combines its lanes, and then the warps' sums are combined. It has the lower latency.
  warps,
  // Each lane of the first warp takes a row of the items, while the other warps wait. It does less
  // work in all, which pays when many blocks share a processor.
  raking,
};

namespace detail {

// One item for each thread, in rows.
template <class T, int Threads>
struct Rows {
  static constexpr int count = lesser(Threads, warp_size);
  static constexpr int length = div_ceil(Threads, count);

  // Each row has a spare slot at its end. Rows an odd number apart start in different banks.
  static constexpr int stride = (length + 1) | 1;

  Slots<T, count * stride> slots;

  AW_DEVICE T& own_slot() {
    const u32 thread = thread_id();
    return slots[thread + thread / length * (stride - length)];
  }
  AW_DEVICE T* row(int index) { return &slots[index * stride]; }

  // Copies the row of the caller, which is in the first warp, and says how many of its items are
  // among the block's first `valid`.
  AW_DEVICE int take_row(T (&items)[length], int valid) {
    repeat<T, length>([&](int i) {
      // The last rows may be short, and nothing has written the rest of them.
      const bool exists = count * length == Threads || lane_id() * length + i < Threads;
      items[i] = exists ? row(lane_id())[i] : T();
    });
    return valid == count * length ? length : valid - lane_id() * length;
  }
};

}  // namespace detail
}  // namespace anywarp
