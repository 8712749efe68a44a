// Sorts a tile of unsigned integers of any width, in about the time of one radix pass.
//
// The bits that all keys share are dropped, and the rest choose one of about as many bins as there
// are keys. Atomics deal the keys into the bins. That leaves each key within a bin's length of its
// place, so a few sweeps of swapping neighbours, in registers, finish the job. Keys that crowd into
// one bin take radix passes instead.
#pragma once

#include "bits.h"
#include "block/digit_sort.h"
#include "block/reduce.h"

namespace anywarp {

// `Key` is one of the `Bits`. Every thread calls, and the block is whole warps. Shared memory is
// free of conflicts when a thread's `Items` keys, and its `Bins` words, fill an odd number of
// vectors.
template <class Key, int Threads, int Items, int Bins = 12>
struct BlockBinSort {
  static constexpr int tile = Threads * Items;
  static_assert(Threads % warp_size == 0 && Items % 2 == 0 && tile < 1 << 16);

 private:
  static constexpr int digit_bits = lesser(detail::doublings(Threads + 1) - 1, 8);
  using DigitSort = BlockDigitSort<Threads, Items, digit_bits, Claims::lane_by_lane>;

 public:
  struct Storage {
    union {
      Key keys[tile + Items];
      AlignedItems<Key, Items> runs[Threads];
    };
    union {
      u32 bins[Threads * Bins];
      AlignedItems<u32, Bins> own_bins[Threads];
      Key edges[2][2][Threads];
      typename DigitSort::Storage digit_sort;
    };
    u32 misordered;
    typename BlockReduce<u32, Threads>::Storage reduce;
    typename BlockScan<u32, Threads>::Storage scan;
  };

  // Leaves the first `valid` of a striped tile in `storage.keys`, sorted and visible to the block.
  // `sample` is any key with their shared high bits, the same in every thread. If the tile already
  // ascends in its lowest bits, as when those number the keys, `ordered_bits` may say how many.
  static AW_DEVICE void sort(Storage& storage, const Key (&keys)[Items], const Key& sample,
                             int valid = tile, int ordered_bits = 0) {
    const auto for_each_key = [&](auto visit) {
      for_each_stripe<Striped, Threads, Items>(valid, [&](int i) { visit(keys[i]); });
    };
    storage.own_bins[thread_id()] = {};
    if (thread_id() == 0) storage.misordered = 0;
    if (thread_id() < Items) storage.keys[valid + thread_id()] = ~Key(0);

    Key varying(1);
    const Key reference = detail::move_words(sample, [](u32 word) { return opaque(word); });
    for_each_key([&](const Key& key) { varying = varying | (key ^ reference); });
    // Its barriers also show the empty bins.
    const int length =
        BlockReduce<u32, Threads>::all_reduce(storage.reduce, u32(bit_length(varying)), Max{});
    const auto bin_of = [&](const Key& key) {
      const u32 fraction = u32(key << (key_bits - length) >> (key_bits - 32));
      return storage.bins + opaque(u32(u64(fraction) * spread >> 32));
    };

    for_each_key([&](const Key& key) { target::atomic_add(bin_of(key), 1); });
    sync_block();  // Shows the counts.
    const int fullest = scan_bins(storage);
    sync_block();  // Shows where each bin starts.

    const bool exact = length < bit_length(spread);  // Each bin holds copies of one key.
    const int passes = div_ceil(clamp(length - ordered_bits, 1, first_try_bits), digit_bits);
    if (exact || fullest <= passes * bin_length_of_a_pass) {
      for_each_key([&](const Key& key) { storage.keys[target::atomic_add(bin_of(key), 1)] = key; });
      sync_block();  // Shows the keys, in their bins.
      if (!exact) swap_neighbours(storage, valid, div_ceil(fullest, 2));
    } else {
      for_each_stripe<Striped, Threads, Items>(
          valid, [&](int i) { storage.keys[thread_id() + i * Threads] = keys[i]; });
      sort_by_digits(storage, valid, ordered_bits, length);
    }
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);

  // The bins in use. A round number would put evenly spaced keys into the same few banks.
  static constexpr u32 spread = Threads * Bins * 27 / 28;

  // Swapping this many keys into order takes about as long as one radix pass.
  static constexpr int bin_length_of_a_pass = sizeof(Key) == sizeof(u32) ? 24 : 12;

  // Radix passes first take only so many of the top bits, which leave few keys undecided.
  static constexpr int first_try_bits = 24, first_try_sweeps = 3;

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

  // Odd-even transposition: a sweep orders every pair of neighbours once, and `sweeps` of them sort
  // any range of twice as many keys. The keys past `valid` are the greatest, and stay there.
  static AW_DEVICE void swap_neighbours(Storage& storage, int valid, int sweeps) {
    const int thread = thread_id(), threads = div_ceil(valid, Items);
    AlignedItems<Key, Items> run = storage.runs[thread];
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
    sync_block();  // Shows the keys.
  }

  // Sorts keys that vary below bit `length`, from the least significant digit up.
  static AW_DEVICE void sort_by_digits(Storage& storage, int valid, int ordered_bits, int length) {
    AW_NO_UNROLL
    for (int low = greater(length - first_try_bits, ordered_bits);; low = ordered_bits = 0) {
      Key ordered = low_bits<Key>(ordered_bits);
      AW_NO_UNROLL
      for (int shift = low; shift < length; shift += digit_bits) {
        sync_block();  // Shows the keys, and the last pass has read its storage.
        Key keys[Items];
        const Key* const own = storage.keys + WarpStriped<Block<Threads>, Items>::place(0);
        AW_UNROLL
        for (int i = 0; i < Items; ++i) keys[i] = own[i * warp_size];
        ordered = ordered | low_bits<Key>(digit_bits) << shift;
        DigitSort::sort(
            storage.digit_sort, storage.keys, [&](int i) { return keys[i]; },
            [&](int i) { return digit_of(keys[i], shift, digit_bits); },
            [&](const Key& a, const Key& b) { return (a & ordered) < (b & ordered); }, valid);
      }
      sync_block();  // As above.
      if (low == ordered_bits) return;
      swap_neighbours(storage, valid, first_try_sweeps);
      if (block_ascends<Threads>(storage.keys, valid, Less{}, storage.misordered)) return;
    }
  }
};

}  // namespace anywarp
