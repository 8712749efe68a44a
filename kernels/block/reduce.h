// Reduces across a block: each thread folds its own items, and a `BlockMethod` combines those sums.
#pragma once

#include "block/raking.h"
#include "warp/reduce.h"

namespace anywarp {

// Every thread calls, and thread 0 gets the sum. A valid count is at least one.
template <class T, int Threads, BlockMethod Method = BlockMethod::warps>
struct BlockReduce {
  static constexpr bool rakes = Method == BlockMethod::raking;

  struct Storage {
    Conditional<rakes, detail::Rows<T, Threads>, Slots<T, Block<Threads>::warps>> sums;
  };

  // Only the first `valid_threads` hold items.
  template <class Op>
  static AW_DEVICE T reduce(Storage& storage, const T& item, Op op, int valid_threads = Threads) {
    if constexpr (rakes) {
      return rake(storage.sums, item, op, lesser(valid_threads, Threads));
    } else {
      return fold_warps(storage, reduce_warp(item, op, valid_threads), op, valid_threads);
    }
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
    T& first = *reinterpret_cast<T*>(&storage);  // Only thread 0 has used this slot.
    if (thread_id() == 0) first = sum;
    sync_block();  // Shows the sum to every thread.
    return first;
  }

  AW_WITH_OWN_STORAGE(reduce, 1)
  AW_WITH_OWN_STORAGE(all_reduce, 1)

 private:
  using Team = Block<Threads>;

  template <class Op>
  static AW_DEVICE T rake(detail::Rows<T, Threads>& rows, T item, Op& op, int valid) {
    using Rows = detail::Rows<T, Threads>;
    rows.own_slot() = item;
    sync_block();  // Shows the items to the first warp.
    if (thread_id() >= Rows::count) return item;
    T items[Rows::length];
    const int own = rows.take_row(items, valid);
    const T sum = detail::fold_items(items, op, own);
    if (valid == Rows::count * Rows::length) return WarpReduce<T, Rows::count>::reduce(sum, op);
    return WarpReduce<T, Rows::count>::reduce(sum, op, div_ceil(valid, Rows::length));
  }

  template <class Op>
  static AW_DEVICE T reduce_warp(const T& item, Op& op, int valid) {
    if (Threads % warp_size == 0 && valid >= Threads) return WarpReduce<T>::reduce(item, op);
    const int reach = lesser(lesser(valid, Threads) - thread_id(), warp_size - lane_id()) - 1;
    return detail::reduce_lanes<lesser(Threads, warp_size)>(item, op, reach, Team::members());
  }

  template <class Op>
  static AW_DEVICE T fold_warps(Storage& storage, T sum, Op& op, int valid_threads) {
    if constexpr (Team::warps > 1) {
      const int thread = thread_id(), warp = warp_id();
      if (lane_id() == 0) storage.sums[warp] = sum;
      sync_block();  // Shows the warps' sums to thread 0.
      if (thread == 0) {
        detail::repeat<T, Team::warps - 1>([&](int i) {
          if ((i + 1) * warp_size < valid_threads) sum = op(sum, storage.sums[i + 1]);
        });
      }
    }
    return sum;
  }
};

}  // namespace anywarp
