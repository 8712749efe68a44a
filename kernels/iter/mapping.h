// A writer that changes items on their way to another.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// Gives `inner` what `op` makes of each item. No kernel counts a writer's cost when it unrolls, so
// a heavy `op` is left to be called out of line.
template <class Inner, class Op, class T>
struct Mapping {
  using Item = T;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;

  Inner inner;
  Op op;

  AW_DEVICE u64 open() {
    op.open();
    return inner.open();
  }

  AW_DEVICE void put(u64 i, const T& item) const { inner.put(i, op(item)); }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const T (&items)[N]) const {
    using Result = typename Inner::Item;
    // `N` suits the size of `T`. So many larger results would not fit the registers.
    if constexpr (sizeof(Result) > 2 * sizeof(T)) {
      store_each<Width, Stride>(*this, first, items);
    } else {
      Result results[N];
      detail::repeat<Result, N>([&](int k) { results[k] = op(items[k]); });
      inner.template store<Width, Stride>(first, results);
    }
  }
};

}  // namespace anywarp
