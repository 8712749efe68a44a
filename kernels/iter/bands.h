// Cuts a matrix into bands of rows, with a thread for each column of each band. Neighbouring
// threads take neighbouring columns, so their loads coalesce.
#pragma once

#include "iter/matrix.h"

namespace anywarp {

// The part of one column that lies in one band, as a reader: `count` items from `first` down.
template <class Rows, int Height>
struct Strip {
  using Item = typename Rows::Item;
  static constexpr int cost = 2 + cost_of<Rows>;

  const Rows& rows;
  u64 first;
  int count;

  // Strip `i`, counting along the bands, of a matrix of `height` rows.
  static AW_DEVICE Strip at(const Rows& rows, u64 height, u64 i) {
    const u64 band = i / rows.width, top = band * Height;
    return {rows, i + (top - band) * rows.width, int(lesser(height - top, Height))};
  }

  AW_DEVICE bool get(u64 k, Item& item) const { return rows.get(first + k * rows.width, item); }
  AW_LOAD_EACH

  // Calls `use(items, count)`. A whole strip goes without bounds, and so short a one as a flat
  // matrix has pays for few.
  template <class Use>
  AW_DEVICE void with_items(Use use) const {
    constexpr int few = lesser(Height, 4);
    if constexpr (Height * cost <= ragged_cost) {
      if (count == Height) return use_first<Height>(Height, use);
      if (count <= few) return use_first<few>(count, use);
    }
    use_first<Height>(count, use);
  }

 private:
  template <int N, class Use>
  AW_DEVICE void use_first(int valid, Use use) const {
    Item items[N];
    load_each<1, 1>(*this, 0, items, valid);
    use(items, valid);
  }
};

// A row for each band of `Height` rows, with the pairwise sum of each strip.
template <class Rows, class Op, int Height>
struct Bands {
  using Item = typename Rows::Item;
  // One strip is enough loads for a thread to have in flight.
  static constexpr int widest = 16, bytes = Rows::bytes, cost = unrolled_cost;

  Rows rows;
  Op op;
  u64 height;
  u64 host_only[4];

  AW_DEVICE u64 open() {
    op.open();
    height = rows.open() / rows.width;
    return div_ceil(height, Height) * rows.width;
  }

  AW_DEVICE bool get(u64 i, Item& total) const {
    Strip<Rows, Height>::at(rows, height, i).with_items([&](const auto& items, int count) {
      total = sum<sizeof(items) / sizeof(Item)>(items, count);
    });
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
