// Reduces each segment, in one launch that reads each item and each offset once.
//
// Items and segment ends are two sorted lists, and merge path cuts their merge into one equal share
// for each warp (after Merrill and Garland's sparse product, 2016). So time follows items plus
// segments, whatever the lengths. A warp walks its share alone, a chunk of items at a time. A chunk
// in which no segment ends is simply summed; any other is scanned, and each segment that ends there
// picks up its sum. Only a share's first segment may have begun in others, and one look-back at the
// very end brings it their sums. The shares depend on the lengths alone, so floats repeat.
#pragma once

#include "device/reduce.h"
#include "device/runs.h"
#include "device/segments/chunk.h"
#include "device/segments/offsets.h"
#include "tuning/segments.h"

namespace anywarp::segments {

// A place in the merge: the next item, and the next segment to end.
struct Cut {
  u64 item, segment;
};

// `total * share / shares`, without overflow.
AW_DEVICE u64 part_of(u64 total, u32 share, u32 shares) {
  const u64 each = total / shares;
  return each * share + (total - each * shares) * share / shares;
}

// Bad offsets give cuts that are in range and in any order. Every segment is still in some share.
template <class Offsets>
struct Path {
  static constexpr u64 weight = tuning::segment_weight;

  const Offsets& offsets;
  u64 count, first, last;

  static AW_DEVICE Path over(const Offsets& offsets, u64 count, u64 len) {
    const u64 first = lesser(offsets.at(0), len);
    return {offsets, count, first, clamp(offsets.at(count), first, len)};
  }

  // Where share `share` of `shares` starts and ends. A whole warp calls: each lane probes a place
  // in each of the two searches, whose waits overlap. An end moves back to a multiple of `Align`
  // if that passes no offset.
  template <int Align>
  AW_DEVICE void cut(u32 share, u32 shares, Cut (&ends)[2]) const {
    const u64 total = last - first + weight * count;
    const u64 goals[2] = {first + part_of(total, share, shares),
                          first + part_of(total, share + 1, shares)};
    u64 segments[2] = {};
    // Each search's answer is less than `span` past its segment.
    AW_NO_UNROLL
    for (u64 span = count + 1; span > 1;) {
      span = div_ceil(span, warp_size);
      bool ended[2];
      AW_UNROLL
      for (int i = 0; i < 2; ++i) {
        const u64 next = segments[i] + (lane_id() + 1) * span;
        ended[i] = (next <= count) & (offset(lesser(next, count)) + weight * (next - 1) < goals[i]);
      }
      AW_UNROLL
      for (int i = 0; i < 2; ++i) segments[i] += lowest_lane(ballot(!ended[i])) * span;
    }
    AW_UNROLL
    for (int i = 0; i < 2; ++i) {
      const u64 item = goals[i] - lesser(goals[i], weight * segments[i]);
      ends[i] = {clamp(item / Align * Align, offset(segments[i]), last), segments[i]};
    }
  }

 private:
  AW_DEVICE u64 offset(u64 i) const { return clamp(offsets.at(i), first, last); }
};

// With `Indexed`, sums are pairs whose index is to count from the start of its segment.
template <class Input, class Offsets, class Op, class Output, bool Indexed>
struct Reduce {
  using T = typename Input::Item;
  using Sum = Option<T>;
  // Indices are not loaded, so pairs get twice the registers to keep as many loads in flight.
  using Tiling =
      Tile<tuning::SegmentedReduce, greater(Input::bytes, sizeof(T) >> Indexed), Input::widest>;
  static constexpr int threads = Tiling::threads, tile = Tiling::size;
  static constexpr int blocks = greater(Tiling::blocks - Indexed, 1);

 private:
  static constexpr int items = Tiling::items, width = Tiling::width, stride = Tiling::stride;
  static constexpr int chunk = Tiling::warp_items;
  using Sums = ChunkSums<T, Tiling>;

 public:
  struct Storage {
    typename Sums::Storage chunks[Tiling::warps];
    // For each warp: what it has of its first segment, and of the one that it leaves open.
    Slots<Sum, Tiling::warps> firsts;
    Slots<RunSum<Sum, u32>, Tiling::warps> lasts;
    u32 ticket;
  };

  Input input;
  Offsets offsets;
  Op op;
  Output output;
  Start<T> start;
  Fault too_short;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    const u64 len = input.open(), count = offsets.open();
    op.open();
    if (count == 0 || !open_for(output, count, too_short)) return;
    const u32 grid = blocks_in_grid(), shares = grid * Tiling::warps;
    // Memory would idle during the searches. Unless lengths are skewed, some share starts here.
    const u64 likely = part_of(len, block_id() * Tiling::warps + warp_id(), shares);
    if (lane_id() == 0) prefetch_items(input, likely / stride * stride, chunk);
    const auto path = Path<Offsets>::over(offsets, count, len);
    const u32 index = board.block_ticket(grid, storage.ticket);
    const u32 share = index * Tiling::warps + warp_id();
    Cut ends[2];
    path.template cut<stride>(share, shares, ends);
    const Cut from = ends[0], to = ends[1];

    const RunSum<Sum, u32> own = walk(storage, from, {greater(from.item, to.item), to.segment});
    if (lane_id() == 0) storage.lasts[warp_id()] = own;
    sync_block();  // Shows the warps' open sums to the first warp.
    const OnOptions<Op> add{op};
    if (warp_id() == 0) {
      const LookBack<RunSum<Sum, u32>> look_back{board, index, grid};
      look_back.hand_out(storage.lasts.data(), Tiling::warps, {}, OnRuns<OnOptions<Op>>{add});
    }
    sync_block();  // Shows each warp what came before it.
    if (lane_id() != 0 || own.heads == 0) return;
    Sum sum = storage.firsts[warp_id()];
    if (share > 0) sum = add(storage.lasts[warp_id()].sum, sum);
    put(from.segment, offsets.at(from.segment), sum);
  }

 private:
  // Writes the sums of the segments that end in a share, but for the first.
  AW_DEVICE RunSum<Sum, u32> walk(Storage& storage, Cut from, Cut to) const {
    const OnOptions<Op> add{op};
    Cut at = from;
    u64 next_end = end_of(at.segment, to);
    Sum open = {};
    AW_NO_UNROLL
    do {
      // A short first chunk aligns the others.
      const int valid = lesser(to.item - at.item, chunk - at.item % stride);
      const u64 first = at.item + lane_id() * width, limit = at.item + valid;
      T loaded[items];
      if (valid == chunk) {
        input.template load<width, stride>(first, loaded);
      } else {
        load_each<width, stride>(input, first, loaded, valid - lane_id() * width);
      }

      if (valid == chunk && next_end > limit) {
        open = add(open, Sum{sum_chunk(loaded), true});
      } else {
        Sums sums{storage.chunks[warp_id()]};
        sums.clear(valid);
        const u64 closed = mark_ends(sums, at, valid, to, next_end);
        sums.scan(loaded, op);
        open = close(storage, sums, at, {limit, closed}, open, from.segment);
        at.segment = closed;
      }
      at.item = limit;
    } while (at.item < to.item);
    if (at.segment < to.segment) offsets.bad.raise(FaultKind::bad_offsets);
    return {at.segment > from.segment, open};
  }

  // A segment of a later share never ends.
  AW_DEVICE u64 end_of(u64 segment, Cut to) const {
    return segment < to.segment ? offsets.at(segment + 1) : ~u64(0);
  }

  // The sum of a whole chunk, in the first lane; the others get some sum of real items.
  AW_DEVICE T sum_chunk(const T (&loaded)[items]) const {
    constexpr int neighbours = Op::commutative ? items : width;
    T sum;
    detail::repeat<T, items / neighbours>([&](int run) {
      T own = loaded[run * neighbours];
      detail::repeat<T, neighbours - 1>(
          [&](int k) { own = append(op, own, loaded[run * neighbours + k + 1]); });
      own = WarpReduce<T>::reduce(own, op);
      if (run > 0) own = op(sum, own);
      sum = own;
    });
    return sum;
  }

  // Marks where segments end among the `valid` items from `at`. Returns the first segment that ends
  // after them, and sets `next_end` to where.
  AW_DEVICE u64 mark_ends(const Sums& sums, Cut at, int valid, Cut to, u64& next_end) const {
    int ended = warp_size;
    u64 ahead = end_of(at.segment + lane_id(), to);
    AW_NO_UNROLL
    for (; ended == warp_size; at.segment += ended) {
      // Reading a batch ahead also brings the next chunk's offsets into the cache.
      const u64 end = ahead;
      ahead = end_of(at.segment + warp_size + lane_id(), to);
      ended = lowest_lane(ballot(end > at.item + valid));
      const u32 place = u32(end - at.item);
      const bool repeats = shuffle_up(place, 1) == place && lane_id() > 0;
      if (lane_id() < ended && place < u32(valid) && !repeats) sums.mark(place);
      next_end = shuffle(end, lesser(ended, warp_size - 1));
    }
    return at.segment;
  }

  // Writes the sums of the segments that end in the chunk `at..past`, and returns that of the one
  // that goes on. The first of them all also has the items of `open`.
  AW_DEVICE Sum close(Storage& storage, const Sums& sums, Cut at, Cut past, Sum open,
                      u64 first_of_share) const {
    const OnOptions<Op> add{op};
    const auto place = [&](u64 offset) { return u32(clamp(offset, at.item, past.item) - at.item); };
    AW_NO_UNROLL
    for (u64 batch = at.segment; batch < past.segment; batch += warp_size) {
      const u64 segment = lesser(batch + lane_id(), past.segment - 1);
      const u64 begin = offsets.at(segment), end = offsets.at(segment + 1);
      Sum sum = sums.sum(place(begin), place(end), op);
      if (segment == batch + lane_id()) {
        if (begin > end) offsets.bad.raise(FaultKind::bad_offsets);
        if (lane_id() == 0) sum = add(open, sum);
        if (segment == first_of_share) {
          storage.firsts[warp_id()] = sum;
        } else {
          put(segment, begin, sum);
        }
      }
      open.present = false;
    }
    return add(open, sums.sum(place(offsets.at(past.segment)), u32(past.item - at.item), op));
  }

  AW_DEVICE void put(u64 segment, u64 begin, Sum sum) const {
    if constexpr (Indexed) sum.value.f0 -= begin;
    Sum total = {start.get(), start.given};
    if (sum.present) total = OnOptions<Op>{op}(total, sum);
    output.put(segment, total.value);
  }
};

}  // namespace anywarp::segments
