// Copies ranges of any lengths, in time that follows their total.
//
// Laid end to end, the ranges' items are cut into one equal share for each warp. A warp searches
// once for its first range and then walks on, with the next range in each lane.
#pragma once

#include "device/copy.h"
#include "device/merge/search.h"
#include "iter/slice.h"

namespace anywarp {

// `Ranges` yields where each starts: in `source`, then in `places`.
template <class Source, class Ranges, class Places>
struct CopyRanges {
  using T = typename Source::Item;
  using Tiling = typename Copy<Source, Places>::Tiling;
  static constexpr int threads = Tiling::threads, tile = Tiling::size, blocks = Tiling::blocks;
  using Storage = NoStorage;

  Source source;
  Ranges ranges;
  // The running totals of their lengths.
  Slice<u64> ends;
  Places places;
  Fault fault;

  AW_DEVICE void run(Storage&) {
    const u64 len = source.open(), room = places.open(), count = ranges.open();
    const u64 total = count > 0 ? read(ends, count - 1) : 0;
    if (total > room) return fault.raise(FaultKind::too_many_copies);
    const u64 share = div_ceil(total, blocks_in_grid() * tile) * chunk;
    u64 at = (block_id() * Tiling::warps + warp_id()) * share, range = count;
    const u64 stop = lesser(at + share, total);
    while (at < stop) {
      if (range >= count || read(ends, range) <= at) range = range_of(at, count);
      const u64 own = lesser(range + lane_id(), count - 1), end = read(ends, own);
      const u64 begin = own > 0 ? read(ends, own - 1) : 0;
      const auto starts = read(ranges, own);
      const auto fits = [&](u64 start, u64 limit) {
        return end - begin <= limit - lesser(limit, start);
      };
      if (any(!fits(starts.f0, len) || !fits(starts.f1, room))) {
        return fault.raise(FaultKind::index_out_of_range);
      }
      const Move move = {starts.f0 - begin, starts.f1 - begin, lesser(end, stop)};
      const u64 reached = copy_chunks(shuffle(move, 0), at);
      at = reached > at ? reached : copy_mixed(move, at);
      range += count_lanes(ballot(end <= at));
    }
  }

 private:
  static constexpr int items = Tiling::items, width = Tiling::width, stride = Tiling::stride;
  static constexpr int chunk = Tiling::warp_items;

  // The items of one range: each `at` below `end` goes from `from + at` to `to + at`.
  struct Move {
    u64 from, to, end;
  };

  AW_DEVICE u64 range_of(u64 at, u64 count) const {
    const auto holds = [&](u64 i) { return read(ends, i) <= at; };
    const auto [low, more] = merge::narrow(count - 1, [&](u64 i) {
      const bool is_before = holds(i);
      return merge::Verdicts{is_before, is_before};
    });
    return low + count_lanes(ballot(lane_id() < more && holds(low + lane_id())));
  }

  // Copies whole chunks of one range as vectors, if it is aligned. Returns how far it came.
  AW_DEVICE u64 copy_chunks(Move move, u64 at) const {
    if (((move.from + at) | (move.to + at)) % width != 0) return at;
    AW_NO_UNROLL
    for (; at + chunk <= move.end; at += chunk) {
      T loaded[items];
      load_all<width, stride>(source, move.from + at + lane_id() * width, loaded);
      places.template store<width, stride>(move.to + at + lane_id() * width, loaded);
    }
    return at;
  }

  // Copies up to a chunk from the lanes' ranges, an item for each lane at a time.
  AW_DEVICE u64 copy_mixed(Move own, u64 at) const {
    const u32 reach = lesser(own.end - at, chunk), first_reach = shuffle(reach, 0);
    // Much of one range goes by itself, which spares the searches.
    const u32 valid = first_reach >= chunk / 2 ? first_reach : shuffle(reach, warp_size - 1);
    T loaded[items];
    int owners[items];
    detail::repeat<T, items>([&](int k) {
      if (u32(k * warp_size) >= valid) return;
      const u32 offset = k * warp_size + lane_id();
      int owner = 0;
      AW_NO_UNROLL
      for (int half = valid > first_reach ? warp_size / 2 : 0; half > 0; half /= 2) {
        if (shuffle(reach, owner + half - 1) <= offset) owner += half;
      }
      const u64 from = shuffle(own.from, owners[k] = owner) + at + offset;
      if (offset < valid) source.get(from, loaded[k]);
    });
    detail::repeat<T, items>([&](int k) {
      if (u32(k * warp_size) >= valid) return;
      const u32 offset = k * warp_size + lane_id();
      const u64 to = shuffle(own.to, owners[k]) + at + offset;
      if (offset < valid) places.put(to, loaded[k]);
    });
    return at + valid;
  }
};

}  // namespace anywarp
