// Finds where each key of a tile goes when the tile is sorted, stably, by one digit.
//
// Each warp counts its own keys, a stripe at a time. The lanes that hold the same digit find each
// other by ballots, and take consecutive numbers from that digit's counter. A scan of all the
// counters, digit by digit and within a digit warp by warp, then turns those numbers into ranks.
#pragma once

#include "block/scan.h"
#include "warp/vote.h"

namespace anywarp {

// Every thread calls.
template <int Threads, int Bits = 8>
struct BlockRadixRank {
  static_assert(Bits >= 1 && Bits <= 12, "a digit has from 1 to 12 bits");
  static constexpr int digits = 1 << Bits;

  struct Storage {
    // Two counters share a word, which halves the scan and thins out bank conflicts.
    union {
      u16 counters[Block<Threads>::warps][digits];
      u32 pairs[Block<Threads>::warps][digits / 2];
    };
    typename BlockScan<u32, Threads>::Storage scan;
  };

  // Ranks a warp-striped tile by `digit_of(key)`, which is below `digits`. To leave out the keys
  // past a valid count, give them the greatest digit: they then keep their places.
  template <class Key, int Items, class DigitOf>
  static AW_DEVICE void rank(Storage& storage, const Key (&keys)[Items], int (&ranks)[Items],
                             DigitOf digit_of) {
    static_assert(Threads * Items < 1 << 16, "a tile to rank has fewer than 65536 keys");
    const LaneMask members = Team::members();
    const int warp = warp_id();
    clear(storage, warp);

    AW_UNROLL
    for (int i = 0; i < Items; ++i) {
      const u32 digit = digit_of(keys[i]);
      const LaneMask peers = match<Bits>(digit, members);
      target::sync_warp(members);  // Shows the counters as the last stripe left them.
      ranks[i] = storage.counters[warp][digit] + count_lanes(peers & lanes_below());
      target::sync_warp(members);  // Every peer has read the counter.
      if ((peers & ~lanes_through()) == 0) storage.counters[warp][digit] = ranks[i] + 1;
    }
    sync_block();  // Shows each warp's counts to the threads that scan them.
    scan_counters(storage);
    sync_block();  // Shows each warp where its keys of each digit start.

    AW_UNROLL
    for (int i = 0; i < Items; ++i) ranks[i] += storage.counters[warp][digit_of(keys[i])];
  }

  // After `rank`, and until the storage is used again: how many keys have a lesser digit.
  static AW_DEVICE int start_of(const Storage& storage, int digit) {
    return storage.counters[0][digit];
  }

  AW_WITH_OWN_STORAGE(rank, 2)

 private:
  using Team = Block<Threads>;
  static constexpr int pairs = digits / 2;
  static constexpr int pairs_each = div_ceil(pairs, Threads);

  static AW_DEVICE void clear(Storage& storage, int warp) {
    AW_UNROLL
    for (int first = 0; first < pairs; first += Team::lanes()) {
      if (first + lane_id() < pairs) storage.pairs[warp][first + lane_id()] = 0;
    }
  }

  static AW_DEVICE void scan_counters(Storage& storage) {
    const int first = thread_id() * pairs_each;
    u32 totals[pairs_each] = {}, total = 0;
    for_each_pair(first, [&](int i, int warp) { totals[i] += storage.pairs[warp][first + i]; });
    AW_UNROLL
    for (int i = 0; i < pairs_each; ++i) total += (totals[i] & 0xffff) + (totals[i] >> 16);

    u32 start = BlockScan<u32, Threads>::exclusive(storage.scan, total, 0, Plus{},
                                                   div_ceil(pairs, pairs_each))
                    .value;
    u32 next = 0;
    for_each_pair(first, [&](int i, int warp) {
      if (warp == 0) {
        const u32 odd_start = start + (totals[i] & 0xffff);
        next = start | odd_start << 16;
        start = odd_start + (totals[i] >> 16);
      }
      const u32 counts = storage.pairs[warp][first + i];
      storage.pairs[warp][first + i] = next;
      next += counts;
    });
  }

  template <class Visit>
  static AW_DEVICE void for_each_pair(int first, Visit visit) {
    AW_UNROLL
    for (int i = 0; i < pairs_each; ++i) {
      if (first + i < pairs) detail::repeat<u32, Team::warps>([&](int warp) { visit(i, warp); });
    }
  }
};

}  // namespace anywarp
