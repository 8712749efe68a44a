// Set operations on two sorted inputs, in one pass: a merge that drops some of its items.
//
// Inputs may repeat items. The `n`th copy on the left is matched with the `n`th on the right, if
// there is one. The merge puts all the left copies first, so in a thread's *group* of equal items
// the matched ones are the first few of each side. Only its first and last groups can have copies
// in other threads.
#pragma once

#include "bits.h"
#include "block/scan.h"
#include "device/look_back.h"
#include "device/merge/cut.h"
#include "device/merge/tile.h"
#include "functional.h"

namespace anywarp::merge {

// Which items an operation keeps. Matched right items never are.
struct Keep {
  Bool matched_left, lone_left, lone_right;
};

// A thread's merged items, with a bit for each: the first of each group, and those of each input.
// `surplus` is how many more left copies than right ones the first group has in earlier threads.
struct Groups {
  u32 heads, lefts, rights;
  i64 surplus;

  // Flags the items that have a match, except left ones whose match is in a later thread.
  AW_DEVICE u32 matched() const {
    const int first_lefts = target::count_ones(lefts & low_bits<u32>(end_of(0)));
    const int partners = clamp(surplus + first_lefts, i64(0), i64(32));
    u32 flags = rights & low_bits<u32>(lesser(first_lefts + partners, end_of(0)));

    // A group with copies from both sides has a *turn*: a right item that follows a left one.
    AW_NO_UNROLL
    for (u32 turns = rights & lefts << 1 & ~heads; turns; turns &= turns - 1) {
      const int turn = target::trailing_zeros(turns);
      const int begin = bit_length(heads & low_bits<u32>(turn)) - 1, end = end_of(turn);
      const int earlier = begin == 0 ? clamp(surplus, i64(0), i64(32)) : 0;
      flags |= low_bits<u32>(clamp(end - turn - earlier, 0, turn - begin)) << begin;
      flags |= low_bits<u32>(lesser(turn - begin, end - turn)) << turn;
    }
    return flags;
  }

  // Where the group of item `i` ends.
  AW_DEVICE int end_of(int i) const {
    return target::trailing_zeros((heads | ~(lefts | rights)) & ~low_bits<u32>(i + 1));
  }
};

template <class Runs, class Output, class Less>
struct SetOperation {
  using Item = typename Runs::Item;
  static constexpr auto shape = tuning::fit_merge(tuning::set, sizeof(Item));
  static constexpr int threads = greater(shape.threads, warp_size), blocks = shape.blocks;
  static constexpr int items = shape.items, tile = shape.threads * items;
  static_assert(items <= 32, "a thread's flags fit in a word");

  struct Storage {
    Slots<Item, tile + items + 1> slots;
    typename BlockScan<int, threads>::Storage scan;
    u64 prefix;
    u32 ticket;
  };

  Runs runs;
  Output output;
  Less less;
  const u64* cuts;
  Keep keep;
  u64* count;
  Fault fault;
  Board board;

  AW_DEVICE void run(Storage& storage) {
    auto merge = runs.open(0);
    const u32 tiles = div_ceil(merge.total, tile);
    if (tiles == 0 && block_id() == 0 && thread_id() == 0) *count = 0;
    if (block_id() >= tiles) return;
    merge.index = board.block_ticket(tiles, storage.ticket);
    const u64 room = output.open();
    less.open();

    Item* slots = storage.slots.data();
    const TileRanges<2> ranges = find_ranges<2>(merge, cuts + merge.index * 2, tile);
    if (thread_id() == 0) merge.prefetch(cuts, tile);
    if (!load_sorted<shape.threads, items>(merge, ranges, slots, less)) {
      fault.raise(FaultKind::unsorted);
    }

    Item merged[items];
    const u32 kept = choose({merge, ranges, slots}, merged);
    const Scanned<int> ranks =
        BlockScan<int, threads>::exclusive(storage.scan, target::count_ones(kept), 0, Plus{});
    const LookBack<u64> look_back{board, u32(merge.index), tiles};
    if (warp_id() == 0) look_back.publish(ranks.aggregate);

    // The scan's barrier has freed the slots.
    int rank = ranks.value;
    detail::repeat<Item, items>([&](int i) {
      if (kept >> i & 1) slots[rank++] = merged[i];
    });
    if (warp_id() == 0) {
      const u64 prefix = look_back.prepend_prefix(ranks.aggregate, {0, true}, Plus{}).value;
      if (lane_id() == 0) storage.prefix = prefix;
    }
    sync_block();  // Shows the kept items, and where they go, to every thread.

    const u64 first = storage.prefix, end = first + ranks.aggregate;
    store_slots<threads, tile>(slots, lesser(end, room) - lesser(first, room), output, first);
    if (merge.index == tiles - 1 && thread_id() == 0) {
      *count = lesser(end, room);
      // Only unsorted inputs can give more than this.
      const u64 most = keep.lone_right  ? merge.total
                       : keep.lone_left ? merge.length(0)
                                        : lesser(merge.length(0), merge.length(1));
      if (end > room) fault.raise(end > most ? FaultKind::unsorted : FaultKind::output_too_short);
    }
  }

 private:
  // The inputs, read from shared memory where the tile has them.
  struct Inputs {
    const typename Runs::Merge& merge;
    const TileRanges<2>& ranges;
    const Item* slots;

    AW_DEVICE Item at(int way, u64 index) const {
      const u64 offset = index - ranges.begins[way];
      const int low = ranges.bounds[way], high = ranges.bounds[way + 1];
      return offset < u64(high - low) ? slots[low + int(offset)] : merge.at(way, index);
    }
  };

  // Merges the caller's items, and flags those to keep.
  AW_DEVICE u32 choose(const Inputs& inputs, Item (&merged)[items]) const {
    const TileRanges<2>& ranges = inputs.ranges;
    const int skip = thread_id() * items, own = ranges.bounds[2] - skip;
    if (own <= 0) return 0;
    u32 from_right = 0;
    const RunPair pair = {0, ranges.bounds[1], ranges.bounds[2]};
    const Walk walk =
        walk_merge<items>(inputs.slots, pair, skip, less, [&](int i, const Item& item, bool right) {
          merged[i] = item;
          from_right |= u32(right) << i;
        });

    u32 heads = 1;
    detail::repeat<Item, items - 1>([&](int i) {
      bool differs = false;
      if (i + 1 < own) differs = less(merged[i], merged[i + 1]);
      heads |= u32(differs) << (i + 1);
    });
    const u32 valid = low_bits<u32>(lesser(own, items));
    const u32 lefts = valid & ~from_right, rights = valid & from_right;
    const u64 first_right = ranges.begins[1] + (skip - walk.first_left);
    const i64 surplus = copies_before(inputs, 0, ranges.begins[0] + walk.first_left, merged[0]) -
                        copies_before(inputs, 1, first_right, merged[0]);
    u32 matched = Groups{heads, lefts, rights, surplus}.matched();

    // The last group's left copies may have their matches in later threads.
    const int last = bit_length(heads) - 1, waiting = target::count_ones(lefts >> last);
    if (keep.matched_left != keep.lone_left && waiting > 0) {
      const Item& item = inputs.slots[walk.end_left - 1];
      const u64 first = first_right + target::count_ones(rights & low_bits<u32>(last)) +
                        (last == 0 ? surplus : 0);
      const int found = partition_point(0, waiting, [&](int n) {
        return first + n < inputs.merge.length(1) && !less(item, inputs.at(1, first + n));
      });
      matched |= low_bits<u32>(found) << last;
    }
    const u32 kept_lefts = (keep.matched_left ? matched : 0) | (keep.lone_left ? ~matched : 0);
    return (lefts & kept_lefts) | (keep.lone_right ? rights & ~matched : 0);
  }

  // How many copies of `item` end at `end`. It gallops back, since mostly there are none.
  AW_DEVICE u64 copies_before(const Inputs& inputs, int way, u64 end, const Item& item) const {
    const auto is_less = [&](u64 index) { return less(inputs.at(way, index), item); };
    u64 step = 1;
    while (step <= end && !is_less(end - step)) step *= 2;
    return end - partition_point(end + 1 - lesser(step, end + 1), end - step / 2, is_less);
  }
};

}  // namespace anywarp::merge
