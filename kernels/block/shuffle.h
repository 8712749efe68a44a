// Moves items between the threads of a block.
#pragma once

#include "block/storage.h"
#include "warp/shuffle.h"

namespace anywarp {

// Every thread calls.
template <class T, int Threads>
struct BlockShuffle {
  struct Storage {
    Slots<T, Threads> items;
  };

  // The item of thread `from`, or the caller's own if there is no such thread.
  static AW_DEVICE T shuffle(Storage& storage, const T& item, int from) {
    storage.items[thread_id()] = item;
    sync_block();  // Shows every item to every thread.
    return u32(from) < Threads ? storage.items[from] : item;
  }

  // The item of the thread `distance` after the caller, or before it if that is negative.
  static AW_DEVICE T offset(Storage& storage, const T& item, int distance) {
    return shuffle(storage, item, thread_id() + distance);
  }

  // As `offset`, wrapping around the block.
  static AW_DEVICE T rotate(Storage& storage, const T& item, int distance) {
    return shuffle(storage, item, (thread_id() + distance % Threads + Threads) % Threads);
  }

  // Moves a blocked tile one place up, puts `first` in the gap, and returns the item that fell out.
  template <int Items>
  static AW_DEVICE T up(Storage& storage, T (&items)[Items], T first) {
    const T before = offset(storage, items[Items - 1], -1);
    detail::repeat<T, Items - 1>([&](int i) { items[Items - 1 - i] = items[Items - 2 - i]; });
    items[0] = thread_id() > 0 ? before : first;
    return storage.items[Threads - 1];
  }

  // Moves a blocked tile one place down, puts `last` in the gap, and returns the item that fell
  // out.
  template <int Items>
  static AW_DEVICE T down(Storage& storage, T (&items)[Items], T last) {
    const T after = offset(storage, items[0], 1);
    detail::repeat<T, Items - 1>([&](int i) { items[i] = items[i + 1]; });
    items[Items - 1] = thread_id() < Threads - 1 ? after : last;
    return storage.items[0];
  }

  AW_WITH_OWN_STORAGE(shuffle, 1)
  AW_WITH_OWN_STORAGE(offset, 1)
  AW_WITH_OWN_STORAGE(rotate, 1)
  AW_WITH_OWN_STORAGE(up, 1)
  AW_WITH_OWN_STORAGE(down, 1)
};

}  // namespace anywarp
