// Brings one tile of a merge of sorted runs into shared memory. The tile is made of one range of
// each run, and `device/merge/cut.h` has found where those start.
//
// A `Runs` type has `ways`, the number of runs in a merge, and `open(tile)`, which gives the merge
// that a tile belongs to. That has `length(way)`, `at(way, index)`, its `total` length, the
// `origin` of its output, and the tile's `index` in it.
//
// Unsorted runs, or a comparator that is no order, give cuts that cross. They are clamped, so that
// every access stays inside its run, and every item of the output is some item of the input.
// Runs with `detects_loss` also have a flag `crossed`, which is then set.
#pragma once

#include "block/merge_path.h"
#include "block/storage.h"
#include "iter/concept.h"
#include "tuning/chosen.h"

namespace anywarp::merge {

// A tile's ranges. That of run `w` starts at `begins[w]`, and lies in shared memory at
// `bounds[w]..bounds[w + 1]`.
template <int Ways>
struct TileRanges {
  u64 begins[Ways];
  int bounds[Ways + 1];
  // Whether a cut lies after the next tile's.
  bool crossed;
};

// `cuts` are the tile's own, and the tile is not empty. A merge of one tile reads none.
template <int Ways, class Merge>
AW_DEVICE TileRanges<Ways> find_ranges(const Merge& merge, const u64* cuts, int tile) {
  const u64 left = merge.total - merge.index * tile;
  const int count = lesser(left, tile);
  TileRanges<Ways> found;
  found.bounds[0] = 0;
  found.crossed = false;
  AW_UNROLL
  for (int way = 0; way < Ways; ++way) {
    const u64 begin = merge.index > 0 ? cuts[way] : 0;
    const u64 end = left > u64(tile) ? cuts[Ways + way] : merge.length(way);
    found.begins[way] = begin;
    found.crossed |= end < begin;
    found.bounds[way + 1] =
        found.bounds[way] + (begin < end ? lesser(end - begin, count - found.bounds[way]) : 0);
  }
  return found;
}

// Each warp reads one part of the tile, which mostly lies in one run: it then skips the others.
template <int Threads, int Items, int Ways, class Merge, class Item>
AW_DEVICE void load_ranges(const Merge& merge, const TileRanges<Ways>& ranges, Item* slots) {
  constexpr int lanes = lesser(Threads, warp_size);
  const int part = warp_id() * lanes * Items, first = part + lane_id();
  Item items[Items];
  detail::repeat<Item, Ways>([&](int way) {
    const int low = ranges.bounds[way], high = ranges.bounds[way + 1];
    if (lane_id() >= lanes || high <= part || low >= part + lanes * Items) return;
    const u64 from = ranges.begins[way] + (first - low);
    const auto load = [&](int i) { items[i] = merge.at(way, from + i * lanes); };
    if (low <= part && part + lanes * Items <= high) return detail::repeat<Item, Items>(load);
    detail::repeat<Item, Items>([&](int i) {
      if (u32(first - low + i * lanes) < u32(high - low)) load(i);
    });
  });
  if (lane_id() < lanes) {
    detail::repeat<Item, Items>([&](int i) { slots[first + i * lanes] = items[i]; });
  }
  sync_block();  // Shows the ranges to the threads that merge them.
}

// `load_ranges`, and whether the caller finds its `Items` of the tile in order. If every thread
// of every tile does, the tiles cover each run once, and each item has been compared with the one
// before it.
template <int Threads, int Items, class Merge, class Item, class Less>
AW_DEVICE bool load_sorted(const Merge& merge, const TileRanges<2>& ranges, Item* slots,
                           Less& less) {
  const int middle = ranges.bounds[1], count = ranges.bounds[2], thread = thread_id();
  // The item before a range belongs to an earlier tile. Two threads fetch those with the rest.
  const int low = thread == 0 ? 0 : middle, high = thread == 0 ? middle : count;
  const u64 begin = thread == 0 ? ranges.begins[0] : ranges.begins[1];
  const bool follows = thread < 2 && low < high && begin > 0;
  Item before;
  if (follows) before = merge.at(thread, begin - 1);
  load_ranges<Threads, Items>(merge, ranges, slots);

  int descents = ranges.crossed + (follows && less(slots[low], before));
  const int first = thread * Items, pairs = lesser(count - 1 - first, Items);
  if (pairs == Items) {
    Item own[Items + 1];
    detail::repeat<Item, Items + 1>([&](int i) { own[i] = slots[first + i]; });
    detail::repeat<Item, Items>([&](int i) { descents += less(own[i + 1], own[i]); });
  } else {
    AW_NO_UNROLL
    for (int i = 0; i < pairs; ++i) descents += less(slots[first + i + 1], slots[first + i]);
  }
  // Where the two ranges meet, a descent is no fault.
  if (first < middle && middle <= first + pairs) descents -= less(slots[middle], slots[middle - 1]);
  return descents == 0;
}

// Writes the first `count` of `slots` to `output`, from index `first` on.
template <int Threads, int Tile, class Item, class Output>
AW_DEVICE void store_slots(const Item* slots, int count, const Output& output, u64 first) {
  const int thread = thread_id();
  const auto store = [&](int skip) { output.put(first + thread + skip, slots[thread + skip]); };
  constexpr int batch = 4;
  int done = 0;
  if (count == Tile) {
    detail::repeat<Item, Tile / Threads>([&](int i) { store(i * Threads); });
    done = Tile / Threads * Threads;
  }
  AW_NO_UNROLL
  for (; done + batch * Threads <= count; done += batch * Threads) {
    detail::repeat<Item, batch>([&](int i) { store(done + i * Threads); });
  }
  AW_NO_UNROLL
  for (; thread + done < count; done += Threads) store(done);
}

// The two inputs of a merge or a set operation.
template <class Left, class Right>
struct TwoRuns {
  using Item = typename Left::Item;
  static constexpr int ways = 2;
  static constexpr bool detects_loss = false;

  Left left;
  Right right;

  struct Merge {
    using Item = TwoRuns::Item;
    static constexpr u64 origin = 0;

    const TwoRuns& runs;
    u64 left_length, total, index;

    AW_DEVICE u64 length(int way) const { return way == 0 ? left_length : total - left_length; }
    AW_DEVICE Item at(int way, u64 i) const {
      return way == 0 ? read(runs.left, i) : read(runs.right, i);
    }

    // Prefetches the ranges of a later tile, from the `cuts` of all. One thread calls.
    AW_DEVICE void prefetch(const u64* cuts, u32 tile) const {
      const u64 later = index + items_ahead<tuning::prefetch_kib, sizeof(Item)>() / tile;
      if (later == index || (later + 1) * tile >= total) return;
      const u64 left = cuts[2 * later];
      const u32 lefts = lesser(cuts[2 * later + 2] - left, u64(tile));
      prefetch_items(runs.left, left, lefts);
      prefetch_items(runs.right, later * tile - left, tile - lefts);
    }
  };

  AW_DEVICE Merge open(u64 tile) {
    const u64 left_length = left.open();
    return {*this, left_length, left_length + right.open(), tile};
  }
};

}  // namespace anywarp::merge
