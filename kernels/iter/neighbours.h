// Readers that look at two items at once.
#pragma once

#include "iter/slice.h"

namespace anywarp {

// A reader that may be asked for an item twice: `direct`, or if that has effects, a copy of it.
template <class Direct, bool IsStored>
struct Settled {
  using Item = typename Direct::Item;
  using Chosen = Conditional<IsStored, Slice<Item>, Direct>;
  static constexpr int widest = Chosen::widest, bytes = Chosen::bytes, cost = cost_of<Chosen>;

  Direct direct;
  Slice<Item> stored;

  AW_DEVICE u64 open() { return direct.open(); }
  AW_DEVICE bool get(u64 i, Item& item) const { return chosen().get(i, item); }

  AW_DEVICE void prefetch(u64 first, u32 count) const { prefetch_items(chosen(), first, count); }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    return chosen().template load<Width, Stride>(first, items);
  }

 private:
  AW_DEVICE const Chosen& chosen() const {
    if constexpr (IsStored) {
      return stored;
    } else {
      return direct;
    }
  }
};

// The first item of each run: those that are not the `same` as the one before.
template <class Inner, class Same>
struct Firsts {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  Same same;

  AW_DEVICE u64 open() {
    same.open();
    return inner.open();
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    inner.get(i, item);
    return i == 0 || !same(read(inner, i - 1), item);
  }

  AW_DEVICE void prefetch(u64 first, u32 count) const { prefetch_items(inner, first, count); }

  // A whole warp calls, with the lanes' items either in rounds or blocked. Only
  // the first lane has to read an item twice.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    constexpr int run_length = Stride == Width ? N : Width;
    const bool leads = lane_id() == 0;
    Item outside;
    if (leads && first > 0) inner.get(first - 1, outside);
    inner.template load<Width, Stride>(first, items);

    Present<N> present = first == 0;
    AW_UNROLL
    for (int k = 0; k < N; ++k) {
      Item before = items[greater(k - 1, 0)];
      if (k % run_length == 0) {
        before = shuffle_previous(items[k + run_length - 1], before);
        if (k == 0 && leads) before = outside;
      }
      if (k > 0 || first > 0) present |= Present<N>(!same(before, items[k])) << k;
    }
    return present;
  }
};

// The first item, and then `op` of each item and the one before.
template <class Inner, class Op>
struct Adjacent {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  Op op;

  AW_DEVICE u64 open() {
    op.open();
    return inner.open();
  }

  AW_DEVICE bool get(u64 i, Item& item) const {
    inner.get(i, item);
    if (i > 0) item = op(item, read(inner, i - 1));
    return true;
  }

  AW_DEVICE void prefetch(u64 first, u32 count) const { prefetch_items(inner, first, count); }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    inner.template load<Width, Stride>(first, items);
    AW_UNROLL
    for (int k = N - 1; k >= 0; --k) {
      const u64 i = first + place<Width, Stride>(k);
      if (i > 0) items[k] = op(items[k], k % Width ? items[greater(k - 1, 0)] : read(inner, i - 1));
    }
    return all_present<N>;
  }
};

// The pairs of items that lie equally far from the two ends. It reads the later one first, and
// writes it second: copied onto itself, it reverses the items.
template <class Columns, class Pair>
struct Ends {
  using Item = Pair;
  static constexpr int widest = 16, bytes = 2 * Columns::bytes;

  Columns items;
  u64 len;

  AW_DEVICE u64 open() {
    len = items.open();
    return len / 2;
  }
  AW_DEVICE bool get(u64 i, Pair& pair) const {
    return items.get(len - 1 - i, pair.f0) && items.get(i, pair.f1);
  }
  AW_DEVICE void put(u64 i, const Pair& pair) const {
    items.put(i, pair.f0);
    items.put(len - 1 - i, pair.f1);
  }
  AW_LOAD_EACH
  AW_STORE_EACH
};

}  // namespace anywarp
