// Readers that take another's items as the rows of a matrix.
#pragma once

#include "iter/slice.h"

namespace anywarp {

// A reader whose items make rows of `width`. If they do not, that is a fault.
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

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    return inner.template load<Width, Stride>(first, items);
  }
};

// For each of `starts`, a line of `count` items that lie `step` apart from there on. A line that
// passes the end is a fault, and yields nothing real.
template <class Inner, class Starts>
struct Lines {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;
  static constexpr int cost = 40 + 2 * (cost_of<Inner> + cost_of<Starts>);

  Inner inner;
  Starts starts;
  Length count;
  u64 step;
  // The least start whose line passes the end.
  u64 limit;
  Fault outside;

  AW_DEVICE u64 open() {
    count = {count.get(), nullptr};
    const u64 len = inner.open();
    limit = len - lesser(len, (greater(count.bound, 1) - 1) * step);
    return starts.open() * count.bound;
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    const u64 line = i / count.bound;
    fetch(read(starts, line), i - line * count.bound, item);
    return true;
  }

  // A run costs one division, and one vector load if it lies in a line of neighbours.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    AW_UNROLL
    for (int k = 0; k < N; k += Width) {
      const u64 i = first + place<Width, Stride>(k);
      u64 line = i / count.bound, along = i - line * count.bound, start = read(starts, line);
      Item run[Width];
      if (step == 1 && start < limit && along + Width <= count.bound) {
        inner.template load<Width, Stride>(start + along, run);
      } else {
        AW_UNROLL
        for (int j = 0; j < Width; ++j, ++along) {
          if (along == count.bound) along = 0, start = read(starts, ++line);
          fetch(start, along, run[j]);
        }
      }
      AW_UNROLL
      for (int j = 0; j < Width; ++j) items[k + j] = run[j];
    }
    return all_present<N>;
  }

 private:
  AW_DEVICE void fetch(u64 start, u64 along, Item& item) const {
    if (start < limit) {
      inner.get(start + along * step, item);
    } else {
      outside.raise(FaultKind::index_out_of_range);
      item = {};
    }
  }
};

// Combines the items of each column in bands of `Height` rows, pairwise. Neighbouring threads take
// neighbouring columns, so their loads coalesce.
//
// It has a row of totals for each band. If it is `Running` it has every row instead, combined with
// those above it in its band, after the row of `above` that stands for all the earlier bands.
template <class Rows, class Op, int Height, bool Running>
struct Bands {
  using Item = typename Rows::Item;
  static constexpr int widest = 16, bytes = Rows::bytes;
  static constexpr int cost = 40 + Height * (16 + cost_of<Rows> + cost_of<Op>);

  Rows rows;
  Op op;
  Slice<Item> above;
  u64 row_count;

  AW_DEVICE u64 open() {
    op.open();
    row_count = rows.open() / rows.width;
    return (Running ? row_count : div_ceil(row_count, Height)) * rows.width;
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    const u64 width = rows.width, row = i / width, column = i - row * width;
    const u64 band = Running ? row / Height : row, top = band * Height;
    const int count = Running ? row - top + 1 : lesser(row_count - top, Height);
    Item items[Height];
    AW_UNROLL
    for (int k = 0; k < Height; ++k) {
      if (k < count) rows.get((top + k) * width + column, items[k]);
    }
    item = sum<Height>(items, count);
    if (Running && band > 0) item = op(read(above, (band - 1) * width + column), item);
    return true;
  }
  AW_LOAD_EACH

 private:
  template <int N>
  AW_DEVICE Item sum(const Item* items, int count) const {
    if constexpr (N == 1) {
      return *items;
    } else {
      const Item upper = sum<N / 2>(items, count);
      return count > N / 2 ? op(upper, sum<N / 2>(items + N / 2, count - N / 2)) : upper;
    }
  }
};

}  // namespace anywarp
