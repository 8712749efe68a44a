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

 private:
  using Code = typename RadixKey<Key>::Encoded;
  using Scan = BlockScan<u32, Threads>;

  // Each lane of the first warp searches a row of the counters.
  static constexpr int rows = floor_power_of_two(lesser(Threads, warp_size));
  static constexpr int digit_bits = Threads >= warp_size ? 8 : detail::doublings(rows) + 2;
  static constexpr int row_length = (1 << digit_bits) / rows;
  using Row = AlignedItems<u32, row_length>;

  // The keys that no longer match go to a spare counter, which costs less than a branch.
  struct Counts {
    Row digits[rows];
    u32 spare[rows];
  };

  // The `k`th key's digit, how many keys have it, and how many of those are wanted.
  struct alignas(16) Choice {
    u32 digit, count, wanted;
  };

 public:
  struct Storage {
    Choice choice;
    typename Scan::Storage scan;
    union {
      Counts counts;
      Slots<Key, tile> keys;
      Slots<Value, tile> values;
    };
  };

  static AW_DEVICE void select(Storage& storage, Key (&keys)[Items], int k,
                               SortOrder order = SortOrder::descending, int valid = tile) {
    if (k > 0 && k < lesser(valid, tile)) select_keys<false>(storage, keys, k, order, valid);
  }

  static AW_DEVICE void select_pairs(Storage& storage, Key (&keys)[Items], Value (&values)[Items],
                                     int k, SortOrder order = SortOrder::descending,
                                     int valid = tile) {
    if (k <= 0 || k >= lesser(valid, tile)) return;
    const Chosen chosen = select_keys<true>(storage, keys, k, order, valid);
    sync_block();  // Every thread has read its keys.
    move_to_front(storage.values, values, chosen, k);
  }

  AW_WITH_OWN_STORAGE(select, 1)
  AW_WITH_OWN_STORAGE(select_pairs, 2)

 private:
  // The codes up to `last` are chosen. If `tied`, only the first `wanted` that equal it are.
  struct Cut {
    Code last;
    bool tied;
    int wanted;
  };

  // A bit for each of a thread's items.
  struct Flags {
    u32 words[div_ceil(Items, 32)] = {};

    template <class Test>
    AW_DEVICE explicit Flags(Test test) {
      detail::repeat<Code, Items>([&](int i) {
        if (test(i)) words[i / 32] |= 1u << i % 32;
      });
      for (u32& word : words) word = packed_flags(word);
    }
    AW_DEVICE bool operator[](int i) const { return words[i / 32] & 1u << i % 32; }
  };

  // Which of a thread's items are chosen, and where the first of those goes.
  struct Chosen {
    Flags flags;
    int first;
  };

  template <bool Paired>
  static AW_DEVICE Chosen select_keys(Storage& storage, Key (&keys)[Items], int k, SortOrder order,
                                      int valid) {
    // The items past `valid` get the greatest code. They come last, so they lose every tie.
    constexpr bool by_rank = detail::sorts_by_rank<Key, Paired>;
    const Code greatest = low_bits<Code>(RadixKey<Key>::bits);
    const Code flip = order == SortOrder::descending ? greatest : Code(0);
    Code codes[Items];
    detail::repeat<Code, Items>([&](int i) {
      const Code code = by_rank ? RadixKey<Key>::rank(keys[i]) : RadixKey<Key>::encode(keys[i]);
      codes[i] = valid >= tile || thread_id() * Items + i < valid ? code ^ flip : greatest;
    });
    const Chosen chosen = apply_cut(storage, codes, find_cut(storage, codes, k));

    // Until here, the keys have needed no registers of their own.
    if constexpr (!by_rank) {
      detail::repeat<Code, Items>([&](int i) { keys[i] = RadixKey<Key>::decode(codes[i] ^ flip); });
    }
    move_to_front(storage.keys, keys, chosen, k);
    return chosen;
  }

  static AW_DEVICE Chosen apply_cut(Storage& storage, const Code (&codes)[Items], const Cut& cut) {
    Flags chosen([&](int i) { return !(codes[i] > cut.last); });
    if (cut.tied) {
      const Flags ties([&](int i) { return codes[i] == cut.last; });
      int earlier = count_before(storage, ties);
      detail::repeat<u32, div_ceil(Items, 32)>([&](int i) {
        u32 unwanted = ties.words[i];
        AW_NO_UNROLL
        for (; unwanted && earlier < cut.wanted; ++earlier) unwanted &= unwanted - 1;
        chosen.words[i] ^= unwanted;
      });
      sync_block();  // Every thread has finished with the scan's storage.
    }
    return {chosen, count_before(storage, chosen)};
  }

  // How many flags the threads before the caller have.
  static AW_DEVICE int count_before(Storage& storage, const Flags& flags) {
    u32 count = 0;
    for (const u32 word : flags.words) count += target::count_ones(word);
    return Scan::exclusive(storage.scan, count, 0, Plus{}).value;
  }

  static AW_DEVICE Cut find_cut(Storage& storage, const Code (&codes)[Items], int k) {
    u32* counts = reinterpret_cast<u32*>(&storage.counts);
    if (thread_id() < rows)
      storage.counts.digits[lane_id()] = Row{}, storage.counts.spare[lane_id()] = 0;
    sync_block();  // Shows the zeros to the threads that add to them.

    const Code spare((1 << digit_bits) + u32(lane_id()) % rows);
    Code prefix(0);
    AW_NO_UNROLL
    for (int shift = RadixKey<Key>::bits;;) {
      // A code below the prefix wraps around, so those that match it come first.
      shift = greater(shift - digit_bits, 0);
      detail::repeat<Code, Items>([&](int i) {
        target::atomic_add(counts + u32(lesser((codes[i] - prefix) >> shift, spare)), 1);
      });
      sync_block();  // Shows the counts to the first warp.
      if (thread_id() < rows) choose_digit(storage, k);
      sync_block();  // Shows the choice, and the cleared counts, to every thread.

      const Choice choice = storage.choice;
      k = choice.wanted;
      prefix = prefix | Code(choice.digit) << shift;
      const bool tied = choice.count > choice.wanted;
      if (shift == 0 || !tied) return {prefix | low_bits<Code>(shift), tied, k};
    }
  }

  static AW_DEVICE void choose_digit(Storage& storage, u32 k) {
    const Row row = storage.counts.digits[lane_id()];
    storage.counts.digits[lane_id()] = Row{};
    Plus plus;
    const u32 total = detail::fold_items(row.items, plus, row_length);
    const u32 wanted = k - WarpScan<u32, rows>::inclusive(total, plus) + total;
    if (wanted - 1 >= total) return;

    Choice choice{u32(lane_id() * row_length), row.items[0], wanted};
    detail::repeat<u32, row_length - 1>([&](int i) {
      if (choice.wanted <= choice.count) return;
      choice = {choice.digit + 1, row.items[i + 1], choice.wanted - choice.count};
    });
    storage.choice = choice;
  }

  template <class T>
  static AW_DEVICE void move_to_front(Slots<T, tile>& slots, T (&items)[Items],
                                      const Chosen& chosen, int k) {
    T* slot = &slots[chosen.first];
    detail::repeat<T, Items>([&](int i) {
      if (chosen.flags[i]) *slot++ = items[i];
    });
    sync_block();  // Shows each item to its new thread.
    if (thread_id() * Items >= k) return;
    for_each_place<T, Blocked, Block<Threads>, Items>(k,
                                                      [&](int i, int at) { items[i] = slots[at]; });
  }
};

}  // namespace anywarp
