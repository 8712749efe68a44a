// Readers that change or reject items, and leave them where they are.
#pragma once

#include "iter/concept.h"

namespace anywarp {

// Calls `op`, in line even if it is a heavy closure. A step that does so states its cost.
template <class Op, class... Arguments>
AW_DEVICE auto call_inline(const Op& op, const Arguments&... arguments) {
  if constexpr (cost_of<Op> > 0) {
    return op.inlined(arguments...);
  } else {
    return op(arguments...);
  }
}

// Passes each item that is present, with its index, through `step.apply(index, item, result)`,
// which says whether the result is present.
template <class Inner, class Step, class Result>
struct Adapt {
  using Item = Result;
  static constexpr int widest = Inner::widest, bytes = Inner::bytes;
  static constexpr int cost = cost_of<Inner> + cost_of<Step>;

  Inner inner;
  Step step;

  AW_DEVICE u64 open() {
    step.open();
    return inner.open();
  }

  AW_DEVICE bool get(u64 i, Item& result) const {
    typename Inner::Item item;
    return inner.get(i, item) && step.apply(i, item, result);
  }

  AW_DEVICE void prefetch(u64 first, u32 count) const { prefetch_items(inner, first, count); }

  template <int Width, int Stride, int N>
  AW_DEVICE Present<N> load(u64 first, Item (&results)[N]) const {
    typename Inner::Item items[N];
    const Present<N> loaded = inner.template load<Width, Stride>(first, items);
    Present<N> present = 0;
    AW_UNROLL
    for (int k = 0; k < N; ++k) {
      if (loaded >> k & 1) {
        present |= Present<N>(step.apply(first + place<Width, Stride>(k), items[k], results[k]))
                   << k;
      }
    }
    return present;
  }
};

template <class Op>
struct MapStep {
  static constexpr int cost = cost_of<Op>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  template <class T, class Result>
  AW_DEVICE bool apply(u64, const T& item, Result& result) const {
    result = call_inline(op, item);
    return true;
  }
};

// Calls an operator of two parameters with the halves of a pair.
template <class Op>
struct PairStep {
  static constexpr int cost = cost_of<Op>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  template <class T, class Result>
  AW_DEVICE bool apply(u64, const T& pair, Result& result) const {
    result = call_inline(op, pair.f0, pair.f1);
    return true;
  }
};

template <class Op>
struct FilterStep {
  static constexpr int cost = cost_of<Op>;

  Op keep;

  AW_DEVICE void open() { keep.open(); }
  template <class T>
  AW_DEVICE bool apply(u64, const T& item, T& result) const {
    result = item;
    return call_inline(keep, item);
  }
};

// Replaces an item by what is in the operator's option, and rejects it if there is nothing.
template <class Op>
struct FilterMapStep {
  static constexpr int cost = cost_of<Op>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  template <class T, class Result>
  AW_DEVICE bool apply(u64, const T& item, Result& result) const {
    const Option<Result> option = call_inline(op, item);
    result = option.value;
    return option.present;
  }
};

struct EnumerateStep {
  AW_DEVICE void open() {}
  template <class T, class Pair>
  AW_DEVICE bool apply(u64 index, const T& item, Pair& result) const {
    result.f0 = index;
    result.f1 = item;
    return true;
  }
};

// Pairs an item with its index as an `Index`.
template <class Index>
struct NumberStep {
  AW_DEVICE void open() {}
  template <class T, class Pair>
  AW_DEVICE bool apply(u64 index, const T& item, Pair& result) const {
    result.f0 = Index(index);
    result.f1 = item;
    return true;
  }
};

struct CountStep {
  AW_DEVICE void open() {}
  template <class T>
  AW_DEVICE bool apply(u64, const T&, u64& result) const {
    result = 1;
    return true;
  }
};

// Counts the items of a sample. They are few and far apart, so each should have a thread of its
// own.
struct SampleStep : CountStep {
  static constexpr int cost = unrolled_cost;
};

// Calls an operator for what it does, and passes the item on.
template <class Op>
struct InspectStep {
  static constexpr int cost = cost_of<Op>;

  Op op;

  AW_DEVICE void open() { op.open(); }
  template <class T>
  AW_DEVICE bool apply(u64, const T& item, T& result) const {
    call_inline(op, item);
    result = item;
    return true;
  }
};

// Looks each index up in `table`. One that is out of range is a fault, and yields nothing real.
template <class Table>
struct GatherStep {
  static constexpr int cost = 6 + cost_of<Table>;

  Table table;
  u64 len;
  Fault fault;

  AW_DEVICE void open() { len = table.open(); }
  template <class Index>
  AW_DEVICE bool apply(u64, Index index, typename Table::Item& result) const {
    if (u64(index) < len) {
      table.get(u64(index), result);
    } else {
      fault.raise_index(u64(index), len);
      result = {};
    }
    return true;
  }
};

// Replaces the first half of a pair by what `step` makes of it.
template <class Step>
struct FirstStep {
  static constexpr int cost = cost_of<Step>;

  Step step;

  AW_DEVICE void open() { step.open(); }
  template <class Pair, class Result>
  AW_DEVICE bool apply(u64 index, const Pair& pair, Result& result) const {
    result.f1 = pair.f1;
    return step.apply(index, pair.f0, result.f0);
  }
};

// Widens an index. A negative one becomes larger than any length.
struct IndexStep {
  AW_DEVICE void open() {}
  template <class Index>
  AW_DEVICE bool apply(u64, Index index, u64& result) const {
    result = u64(index);
    return true;
  }
};

// Widens a count. A negative one is a fault, and becomes zero.
struct CountOfStep {
  Fault negative;

  AW_DEVICE void open() {}
  template <class Count>
  AW_DEVICE bool apply(u64, Count count, u64& result) const {
    const bool is_negative = is_signed_integer<Count> && i64(count) < 0;
    if (is_negative) negative.raise(FaultKind::negative_count);
    result = is_negative ? 0 : u64(count);
    return true;
  }
};

// Passes a number of copies on. One above `limit` is a fault, and becomes zero.
struct LimitStep {
  u64 limit;
  Fault too_many;

  AW_DEVICE void open() {}
  AW_DEVICE bool apply(u64, u64 len, u64& result) const {
    if (len > limit) too_many.raise(FaultKind::too_many_copies);
    result = len > limit ? 0 : len;
    return true;
  }
};

}  // namespace anywarp
