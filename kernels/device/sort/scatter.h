// The last phase of a level: move each tile's items to the other side, in the order of a digit,
// and queue the smaller buckets that result.
//
// The counts say where everything goes, so no tile waits for another. A tile is ordered in shared
// memory first, so that neighbouring threads write neighbouring items.
#pragma once

#include "block/digit_sort.h"
#include "device/sort/plan.h"

namespace anywarp::sort {

// What the count has shown that a bucket needs: nothing more, as its codes are equal; a count of
// another digit, in the next level; or a scatter by the digit that was counted.
enum class Step { copy_back, count_again, split };

// A count costs a third of a split, so it pays to count again if half the digit's bits were
// constant.
AW_DEVICE Step step_for(const QueuedBucket& queued) {
  if (queued.found_top == 0) return Step::copy_back;
  if (queued.found_top > queued.bucket.top) return Step::count_again;
  const bool wasted = queued.found_top + digit_bits / 2 <= queued.bucket.top;
  return wasted && queued.bucket.digit().shift() > 0 ? Step::count_again : Step::split;
}

// Queues a bucket's children: for the next level, or as groups if they have at most `Capacity`
// items.
template <int Threads, int Tile, int Capacity>
struct QueueBuckets {
  struct Storage {
    u64 starts[digits + 1];
    typename BlockScan<u64, Threads>::Storage scan;
  };

  const Plan& plan;
  const Level& level;

  AW_DEVICE void run(Storage& storage, const QueuedBucket& queued) const {
    const Bucket& bucket = queued.bucket;
    const Step step = step_for(queued);
    const auto add = [&](u64 start, u64 size, Side side, u32 top) {
      const u64 begin = bucket.begin + start;
      plan.add_bucket<Tile>(level.depth + 1, begin, size, side, plan.wants(begin, size) ? top : 0,
                            step == Step::count_again ? bucket.scale : Scale::linear);
    };
    if (step == Step::copy_back) return;
    if (step == Step::count_again || bucket.digit().shift() == 0) {
      // The bucket stays whole: unmoved, or sorted by its last digit.
      if (thread_id() > 0) return;
      if (step == Step::count_again) return add(0, bucket.size, bucket.side, queued.found_top);
      return add(0, bucket.size, other(bucket.side), 0);
    }

    const int digit = thread_id();
    u64 size = 0;
    if (digit < digits) {
      size = level.count_before(plan, bucket.end_tile<Tile>(), digit) -
             level.count_before(plan, bucket.first_tile, digit);
    }
    const u64 start = BlockScan<u64, Threads>::exclusive(storage.scan, size, 0, Plus{}).value;
    if (digit < digits) storage.starts[digit] = start;
    if (digit == 0) storage.starts[digits] = bucket.size;
    sync_block();  // Shows where each digit starts.
    if (digit >= digits) return;
    if (size > Capacity) {
      return add(start, size, other(bucket.side), bucket.digit().top_within(digit));
    }

    // Small buckets join into the widest aligned span of digits that fits. With a capacity of 100,
    // and 30, 40, 50 and 60 items in digits 0 to 3, the groups are {0, 1}, {2} and {3}. Being
    // aligned, a group's codes share a prefix and use the whole range below it, which suits
    // `BlockBinSort`.
    const auto span_size = [&](int span) {
      return storage.starts[(digit & -span) + span] - storage.starts[digit & -span];
    };
    int span = 1;
    while (span_size(2 * span) <= Capacity) span *= 2;
    if (digit % span == 0 && span_size(span) > 0) {
      plan.add_group({bucket.begin + start, int(span_size(span)), other(bucket.side)});
    }
  }
};

template <class Data, int Threads, int Items>
struct Scatter {
  static constexpr int tile = Threads * Items;

 private:
  using Key = typename Data::Key;
  using Value = typename Data::StagedValue;
  using Team = Block<Threads>;
  using DigitSort = BlockDigitSort<Threads, Items, digit_bits>;

  // For each place in the ordered tile, `digit << source_bits | source`: the digit of the item that
  // belongs there, and where in the tile that item was.
  static constexpr int source_bits = 16;
  struct Ordering {
    u32 entries[tile];
    typename DigitSort::Storage sort;
  };

 public:
  struct Storage {
    union {
      Slots<Key, tile> keys;
      Slots<Value, tile> values;
    };
    Conditional<Data::stable, Ordering, u32[digits]> order;

    // For each digit, what turns a place in the ordered tile into one in the output.
    u64 offsets[digits];
    typename BlockScan<u64, Threads>::Storage scan;
  };

  const Data& data;
  const Plan& plan;
  const Level& level;

  AW_DEVICE void run(Storage& storage, const QueuedBucket& queued, u32 at) const {
    const Bucket& bucket = queued.bucket;
    const ItemRange range = bucket.tile<tile>(at);
    const Step step = step_for(queued);
    if (step == Step::copy_back && bucket.side == Side::scratch) {
      copy_back<Threads, Items>(data.keys(), range);
      if constexpr (Data::has_values) copy_back<Threads, Items>(data.values(), range);
    }
    if (step != Step::split) return;

    // Loads come back in order. So the counts go first, and are scanned while the keys arrive.
    const u64 sizes = load_counts(storage, bucket, at);
    Key keys[Items];
    load<WarpStriped, Threads>(data.keys(), range, keys);
    const u32 start = find_offsets(storage, sizes);
    if constexpr (Data::stable) {
      move_in_order(storage, keys, range, bucket.digit());
    } else {
      if (thread_id() < digits) storage.order[thread_id()] = start;
      sync_block();  // Shows the cursors.
      move_keys(storage, keys, range, bucket.digit().shift());
    }
  }

 private:
  AW_DEVICE u32 digit(const Key& key, int shift) const {
    return digit_of(data.order.encode(key), shift, digit_bits);
  }

  // Thread `d` gets two counts of digit `d` in one word, so that one scan serves both: the bucket's
  // above bit 16, and the tile's below. `offsets[d]` starts as the bucket's start plus the digit's
  // items in the bucket's earlier tiles.
  AW_DEVICE u64 load_counts(Storage& storage, const Bucket& bucket, u32 at) const {
    static_assert(tile < 1 << 16);
    const int digit = thread_id();
    if (digit >= digits) return 0;
    const auto before = [&](u32 tile) { return level.count_before(plan, tile, digit); };
    const u64 base = before(bucket.first_tile), here = before(at);
    const u64 sizes = (before(bucket.end_tile<tile>()) - base) << 16 | u16(before(at + 1) - here);
    storage.offsets[digit] = bucket.begin + here - base;
    return sizes;
  }

  // Completes `offsets`, and tells each digit's thread where its digit starts in the ordered tile.
  static AW_DEVICE u32 find_offsets(Storage& storage, u64 sizes) {
    const u64 starts = BlockScan<u64, Threads>::exclusive(storage.scan, sizes, 0, Plus{}).value;
    const u32 start = u16(starts);
    if (thread_id() < digits) storage.offsets[thread_id()] += (starts >> 16) - start;
    return start;
  }

  // Equal codes mean equal keys here, so they may come out in any order.
  AW_DEVICE void move_keys(Storage& storage, const Key (&keys)[Items], ItemRange range,
                           int shift) const {
    claim_places<Threads, Items, Claims::pooled>(
        storage.order, range.count, [&](int i) { return digit(keys[i], shift); },
        [&](int i, u32 place) { storage.keys[place] = keys[i]; });
    sync_block();  // Shows the ordered keys.
    const auto to = data.keys().on(other(range.side));
    for_each_striped<Threads>(range.count, [&](u32 place) {
      const Key key = storage.keys[place];
      to.put(storage.offsets[digit(key, shift)] + place, key);
    });
  }

  AW_DEVICE void move_in_order(Storage& storage, const Key (&keys)[Items], ItemRange range,
                               Digit rule) const {
    stage(storage.keys, keys);
    u32 own_digits[Items];
    rule.with<typename Data::Code, Data::stable>([&](auto digit) {
      AW_UNROLL
      for (int i = 0; i < Items; ++i) own_digits[i] = digit(data.order.encode(keys[i]));
    });
    const auto digit_at = [&](int i) { return own_digits[i]; };
    const u32 first = WarpStriped<Team, Items>::place(0);
    const auto entry_at = [&](int i) {
      return (digit_at(i) << source_bits) + first + i * warp_size;
    };
    // Its barriers also show the keys and the offsets.
    DigitSort::sort(storage.order.sort, storage.order.entries, entry_at, digit_at, Less{},
                    range.count);
    [[maybe_unused]] Value values[Items];
    if constexpr (Data::stages_values) load<WarpStriped, Threads>(data.values(), range, values);
    write(storage, data.keys(), range, [&](int source) { return storage.keys[source]; });
    if constexpr (Data::stages_values) {
      sync_block();  // The keys have been read.
      stage(storage.values, values);
      sync_block();  // Shows the values.
      write(storage, data.values(), range, [&](int source) { return storage.values[source]; });
    } else if constexpr (Data::has_values) {
      const auto from = data.values().on(range.side);
      write(storage, data.values(), range,
            [&](int source) { return read(from, range.begin + source); });
    }
  }

  template <class T>
  static AW_DEVICE void stage(Slots<T, tile>& staged, const T (&items)[Items]) {
    T* const own = &staged[WarpStriped<Team, Items>::place(0)];
    AW_UNROLL
    for (int i = 0; i < Items; ++i) own[i * warp_size] = items[i];
  }

  template <class Columns, class ItemAt>
  static AW_DEVICE void write(Storage& storage, const DoubleBuffer<Columns>& columns,
                              ItemRange range, ItemAt item_at) {
    const Columns to = columns.on(other(range.side));
    for_each_striped<Threads>(range.count, [&](u32 place) {
      const u32 entry = storage.order.entries[place];
      to.put(storage.offsets[entry >> source_bits] + place, item_at(u16(entry)));
    });
  }
};

}  // namespace anywarp::sort
