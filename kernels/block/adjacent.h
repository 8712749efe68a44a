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
  // Calls `paired(i, item, previous)` or `alone(i, item)`, given the last item of the thread
  // before. It starts from the last item, so that either may overwrite item `i`.
  template <int Items, class Paired, class Alone>
  static AW_DEVICE void with_previous(const T (&items)[Items], const T& previous, int valid,
                                      const T* before, Paired paired, Alone alone) {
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
  static AW_DEVICE void with_next(const T (&items)[Items], const T& next, int valid, const T* after,
                                  Paired paired, Alone alone) {
    const bool full = valid >= Threads * Items;
    const int last = lesser(valid, Threads * Items) - 1 - thread_id() * Items;
    repeat<T, Items>([&](int i) {
      if (!full && i > last) return;
      if (i + 1 < Items && (full || i < last)) return paired(i, items[i], items[i + 1]);
      if (i < last) return paired(i, items[i], next);
      if (after) return paired(i, items[i], *after);
      alone(i, items[i]);
    });
  }
};

// `differ(earlier, later, place)` if it takes that, and else `differ(earlier, later)`.
template <class Differ, class T>
AW_DEVICE auto differs(Differ& differ, const T& earlier, const T& later, int place)
    -> decltype(differ(earlier, later, place)) {
  return differ(earlier, later, place);
}
template <class Differ, class T>
AW_DEVICE auto differs(Differ& differ, const T& earlier, const T& later, i64) {
  return differ(earlier, later);
}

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
        items, BlockShuffle<T, Threads>::offset(storage, items[Items - 1], -1), valid, before,
        [&](int i, const T& item, const T& previous) { results[i] = op(item, previous); },
        [&](int i, const T& item) { results[i] = item; });
  }

  template <int Items, class Result, class Op>
  static AW_DEVICE void right(Storage& storage, const T (&items)[Items], Result (&results)[Items],
                              Op op, int valid = Threads * Items, const T* after = nullptr) {
    detail::Neighbours<T, Threads>::with_next(
        items, BlockShuffle<T, Threads>::offset(storage, items[0], 1), valid, after,
        [&](int i, const T& item, const T& next) { results[i] = op(item, next); },
        [&](int i, const T& item) { results[i] = item; });
  }

  AW_WITH_OWN_STORAGE(left, 2)
  AW_WITH_OWN_STORAGE(right, 2)
};

// Flags the first or last item of each run. `differ(earlier, later)` says that a run ends between
// two neighbours; if it takes a third argument, that is the place of `later` in the tile. An item
// with no neighbour is flagged.
template <class T, int Threads>
struct BlockDiscontinuity {
  struct Storage {
    typename BlockShuffle<T, Threads>::Storage firsts, lasts;
  };

  template <int Items, class Flag, class Differ>
  static AW_DEVICE void heads(Storage& storage, const T (&items)[Items], Flag (&flags)[Items],
                              Differ differ, int valid = Threads * Items,
                              const T* before = nullptr) {
    const T previous = Shuffle::offset(storage.lasts, items[Items - 1], -1);
    flag_heads(items, previous, flags, differ, valid, before);
  }

  template <int Items, class Flag, class Differ>
  static AW_DEVICE void tails(Storage& storage, const T (&items)[Items], Flag (&flags)[Items],
                              Differ differ, int valid = Threads * Items,
                              const T* after = nullptr) {
    flag_tails(items, Shuffle::offset(storage.firsts, items[0], 1), flags, differ, valid, after);
  }

  // Both, with one barrier. Neither array of flags may be `items`.
  template <int Items, class Flag, class Differ>
  static AW_DEVICE void heads_and_tails(Storage& storage, const T (&items)[Items],
                                        Flag (&heads)[Items], Flag (&tails)[Items], Differ differ,
                                        int valid = Threads * Items, const T* before = nullptr,
                                        const T* after = nullptr) {
    const int thread = thread_id();
    storage.firsts.items[thread] = items[0];
    storage.lasts.items[thread] = items[Items - 1];
    sync_block();  // Shows each thread its neighbours' items.
    // The first and the last thread read no slot beyond the block's.
    flag_heads(items, storage.lasts.items[thread - 1], heads, differ, valid, before);
    flag_tails(items, storage.firsts.items[thread + 1], tails, differ, valid, after, heads);
  }

  AW_WITH_OWN_STORAGE(heads, 2)
  AW_WITH_OWN_STORAGE(tails, 2)
  AW_WITH_OWN_STORAGE(heads_and_tails, 3)

 private:
  using Shuffle = BlockShuffle<T, Threads>;

  // Not from `thread_id`, so that what an operator makes of a place can leave the caller's loop.
  template <int Items>
  static AW_DEVICE int first_place() {
    return detail::plain_thread_id() * Items;
  }

  template <int Items, class Flag, class Differ>
  static AW_DEVICE void flag_heads(const T (&items)[Items], const T& previous, Flag (&flags)[Items],
                                   Differ& differ, int valid, const T* before) {
    const int first = first_place<Items>();
    detail::Neighbours<T, Threads>::with_previous(
        items, previous, valid, before,
        [&](int i, const T& item, const T& earlier) {
          flags[i] = detail::differs(differ, earlier, item, first + i);
        },
        [&](int i, const T&) { flags[i] = true; });
  }

  // Given the `heads`, it does not compare two of the caller's own items again.
  template <int Items, class Flag, class Differ>
  static AW_DEVICE void flag_tails(const T (&items)[Items], const T& next, Flag (&flags)[Items],
                                   Differ& differ, int valid, const T* after,
                                   const Exactly<Flag>* heads = nullptr) {
    const int first = first_place<Items>();
    detail::Neighbours<T, Threads>::with_next(
        items, next, valid, after,
        [&](int i, const T& item, const T& later) {
          const int place = first + i + 1;
          if (heads && i + 1 < Items && (valid >= Threads * Items || place < valid)) {
            flags[i] = heads[i + 1];
          } else {
            flags[i] = detail::differs(differ, item, later, place);
          }
        },
        [&](int i, const T&) { flags[i] = true; });
  }
};

}  // namespace anywarp
