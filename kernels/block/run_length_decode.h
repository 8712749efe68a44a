// Repeats each of a tile's values as often as its length says. The result may be of any length, so
// it is read a window at a time: a scan gives each run's end, and a search finds an item's run.
#pragma once

#include "block/merge_path.h"
#include "block/scan.h"

namespace anywarp {

// Each thread holds `Runs` runs, blocked. A run may be empty. The lengths' sum fits in `Length`.
template <class T, int Threads, int Runs, class Length = u32>
struct BlockRunLengthDecode {
  static constexpr int tile = Threads * Runs;

  struct Storage {
    Slots<T, tile> values;
    Length ends[tile];
    typename BlockScan<Length, Threads>::Storage scan;
  };

  // The decoded sequence. Any thread may read any of it, until the storage is used again.
  struct Decoded {
    Storage& storage;
    Length length;

    // Reads the blocked tile that starts at `first`, with each item's rank in its run. Items past
    // `length` keep their values.
    template <int Items>
    AW_DEVICE void window(Length first, T (&items)[Items], Length (&ranks)[Items]) const {
      const Length skipped = thread_id() * Items;
      const Length left = first < length ? length - first : 0;
      int run = 0;
      detail::repeat<T, Items>([&](int i) {
        if (skipped + i >= left) return;
        const Length at = first + skipped + i;
        const auto is_past = [&](int other) { return storage.ends[other] <= at; };
        if (is_past(run)) run = partition_point(run + 1, tile - 1, is_past);
        items[i] = storage.values[run];
        ranks[i] = at - (run > 0 ? storage.ends[run - 1] : 0);
      });
    }
    template <int Items>
    AW_DEVICE void window(Length first, T (&items)[Items]) const {
      Length ranks[Items];
      window(first, items, ranks);
    }
  };

  // Every thread calls. Only the first `valid` runs count.
  static AW_DEVICE Decoded decode(Storage& storage, const T (&values)[Runs],
                                  const Length (&lengths)[Runs], int valid = tile) {
    const int first = thread_id() * Runs;
    Length ends[Runs];
    detail::repeat<T, Runs>([&](int i) { ends[i] = first + i < valid ? lengths[i] : 0; });
    const Length length = BlockScan<Length, Threads>::inclusive(storage.scan, ends, Plus{});
    detail::repeat<T, Runs>([&](int i) {
      storage.values[first + i] = values[i];
      storage.ends[first + i] = ends[i];
    });
    sync_block();  // Shows every run to every thread.
    return {storage, length};
  }

  AW_WITH_OWN_STORAGE(decode, 2)
};

}  // namespace anywarp
