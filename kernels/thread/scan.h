// Scans the items of one thread.
#pragma once

#include "warp/thread.h"

namespace anywarp {

// Each scans the first `valid` items in place, from left to right. The others become unspecified.
struct ThreadScan {
  template <class T, int Items, class Op>
  static AW_DEVICE void inclusive(T (&items)[Items], Op&& op, int valid = Items) {
    detail::repeat<T, Items - 1>([&](int i) {
      if (i + 1 < valid) items[i + 1] = op(items[i], items[i + 1]);
    });
  }

  template <class T, int Items, class Op>
  static AW_DEVICE void inclusive_from(T (&items)[Items], Exactly<T> initial, Op&& op,
                                       int valid = Items) {
    if (valid > 0) items[0] = op(initial, items[0]);
    inclusive(items, op, valid);
  }

  template <class T, int Items, class Op>
  static AW_DEVICE void exclusive(T (&items)[Items], Exactly<T> initial, Op&& op,
                                  int valid = Items) {
    T sum = initial;
    detail::repeat<T, Items>([&](int i) {
      const T item = items[i];
      items[i] = sum;
      if (i + 1 < Items && i + 1 < valid) sum = op(sum, item);
    });
  }
};

}  // namespace anywarp
