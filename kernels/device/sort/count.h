// The first two phases of a level: count each tile's digits, and scan those counts over the tiles.
//
// The counts run on from one bucket into the next, since the difference of two running counts gives
// any bucket's own. So every block takes an equal range of tiles, however large the buckets are.
#pragma once

#include "block/merge_path.h"
#include "block/reduce.h"
#include "device/sort/plan.h"
#include "functional.h"

namespace anywarp::sort {

template <class Data, int Threads, int Items>
struct Count {
  static constexpr int tile = Threads * Items;

  struct Storage {
    u32 counts[digits];
    typename BlockReduce<u32, Threads>::Storage reduce;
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
    if (thread_id() < digits) storage.counts[thread_id()] = 0;

    AW_NO_UNROLL
    for (; at < end; ++index) {
      const Bucket bucket = level.depth == 0 ? root(storage, length) : queue[index].bucket;
      if (level.depth == 0 && range == 0 && thread_id() == 0) queue->bucket = bucket;
      const Code sample = data.order.encode(read(data.keys().on(bucket.side), bucket.begin));
      Code varying(0);
      AW_NO_UNROLL
      for (const u32 stop = lesser(end, bucket.end_tile<tile>()); at < stop; ++at) {
        if (bucket.top > 0) count_tile(storage, bucket, at, sample, varying);
        sync_block();  // Shows the counts.
        if (thread_id() < digits) plan.tile_counts[at][thread_id()] = storage.counts[thread_id()];
        if (thread_id() == 0) plan.bucket_of_tile[at] = index;
      }
      const u32 top =
          BlockReduce<u32, Threads>::reduce(storage.reduce, u32(bit_length(varying)), Max{});
      if (thread_id() == 0) target::atomic_max(&queue[index].found_top, top);
    }
  }

 private:
  using Code = typename Data::Code;

  // Level 0's bucket. Its `top` is guessed from a sample, the same in every block, which spares
  // small keys a count of their empty top digit. If the guess is too low, the next level counts
  // again.
  AW_DEVICE Bucket root(Storage& storage, u64 length) const {
    const auto code_at = [&](u64 i) { return data.order.encode(read(data.keys().primary, i)); };
    const Code sample = code_at((length - 1) * (thread_id() + 1) / Threads);
    const u32 top = bit_length(code_at(0) ^ sample);
    const u32 guess = BlockReduce<u32, Threads>::all_reduce(storage.reduce, top, Max{});
    return {
        0, length, 0, Side::primary, greater(guess, digit_bits), scale_for(storage, sample, guess)};
  }

  // A crowded scale if most of the threads' samples have the first linear digit, or the last.
  AW_DEVICE Scale scale_for(Storage& storage, const Code& sample, u32 top) const {
    if (!Data::stable || top < Digit::fewest_scaled_bits) return Scale::linear;
    const u32 digit = digit_of(sample, top - digit_bits, digit_bits);
    sync_block();  // The last sum has been read.
    const u32 ends = BlockReduce<u32, Threads>::all_reduce(
        storage.reduce, u32(digit == digits - 1) << 16 | u32(digit == 0), Plus{});
    if (u16(ends) > Threads / 2) return Scale::crowded_low;
    return ends >> 16 > Threads / 2 ? Scale::crowded_high : Scale::linear;
  }

  AW_DEVICE void count_tile(Storage& storage, const Bucket& bucket, u32 at, const Code& sample,
                            Code& varying) const {
    const ItemRange items = bucket.tile<tile>(at);
    typename Data::Key keys[Items];
    load<WarpStriped, Threads>(data.keys(), items, keys);
    sync_block();  // The last tile's counts have been read.
    bucket.digit().with<Code, Data::stable>([&](auto digit) {
      for_each_stripe<WarpStriped, Threads, Items>(items.count, [&](int i) {
        const Code code = data.order.encode(keys[i]);
        varying = varying | (code ^ sample);
        target::atomic_add(storage.counts + digit(code), 1);
      });
    });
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

  AW_DEVICE u32 tasks() const { return digits >> width_bits(); }

  AW_DEVICE void run(Storage& storage, u32 task) const {
    const int width = 1 << width_bits(), column = thread_id() & (width - 1);
    const int digit = task * width + column;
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
      plan.range_prefixes[range][digit] = sum;
      sum += total;
    });
  }

 private:
  static constexpr int batch = 8;

  AW_DEVICE int width_bits() const {
    return greater(digit_bits - bit_length((level.ranges() - 1) / batch), 3);
  }

  // Reads a batch at a time, to have its loads in flight together.
  template <class Visit>
  AW_DEVICE void for_each_total(u32 begin, u32 end, int digit, Visit visit) const {
    AW_NO_UNROLL
    for (u32 first = begin; first < end; first += batch) {
      u32 totals[batch];
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        const u32 end_tile = lesser(lesser(first + i + 1, end) * level.tiles_in_range, level.tiles);
        totals[i] = plan.tile_counts[end_tile - 1][digit];
      }
      AW_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < end) visit(first + i, totals[i]);
      }
    }
  }
};

}  // namespace anywarp::sort
