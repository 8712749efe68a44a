// Finds the `k` keys of a tile that a sort would put first, by radix selection.
//
// Each pass counts one digit of the keys that still match the `k`th key's prefix, from the most
// significant down, and so lengthens that prefix. It stops once every such key is wanted. A scan
// then gives each chosen key its place.
#pragma once

#include "block/radix_sort.h"

namespace anywarp {

// Every thread calls, with a blocked tile, of which the first `valid` items take part. The chosen
// items move to the front, in the order that they had; the others become unspecified. Keys compare
// as in `BlockRadixSort`, and of equal keys the earliest are chosen. `k` may be any number.
template <class Key, int Threads, int Items, class Value = NoValue>
struct BlockTopK {
  static constexpr int tile = Threads * Items;
  static_assert(tile < 1 << 16, "a tile to select from has fewer than 65536 keys");

 private:
  using Code = typename RadixKey<Key>::Encoded;
  using Scan = BlockScan<u32, Threads>;

  // Each lane of the first warp searches a row of the counters.
  static constexpr int rows = floor_power_of_two(lesser(Threads, warp_size));
  static constexpr int digit_bits = Threads >= warp_size ? 8 : detail::doublings(rows) + 2;
  static constexpr int row_length = (1 << digit_bits) / rows;
  using Row = AlignedItems<u32, row_length>;

  // The `k`th key's digit, how many keys have it, and how many of those are wanted.
  struct alignas(16) Choice {
    u32 digit, count, wanted;
  };

 public:
  struct Storage {
    Choice choice;
    typename Scan::Storage scan;
    union {
      Row counts[rows];
      Slots<Key, tile> keys;
      Slots<Value, tile> values;
    };
  };

  static AW_DEVICE void select(Storage& storage, Key (&keys)[Items], int k,
                               SortOrder order = SortOrder::descending, int valid = tile) {
    if (k <= 0 || k >= lesser(valid, tile)) return;
    const Chosen chosen = choose_items(storage, keys, k, order, valid);
    move_to_front(storage.keys, keys, chosen, k);
  }

  static AW_DEVICE void select_pairs(Storage& storage, Key (&keys)[Items], Value (&values)[Items],
                                     int k, SortOrder order = SortOrder::descending,
                                     int valid = tile) {
    if (k <= 0 || k >= lesser(valid, tile)) return;
    const Chosen chosen = choose_items(storage, keys, k, order, valid);
    move_to_front(storage.keys, keys, chosen, k);
    sync_block();  // Every thread has read its keys.
    move_to_front(storage.values, values, chosen, k);
  }

  AW_WITH_OWN_STORAGE(select, 1)
  AW_WITH_OWN_STORAGE(select_pairs, 2)

 private:
  // Every code below `low` is chosen, and the first `wanted` of those from `low` to `high`.
  struct Cut {
    Code low, high;
    int wanted;
  };

  // Which of a thread's items are chosen, and where the first of those goes.
  struct Chosen {
    bool flags[Items];
    int first;
  };

  static AW_DEVICE Chosen choose_items(Storage& storage, const Key (&keys)[Items], int k,
                                       SortOrder order, int valid) {
    // The items past `valid` get the greatest code. They come last, so they lose every tie.
    const Code greatest = low_bits<Code>(RadixKey<Key>::bits);
    const Code flip = order == SortOrder::descending ? greatest : Code(0);
    Code codes[Items];
    detail::repeat<Code, Items>([&](int i) {
      const bool real = valid >= tile || thread_id() * Items + i < valid;
      codes[i] = real ? RadixKey<Key>::rank(keys[i]) ^ flip : greatest;
    });
    const Cut cut = find_cut(storage, codes, k);

    // One scan counts the codes below the cut in its low half, and those on it in its high half.
    u32 counts = 0;
    detail::repeat<Code, Items>([&](int i) {
      if (!(codes[i] > cut.high)) counts += codes[i] < cut.low ? 1 : 1 << 16;
    });
    const u32 before = Scan::exclusive(storage.scan, counts, 0, Plus{}).value;
    int room = cut.wanted - int(before >> 16);
    Chosen chosen;
    chosen.first = (before & 0xffff) + cut.wanted - greater(room, 0);
    detail::repeat<Code, Items>([&](int i) {
      chosen.flags[i] = codes[i] < cut.low || (!(codes[i] > cut.high) && room-- > 0);
    });
    return chosen;
  }

  static AW_DEVICE Cut find_cut(Storage& storage, const Code (&codes)[Items], int k) {
    u32* counts = reinterpret_cast<u32*>(storage.counts);
    if (thread_id() < rows) storage.counts[thread_id()] = Row{};
    sync_block();  // Shows the zeros to the threads that add to them.

    Code low(0), known(0);
    AW_NO_UNROLL
    for (int shift = RadixKey<Key>::bits;;) {
      const int width = lesser(shift, digit_bits);
      shift -= width;
      detail::repeat<Code, Items>([&](int i) {
        if ((codes[i] & known) == low) {
          target::atomic_add(counts + digit_of(codes[i], shift, width), 1);
        }
      });
      sync_block();  // Shows the counts to the first warp.
      if (thread_id() < rows) choose_digit(storage, k);
      sync_block();  // Shows the choice, and the cleared counts, to every thread.

      const Choice choice = storage.choice;
      k = choice.wanted;
      low = low | Code(choice.digit) << shift;
      known = ~low_bits<Code>(shift);
      if (shift == 0 || choice.count == choice.wanted) return {low, low | ~known, k};
    }
  }

  static AW_DEVICE void choose_digit(Storage& storage, u32 k) {
    const Row row = storage.counts[lane_id()];
    storage.counts[lane_id()] = Row{};
    Plus plus;
    const u32 total = detail::fold_items(row.items, plus, row_length);
    u32 wanted = k - WarpScan<u32, rows>::inclusive(total, plus) + total;
    detail::repeat<u32, row_length>([&](int i) {
      const u32 digit = lane_id() * row_length + i, count = row.items[i];
      if (wanted - 1 < count) storage.choice = {digit, count, wanted};
      wanted -= count;
    });
  }

  template <class T>
  static AW_DEVICE void move_to_front(Slots<T, tile>& slots, T (&items)[Items],
                                      const Chosen& chosen, int k) {
    int place = chosen.first;
    detail::repeat<T, Items>([&](int i) {
      if (chosen.flags[i]) slots[place++] = items[i];
    });
    sync_block();  // Shows each item to its new thread.
    if (thread_id() * Items >= k) return;
    for_each_place<T, Blocked, Block<Threads>, Items>(k,
                                                      [&](int i, int at) { items[i] = slots[at]; });
  }
};

}  // namespace anywarp
