// Orders a tile by one digit, with shared-memory atomics in place of a ballot for each bit.
//
// An atomic on a digit's cursor hands out that digit's places. Each warp has its own cursors and
// takes its stripes in turn, so only lanes that meet in one atomic can come out of order. No vendor
// promises in which order those are served, so the result is checked, and mended if need be. That
// makes it stable everywhere, and fast wherever lower lanes go first.
#pragma once

#include "block/scan.h"
#include "block/stripes.h"
#include "functional.h"
#include "warp/vote.h"

namespace anywarp {

// Calls `take(i, place)` for each of the caller's items among the first `valid` of a warp-striped
// tile, with a place of its own from `cursors[digit_at(i)]`. Every lane of the warp calls.
template <int Threads, int Items, class DigitAt, class Take>
AW_DEVICE void claim_places(u32* cursors, int valid, DigitAt digit_at, Take take) {
  const u32 first_digit = digit_at(0);
  if (count_lanes(ballot(first_digit == shuffle_up(first_digit, 1))) <= warp_size / 5) {
    return for_each_stripe<WarpStriped, Threads, Items>(
        valid, [&](int i) { take(i, target::atomic_add(cursors + digit_at(i), 1)); });
  }

  // Atomics on one address take turns. Here many lanes share a digit, so one claims for them all.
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
template <int Threads, int Items, int Bits = 8>
struct BlockDigitOrder {
  static constexpr int digits = 1 << Bits;
  static constexpr int tile = Threads * Items;
  static_assert(Threads % warp_size == 0 && Threads >= digits && tile <= 1 << 16);

  // The item that belongs at some place: its digit, and where in the tile it was.
  struct Entry {
    u32 digit;
    int source;
  };

  struct Storage {
    u32 entries[tile];
    u32 cursors[Block<Threads>::warps][digits];
    u32 misordered;
    typename BlockScan<u32, Threads>::Storage scan;
  };

  // Orders the first `valid` items of a warp-striped tile, stably, by `digit_at(i)`: the digit of
  // the caller's item `i`, which is below `digits` even past `valid`. It ends with a barrier.
  template <class DigitAt>
  static AW_DEVICE void sort(Storage& storage, DigitAt digit_at, int valid = tile) {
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

    const int first = WarpStriped<Team, Items>::place(0);
    claim_places<Threads, Items>(cursors, valid, digit_at, [&](int i, u32 place) {
      storage.entries[place] = (digit_at(i) << 16) + first + i * warp_size;
    });
    sync_block();  // Shows the entries.
    if (!block_ascends<Threads>(storage.entries, valid, storage.misordered)) {
      mend(storage, valid);
    }
  }

  // After `sort`, and until the storage is used again.
  static AW_DEVICE Entry at(const Storage& storage, int place) {
    const u32 entry = storage.entries[place];
    return {entry >> 16, int(entry & 0xffff)};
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
  static AW_DEVICE void mend(Storage& storage, int valid) {
    u32* const entries = storage.entries;
    AW_NO_UNROLL
    for (u32 sweep = 1; storage.misordered == sweep; ++sweep) {
      AW_NO_UNROLL
      for (int parity = 1; parity <= 2; ++parity) {
        sync_block();  // Shows the last swaps, and every thread has read the flag.
        AW_NO_UNROLL
        for (int at = 2 * thread_id() + parity; at < valid; at += 2 * Threads) {
          const u32 left = entries[at - 1], right = entries[at];
          if (left < right) continue;
          entries[at - 1] = right;
          entries[at] = left;
          target::atomic_max(&storage.misordered, sweep + 1);
        }
      }
      sync_block();  // Shows the swaps and the flag.
    }
  }
};

}  // namespace anywarp
