// Reduces across a block: each thread folds its own items, each warp its lanes, and the first
// thread the warps.
#pragma once

#include "warp/reduce.h"

namespace anywarp {

// Every thread calls, and thread 0 gets the sum. A valid count is at least one.
template <class T, int Threads>
struct BlockReduce {
  struct Storage {
    Slots<T, Block<Threads>::warps> warp_sums;
  };

  template <class Op>
  static AW_DEVICE T reduce(Storage& storage, const T& item, Op op) {
    if constexpr (Threads % warp_size == 0) {
      return fold_warps(storage, WarpReduce<T>::reduce(item, op), op, Threads);
    } else {
      return reduce(storage, item, op, Threads);
    }
  }

  // Only the first `valid_threads` hold items.
  template <class Op>
  static AW_DEVICE T reduce(Storage& storage, const T& item, Op op, int valid_threads) {
    const int reach =
        lesser(lesser(valid_threads, Threads) - thread_id(), warp_size - lane_id()) - 1;
    const T sum =
        detail::reduce_lanes<lesser(Threads, warp_size)>(item, op, reach, Team::members());
    return fold_warps(storage, sum, op, valid_threads);
  }

  // A blocked tile.
  template <int Items, class Op>
  static AW_DEVICE T reduce(Storage& storage, const T (&items)[Items], Op op) {
    return reduce(storage, detail::fold_items(items, op, Items), op);
  }
  template <int Items, class Op>
  static AW_DEVICE T reduce(Storage& storage, const T (&items)[Items], Op op, int valid_items) {
    const T sum = detail::fold_items(items, op, valid_items - thread_id() * Items);
    return reduce(storage, sum, op, div_ceil(valid_items, Items));
  }

  // As `reduce`, with the sum in every thread.
  template <class Input, class Op, class... Valid>
  static AW_DEVICE T all_reduce(Storage& storage, const Input& input, Op op, Valid... valid) {
    const T sum = reduce(storage, input, op, valid...);
    if (thread_id() == 0) storage.warp_sums[0] = sum;
    sync_block();  // Shows the sum to every thread.
    return storage.warp_sums[0];
  }

  AW_WITH_OWN_STORAGE(reduce)
  AW_WITH_OWN_STORAGE(all_reduce)

 private:
  using Team = Block<Threads>;

  template <class Op>
  static AW_DEVICE T fold_warps(Storage& storage, T sum, Op& op, int valid_threads) {
    if constexpr (Team::warps > 1) {
      if (lane_id() == 0) storage.warp_sums[warp_id()] = sum;
      sync_block();  // Shows the warps' sums to thread 0.
      if (thread_id() == 0) {
        detail::repeat<T, Team::warps - 1>([&](int i) {
          if ((i + 1) * warp_size < valid_threads) sum = op(sum, storage.warp_sums[i + 1]);
        });
      }
    }
    return sum;
  }
};

}  // namespace anywarp
