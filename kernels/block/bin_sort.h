// Sorts a tile of unsigned integers of any width, in about the time of one radix pass.
//
// The range from the least key to the greatest is cut into about as many bins as there are keys,
// and atomics deal the keys into them. That leaves each key within a bin's length of its place, so
// a few sweeps of swapping neighbours, in registers, finish the job. Crowded bins take a merge sort
// instead, with a round for each doubling of the fullest.
#pragma once

#include "block/bounds.h"
#include "block/local_merge.h"
#include "block/scan.h"
#include "block/stripes.h"
#include "linear_map.h"

namespace anywarp {

// `Key` is one of the `Bits`. Every thread calls, and the block is whole warps. Shared memory is
// free of conflicts when a thread's `Items` keys, and its `Bins` words, fill an odd number of
// vectors.
template <class Key, int Threads, int Items, int Bins = 12>
struct BlockBinSort {
  static constexpr int tile = Threads * Items;
  static_assert(Threads % warp_size == 0 && Items % 2 == 0 && tile < 1 << 16 && Items < Threads);

  // The bins in use. A round number would put evenly spaced keys into the same few banks.
  static constexpr u32 spread = Threads * Bins * 27 / 28;

  // The fullest bin for which sweeps are faster than merges.
  static constexpr int most_swapped = lesser(3 * Items, sizeof(Key) == sizeof(u32) ? 48 : 32);

  struct Storage {
    union alignas(16) {
      Key keys[tile + Items + 1];
      AlignedItems<Key, Items> runs[Threads];
    };
    union {
      u32 bins[Threads * Bins + warp_size];
      AlignedItems<u32, Bins> own_bins[Threads];
      Key edges[2][2][Threads];
    };
    typename BlockBounds<Key, Threads>::Storage bounds;
    typename BlockScan<u32, Threads>::Storage scan;
  };

  // Leaves the first `valid` of a striped tile in `storage.keys`, sorted and visible to the block.
  // `sample` is any key in or near their range.
  static AW_DEVICE void sort(Storage& storage, const Key (&keys)[Items], const Key& sample,
                             int valid = tile) {
    Key low = sample, high = sample, own[Items];
    for_each_stripe<Striped, Threads, Items>(
        valid, [&](int i) { low = lesser(low, keys[i]), high = greater(high, keys[i]); });
    clear(storage, valid);
    // Its barrier also shows the empty bins.
    BlockBounds<Key, Threads>::widen(storage.bounds, low, high);
    const auto map = LinearMap<Key>::onto(low, high, spread);
    AW_UNROLL
    for (int i = 0; i < Items; ++i) own[i] = keys[i];
    const int reach = deal<false>(storage, own, valid, map, map.is_exact());
    sort_bins(storage, valid, reach);
  }

  // The rest are the steps of `sort`. A barrier follows this one.
  static AW_DEVICE void clear(Storage& storage, int valid) {
    storage.own_bins[thread_id()] = {};
    if (thread_id() <= Items) storage.keys[valid + thread_id()] = ~Key(0);
  }

  // Leaves each key in bin `bin_of(key)`, which is below `spread`. Returns the most keys that can
  // be out of order together. `KeepsOrder` makes it likely that crowded bins keep the tile's order.
  template <bool KeepsOrder, class BinOf>
  static AW_DEVICE int deal(Storage& storage, Key (&keys)[Items], int valid, BinOf bin_of,
                            bool is_exact) {
    // The caller has `own` keys. In place of the others it counts in a bin of its lane's.
    const int stripes = div_ceil(u32(valid), Threads);
    int own = stripes - ((stripes - 1) * Threads + thread_id() >= valid);
    const auto count = [&](int i) {
      const u32 bin = i < own ? bin_of(keys[i]) : Threads * Bins + lane_id();
      return target::atomic_add(storage.bins + bin, 1);
    };
    const auto for_each_of_batch = [](int first, auto visit) {
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < Items) visit(first + i);
      }
    };
    for_each_batch<Items, batch>(stripes, [&](int first) { for_each_of_batch(first, count); });
    sync_block();  // Shows the counts.
    const int fullest = scan_bins(storage), reach = is_exact ? 1 : fullest;

    // To keep the order, each warp takes a range of the tile, and the warps deal in turn.
    const bool takes_turns = KeepsOrder && reach > most_swapped;
    if (takes_turns) own = take_range(storage, keys, own, valid, stripes);
    AW_NO_UNROLL
    for (int turn = 0; turn < (takes_turns ? Threads / warp_size : 1); ++turn) {
      sync_block();  // Shows where each bin goes on.
      if (takes_turns && turn != warp_id()) continue;
      for_each_batch<Items, batch>(stripes, [&](int first) {
        u32 places[batch];
        for_each_of_batch(first, [&](int i) { places[i - first] = count(i); });
        for_each_of_batch(first, [&](int i) {
          if (i < own) storage.keys[places[i - first]] = keys[i];
        });
      });
    }
    sync_block();  // Shows the keys, in their bins.
    return reach;
  }

  // Sorts what `deal` has left.
  static AW_DEVICE void sort_bins(Storage& storage, int valid, int reach) {
    if (reach <= most_swapped) return swap_neighbours(storage, valid, reach);
    // A short tile is shared by more threads.
    if (Items > 2 * few && valid <= Threads * few) {
      return sort_within_bins<few>(storage.keys, valid, reach);
    }
    sort_within_bins<Items>(storage.keys, valid, reach);
  }

 private:
  static constexpr int batch = 6, few = 4;

  // Odd-even transposition: a sweep orders every pair of neighbours once, and `n` sweeps sort any
  // bin of `2 * n` keys. The keys past `valid` are the greatest, and stay there.
  static AW_DEVICE void swap_neighbours(Storage& storage, int valid, int reach) {
    if (reach < 2) return;
    const int thread = thread_id(), threads = div_ceil(valid, Items);
    AlignedItems<Key, Items> run = storage.runs[thread];
    Key(&keys)[Items] = run.items;
    AW_NO_UNROLL
    for (int sweep = 0; 2 * sweep < reach; ++sweep) {
      Key(&edges)[2][Threads] = storage.edges[sweep % 2];
      if (thread < threads) {
        AW_UNROLL
        for (int i = 0; i < Items; i += 2) order(keys[i], keys[i + 1]);
        edges[0][thread] = keys[0];
        edges[1][thread] = keys[Items - 1];
        AW_UNROLL
        for (int i = 2; i < Items; i += 2) order(keys[i - 1], keys[i]);
      }
      sync_block();  // Shows each thread's first and last key to its neighbours.
      if (thread > 0 && thread < threads) keys[0] = greater(keys[0], edges[1][thread - 1]);
      if (thread + 1 < threads) keys[Items - 1] = lesser(keys[Items - 1], edges[0][thread + 1]);
    }
    if (thread < threads) storage.runs[thread] = run;
    sync_block();  // Shows the keys.
  }

  // Trades the caller's `own` striped keys for those of its warp's range, and returns their number.
  static AW_DEVICE int take_range(Storage& storage, Key (&keys)[Items], int own, int valid,
                                  int stripes) {
    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      if (i < own) storage.keys[thread_id() + i * Threads] = keys[i];
    }
    sync_block();  // Shows the tile.
    const int first = warp_id() * stripes * warp_size + lane_id();
    AW_UNROLL
    for (int i = 0; i < Items; ++i) keys[i] = storage.keys[first + i * warp_size];
    return lesser(int(div_ceil(u32(greater(valid - first, 0)), warp_size)), stripes);
  }

  // Turns the counts into starts, and returns the greatest count. One scan finds both: the sum is
  // in the low half of its word, and the maximum in the high half.
  static AW_DEVICE int scan_bins(Storage& storage) {
    AlignedItems<u32, Bins> own = storage.own_bins[thread_id()];
    u32 total = 0, fullest = 0;
    AW_UNROLL
    for (u32 count : own.items) {
      total += count;
      fullest = greater(fullest, count);
    }
    const auto combine = [](u32 a, u32 b) { return greater(a, b) + (lesser(a, b) & 0xffff); };
    const auto scanned =
        BlockScan<u32, Threads>::exclusive(storage.scan, fullest << 16 | total, 0, combine);
    u32 next = scanned.value & 0xffff;
    AW_UNROLL
    for (u32& bin : own.items) {
      const u32 count = bin;
      bin = next;
      next += count;
    }
    storage.own_bins[thread_id()] = own;
    return scanned.aggregate >> 16;
  }

  static AW_DEVICE void order(Key& low, Key& high) {
    const Key least = lesser(low, high);
    high = high ^ low ^ least;  // Wide keys are spared a second comparison.
    low = least;
  }
};

}  // namespace anywarp
