// Sorts a tile by one digit, with shared-memory atomics in place of a ballot for each bit.
//
// An atomic on a digit's cursor allots that digit's places, and each warp has its own cursors.
// That is stable if a warp's atomics are served stripe by stripe and lane by lane. Hopper does so,
// but no vendor promises it, so the result is checked, and mended if need be.
#pragma once

#include "block/scan.h"
#include "block/stripes.h"
#include "functional.h"
#include "warp/vote.h"

namespace anywarp {

// Gives each of the caller's `digits` a place of its own, from that digit's cursor. Every lane
// calls.
//
// Atomics on one address take turns, so where many lanes share a digit, one claims for them all.
template <int Items>
AW_DEVICE void claim_places(u32* cursors, const u32 (&digits)[Items], u32 (&places)[Items]) {
  if (count_lanes(ballot(digits[0] == shuffle_up(digits[0], 1))) <= warp_size / 5) {
    AW_UNROLL
    for (int i = 0; i < Items; ++i) places[i] = target::atomic_add(cursors + digits[i], 1);
    return;
  }

  // `common` is a guess at the digit to pool, replaced whenever few lanes have it.
  u32 common = broadcast(digits[0], 0);
  AW_UNROLL
  for (int i = 0; i < Items; ++i) {
    const bool shares = digits[i] == common;
    const LaneMask sharers = ballot(shares);
    const int before = shares ? count_lanes(sharers & lanes_below()) : 0;
    u32 place = 0;
    if (before == 0)
      place = target::atomic_add(cursors + digits[i], shares ? count_lanes(sharers) : 1);
    places[i] = shuffle(place, shares ? highest_lane(sharers & -sharers) : lane_id()) + before;
    if (count_lanes(sharers) < warp_size / 4) common = broadcast(digits[i], warp_size - 1);
  }
}

// Every thread calls. The block is whole warps, with a thread for each digit.
template <int Threads, int Items, int Bits = 8, int Batch = 8>
struct BlockDigitSort {
  static constexpr int digits = 1 << Bits;
  static_assert(Threads % warp_size == 0 && Threads >= digits);

  // Items are placed so many at a time.
  static constexpr int batch = lesser(Items, Batch), batches = div_ceil(Items, batch);

  // In place of an item that it lacks, a lane counts a digit of its own, past the real ones.
  struct Cursors {
    u32 of_warp[Block<Threads>::warps][digits + warp_size];
    typename BlockScan<u32, Threads>::Storage scan;
  };

  struct Storage {
    Cursors cursors;
    u32 misordered;
  };

  // Writes the first `valid` items of a warp-striped tile to `sorted`, stably by digit, and shows
  // them to the block. It passes a barrier before it writes.
  //
  // The caller's item `i` is `item_at(i)`. Its digit is `digit_at(i)`, which is below `digits` even
  // past `valid`. `less` is how the result is checked: it orders items by their digits, and where
  // those are equal it does not contradict their order in the tile.
  template <class T, class ItemAt, class DigitAt, class Less>
  static AW_DEVICE void sort(Storage& storage, T* sorted, ItemAt item_at, DigitAt digit_at,
                             Less less, int valid = Threads * Items) {
    u32 own[batches][batch];
    AW_UNROLL
    for (int i = 0; i < batches * batch; ++i) {
      const bool exists = i < Items && WarpStriped<Team, Items>::place(i) < valid;
      own[i / batch][i % batch] = exists ? digit_at(lesser(i, Items - 1)) : digits + lane_id();
    }
    if (thread_id() == 0) storage.misordered = 0;
    place(storage.cursors, sorted, item_at, own, Items);
    if (!block_ascends<Threads>(sorted, valid, less, storage.misordered)) {
      mend(storage.misordered, sorted, less, valid);
    }
  }

  // The first step of `sort`, after which equal digits may be out of order. Only the batches that
  // start among the warp's first `stripes` count.
  template <class T, class ItemAt>
  static AW_DEVICE void place(Cursors& storage, T* sorted, ItemAt item_at,
                              const u32 (&own_digits)[batches][batch], int stripes) {
    u32* const cursors = storage.of_warp[warp_id()];
    AW_UNROLL
    for (int first = 0; first < digits; first += warp_size) {
      if (first + lane_id() < digits) cursors[first + lane_id()] = 0;
    }
    Warp<>::sync();  // Shows the zeros to the warp.
    for_each_batch<Items, batch>(stripes, [&](int first) {
      AW_UNROLL
      for (u32 digit : own_digits[first / batch]) target::atomic_add(cursors + digit, 1);
    });
    sync_block();  // Shows each warp's counts to the digits' threads.
    scan_counts(storage);
    sync_block();  // Shows each warp its cursors.

    for_each_batch<Items, batch>(stripes, [&](int first) {
      u32 places[batch];
      claim_places(cursors, own_digits[first / batch], places);
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < Items && own_digits[first / batch][i] < digits) {
          sorted[places[i]] = item_at(first + i);
        }
      }
    });
    sync_block();  // Shows the items.
  }

  // The last step, once a check has set `misordered` to one. It swaps neighbours until a whole
  // sweep finds none to swap. The flag holds one more than the last sweep that swapped.
  template <class T, class Less>
  static AW_DEVICE void mend(u32& misordered, T* items, Less less, int valid) {
    AW_NO_UNROLL
    for (u32 sweep = 1; misordered == sweep; ++sweep) {
      AW_NO_UNROLL
      for (int parity = 1; parity <= 2; ++parity) {
        sync_block();  // Shows the last swaps, and every thread has read the flag.
        AW_NO_UNROLL
        for (int at = 2 * thread_id() + parity; at < valid; at += 2 * Threads) {
          const T left = items[at - 1], right = items[at];
          if (!less(right, left)) continue;
          items[at - 1] = right;
          items[at] = left;
          target::atomic_max(&misordered, sweep + 1);
        }
      }
      sync_block();  // Shows the swaps and the flag.
    }
  }

 private:
  using Team = Block<Threads>;

  static AW_DEVICE void scan_counts(Cursors& storage) {
    const int digit = thread_id();
    u32 counts[Team::warps] = {}, total = 0;
    if (digit < digits) {
      AW_UNROLL
      for (int warp = 0; warp < Team::warps; ++warp)
        total += counts[warp] = storage.of_warp[warp][digit];
    }
    u32 next = BlockScan<u32, Threads>::exclusive(storage.scan, total, 0, Plus{}).value;
    if (digit >= digits) return;
    AW_UNROLL
    for (int warp = 0; warp < Team::warps; ++warp) {
      storage.of_warp[warp][digit] = next;
      next += counts[warp];
    }
  }
};

}  // namespace anywarp
