// Sorts a blocked tile by comparison: each thread sorts its own items, and then runs are merged in
// pairs, by merge path, until one is left. An odd number of items a thread avoids bank conflicts.
#pragma once

#include "block/merge_path.h"
#include "block/storage.h"
#include "thread/sort.h"

namespace anywarp {

// Every thread calls. The sort is stable. Only the first `valid` items are compared; the others
// become unspecified. If `less` is no strict weak order, some items may replace others.
template <class Key, int Threads, int Items, class Value = NoValue>
struct BlockMergeSort {
  static constexpr int tile = Threads * Items;

  using Pair = detail::KeyAndValue<Key, Value>;
  struct Storage {
    Slots<Conditional<is_same<Value, NoValue>, Key, Pair>, tile + Items + 1> slots;
  };

  // Given `loss_check`, it reports such a loss there.
  template <class Less>
  static AW_DEVICE void sort(Storage& storage, Key (&keys)[Items], Less less, int valid = tile,
                             LossCheck<Threads>* loss_check = nullptr) {
    sort_through(reinterpret_cast<Key*>(storage.slots.data()), keys, less, valid, loss_check);
  }

  template <class Less>
  static AW_DEVICE void sort_pairs(Storage& storage, Key (&keys)[Items], Value (&values)[Items],
                                   Less less, int valid = tile) {
    detail::sort_as_pairs(keys, values, less, [&](auto& pairs, auto& by_key) {
      sort_through(storage.slots.data(), pairs, by_key, valid, nullptr);
    });
  }

  AW_WITH_OWN_STORAGE(sort, 1)
  AW_WITH_OWN_STORAGE(sort_pairs, 2)

 private:
  template <class T, class Less>
  static AW_DEVICE void sort_through(T* slots, T (&items)[Items], Less& less, int valid,
                                     LossCheck<Threads>* loss_check) {
    valid = lesser(valid, tile);
    const int first = thread_id() * Items;
    sort_own_items(items, less, valid - first);
    AW_NO_UNROLL
    for (int threads = 1; threads < Threads && threads * Items < valid; threads *= 2) {
      detail::repeat<T, Items>([&](int i) { slots[first + i] = items[i]; });
      sync_block();  // Shows the runs to the threads that merge them.

      const int begin = (thread_id() & -(2 * threads)) * Items;
      const int middle = lesser(begin + threads * Items, valid);
      const int end = lesser(middle + threads * Items, valid);
      Walk walk{};
      if (first < valid) walk = merge_runs(slots, {begin, middle, end}, first - begin, less, items);
      if (loss_check) loss_check->record(walk);
      sync_block();  // Every thread has read the shorter runs.
      if (loss_check && begin < first && first < valid) loss_check->check(walk);
    }
  }
};

}  // namespace anywarp
