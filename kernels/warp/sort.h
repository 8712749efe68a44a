// Sorts a logical warp's blocked tile in registers, with a bitonic network.
//
// Each merge first compares mirrored places, so every comparison puts the lesser item first. Lanes
// beyond the width can then be left out, as if they held the greatest items. A network is not
// stable by itself: each key carries its original place, which breaks ties and later finds its
// value.
#pragma once

#include "warp/exchange.h"

namespace anywarp {

// Every lane of the logical warp calls. The sort is stable. Only the first `valid` items are
// compared; the others stay where they are.
template <class Key, int Items = 1, int Width = warp_size>
struct WarpSort {
  static constexpr int tile = Width * Items;
  struct Storage {};

  template <class Less>
  static AW_DEVICE void sort(Key (&keys)[Items], Less less, int valid = tile) {
    int origins[Items];
    sort_with_origins(keys, origins, less, valid);
  }

  template <class Value, class Less>
  static AW_DEVICE void sort_pairs(Key (&keys)[Items], Value (&values)[Items], Less less,
                                   int valid = tile) {
    int origins[Items];
    sort_with_origins(keys, origins, less, valid);
    WarpExchange<Value, Items, Width>::gather(values, [&](int i) { return origins[i]; });
  }

  // Also gives the place that each sorted key came from.
  template <class Less>
  static AW_DEVICE void sort_with_origins(Key (&keys)[Items], int (&origins)[Items], Less less,
                                          int valid = tile) {
    Entry entries[slots] = {};
    detail::repeat<Key, slots>([&](int i) {
      if (i < Items) entries[i].key = keys[i];
      entries[i].origin = i < Items ? Team::rank() * Items + i : tile + Team::rank() * slots + i;
    });
    run_network(entries, Order<Less>{less, lesser(valid, tile), valid >= tile && slots == Items});
    if constexpr (slots != Items) {
      WarpExchange<Entry, slots, Width>::gather(
          entries, [](int i) { return Team::rank() * Items + lesser(i, Items - 1); });
    }
    detail::repeat<Key, Items>([&](int i) {
      keys[i] = entries[i].key;
      origins[i] = entries[i].origin;
    });
  }

  AW_IGNORING_STORAGE(sort, 1)
  AW_IGNORING_STORAGE(sort_pairs, 2)
  AW_IGNORING_STORAGE(sort_with_origins, 2)

 private:
  using Team = Warp<Width>;

  // The network needs a power of two in each lane. Spare slots sort last.
  static constexpr int slot_bits = detail::doublings(Items);
  static constexpr int slots = 1 << slot_bits;

  struct Entry {
    Key key;
    int origin;
  };

  // Of two entries exactly one is first, whatever `less` says, so two lanes always agree.
  template <class Less>
  struct Order {
    Less& less;
    int valid;
    bool all_valid;

    AW_DEVICE bool operator()(const Entry& a, const Entry& b) const {
      const bool real = all_valid || greater(a.origin, b.origin) < valid;
      const bool below = real && less(a.key, b.key), above = real && less(b.key, a.key);
      return below != above ? below : a.origin < b.origin;
    }
  };

  template <class Before>
  static AW_DEVICE void run_network(Entry (&entries)[slots], Before before) {
    detail::repeat<Key, slot_bits>([&](int level) {
      compare_slots(entries, (2 << level) - 1, before);
      finish_merge(entries, level, before);
    });
    // Rolled, since the unrolled network takes seconds to compile.
    AW_NO_UNROLL
    for (int half = 1; half < Width; half *= 2) {
      compare_lanes<slots - 1>(entries, 2 * half - 1, before);
      AW_NO_UNROLL
      for (int bit = half / 2; bit > 0; bit /= 2) compare_lanes<0>(entries, bit, before);
      finish_merge(entries, slot_bits, before);
    }
  }

  template <class Before>
  static AW_DEVICE void finish_merge(Entry (&entries)[slots], int levels, Before before) {
    detail::repeat<Key, slot_bits>([&](int step) {
      if (step < levels) compare_slots(entries, 1 << (levels - 1 - step), before);
    });
  }

  // Orders each pair of a lane's slots whose numbers differ in `bits`.
  template <class Before>
  static AW_DEVICE void compare_slots(Entry (&entries)[slots], int bits, Before before) {
    detail::repeat<Key, slots>([&](int i) {
      if (i < (i ^ bits)) order_two(entries[i], entries[i ^ bits], before);
    });
  }

  // Orders each pair whose lanes differ in `bits`, and whose slots in `SlotBits`.
  template <int SlotBits, class Before>
  static AW_DEVICE void compare_lanes(Entry (&entries)[slots], int bits, Before before) {
    const int partner = Team::rank() ^ bits;
    Entry theirs[slots];
    detail::repeat<Key, slots>([&](int i) {
      theirs[i] = broadcast<Width>(entries[i ^ SlotBits], lesser(partner, Width - 1));
    });
    if (partner >= Width) return;
    detail::repeat<Key, slots>([&](int i) {
      if (before(theirs[i], entries[i]) == (Team::rank() < partner)) entries[i] = theirs[i];
    });
  }
};

}  // namespace anywarp
