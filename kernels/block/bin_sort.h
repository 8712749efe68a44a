// Sorts a tile of unsigned integers of any width, in about the time of one radix pass.
//
// The bits that all keys share are dropped, and the rest choose one of about as many bins as there
// are keys. Atomics deal the keys into the bins. That leaves each key within a bin's length of its
// place, so a few sweeps of swapping neighbours, in registers, finish the job. Keys that crowd into
// one bin are merge sorted instead.
#pragma once

#include "bits.h"
#include "block/merge_sort.h"
#include "block/reduce.h"
#include "block/scan.h"
#include "block/stripes.h"
#include "functional.h"

namespace anywarp {

// `Key` is one of the `Bits`. Every thread calls, and the block is whole warps. Shared memory is
// free of conflicts when a thread's `Items` keys, and its `Bins` words, fill an odd number of
// vectors.
template <class Key, int Threads, int Items, int Bins = 12>
struct BlockBinSort {
  static constexpr int tile = Threads * Items;
  static_assert(Threads % warp_size == 0 && Items % 2 == 0 && tile < 1 << 16);

 private:
  using Merge = BlockMergeSort<Key, Threads, Items + 1>;

  // A thread's neighbouring items, aligned to move as vectors.
  template <class T, int Count>
  struct alignas(lesser(sizeof(T[Count]) & -sizeof(T[Count]), 16)) Run {
    T items[Count];
  };

 public:
  struct Storage {
    union {
      Key keys[tile + Items];
      Run<Key, Items> runs[Threads];
      typename Merge::Storage merge;
    };
    union {
      u32 bins[Threads * Bins];
      Run<u32, Bins> own_bins[Threads];
      Key edges[2][2][Threads];
    };
    u32 misordered;
    typename BlockReduce<u32, Threads>::Storage reduce;
    typename BlockScan<u32, Threads>::Storage scan;
  };

  // Leaves the first `valid` of a striped tile in `storage.keys`, sorted and visible to the block.
  // `sample` is any one of those keys, the same in every thread.
  static AW_DEVICE void sort(Storage& storage, const Key (&keys)[Items], const Key& sample,
                             int valid = tile) {
    const auto for_each_key = [&](auto visit) {
      for_each_stripe<Striped, Threads, Items>(valid, [&](int i) { visit(keys[i]); });
    };
    storage.own_bins[thread_id()] = {};
    if (thread_id() == 0) storage.misordered = 0;
    if (thread_id() < Items) storage.keys[valid + thread_id()] = ~Key(0);

    Key in_any = sample, in_all = sample;
    for_each_key([&](const Key& key) {
      in_any = in_any | key;
      in_all = in_all & key;
    });
    const Key varying = (in_any ^ in_all) | Key(1);
    // Its barriers also show the empty bins.
    const int length =
        BlockReduce<u32, Threads>::all_reduce(storage.reduce, u32(bit_length(varying)), Max{});
    const auto bin_of = [&](const Key& key) {
      const u32 fraction = u32(key << (key_bits - length) >> (key_bits - 32));
      return storage.bins + u32(u64(fraction) * spread >> 32);
    };

    for_each_key([&](const Key& key) { target::atomic_add(bin_of(key), 1); });
    sync_block();  // Shows the counts.
    const int fullest = scan_bins(storage);
    sync_block();  // Shows where each bin starts.
    for_each_key([&](const Key& key) { storage.keys[target::atomic_add(bin_of(key), 1)] = key; });
    sync_block();  // Shows the keys, in their bins.

    if (length < bit_length(spread)) return;  // Each bin holds copies of one key.
    if (fullest > worth_checking &&
        block_ascends<Threads>(storage.keys, valid, storage.misordered)) {
      return;
    }
    if (fullest > crowded) {
      merge_sort(storage, valid);
    } else {
      swap_neighbours(storage, valid, div_ceil(fullest, 2));
    }
    sync_block();  // Shows the sorted keys.
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);

  // The bins in use. A round number would put evenly spaced keys into the same few banks.
  static constexpr u32 spread = Threads * Bins * 27 / 28;

  // A bin this full suggests repeated keys, which may be in order already.
  static constexpr int worth_checking = 20;

  // Past this many keys in a bin, merging is faster than swapping.
  static constexpr int crowded = 96;

  // Turns the counts into starts, and returns the greatest count. One scan finds both: the sum is
  // in the low half of its word, and the maximum in the high half.
  static AW_DEVICE int scan_bins(Storage& storage) {
    Run<u32, Bins> own = storage.own_bins[thread_id()];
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

  // Odd-even transposition: a sweep orders every pair of neighbours once, and `sweeps` of them sort
  // any stretch of twice as many keys. The keys past `valid` are the greatest, and stay there.
  static AW_DEVICE void swap_neighbours(Storage& storage, int valid, int sweeps) {
    const int thread = thread_id(), threads = div_ceil(valid, Items);
    Run<Key, Items> run = storage.runs[thread];
    Key(&keys)[Items] = run.items;
    AW_NO_UNROLL
    for (int sweep = 0; sweep < sweeps; ++sweep) {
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
  }

  static AW_DEVICE void merge_sort(Storage& storage, int valid) {
    const int first = thread_id() * (Items + 1);
    Key keys[Items + 1];
    AW_UNROLL
    for (int i = 0; i <= Items; ++i) keys[i] = storage.keys[lesser(first + i, valid)];
    sync_block();  // Every thread has its keys.
    Merge::sort(storage.merge, keys, [](const Key& a, const Key& b) { return a < b; }, valid);
    sync_block();  // The last merge has read the runs.
    AW_UNROLL
    for (int i = 0; i <= Items; ++i) {
      if (first + i < valid) storage.keys[first + i] = keys[i];
    }
  }
};

}  // namespace anywarp
