// Readers that touch no memory.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// The integers from `start` on.
template <class T>
struct Range {
  using Item = T;
  static constexpr int widest = 1, bytes = 0;

  T start;
  u64 len;

  AW_DEVICE u64 open() { return len; }
  AW_DEVICE bool get(u64 i, T& item) const {
    item = T(Wrapping<T>(start) + Wrapping<T>(i));
    return true;
  }
  AW_LOAD_EACH
};

template <class T>
struct Repeat {
  using Item = T;
  static constexpr int widest = 1, bytes = 0;

  T value;
  u64 len;

  AW_DEVICE u64 open() { return len; }
  AW_DEVICE bool get(u64, T& item) const {
    item = value;
    return true;
  }
  AW_LOAD_EACH
};

}  // namespace anywarp
