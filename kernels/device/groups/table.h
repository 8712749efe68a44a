// A block's hash table of groups, in shared memory.
//
// Groups are numbered as they arrive, and their keys and totals lie side by side in that order. An
// open-addressed index leads from a hash to a number. So no key is reserved, and a key has any
// width. The table may refuse a key, or fail to find one: the row is then passed on, and meets its
// group in the sort.
//
// While the groups are few, each total has a power of two of `copies`, so that threads meet neither
// at a total nor in a bank. Copy `c` of group `g` is total `g * copies + c`.
#pragma once

#include "block/storage.h"
#include "device/groups/totals.h"
#include "keys.h"
#include "warp/shuffle.h"
#include "warp/vote.h"

namespace anywarp::groups {

// Rows that are pairs of a key and a value, which `Op` combines.
template <class RowType, class Op>
struct Pairs {
  using Row = RowType;
  using Key = decltype(Row::f0);
  static constexpr bool has_values = true;

  static AW_DEVICE const Key& key(const Row& row) { return row.f0; }

  template <int N>
  struct Values {
    static constexpr bool retries = Totals<Op, N>::retries;

    Totals<Op, N> totals;

    // Starts so many copies of a total.
    AW_DEVICE void start(u32 first, u32 copies, const Row& row) {
      auto value = row.f1;
      AW_NO_UNROLL
      for (u32 at = first; at < first + copies; ++at, value = totals.neutral(value)) {
        totals.start(at, value);
      }
    }

    AW_DEVICE Row get(u32 at, const Key& key) const {
      Row row;
      row.f0 = key, row.f1 = totals.get(at);
      return row;
    }

    AW_DEVICE void add(u32 at, const Row& row) { totals.add(at, row.f1); }

    // The same for a whole warp, whose lanes first sum what they have for one total. Those with a
    // row pass `adds`, and an `at` below `end`. Returns whether more than two met anywhere.
    AW_DEVICE bool add_together(bool adds, u32 at, u32 end, const Row& row) {
      LaneMask peers = ballot(adds);
      AW_NO_UNROLL
      for (u32 bit = 0; 1u << bit < end; bit += 4) peers &= match<4>(at >> bit);
      if (!adds) peers = 0;
      const auto value = sum_peers(row.f1, peers);
      if (lowest_lane(peers) == lane_id()) totals.add(at, value);
      return any(count_lanes(peers) > 2);
    }
  };

 private:
  // Gives the first of `peers` the sum of their values. In each round those of even rank take the
  // value of the next, and the others drop out.
  template <class T>
  static AW_DEVICE T sum_peers(T value, LaneMask peers) {
    u32 rank = count_lanes(peers & lanes_below());
    AW_NO_UNROLL
    for (LaneMask later = peers & ~lanes_through(); any(later != 0); rank /= 2) {
      const T next = shuffle(value, later ? lowest_lane(later) : lane_id());
      if (later) value = Op{}(value, next);
      later &= ballot(rank % 2 == 0);
    }
    return value;
  }
};

// Rows that are keys alone.
template <class KeyType>
struct Keys {
  using Row = KeyType;
  using Key = KeyType;
  static constexpr bool has_values = false;

  static AW_DEVICE const Key& key(const Row& row) { return row; }

  template <int N>
  struct Values {
    static constexpr bool retries = false;

    AW_DEVICE void start(u32, u32, const Row&) {}
    AW_DEVICE Row get(u32, const Key& key) const { return key; }
    AW_DEVICE void add(u32, const Row&) {}
  };
};

// Parts of a key's hash that do not depend on each other.
struct Hash {
  u64 bits;

  template <class Key>
  static AW_DEVICE Hash of(const Key& key, u32 seed = 0) {
    return {hash_key(key, seed)};
  }

  AW_DEVICE u32 slot(u32 slots) const { return multiply_high(u32(bits >> 32), slots); }
  AW_DEVICE u32 partition(u32 partitions) const { return u32(bits >> 32) % partitions; }
  AW_DEVICE u32 tag() const { return u32(bits) & 0xffff0000; }
};

// `Rows` is `Pairs` or `Keys`. It takes about `Bytes`, or more if those would hold very few groups.
template <class Rows, int Bytes>
struct Table {
  using Row = typename Rows::Row;
  using Key = typename Rows::Key;

 private:
  static constexpr int fewest = 16, most_probes = 16;
  static constexpr int group_bytes =
      sizeof(Key) + sizeof(typename Rows::template Values<fewest>) / fewest + 2 * sizeof(u32);

 public:
  static constexpr int capacity = clamp(Bytes / group_bytes / fewest * fewest, fewest, 1 << 15);
  using Values = typename Rows::template Values<capacity>;

  // Whether `key` has a `group`. `seed` is the table's own, which the caller has at hand.
  AW_DEVICE bool find(const Key& key, u32 seed, u32& group) {
    const Hash hash = Hash::of(key, seed);
    u32 slot = hash.slot(homes), entry = index[slot];
    const u32 last = slot + (most_probes - 1);
    AW_NO_UNROLL
    while ((entry != 0) & ((entry ^ hash.tag()) > unnumbered) & (slot < last))
      entry = index[++slot];
    group = (entry ^ hash.tag()) - 1;
    return group < capacity && keys_tie(keys[group], key);
  }

  // Whether it made a new group of `row`. Of the threads that bring one new key, one does.
  AW_DEVICE bool insert(const Row& row, u32 copies) {
    const u32 room = capacity >> target::trailing_zeros(copies);
    if (target::peek(&count) >= room) return false;
    const Hash hash = Hash::of(Rows::key(row), seed);
    u32* slot = index + hash.slot(homes);
    AW_NO_UNROLL
    for (int probe = 0;; ++slot) {
      u32 entry = target::peek(slot);
      if (entry == 0) entry = atomic_compare_swap(slot, 0, hash.tag() | unnumbered);
      if (entry == 0) break;
      if ((entry ^ hash.tag()) <= unnumbered || ++probe == most_probes) return false;
    }
    const u32 group = atomic_add(&count, 1);
    if (group >= room) return false;
    keys[group] = Rows::key(row);
    values.start(group * copies, copies, row);
    atomic_swap(slot, hash.tag() | (group + 1));
    return true;
  }

  AW_DEVICE u32 size(u32 copies) const {
    return lesser(count, capacity >> target::trailing_zeros(copies));
  }

  // A group's key, with one copy of its total.
  AW_DEVICE Row row(u32 group, u32 at) { return values.get(at, keys[group]); }

  // The whole block calls. It leaves the groups' rows as they are.
  AW_DEVICE void clear(int threads) {
    AW_NO_UNROLL
    for (int slot = thread_id(); slot < homes + most_probes; slot += threads) index[slot] = 0;
    if (thread_id() == 0) count = 0, seed = 0x5bd1e995;
  }

  Values values;
  // With a constant, the compiler would keep a tile's hashes for a second look, and spill them.
  u32 seed;

 private:
  static constexpr int homes = 2 * capacity;
  static constexpr u32 unnumbered = 0xffff;

  Slots<Key, capacity> keys;
  // Zero, or a hash's tag in the high half, and in the low its group plus one or `unnumbered`.
  u32 index[homes + most_probes];
  u32 count;
};

}  // namespace anywarp::groups
