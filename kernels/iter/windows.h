// A reader of overlapping arrays.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// Each run of `Size` neighbours. A warp's loads overlap, so the cache serves all but the first.
template <class Inner, class Window, int Size>
struct Windows {
  using Item = Window;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;
  static constexpr int cost = Size * (2 + cost_of<Inner>);

  Inner inner;

  AW_DEVICE u64 open() { return greater(inner.open(), Size - 1) - (Size - 1); }
  AW_DEVICE bool get(u64 i, Item& window) const {
    detail::repeat<typename Inner::Item, Size>([&](int k) { inner.get(i + k, window.items[k]); });
    return true;
  }
  AW_LOAD_EACH
};

}  // namespace anywarp
