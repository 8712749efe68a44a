// The operators that find extremes.
#pragma once

#include "functional.h"

namespace anywarp {

// Of two pairs of an index and a number, the more extreme; the lower index breaks a tie.
template <bool Max>
struct ArgExtreme : Stateless<true> {
  template <class Pair>
  AW_DEVICE Pair operator()(Pair a, Pair b) const {
    if (a.f0 < b.f0 ? beats<Max>(b.f1, a.f1) : !beats<Max>(a.f1, b.f1)) a = b;
    return a;
  }
};

// A reduction's way to add a thread's own items, which come in order: no index has to be compared.
template <bool Max, class Pair>
AW_DEVICE Pair append(const ArgExtreme<Max>&, Pair earlier, Pair later) {
  if (beats<Max>(later.f1, earlier.f1)) earlier = later;
  return earlier;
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
  static constexpr bool commutative = false;

  Less less;

  AW_DEVICE void open() { less.open(); }
  template <class T>
  AW_DEVICE T operator()(T a, T b) const {
    if (Max ? less(a, b) : less(b, a)) a = b;
    return a;
  }
};

}  // namespace anywarp
