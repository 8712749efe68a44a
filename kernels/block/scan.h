// Scans across a block, with one barrier: each warp scans its lanes and publishes its sum, and
// each thread then adds the sums of the warps before its own.
#pragma once

#include "warp/scan.h"

namespace anywarp {

// Every thread calls. A valid count is at least one; results beyond it are unspecified. Every
// thread gets the aggregate: the sum of the valid items, without `initial`.
template <class T, int Threads>
struct BlockScan {
  struct Storage {
    Slots<T, Block<Threads>::warps> warp_sums;
  };

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& storage, const T& item, Op op,
                                 int valid_threads = Threads) {
    const bool full = valid_threads >= Threads;
    const bool valid = full || thread_id() < valid_threads;
    T through = detail::scan_lanes<lesser(Threads, warp_size)>(item, op, valid ? lane_id() : 0,
                                                               Team::members());
    if (lane_id() == Team::lanes() - 1 ? valid : !full && thread_id() == valid_threads - 1) {
      storage.warp_sums[warp_id()] = through;
    }
    T before = shuffle_up(through, 1, Team::members());
    sync_block();  // Shows the warps' sums to every thread.

    T aggregate = storage.warp_sums[0];
    T prefix = aggregate;
    detail::repeat<T, Team::warps - 1>([&](int i) {
      if (warp_id() == i + 1) prefix = aggregate;
      if ((i + 1) * warp_size < valid_threads) aggregate = op(aggregate, storage.warp_sums[i + 1]);
    });
    if (Team::warps > 1 && warp_id() > 0 && valid) {
      through = op(prefix, through);
      before = lane_id() > 0 ? T(op(prefix, before)) : prefix;
    }
    return {through, before, aggregate};
  }

  template <class Op>
  static AW_DEVICE Scanned<T> inclusive(Storage& storage, const T& item, Op op,
                                        int valid_threads = Threads) {
    const Scans<T> sums = scan(storage, item, op, valid_threads);
    return {sums.inclusive, sums.aggregate};
  }

  template <class Op>
  static AW_DEVICE Scanned<T> exclusive(Storage& storage, const T& item, const T& initial, Op op,
                                        int valid_threads = Threads) {
    const Scans<T> sums = scan(storage, item, op, valid_threads);
    const bool follows =
        thread_id() > 0 && (valid_threads >= Threads || thread_id() < valid_threads);
    return {follows ? T(op(initial, sums.exclusive)) : initial, sums.aggregate};
  }

  AW_WITH_OWN_STORAGE(scan)
  AW_WITH_OWN_STORAGE(inclusive)
  AW_WITH_OWN_STORAGE(exclusive)

 private:
  using Team = Block<Threads>;
};

}  // namespace anywarp
