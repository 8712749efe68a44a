// Merges sorted runs, stably, in one trip through memory. A block reads the ranges that make up
// its tile, and merges them in pairs in shared memory until one is left.
#pragma once

#include "device/merge/cut.h"
#include "device/merge/tile.h"

namespace anywarp::merge {

template <class Runs, class Output, class Less>
struct Merge {
  using Item = typename Runs::Item;
  static constexpr int ways = Runs::ways;
  static constexpr auto shape =
      tuning::fit_merge(ways == 2 ? tuning::merge : tuning::sort_pass, sizeof(Item));
  static constexpr int threads = shape.threads, items = shape.items, blocks = shape.blocks;

  // No thread works on two pairs, so each pair but the last may leave part of a thread idle. Whole
  // warps' worth of items keep the writes aligned.
  static constexpr int capacity = (threads - (ways / 2 - 1)) * items;
  static constexpr int tile = capacity - (capacity > warp_size ? capacity % warp_size : 0);

  struct Storage {
    Slots<Item, (threads + 1) * items + 1> slots;
    LossCheck<Runs::detects_loss ? threads : 1> loss_check;
  };

  Runs runs;
  Output output;
  Less less;
  const u64* cuts;
  Fault too_short, unsorted;

  AW_DEVICE void run(Storage& storage) {
    const auto merge = runs.open(block_id());
    const u64 first = merge.origin + merge.index * tile;
    if (merge.index * tile >= merge.total) return;
    if (!open_for(output, merge.origin + merge.total, too_short)) return;
    less.open();

    Item* slots = storage.slots.data();
    const TileRanges<ways> ranges = find_ranges<ways>(merge, cuts + block_id() * ways, tile);
    const int count = ranges.bounds[ways];
    if constexpr (Runs::detects_loss) {
      if (*runs.crossed) return copy(first, count, first);
      storage.loss_check.clear();
      load_ranges<threads, items>(merge, ranges, slots);
    } else {
      if (thread_id() == 0) merge.prefetch(cuts, tile);
      if (!load_sorted<threads, items>(merge, ranges, slots, less)) {
        unsorted.raise(FaultKind::unsorted);
      }
    }
    AW_UNROLL
    for (int width = 1; width < ways; width *= 2) {
      if (ranges.bounds[width] < count) merge_pairs(storage, ranges.bounds, width);
    }

    if constexpr (Runs::detects_loss) {
      if (storage.loss_check.failed) {
        return detail::repeat<Item, ways>([&](int way) {
          const int low = ranges.bounds[way];
          copy(merge.origin + way * runs.run_length + ranges.begins[way],
               ranges.bounds[way + 1] - low, first + low);
        });
      }
    }
    store_slots<threads, tile>(slots, count, output, first);
  }

 private:
  AW_DEVICE void copy(u64 from, int count, u64 to) const {
    AW_NO_UNROLL
    for (int i = thread_id(); i < count; i += threads) {
      output.put(to + i, read(runs.columns, from + i));
    }
  }

  // Merges neighbouring runs that each came from `width` ranges.
  AW_DEVICE void merge_pairs(Storage& storage, const int (&bounds)[ways + 1], int width) const {
    Item* slots = storage.slots.data();
    RunPair pair = {0, bounds[width], bounds[2 * width]};
    int skip = thread_id() * items;
    AW_UNROLL
    for (int way = 2 * width; way < ways; way += 2 * width) {
      if (skip >= pair.end - pair.begin) {
        skip -= div_ceil(u32(pair.end - pair.begin), items) * items;
        pair = {bounds[way], bounds[way + width], bounds[way + 2 * width]};
      }
    }

    const int own = pair.end - pair.begin - skip;
    Item merged[items];
    Walk walk{};
    if (own > 0) walk = merge_runs(slots, pair, skip, less, merged);
    if (Runs::detects_loss) storage.loss_check.record(walk);
    sync_block();  // Every thread has read the shorter runs.
    if (Runs::detects_loss && own > 0 && skip > 0) storage.loss_check.check(walk);
    const auto store = [&](int i) { slots[pair.begin + skip + i] = merged[i]; };
    if (own >= items) {
      detail::repeat<Item, items>(store);
    } else if (own > 0) {
      detail::repeat<Item, items>([&](int i) { i < own ? store(i) : void(); });
    }
    sync_block();  // Shows the longer runs to every thread.
  }
};

}  // namespace anywarp::merge
