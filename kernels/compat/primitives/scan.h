// Scans as both vendors shape them: from an input to an output, each an item or an array.
#pragma once

#include "block/scan.h"
#include "thread/reduce.h"

namespace anywarp::compat {

template <bool Rakes>
inline constexpr BlockMethod method = Rakes ? BlockMethod::raking : BlockMethod::warps;

// What a scan starts from: nothing, a value, or what a callback makes of the aggregate.
struct FromNothing {};
template <class T>
struct FromValue {
  T value;
};
template <class Callback>
struct FromCallback {
  Callback& callback;
};

// Each returns the aggregate.
template <class T, int Threads, BlockMethod Method>
struct BlockScanner {
  using Ours = BlockScan<T, Threads, Method>;
  using Storage = typename Ours::Storage;

  template <bool Inclusive, class Start, class Op>
  static AW_DEVICE T scan(Storage& storage, T input, T& output, Start start, Op op) {
    if constexpr (is_same<Start, FromNothing>) {
      const Scans<T> sums = Ours::scan(storage, input, op);
      output = Inclusive ? sums.inclusive : sums.exclusive;
      return sums.aggregate;
    } else {
      T items[1] = {input};
      const T aggregate = in_place<Inclusive>(storage, items, start, op);
      output = items[0];
      return aggregate;
    }
  }

  template <bool Inclusive, int Items, class Start, class Op>
  static AW_DEVICE T scan(Storage& storage, const T (&input)[Items], T (&output)[Items],
                          Start start, Op op) {
    detail::repeat<T, Items>([&](int i) { output[i] = input[i]; });
    return in_place<Inclusive>(storage, output, start, op);
  }

 private:
  template <bool Inclusive, int Items, class Op>
  static AW_DEVICE T in_place(Storage& storage, T (&items)[Items], FromNothing, Op op) {
    const Scans<T> sums = Ours::scan(storage, ThreadReduce::reduce(items, op), op);
    if (thread_id() > 0) items[0] = op(sums.exclusive, items[0]);
    ThreadScan::inclusive(items, op);
    if constexpr (!Inclusive) {
      detail::repeat<T, Items - 1>([&](int i) { items[Items - 1 - i] = items[Items - 2 - i]; });
      items[0] = sums.exclusive;
    }
    return sums.aggregate;
  }

  template <bool Inclusive, int Items, class Op>
  static AW_DEVICE T in_place(Storage& storage, T (&items)[Items], FromValue<T> from, Op op) {
    if constexpr (Inclusive) {
      return Ours::inclusive_from(storage, items, from.value, op);
    } else {
      return Ours::exclusive(storage, items, from.value, op);
    }
  }

  template <bool Inclusive, int Items, class Callback, class Op>
  static AW_DEVICE T in_place(Storage& storage, T (&items)[Items], FromCallback<Callback> from,
                              Op op) {
    const auto prefix_of = [&](T aggregate) { return from.callback(aggregate); };
    if constexpr (Inclusive) {
      return Ours::inclusive_chained(storage, items, prefix_of, op);
    } else {
      return Ours::exclusive_chained(storage, items, prefix_of, op);
    }
  }
};

// Both of a logical warp's scans. Only the exclusive one starts from `initial`.
template <int Width, class T, class Op>
AW_DEVICE Scans<T> scan_warp_from(const T& item, const T& initial, Op op) {
  Scans<T> sums = WarpScan<T, Width>::scan(item, op);
  sums.exclusive = Warp<Width>::rank() > 0 ? T(op(initial, sums.exclusive)) : initial;
  return sums;
}

}  // namespace anywarp::compat
