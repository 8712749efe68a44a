// The operators that find extremes.
#pragma once

#include "functional.h"

namespace anywarp {

// Of two pairs of an index and a number, the earlier, unless the later is more extreme.
template <bool Max>
struct ArgExtreme : Stateless<false> {
  template <class Pair>
  AW_DEVICE Pair operator()(Pair a, Pair b) const {
    if (beats<Max>(b.f1, a.f1)) a = b;
    return a;
  }
};

// The same for two pairs in either order: the lower index is the earlier.
template <bool Max>
struct UnorderedArgExtreme : Stateless<true> {
  template <class Pair>
  AW_DEVICE Pair operator()(Pair a, Pair b) const {
    if (a.f0 < b.f0 ? beats<Max>(b.f1, a.f1) : !beats<Max>(a.f1, b.f1)) a = b;
    return a;
  }
};

template <bool Max>
AW_DEVICE UnorderedArgExtreme<Max> in_any_order(const ArgExtreme<Max>&) {
  return {};
}

// Combines two pairs of a least and a greatest number.
struct MinMax : Stateless<true> {
  template <class Pair>
  AW_DEVICE Pair operator()(Pair a, Pair b) const {
    a.f0 = Min{}(a.f0, b.f0);
    a.f1 = Max{}(a.f1, b.f1);
    return a;
  }
};

// Of two items, the earlier, unless `less` finds the later more extreme.
template <class Less, bool Max>
struct ExtremeBy {
  Less less;

  AW_DEVICE void open() { less.open(); }
  template <class T>
  AW_DEVICE T operator()(T a, T b) const {
    if (Max ? less(a, b) : less(b, a)) a = b;
    return a;
  }
};

}  // namespace anywarp
