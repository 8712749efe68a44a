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

// How a warp claims places. Atomics on one address take turns, so where many lanes share a digit it
// is faster for one to claim for all. That takes several times the code.
enum class Claims { lane_by_lane, pooled };

// Calls `take(i, place)` for each of the caller's items among the first `valid` of a warp-striped
// tile, with a place of its own from `cursors[digit_at(i)]`. Every lane of the warp calls.
template <int Threads, int Items, Claims How, class DigitAt, class Take>
AW_DEVICE void claim_places(u32* cursors, int valid, DigitAt digit_at, Take take) {
  const u32 first_digit = digit_at(0);
  if (How == Claims::lane_by_lane ||
      count_lanes(ballot(first_digit == shuffle_up(first_digit, 1))) <= warp_size / 5) {
    return for_each_stripe<WarpStriped, Threads, Items>(
        valid, [&](int i) { take(i, target::atomic_add(cursors + digit_at(i), 1)); });
  }

  // `common` is a guess at the digit to pool, replaced whenever few lanes have it.
  const int lane = lane_id(), left = valid - warp_id() * warp_size * Items;
  u32 common = broadcast(first_digit, 0);
  AW_UNROLL
  for (int i = 0; i < Items; ++i) {
    if (i * warp_size >= left) break;
    const u32 digit = digit_at(i);
    const bool present = i * warp_size + lane < left, shares = present & (digit == common);
    const LaneMask sharers = ballot(shares);
    const int before = shares ? count_lanes(sharers & lanes_below()) : 0;
    u32 place = 0;
    if (present & (before == 0)) {
      place = target::atomic_add(cursors + digit, shares ? count_lanes(sharers) : 1);
    }
    place = shuffle(place, shares ? highest_lane(sharers & -sharers) : lane) + before;
    if (present) take(i, place);
    if (count_lanes(sharers) < warp_size / 4) common = broadcast(digit, warp_size - 1);
  }
}

// Every thread calls. The block is whole warps, with a thread for each digit.
template <int Threads, int Items, int Bits = 8, Claims How = Claims::pooled>
struct BlockDigitSort {
  static constexpr int digits = 1 << Bits;
  static_assert(Threads % warp_size == 0 && Threads >= digits);

  struct Storage {
    u32 cursors[Block<Threads>::warps][digits];
    u32 misordered;
    typename BlockScan<u32, Threads>::Storage scan;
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
    u32* const cursors = storage.cursors[warp_id()];
    AW_UNROLL
    for (int first = 0; first < digits; first += warp_size) {
      if (first + lane_id() < digits) cursors[first + lane_id()] = 0;
    }
    if (thread_id() == 0) storage.misordered = 0;
    Warp<>::sync();  // Shows the zeros to the warp.
    for_each_stripe<WarpStriped, Threads, Items>(
        valid, [&](int i) { target::atomic_add(cursors + digit_at(i), 1); });
    sync_block();  // Shows each warp's counts to the digits' threads.
    scan_counts(storage);
    sync_block();  // Shows each warp its cursors.

    claim_places<Threads, Items, How>(cursors, valid, digit_at,
                                      [&](int i, u32 place) { sorted[place] = item_at(i); });
    sync_block();  // Shows the items.
    if (!block_ascends<Threads>(sorted, valid, less, storage.misordered)) {
      mend(storage, sorted, less, valid);
    }
  }

 private:
  using Team = Block<Threads>;

  static AW_DEVICE void scan_counts(Storage& storage) {
    const int digit = thread_id();
    u32 total = 0;
    if (digit < digits) {
      AW_UNROLL
      for (int warp = 0; warp < Team::warps; ++warp) total += storage.cursors[warp][digit];
    }
    u32 next = BlockScan<u32, Threads>::exclusive(storage.scan, total, 0, Plus{}).value;
    if (digit >= digits) return;
    AW_UNROLL
    for (int warp = 0; warp < Team::warps; ++warp) {
      const u32 count = storage.cursors[warp][digit];
      storage.cursors[warp][digit] = next;
      next += count;
    }
  }

  // Swaps neighbours until a whole sweep finds none to swap.
  // `misordered` holds one more than the last sweep that swapped.
  template <class T, class Less>
  static AW_DEVICE void mend(Storage& storage, T* items, Less less, int valid) {
    AW_NO_UNROLL
    for (u32 sweep = 1; storage.misordered == sweep; ++sweep) {
      AW_NO_UNROLL
      for (int parity = 1; parity <= 2; ++parity) {
        sync_block();  // Shows the last swaps, and every thread has read the flag.
        AW_NO_UNROLL
        for (int at = 2 * thread_id() + parity; at < valid; at += 2 * Threads) {
          const T left = items[at - 1], right = items[at];
          if (!less(right, left)) continue;
          items[at - 1] = right;
          items[at] = left;
          target::atomic_max(&storage.misordered, sweep + 1);
        }
      }
      sync_block();  // Shows the swaps and the flag.
    }
  }
};

}  // namespace anywarp
