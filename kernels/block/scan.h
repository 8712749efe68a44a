// Scans across a block. Each thread folds its own items, the block scans those sums, and each
// thread then scans its items from the sum before them.
#pragma once

#include "block/raking.h"
#include "thread/scan.h"
#include "warp/reduce.h"
#include "warp/scan.h"

namespace anywarp {

namespace detail {

// The two methods scan one item a thread. Given an `initial` value, every thread's `exclusive`
// starts from it, and `inclusive` is unspecified.

template <class T, int Threads>
struct ScanByWarps {
  using Team = Block<Threads>;
  using Storage = Slots<T, Team::warps>;

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& warp_sums, const T& item, const T* initial, Op& op,
                                 int valid_threads) {
    const int warp = warp_id();
    const bool full = valid_threads >= Threads;
    const bool valid = full || thread_id() < valid_threads;
    T through =
        scan_lanes<lesser(Threads, warp_size)>(item, op, valid ? lane_id() : 0, Team::members());
    T before = shuffle_up(through, 1, Team::members());
    if (lane_id() == Team::lanes() - 1 ? valid : !full && thread_id() == valid_threads - 1) {
      warp_sums[warp] = through;
    }
    sync_block();  // Shows the warps' sums to every thread.

    T prefix, aggregate;
    sum_warps(warp_sums, op, warp, valid_threads, prefix, aggregate);
    const bool follows = Team::warps > 1 && warp > 0;
    if (valid && (initial || follows)) {
      if (initial) prefix = follows ? T(op(*initial, prefix)) : *initial;
      before = lane_id() > 0 ? T(op(prefix, before)) : prefix;
      if (!initial) through = op(prefix, through);
    }
    return {through, before, aggregate};
  }

 private:
  // Sums the warps before `warp`, if there are any, and all those that hold items.
  template <class Op>
  static AW_DEVICE void sum_warps(Storage& sums, Op& op, int warp, int valid_threads, T& prefix,
                                  T& aggregate) {
    if constexpr (Team::warps > 2 && Threads % warp_size == 0 && at_once<T, Op, Plus>) {
      const int lane = lane_id();
      const T sum = lane * warp_size < lesser(valid_threads, Threads) ? sums[lane] : 0;
      prefix = WarpReduce<T>::all_reduce(lane < warp ? sum : 0, op);
      aggregate = WarpReduce<T>::all_reduce(sum, op);
    } else {
      prefix = aggregate = sums[0];
      repeat<T, Team::warps - 1>([&](int i) {
        if (warp == i + 1) prefix = aggregate;
        if ((i + 1) * warp_size < valid_threads) aggregate = op(aggregate, sums[i + 1]);
      });
    }
  }
};

template <class T, int Threads>
struct ScanByRaking {
  using Storage = Rows<T, Threads>;
  static constexpr int length = Storage::length;

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& rows, const T& item, const T* initial, Op& op,
                                 int valid_threads) {
    const int thread = thread_id(), valid = lesser(valid_threads, Threads);
    T& slot = rows.own_slot();
    slot = item;
    sync_block();  // Shows the items to the first warp.
    if (thread < Storage::count) rake(rows, initial, op, valid);
    sync_block();  // Shows each thread the sum before it.
    const T before = slot;
    const bool follows = !initial && thread > 0 && (valid == Threads || thread < valid);
    return {follows ? T(op(before, item)) : item, before, rows.row((valid - 1) / length)[length]};
  }

 private:
  // Leaves the sum through each row in its spare slot.
  template <class Op>
  static AW_DEVICE void rake(Storage& rows, const T* initial, Op& op, int valid) {
    T items[length];
    const int own = rows.take_row(items, valid), lane = lane_id();
    const LaneMask members = first_lanes(Storage::count);
    const T through =
        scan_lanes<Storage::count>(fold_items(items, op, own), op, own > 0 ? lane : 0, members);
    T sum = shuffle_up(through, 1, members);
    if (initial) sum = lane > 0 && own > 0 ? T(op(*initial, sum)) : *initial;

    T* slots = rows.row(lane);
    repeat<T, length>([&](int i) {
      slots[i] = sum;
      if (i + 1 == length || i + 1 >= own) return;
      sum = initial || i > 0 || lane > 0 ? T(op(sum, items[i])) : items[i];
    });
    slots[length] = through;
  }
};

}  // namespace detail

// A prefix for the `chained` scans that carries a sum from one tile to the next.
template <class T, class Op>
struct RunningPrefix {
  T sum;
  Op op;

  AW_DEVICE T operator()(const T& aggregate) {
    const T before = sum;
    sum = op(before, aggregate);
    return before;
  }
};

// Every thread calls. A valid count is at least one; results beyond it are unspecified. Every
// thread gets the aggregate: the sum of the valid items, without any initial value or prefix.
template <class T, int Threads, BlockMethod Method = BlockMethod::warps>
struct BlockScan {
  using Across = Conditional<Method == BlockMethod::warps, detail::ScanByWarps<T, Threads>,
                             detail::ScanByRaking<T, Threads>>;

  struct Storage {
    typename Across::Storage sums;
    Slots<T, 1> prefix;
  };

  // One item a thread.

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& storage, const T& item, Op op,
                                 int valid_threads = Threads) {
    return Across::scan(storage.sums, item, nullptr, op, valid_threads);
  }

  template <class Op>
  static AW_DEVICE Scanned<T> inclusive(Storage& storage, const T& item, Op op,
                                        int valid_threads = Threads) {
    const Scans<T> sums = scan(storage, item, op, valid_threads);
    return {sums.inclusive, sums.aggregate};
  }

  template <class Op>
  static AW_DEVICE Scanned<T> exclusive(Storage& storage, const T& item, T initial, Op op,
                                        int valid_threads = Threads) {
    T items[1] = {item};
    const T aggregate = exclusive(storage, items, initial, op, valid_threads);
    return {items[0], aggregate};
  }

  // A blocked tile, scanned in place. Each returns the aggregate.

  template <int Items, class Op>
  static AW_DEVICE T inclusive(Storage& storage, T (&items)[Items], Op op,
                               int valid = Threads * Items) {
    const int own = own_count<Items>(valid);
    const Scans<T> sums = scan_threads(storage, items, nullptr, op, valid);
    if (thread_id() > 0 && own > 0) items[0] = op(sums.exclusive, items[0]);
    ThreadScan::inclusive(items, op, own);
    return sums.aggregate;
  }

  template <int Items, class Op>
  static AW_DEVICE T inclusive_from(Storage& storage, T (&items)[Items], T initial, Op op,
                                    int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, &initial, op, valid);
    ThreadScan::inclusive_from(items, sums.exclusive, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  template <int Items, class Op>
  static AW_DEVICE T exclusive(Storage& storage, T (&items)[Items], T initial, Op op,
                               int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, &initial, op, valid);
    ThreadScan::exclusive(items, sums.exclusive, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  // In the chained forms the initial value may depend on the aggregate. Every lane of the first
  // warp calls `prefix_of(aggregate)`, and the block starts from what the first lane gets.

  template <int Items, class PrefixOf, class Op>
  static AW_DEVICE T inclusive_chained(Storage& storage, T (&items)[Items], PrefixOf&& prefix_of,
                                       Op op, int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, nullptr, op, valid);
    const int own = own_count<Items>(valid);
    ThreadScan::inclusive_from(items, after_prefix(storage, prefix_of, sums, op, own), op, own);
    return sums.aggregate;
  }

  template <int Items, class PrefixOf, class Op>
  static AW_DEVICE T exclusive_chained(Storage& storage, T (&items)[Items], PrefixOf&& prefix_of,
                                       Op op, int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, nullptr, op, valid);
    const int own = own_count<Items>(valid);
    ThreadScan::exclusive(items, after_prefix(storage, prefix_of, sums, op, own), op, own);
    return sums.aggregate;
  }

  AW_WITH_OWN_STORAGE(scan, 1)
  AW_WITH_OWN_STORAGE(inclusive, 1)
  AW_WITH_OWN_STORAGE(inclusive_from, 1)
  AW_WITH_OWN_STORAGE(exclusive, 1)
  AW_WITH_OWN_STORAGE(inclusive_chained, 2)
  AW_WITH_OWN_STORAGE(exclusive_chained, 2)

 private:
  template <int Items>
  static AW_DEVICE int own_count(int valid) {
    return valid >= Threads * Items ? Items : valid - thread_id() * Items;
  }

  template <int Items, class Op>
  static AW_DEVICE Scans<T> scan_threads(Storage& storage, const T (&items)[Items],
                                         const T* initial, Op& op, int valid) {
    const T sum = detail::fold_items(items, op, own_count<Items>(valid));
    return Across::scan(storage.sums, sum, initial, op, div_ceil(valid, Items));
  }

  // The sum of the block's prefix and the items before the caller's.
  template <class PrefixOf, class Op>
  static AW_DEVICE T after_prefix(Storage& storage, PrefixOf& prefix_of, const Scans<T>& sums,
                                  Op& op, int own) {
    if (warp_id() == 0) {
      const T prefix = prefix_of(sums.aggregate);
      if (lane_id() == 0) storage.prefix[0] = prefix;
    }
    sync_block();  // Shows the prefix to every thread.
    const T prefix = storage.prefix[0];
    return thread_id() > 0 && own > 0 ? T(op(prefix, sums.exclusive)) : prefix;
  }
};

}  // namespace anywarp
