// Scans across a block. Each thread folds its own items, the block scans those sums, and each
// thread then scans its items from the sum before them.
#pragma once

#include "warp/scan.h"

namespace anywarp {

// Scans one item a thread, with one barrier: each warp scans its lanes and publishes its sum, and
// each thread adds the sums of the warps before its own. It is the sooner done.
template <class T, int Threads>
struct WarpScans {
  using Team = Block<Threads>;
  using Storage = Slots<T, Team::warps>;

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& warp_sums, const T& item, Op& op, int valid_threads) {
    const int warp = warp_id();
    const bool full = valid_threads >= Threads;
    const bool valid = full || thread_id() < valid_threads;
    T through = detail::scan_lanes<lesser(Threads, warp_size)>(item, op, valid ? lane_id() : 0,
                                                               Team::members());
    T before = shuffle_up(through, 1, Team::members());
    if (lane_id() == Team::lanes() - 1 ? valid : !full && thread_id() == valid_threads - 1) {
      warp_sums[warp] = through;
    }
    sync_block();  // Shows the warps' sums to every thread.

    T aggregate = warp_sums[0];
    T prefix = aggregate;
    detail::repeat<T, Team::warps - 1>([&](int i) {
      if (warp == i + 1) prefix = aggregate;
      if ((i + 1) * warp_size < valid_threads) aggregate = op(aggregate, warp_sums[i + 1]);
    });
    if (Team::warps > 1 && warp > 0 && valid) {
      through = op(prefix, through);
      before = lane_id() > 0 ? T(op(prefix, before)) : prefix;
    }
    return {through, before, aggregate};
  }
};

// Scans one item a thread, with two barriers: each lane of the first warp takes a row of the items,
// while the other warps wait. It does less work in all, which pays when many blocks share a
// processor.
template <class T, int Threads>
struct Raking {
  static constexpr int rows = lesser(Threads, warp_size);
  static constexpr int row = div_ceil(Threads, rows);

  struct Storage {
    Slots<T, rows*(row | 1)> sums;  // Rows an odd number apart start in different banks.
    Slots<T, 1> aggregate;
  };

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& storage, const T& item, Op& op, int valid_threads) {
    const u32 thread = thread_id();
    T& slot = storage.sums[thread + (row % 2 ? 0 : thread / row)];
    slot = item;
    sync_block();  // Shows the items to the first warp.
    if (thread < rows) rake(storage, op, lesser(valid_threads, Threads));
    sync_block();  // Shows each thread the sum before it.
    const T before = slot;
    const bool follows = thread > 0 && (valid_threads >= Threads || int(thread) < valid_threads);
    return {follows ? T(op(before, item)) : item, before, storage.aggregate[0]};
  }

 private:
  template <class Op>
  static AW_DEVICE void rake(Storage& storage, Op& op, int valid) {
    T* slots = &storage.sums[lane_id() * (row | 1)];
    const int own = valid == rows * row ? row : valid - lane_id() * row;
    T items[row];
    detail::repeat<T, row>([&](int i) { items[i] = slots[i]; });
    const Scans<T> sums =
        WarpScan<T, rows>::scan(detail::fold_items(items, op, own), op, div_ceil(valid, row));
    if (lane_id() == 0) storage.aggregate[0] = sums.aggregate;
    T sum = sums.exclusive;
    detail::repeat<T, row>([&](int i) {
      slots[i] = sum;
      if (i + 1 < row && i + 1 < own)
        sum = i > 0 || lane_id() > 0 ? T(op(sum, items[i])) : items[i];
    });
  }
};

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
template <class T, int Threads, template <class, int> class Algorithm = WarpScans>
struct BlockScan {
  struct Storage {
    typename Algorithm<T, Threads>::Storage sums;
    Slots<T, 1> prefix;
  };

  // One item a thread.

  template <class Op>
  static AW_DEVICE Scans<T> scan(Storage& storage, const T& item, Op op,
                                 int valid_threads = Threads) {
    return Algorithm<T, Threads>::scan(storage.sums, item, op, valid_threads);
  }

  template <class Op>
  static AW_DEVICE Scanned<T> inclusive(Storage& storage, const T& item, Op op,
                                        int valid_threads = Threads) {
    const Scans<T> sums = scan(storage, item, op, valid_threads);
    return {sums.inclusive, sums.aggregate};
  }

  template <class Op>
  static AW_DEVICE Scanned<T> exclusive(Storage& storage, const T& item, const T& initial, Op op,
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
    const Scans<T> sums = scan_threads(storage, items, op, valid);
    if (thread_id() > 0 && own > 0) items[0] = op(sums.exclusive, items[0]);
    accumulate(items, op, own);
    return sums.aggregate;
  }

  template <int Items, class Op>
  static AW_DEVICE T inclusive_from(Storage& storage, T (&items)[Items], const T& initial, Op op,
                                    int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, op, valid);
    finish_inclusive(items, initial, sums, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  template <int Items, class Op>
  static AW_DEVICE T exclusive(Storage& storage, T (&items)[Items], const T& initial, Op op,
                               int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, op, valid);
    finish_exclusive(items, initial, sums, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  // In the chained forms the initial value may depend on the aggregate. Every lane of the first
  // warp calls `prefix_of(aggregate)`, and the block starts from what the first lane gets.

  template <int Items, class PrefixOf, class Op>
  static AW_DEVICE T inclusive_chained(Storage& storage, T (&items)[Items], PrefixOf&& prefix_of,
                                       Op op, int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, op, valid);
    finish_inclusive(items, ask(storage, prefix_of, sums), sums, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  template <int Items, class PrefixOf, class Op>
  static AW_DEVICE T exclusive_chained(Storage& storage, T (&items)[Items], PrefixOf&& prefix_of,
                                       Op op, int valid = Threads * Items) {
    const Scans<T> sums = scan_threads(storage, items, op, valid);
    finish_exclusive(items, ask(storage, prefix_of, sums), sums, op, own_count<Items>(valid));
    return sums.aggregate;
  }

  AW_WITH_OWN_STORAGE(scan)
  AW_WITH_OWN_STORAGE(inclusive)
  AW_WITH_OWN_STORAGE(inclusive_from)
  AW_WITH_OWN_STORAGE(exclusive)
  AW_WITH_OWN_STORAGE(inclusive_chained)
  AW_WITH_OWN_STORAGE(exclusive_chained)

 private:
  template <int Items>
  static AW_DEVICE int own_count(int valid) {
    return valid >= Threads * Items ? Items : valid - thread_id() * Items;
  }

  template <int Items, class Op>
  static AW_DEVICE Scans<T> scan_threads(Storage& storage, const T (&items)[Items], Op& op,
                                         int valid) {
    const T sum = detail::fold_items(items, op, own_count<Items>(valid));
    return scan(storage, sum, op, div_ceil(valid, Items));
  }

  template <class PrefixOf>
  static AW_DEVICE T ask(Storage& storage, PrefixOf& prefix_of, const Scans<T>& sums) {
    if (warp_id() == 0) {
      const T prefix = prefix_of(sums.aggregate);
      if (lane_id() == 0) storage.prefix[0] = prefix;
    }
    sync_block();  // Shows the prefix to every thread.
    return storage.prefix[0];
  }

  template <int Items, class Op>
  static AW_DEVICE void accumulate(T (&items)[Items], Op& op, int own) {
    detail::repeat<T, Items - 1>([&](int i) {
      if (i + 1 < own) items[i + 1] = op(items[i], items[i + 1]);
    });
  }

  template <int Items, class Op>
  static AW_DEVICE void finish_inclusive(T (&items)[Items], T sum, const Scans<T>& sums, Op& op,
                                         int own) {
    if (own <= 0) return;
    if (thread_id() > 0) sum = op(sum, sums.exclusive);
    items[0] = op(sum, items[0]);
    accumulate(items, op, own);
  }

  template <int Items, class Op>
  static AW_DEVICE void finish_exclusive(T (&items)[Items], T sum, const Scans<T>& sums, Op& op,
                                         int own) {
    if (thread_id() > 0 && own > 0) sum = op(sum, sums.exclusive);
    detail::repeat<T, Items>([&](int i) {
      const T item = items[i];
      items[i] = sum;
      if (i + 1 < Items && i + 1 < own) sum = op(sum, item);
    });
  }
};

}  // namespace anywarp
