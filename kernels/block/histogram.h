// Counts a blocked tile of bin numbers, with one atomic add for each run of equal numbers in a
// thread.
#pragma once

#include "atomic.h"
#include "block/storage.h"
#include "where.h"

namespace anywarp {

// Every thread calls. `counts` has `Bins` counters, in shared or global memory; after a call every
// thread may read them. An item outside `0..Bins`, or past `valid`, falls in no bin.
template <int Threads, int Bins>
struct BlockHistogram {
  struct Storage {};

  template <class Count>
  static AW_DEVICE void clear(Count* counts) {
    for (int bin = thread_id(); bin < Bins; bin += Threads) counts[bin] = 0;
    sync_block();  // Shows the zeros to the threads that add to them.
  }

  // Adds the tile to what `counts` holds.
  template <class Bin, int Items, class Count>
  static AW_DEVICE void add(const Bin (&bins)[Items], Count* counts, int valid = Threads * Items) {
    const int own = valid >= Threads * Items ? Items : valid - thread_id() * Items;
    Count run = 0;
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      ++run;
      if (i + 1 < Items && i + 1 < own && bins[i + 1] == bins[i]) continue;
      if (i < own && u64(bins[i]) < Bins) atomic_add(counts + bins[i], run);
      run = 0;
    }
    sync_block();  // Shows the counts to every thread.
  }

  // Replaces what `counts` holds.
  template <class Bin, int Items, class Count>
  static AW_DEVICE void count(const Bin (&bins)[Items], Count* counts,
                              int valid = Threads * Items) {
    clear(counts);
    add(bins, counts, valid);
  }

  AW_IGNORING_STORAGE(add, 2)
  AW_IGNORING_STORAGE(count, 2)
};

}  // namespace anywarp
