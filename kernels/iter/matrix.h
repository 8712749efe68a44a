// Readers and writers that take another's items as the rows of a matrix.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// Items that make rows of `width`. If they do not, that is a fault.
template <class Inner>
struct WholeRows {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  u64 width;
  Fault ragged;

  AW_DEVICE u64 open() {
    const u64 len = inner.open(), over = len % width;
    if (over != 0) ragged.raise(FaultKind::ragged_rows);
    return len - over;
  }
  AW_DEVICE bool get(u64 i, Item& item) const { return inner.get(i, item); }
  AW_DEVICE void put(u64 i, const Item& item) const { inner.put(i, item); }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    return inner.template load<Width, Stride>(first, items);
  }
  template <int Width, int Stride, int N>
  AW_DEVICE void store(u64 first, const Item (&items)[N]) const {
    inner.template store<Width, Stride>(first, items);
  }
};

// The items of `rows`, column after column.
template <class Rows>
struct Transposed {
  using Item = typename Rows::Item;
  static constexpr int widest = 16, bytes = Rows::bytes, cost = 30 + cost_of<Rows>;

  Rows rows;
  u64 height;

  AW_DEVICE u64 open() {
    height = rows.open() / rows.width;
    return height * rows.width;
  }
  AW_DEVICE bool get(u64 i, Item& item) const {
    const u64 column = i / height;
    return rows.get((i - column * height) * rows.width + column, item);
  }
  AW_LOAD_EACH
};

}  // namespace anywarp
