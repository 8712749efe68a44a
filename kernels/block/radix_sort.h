// Sorts a tile by its keys' bits, least significant digit first. Each pass ranks the keys by one
// digit and moves them to their ranks. Between passes the tile is warp-striped, as ranking wants.
#pragma once

#include "block/exchange.h"
#include "block/radix_rank.h"
#include "radix_key.h"

namespace anywarp {

enum class SortOrder { ascending, descending };

// The bits `begin..end` of a key, counted from the least significant.
struct BitRange {
  int begin, end;
};

namespace detail {
// Equal keys keep their order, except that bare floats go by their bits, as in the device's sort.
template <class Key, bool Paired>
inline constexpr bool sorts_by_rank = RadixKey<Key>::has_ties && (Paired || !is_float<Key>);
}  // namespace detail

// Every thread calls, with a blocked tile. The sort is stable in either order, and `RadixKey` says
// how keys compare. Only the first `valid` items are sorted; the others become unspecified.
template <class Key, int Threads, int Items, class Value = NoValue, int DigitBits = 8>
struct BlockRadixSort {
  static constexpr int tile = Threads * Items;
  static constexpr int key_bits = RadixKey<Key>::bits;

  using Code = typename RadixKey<Key>::Encoded;
  using Rank = BlockRadixRank<Threads, DigitBits>;

  struct Storage {
    typename Rank::Storage rank;
    union {
      typename BlockExchange<Code, Threads, Items>::Storage codes;
      typename BlockExchange<Value, Threads, Items>::Storage values;
    };
  };

  static AW_DEVICE void sort(Storage& storage, Key (&keys)[Items],
                             SortOrder order = SortOrder::ascending, int valid = tile,
                             BitRange bits = {0, key_bits}) {
    run<Blocked, false>(storage, keys, nullptr, order, valid, bits);
  }
  static AW_DEVICE void sort_pairs(Storage& storage, Key (&keys)[Items], Value (&values)[Items],
                                   SortOrder order = SortOrder::ascending, int valid = tile,
                                   BitRange bits = {0, key_bits}) {
    run<Blocked, true>(storage, keys, &values, order, valid, bits);
  }

  // These leave the tile striped, ready to be stored.
  static AW_DEVICE void sort_to_striped(Storage& storage, Key (&keys)[Items],
                                        SortOrder order = SortOrder::ascending, int valid = tile,
                                        BitRange bits = {0, key_bits}) {
    run<Striped, false>(storage, keys, nullptr, order, valid, bits);
  }
  static AW_DEVICE void sort_pairs_to_striped(Storage& storage, Key (&keys)[Items],
                                              Value (&values)[Items],
                                              SortOrder order = SortOrder::ascending,
                                              int valid = tile, BitRange bits = {0, key_bits}) {
    run<Striped, true>(storage, keys, &values, order, valid, bits);
  }

  AW_WITH_OWN_STORAGE(sort, 1)
  AW_WITH_OWN_STORAGE(sort_pairs, 2)
  AW_WITH_OWN_STORAGE(sort_to_striped, 1)
  AW_WITH_OWN_STORAGE(sort_pairs_to_striped, 2)

 private:
  using Codes = BlockExchange<Code, Threads, Items>;
  using Values = BlockExchange<Value, Threads, Items>;

  template <template <class, int> class Result, bool Paired>
  static AW_DEVICE void run(Storage& storage, Key (&keys)[Items], Value (*values)[Items],
                            SortOrder order, int valid, BitRange bits) {
    // The items past `valid` get the greatest code. They start last, so stability keeps them last.
    const Code flip = order == SortOrder::descending ? low_bits<Code>(key_bits) : Code(0);
    Code codes[Items];
    detail::repeat<Code, Items>([&](int i) {
      const bool real = valid >= tile || thread_id() * Items + i < valid;
      codes[i] = real ? RadixKey<Key>::encode(keys[i]) ^ flip : low_bits<Code>(key_bits);
    });

    constexpr bool by_rank = detail::sorts_by_rank<Key, Paired>;
    const auto rank_of = [&](const Code& code) -> Code {
      if constexpr (by_rank) return RadixKey<Key>::rank(RadixKey<Key>::decode(code ^ flip)) ^ flip;
      return code;
    };

    // Whole keys with one code are identical, so their first order does not matter.
    if (Paired || by_rank || bits.end - bits.begin < key_bits) {
      Codes::blocked_to_warp_striped(storage.codes, codes);
    }
    if constexpr (Paired) {
      sync_block();  // Every thread has read its keys.
      Values::blocked_to_warp_striped(storage.values, *values);
    }

    int ranks[Items];
    AW_NO_UNROLL
    for (int shift = bits.begin;; shift += DigitBits) {
      const int width = clamp(bits.end - shift, 0, DigitBits);
      Rank::rank(storage.rank, codes, ranks, [&](const Code& code) {
        return digit_of(rank_of(code), lesser(shift, key_bits - 1), width);
      });
      if (shift + DigitBits >= bits.end) break;
      move_to_ranks(storage.codes.slots, codes, ranks);
      if constexpr (Paired) {
        sync_block();  // Every thread has read its keys.
        move_to_ranks(storage.values.slots, *values, ranks);
      }
    }

    Codes::template scatter<Result>(storage.codes, codes, ranks);
    if constexpr (Paired) {
      sync_block();  // Every thread has read its keys.
      Values::template scatter<Result>(storage.values, *values, ranks);
    }
    detail::repeat<Code, Items>([&](int i) { keys[i] = RadixKey<Key>::decode(codes[i] ^ flip); });
  }

  // A scatter without the gaps and checks, which only a blocked result and a caller's ranks need.
  template <class T, int Count>
  static AW_DEVICE void move_to_ranks(Slots<T, Count>& slots, T (&items)[Items],
                                      const int (&ranks)[Items]) {
    detail::repeat<T, Items>([&](int i) { slots[ranks[i]] = items[i]; });
    sync_block();  // Shows each item to its new thread.
    for_each_place<T, WarpStriped, Block<Threads>, Items>(
        tile, [&](int i, int at) { items[i] = slots[at]; });
  }
};

}  // namespace anywarp
