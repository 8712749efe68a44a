// Reduces the items of one thread.
#pragma once

#include "warp/thread.h"

namespace anywarp {

struct ThreadReduce {
  // The sum of the first `valid` items, at least one, from left to right.
  template <class T, int Items, class Op>
  static AW_DEVICE T reduce(const T (&items)[Items], Op op, int valid = Items) {
    return detail::fold_items(items, op, valid);
  }
};

}  // namespace anywarp
