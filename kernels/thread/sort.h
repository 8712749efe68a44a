// Sorts the items of one thread, by odd-even transposition. Swapping only neighbours keeps it
// stable.
#pragma once

#include "warp/thread.h"

namespace anywarp {
namespace detail {

// Orders the pairs that start at even places, and then, if `odd_too`, those at odd places.
template <class T, int Items, class Less>
AW_DEVICE void sweep_pairs(T (&items)[Items], Less& less, int valid, bool odd_too = true) {
  repeat<T, Items - 1>([&](int step) {
    const bool even = step < Items / 2;
    const int i = even ? 2 * step : 2 * (step - Items / 2) + 1;
    if ((even || odd_too) && i + 1 < valid) order_two(items[i], items[i + 1], less);
  });
}

template <class Key, class Value>
struct KeyAndValue {
  Key key;
  Value value;
};

// Calls `sort(pairs, by_key)` on the keys and values, joined, and parts them again.
template <class Key, class Value, int Items, class Less, class Sort>
AW_DEVICE void sort_as_pairs(Key (&keys)[Items], Value (&values)[Items], Less& less, Sort sort) {
  using Pair = KeyAndValue<Key, Value>;
  Pair pairs[Items];
  repeat<Pair, Items>([&](int i) { pairs[i] = {keys[i], values[i]}; });
  auto by_key = [&](const Pair& a, const Pair& b) { return less(a.key, b.key); };
  sort(pairs, by_key);
  repeat<Pair, Items>([&](int i) {
    keys[i] = pairs[i].key;
    values[i] = pairs[i].value;
  });
}

}  // namespace detail

// `ThreadSort::sort` as a loop, which compiles much sooner: the whole network of 33 items would
// take ten seconds.
template <class T, int Items, class Less>
AW_DEVICE void sort_own_items(T (&items)[Items], Less& less, int valid = Items) {
  const auto sort = [&](int count) {
    AW_NO_UNROLL
    for (int sweeps = 0; sweeps < count; sweeps += 2) detail::sweep_pairs(items, less, count);
  };
  valid >= Items ? sort(Items) : sort(valid);
}

// Each sorts the first `valid` items. The others stay where they are.
struct ThreadSort {
  template <class Key, int Items, class Less>
  static AW_DEVICE void sort(Key (&keys)[Items], Less less, int valid = Items) {
    if constexpr (Items <= most_unrolled) {
      detail::repeat<Key, div_ceil(Items, 2)>(
          [&](int round) { detail::sweep_pairs(keys, less, valid, 2 * round + 1 < Items); });
    } else {
      sort_own_items(keys, less, valid);
    }
  }

  template <class Key, class Value, int Items, class Less>
  static AW_DEVICE void sort_pairs(Key (&keys)[Items], Value (&values)[Items], Less less,
                                   int valid = Items) {
    detail::sort_as_pairs(keys, values, less,
                          [&](auto& pairs, auto& by_key) { sort(pairs, by_key, valid); });
  }

 private:
  static constexpr int most_unrolled = 16;
};

}  // namespace anywarp
