// Reduces the items of one thread.
#pragma once

#include "warp/thread.h"

namespace anywarp {

struct ThreadReduce {
  // The sum of the first `valid` items, at least one. A whole array is summed pairwise, so that
  // fewer steps wait for each other.
  template <class T, int Items, class Op>
  static AW_DEVICE T reduce(const T (&items)[Items], Op op, int valid = Items) {
    if constexpr (detail::fits_registers<T>) {
      const auto add = [&](const T& a, const T& b) -> T { return op(a, b); };
      if (valid >= Items) return detail::pairwise<Items>([&](int i) { return items[i]; }, add);
    }
    return detail::fold_items(items, op, valid);
  }
};

}  // namespace anywarp
