// Compares each item of a blocked tile with its neighbour.
//
// Every thread calls. Only the first `valid` items take part, and only their results are written.
// `before` and `after` point to the items on either side of those, or are null.
#pragma once

#include "block/shuffle.h"

namespace anywarp {
namespace detail {

template <class T, int Threads>
struct Neighbours {
  using Shuffle = BlockShuffle<T, Threads>;
  using Storage = typename Shuffle::Storage;

  // Calls `paired(i, item, previous)` or `alone(i, item)`. It starts from the last item, so that
  // either may overwrite item `i`.
  template <int Items, class Paired, class Alone>
  static AW_DEVICE void with_previous(Storage& storage, const T (&items)[Items], int valid,
                                      const T* before, Paired paired, Alone alone) {
    const T previous = Shuffle::offset(storage, items[Items - 1], -1);
    repeat<T, Items>([&](int step) {
      const int i = Items - 1 - step;
      if (valid < Threads * Items && thread_id() * Items + i >= valid) return;
      if (i > 0) return paired(i, items[i], items[i - 1]);
      if (thread_id() > 0) return paired(i, items[i], previous);
      if (before) return paired(i, items[i], *before);
      alone(i, items[i]);
    });
  }

  // `with_previous`, for the next item.
  template <int Items, class Paired, class Alone>
  static AW_DEVICE void with_next(Storage& storage, const T (&items)[Items], int valid,
                                  const T* after, Paired paired, Alone alone) {
    const T next = Shuffle::offset(storage, items[0], 1);
    const int last = lesser(valid, Threads * Items) - 1 - thread_id() * Items;
    repeat<T, Items>([&](int i) {
      if (i > last) return;
      if (i < last) return paired(i, items[i], i + 1 < Items ? items[i + 1] : next);
      if (after) return paired(i, items[i], *after);
      alone(i, items[i]);
    });
  }
};

}  // namespace detail

// Each result is `op(item, neighbour)`, or the item itself if it has no neighbour. `results` may
// be `items`.
template <class T, int Threads>
struct BlockAdjacentDifference {
  using Storage = typename BlockShuffle<T, Threads>::Storage;

  template <int Items, class Result, class Op>
  static AW_DEVICE void left(Storage& storage, const T (&items)[Items], Result (&results)[Items],
                             Op op, int valid = Threads * Items, const T* before = nullptr) {
    detail::Neighbours<T, Threads>::with_previous(
        storage, items, valid, before,
        [&](int i, const T& item, const T& previous) { results[i] = op(item, previous); },
        [&](int i, const T& item) { results[i] = item; });
  }

  template <int Items, class Result, class Op>
  static AW_DEVICE void right(Storage& storage, const T (&items)[Items], Result (&results)[Items],
                              Op op, int valid = Threads * Items, const T* after = nullptr) {
    detail::Neighbours<T, Threads>::with_next(
        storage, items, valid, after,
        [&](int i, const T& item, const T& next) { results[i] = op(item, next); },
        [&](int i, const T& item) { results[i] = item; });
  }

  AW_WITH_OWN_STORAGE(left, 2)
  AW_WITH_OWN_STORAGE(right, 2)
};

// Flags the first or last item of each run. `differ(earlier, later)` says that a run ends between
// two neighbours. An item with no neighbour is flagged.
template <class T, int Threads>
struct BlockDiscontinuity {
  using Storage = typename BlockShuffle<T, Threads>::Storage;

  template <int Items, class Flag, class Differ>
  static AW_DEVICE void heads(Storage& storage, const T (&items)[Items], Flag (&flags)[Items],
                              Differ differ, int valid = Threads * Items,
                              const T* before = nullptr) {
    detail::Neighbours<T, Threads>::with_previous(
        storage, items, valid, before,
        [&](int i, const T& item, const T& previous) { flags[i] = differ(previous, item); },
        [&](int i, const T&) { flags[i] = true; });
  }

  template <int Items, class Flag, class Differ>
  static AW_DEVICE void tails(Storage& storage, const T (&items)[Items], Flag (&flags)[Items],
                              Differ differ, int valid = Threads * Items,
                              const T* after = nullptr) {
    detail::Neighbours<T, Threads>::with_next(
        storage, items, valid, after,
        [&](int i, const T& item, const T& next) { flags[i] = differ(item, next); },
        [&](int i, const T&) { flags[i] = true; });
  }

  AW_WITH_OWN_STORAGE(heads, 2)
  AW_WITH_OWN_STORAGE(tails, 2)
};

}  // namespace anywarp
