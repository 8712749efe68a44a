// The first two phases of a level: count each tile's digits, and scan those counts over the tiles.
//
// The counts run on from one bucket into the next, since the difference of two running counts gives
// any bucket's own. So every block takes an equal range of tiles, however large the buckets are.
#pragma once

#include "device/sort/sample.h"

namespace anywarp::sort {

template <class Data>
struct Count {
 private:
  using Key = typename Data::Key;
  using Code = typename Data::Code;
  using Rule = DigitRule<Code>;
  using Shape = SplitShape<Data>;
  static constexpr int threads = Shape::threads, items = Shape::items, batch = Shape::batch;

 public:
  struct Storage {
    u32 counts[Shape::digits + warp_size];
    typename Sample<Data>::Storage sample;
  };

  const Data& data;
  const Plan& plan;
  const Level& level;

  // Counts one range of tiles. Level 0 has no queue yet: its one bucket is all `length` items.
  AW_DEVICE void run(Storage& storage, u32 range, u64 length) const {
    QueuedBucket* const queue = plan.buckets(level.depth);
    u32 at = range * level.tiles_in_range;
    const u32 end = lesser(at + level.tiles_in_range, level.tiles);
    u32 index = partition_point(1u, level.buckets,
                                [&](u32 i) { return queue[i].bucket.first_tile <= at; }) -
                1;
    if (thread_id() < Shape::digits) storage.counts[thread_id()] = 0;

    AW_NO_UNROLL
    for (; at < end; ++index) {
      Bucket bucket = {0, length, Side::primary, false, 0, 0, 0, level.tiles};
      if (level.depth > 0) bucket = queue[index].bucket;
      // The block that has a bucket's first tile stores what all find out.
      const bool reports = at == bucket.first_tile;
      if (reports && thread_id() == 0) report_start(queue[index], bucket);

      Rule rule = {};
      u32 sampled = 0;
      if (!bucket.is_known) {
        // The first tile travels while the sample is drawn.
        const ItemRange first = plan.items_of(bucket, at);
        if (thread_id() == 0) prefetch_items(data.keys.on(first.side), first.begin, first.count);
        const Sample<Data> sample{data, plan, level, bucket, storage.sample};
        rule = sample.choose(sampled, reports ? queue + index : nullptr);
      }
      u32 found = sampled;
      const u32 stop = lesser(end, bucket.end_tile);
      count_tiles(storage, bucket, index, rule, at, stop, found);
      at = stop;
      if (lane_id() == 0 && (found != sampled || (reports && warp_id() == 0))) {
        target::atomic_or(&queue[index].found, found);
      }
    }
  }

 private:
  AW_DEVICE void report_start(QueuedBucket& queued, const Bucket& bucket) const {
    if (level.depth == 0) queued.bucket = bucket;
    if constexpr (Data::has_words) {
      const u64 word = read(data.keys.on(bucket.side), bucket.begin);
      if (data.continues(word)) target::atomic_or(&queued.found, Found::continues);
    }
  }

  // Counts tiles `begin..end` of the bucket at `index`. As soon as half of a tile is counted, its
  // registers start to load that half of the next. So the first turn only loads.
  AW_DEVICE void count_tiles(Storage& storage, const Bucket& bucket, u32 index, const Rule& rule,
                             u32 begin, u32 end, u32& found) const {
    constexpr int half = div_ceil(items / 2, batch) * batch;
    const auto from = data.keys.on(bucket.side);
    Key keys[items] = {};
    ItemRange range = {};
    AW_NO_UNROLL
    for (u32 at = begin; at <= end; ++at) {
      ItemRange next = {};
      if (at < end && !bucket.is_known) next = plan.items_of(bucket, at);
      const auto share = warp_share<threads>(range), coming = warp_share<threads>(next);
      if (range.count > 0 && (found & Found::unordered) != Found::unordered) {
        found |= compare(keys, bucket, range, share);
      }
      const u64 own = next.begin + coming.first + lane_id();
      const int left = coming.count - lane_id();
      sync_block();  // The last tile's counts have been read.
      AW_UNROLL
      for (int first = 0; first < items; first += batch) {
        if (first < stripes_of<threads>(range)) {
          u32 digits[batch];
          rule.find(storage.sample.tree, share, data.order, keys, first, Shape::digits, digits);
          AW_UNROLL
          for (u32 digit : digits) target::atomic_add(storage.counts + digit, 1);
        }
        if (first + batch != half && first + batch < items) continue;
        AW_UNROLL
        for (int i = 0; i < items; ++i) {
          const bool is_free = (i < half) == (first < half);
          if (is_free && i * warp_size < left) keys[i] = read(from, own + i * warp_size);
        }
      }
      range = next;
      if (at == begin) continue;
      sync_block();  // Shows the counts.
      const int digit = thread_id();
      if (digit < plan.digits) plan.tile_count(at - 1, digit) = storage.counts[digit];
      if (digit == 0) plan.bucket_of_tile[at - 1] = index;
    }
  }

  // What the warp finds between each of its items and the one before.
  AW_DEVICE u32 compare(const Key (&keys)[items], const Bucket& bucket, ItemRange range,
                        Stripes<warp_size> share) const {
    const int first = lesser(share.first, range.count - 1), left = share.count - lane_id();
    const bool starts_bucket = range.begin + first == bucket.begin;
    const u64 before = range.begin + first - !starts_bucket;
    Code previous = data.order.encode(read(data.keys.on(range.side), before));
    bool rises = false, falls = false, ties = false;
    Code codes[batch];
    AW_UNROLL
    for (int i = 0; i < items; ++i) {
      if (i % batch == 0) encode_batch(data.order, keys, i, codes);
      const Code code = codes[i % batch], neighbour = shuffle_previous(code, previous);
      const bool counts = (i * warp_size < left) & (i > 0 || lane_id() > 0 || !starts_bucket);
      rises |= counts & (neighbour < code), falls |= counts & (code < neighbour);
      ties |= Data::stable & counts & (neighbour == code);
      previous = code;
    }
    return Found::in_warp(rises * Found::rises | falls * Found::falls | ties * Found::ties);
  }
};

// Fills in `range_prefixes`, an exclusive scan down each column of a table of ranges by digits. A
// task takes `width` columns, and each thread a *strip* of consecutive ranges in one column. The
// more ranges there are, the fewer columns a task takes, which keeps the strips short.
template <int Threads>
struct ScanCounts {
  struct Storage {
    u64 strip_totals[Threads];
  };

  const Plan& plan;
  const Level& level;

  AW_DEVICE u32 tasks() const { return plan.digits >> width_bits(); }

  AW_DEVICE void run(Storage& storage, u32 task) const {
    const int width = 1 << width_bits(), column = thread_id() & (width - 1);
    const u32 digit = task * width + column;
    const u32 strip = thread_id() >> width_bits(), ranges = level.ranges();
    const u32 length = div_ceil(ranges, Threads >> width_bits());
    const u32 begin = strip * length, end = lesser(begin + length, ranges);

    u64 sum = 0;
    for_each_total(begin, end, digit, [&](u32, u32 total) { sum += total; });
    storage.strip_totals[thread_id()] = sum;
    sync_block();  // Shows each strip's total to the later strips.
    sum = 0;
    AW_NO_UNROLL
    for (u32 i = 0; i < strip; ++i) sum += storage.strip_totals[i * width + column];
    for_each_total(begin, end, digit, [&](u32 range, u32 total) {
      plan.range_prefix(range, digit) = sum;
      sum += total;
    });
  }

 private:
  static constexpr int batch = 8;

  AW_DEVICE int width_bits() const {
    return greater(bit_length(plan.digits - 1) - bit_length((level.ranges() - 1) / batch), 3);
  }

  // Reads a batch at a time, to have its loads in flight together.
  template <class Visit>
  AW_DEVICE void for_each_total(u32 begin, u32 end, u32 digit, Visit visit) const {
    AW_NO_UNROLL
    for (u32 first = begin; first < end; first += batch) {
      u32 totals[batch];
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const u32 end_tile = lesser(lesser(first + i + 1, end) * level.tiles_in_range, level.tiles);
        totals[i] = plan.tile_count(end_tile - 1, digit);
      }
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < end) visit(first + i, totals[i]);
      }
    }
  }
};

}  // namespace anywarp::sort
