// Sorts by comparison, stably: blocks sort large tiles, and then each pass merges several runs at a
// time. With four ways, that is half the trips through memory of a pairwise merge sort.
//
// A comparator that is no order can make a merge lose items. Each kernel notices that before it
// writes, and passes its input on unmerged, so the result is always a permutation.
#pragma once

#include "block/arrangement.h"
#include "block/merge_sort.h"
#include "device/merge/merge.h"
#include "iter/slice.h"
#include "iter/zip.h"

namespace anywarp::merge {

// The items to sort, or their copy in scratch, which has room for `rows` of each column in turn.
// Both have one type, so that one kernel serves the passes in either direction.
template <class Columns>
struct Side {
  using Item = typename Columns::Item;

  Columns columns;
  u8* copy;
  u64 rows;

  AW_DEVICE u64 open() {
    if (copy) relocate(columns);
    return columns.open();
  }
  AW_DEVICE bool get(u64 i, Item& item) const { return columns.get(i, item); }
  AW_DEVICE void put(u64 i, const Item& item) const { columns.put(i, item); }

 private:
  template <class T>
  AW_DEVICE void relocate(Slice<T>& column) {
    column.data = reinterpret_cast<T*>(copy);
    copy += rows * sizeof(T);
  }
  template <class Tuple, class Fields, class... Each>
  AW_DEVICE void relocate(Zip<Tuple, Fields, Each...>& zip) {
    (relocate(field<Each::index>(zip.columns)), ...);
  }
};

// Whether `FindDescent` has run, and found the items in order. Then every other kernel does
// nothing.
struct Presorted {
  const u32* descends;

  AW_DEVICE explicit operator bool() const { return descends && !*descends; }
};

// Sets `descends`, which is zero, if an item goes before the one that it follows. It stops there.
template <class Columns, class Less>
struct FindDescent {
  using Item = typename Columns::Item;
  struct Storage {
    u32 is_found;
  };
  static constexpr int batch = clamp(32 / int(sizeof(Item)), 1, 4);
  static constexpr int threads = 256, tile = threads * batch, blocks = 4;

  Columns input;
  Less less;
  u32* descends;

  // Accesses to one word take turns, so only a block's first thread touches `descends`.
  AW_DEVICE void run(Storage& storage) {
    const u64 length = input.open();
    less.open();
    if (thread_id() == 0) storage.is_found = 0;
    for (u64 start = block_id() * tile + 1; start < length; start += blocks_in_grid() * tile) {
      const u64 first = start + thread_id();
      bool found = thread_id() == 0 && target::peek(descends);
      Item befores[batch], items[batch];
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const u64 at = lesser(first + i * threads, length - 1);
        befores[i] = read(input, at - 1), items[i] = read(input, at);
      }
      AW_UNROLL
      for (int i = 0; i < batch; ++i) found |= less(items[i], befores[i]);
      sync_block();  // The flag is zero, and has been read.
      if (found) target::atomic_or(&storage.is_found, 1);
      sync_block();  // Shows the flag.
      if (!storage.is_found) continue;
      if (thread_id() == 0) target::post(descends, 1);
      return;
    }
  }
};

// Makes the first runs. `output` may be `input`. A `Brief` tile has about half the items, and takes
// about half as long on a processor that has no other.
template <class Columns, class Less, bool Brief>
struct SortTiles {
  using Item = typename Columns::Item;
  static constexpr auto shape = tuning::fit_merge(tuning::first_sort, sizeof(Item));
  static constexpr int threads = shape.threads, blocks = shape.blocks;
  static constexpr int items = Brief ? shape.items / 2 | 1 : shape.items, tile = threads * items;

  using Sort = BlockMergeSort<Item, threads, items>;

  struct Storage {
    typename Sort::Storage sort;
    LossCheck<threads> loss_check;
  };

  Columns input;
  Columns output;
  Less less;
  Presorted presorted;
  u32* crossed;  // One flag for each pass, to be cleared.
  u32 passes;

  AW_DEVICE void run(Storage& storage) {
    if (block_id() == 0) {
      for (u32 pass = thread_id(); pass < passes; pass += threads) crossed[pass] = 0;
    }
    const u64 first = block_id() * tile, length = input.open();
    if (first >= length || presorted) return;
    output.open();
    less.open();
    const int count = lesser(length - first, tile), thread = thread_id();
    Item* slots = storage.sort.slots.data();
    storage.loss_check.clear();

    Item own[items];
    for_each_place<Item, Striped, Block<threads>, items>(
        count, [&](int i, int) { own[i] = read(input, first + thread + i * threads); });
    detail::repeat<Item, items>([&](int i) { slots[thread + i * threads] = own[i]; });
    sync_block();  // Shows each thread its blocked items. The sort first overwrites only those.
    detail::repeat<Item, items>([&](int i) { own[i] = slots[thread * items + i]; });

    Sort::sort(storage.sort, own, less, count, &storage.loss_check);

    detail::repeat<Item, items>([&](int i) { slots[thread * items + i] = own[i]; });
    sync_block();  // Shows the sorted tile to the threads that write it.
    if (!storage.loss_check.failed) return store_slots<threads, tile>(slots, count, output, first);
    AW_NO_UNROLL
    for (int i = thread; i < count; i += threads) output.put(first + i, read(input, first + i));
  }
};

// Sorted runs of `run_length` items, one after another, to be merged `Ways` at a time.
template <class Columns, int Ways>
struct EqualRuns {
  using Item = typename Columns::Item;
  static constexpr int ways = Ways;
  static constexpr bool detects_loss = true;

  Columns columns;
  u64 run_length;
  Presorted presorted;
  u32* crossed;  // Set if any two of this pass's cuts cross.
  u32 tiles_in_merge;

  struct Merge {
    using Item = EqualRuns::Item;

    const EqualRuns& runs;
    u64 origin, total, index;

    AW_DEVICE u64 length(int way) const {
      return lesser(total - lesser(way * runs.run_length, total), runs.run_length);
    }
    AW_DEVICE Item at(int way, u64 i) const {
      return read(runs.columns, origin + way * runs.run_length + i);
    }
  };

  AW_DEVICE Merge open(u32 tile) {
    const u64 origin = tile / tiles_in_merge * (ways * run_length), length = columns.open();
    const u64 total = lesser(length - lesser(origin, length), ways * run_length);
    return {*this, origin, presorted ? 0 : total, tile % tiles_in_merge};
  }
};

}  // namespace anywarp::merge
