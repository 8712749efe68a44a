// Readers that choose or reorder by position.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// At most `take` items, from `skip` on.
template <class Inner>
struct Window {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  u64 skip;
  Length take;

  AW_DEVICE u64 open() {
    const u64 len = inner.open();
    return lesser(len - lesser(len, skip), take.get());
  }
  AW_DEVICE bool get(u64 i, Item& item) const { return inner.get(skip + i, item); }

  AW_DEVICE void prefetch(u64 first, u32 count) const {
    prefetch_items(inner, skip + first, count);
  }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    return inner.template load<Width, Stride>(skip + first, items);
  }
};

template <class Inner>
struct StepBy {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  u64 step;

  AW_DEVICE u64 open() { return div_ceil(inner.open(), step); }
  AW_DEVICE bool get(u64 i, Item& item) const { return inner.get(i * step, item); }
  AW_LOAD_EACH
};

template <class Inner>
struct Rev {
  using Item = typename Inner::Item;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes, cost = cost_of<Inner>;

  Inner inner;
  u64 len;

  AW_DEVICE u64 open() { return len = inner.open(); }
  AW_DEVICE bool get(u64 i, Item& item) const { return inner.get(len - 1 - i, item); }

  AW_DEVICE void prefetch(u64 first, u32 count) const {
    if (first + count <= len) prefetch_items(inner, len - first - count, count);
  }

  // The same runs, seen from the other end.
  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&items)[N]) const {
    Item forward[N];
    inner.template load<Width, Stride>(len - 1 - first - place<Width, Stride>(N - 1), forward);
    AW_UNROLL
    for (int k = 0; k < N; ++k) items[k] = forward[N - 1 - k];
    return all_present<N>;
  }
};

template <class First, class Second>
struct Chain {
  using Item = typename First::Item;
  static constexpr int widest = greater(First::widest, Second::widest);
  static constexpr int bytes = greater(First::bytes, Second::bytes);
  static constexpr int cost = cost_of<First> + cost_of<Second>;

  First first;
  Second second;
  u64 split;

  AW_DEVICE u64 open() {
    split = first.open();
    return split + second.open();
  }
  AW_DEVICE bool get(u64 i, Item& item) const {
    return i < split ? first.get(i, item) : second.get(i - split, item);
  }
  AW_LOAD_EACH
};

}  // namespace anywarp
