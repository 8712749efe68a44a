// What turns a scan round, and what keeps its last result.
#pragma once

#include "iter/slice.h"

namespace anywarp {

// `op`, with its operands exchanged.
template <class Op, class T>
struct Flipped {
  using Output = T;

  Op op;

  AW_DEVICE void open() { op.open(); }
  AW_DEVICE T operator()(const T& a, const T& b) const { return op(b, a); }
};

// Writes the first `len` places of `inner`, from last to first.
template <class Inner>
struct Backwards {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;

  Inner inner;
  Length len;

  AW_DEVICE u64 open() {
    len = {lesser(len.get(), inner.open()), nullptr};
    return len.bound;
  }
  AW_DEVICE void put(u64 i, const Item& item) const { inner.put(len.bound - 1 - i, item); }

  template <int Width>
  AW_DEVICE u32 lead() const {
    return len.bound % Width;
  }

  // The same runs, seen from the other end.
  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    Item forward[N];
    AW_UNROLL
    for (int k = 0; k < N; ++k) forward[k] = items[N - 1 - k];
    const u64 lowest = len.bound - 1 - first - place<Width, Stride>(N - 1);
    inner.template store<Width, Stride>(lowest, forward);
  }
};

// Writes to `inner`, and the last of `len` items to `last` too.
template <class Inner>
struct KeepLast {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;

  Inner inner;
  Length len;
  Slice<Item> last;

  AW_DEVICE u64 open() {
    len = {len.get(), nullptr};
    return inner.open();
  }
  AW_DEVICE void put(u64 i, const Item& item) const {
    inner.put(i, item);
    if (i + 1 == len.bound) last.put(0, item);
  }

  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    inner.template store<Width, Stride>(first, items);
    if (first + place<Width, Stride>(N - 1) + 1 == len.bound) last.put(0, items[N - 1]);
  }
};

}  // namespace anywarp
