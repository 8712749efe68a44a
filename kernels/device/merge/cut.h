// Partitions a merge into tiles of equal length. A tile's *cuts* say where it starts in each run.
// These kernels find the cuts of all the tiles of `Kernel` at once, so that the searches' latency
// is paid once, and not by each block of `Kernel` in turn. `device/merge/tile.h` says what `Runs`
// are.
#pragma once

#include "device/kernel.h"
#include "tuning/chosen.h"
#include "warp/shuffle.h"
#include "warp/vote.h"

namespace anywarp::merge {

// Two runs need one search for each tile, by a subwarp of `1 << lane_bits` lanes. More lanes take
// fewer round trips and more loads, so the host gives them only where tiles are few.
//
// The search first tries only whole tiles of the left run. Those leave whole tiles of the right
// run, so all the searches share their probes, and find them in the cache.
template <class Kernel>
struct CutTwo {
  using Storage = NoStorage;
  static constexpr int threads = warp_size, tile = threads, blocks = 1;

  decltype(Kernel::runs) runs;
  decltype(Kernel::less) less;
  u64* cuts;
  u32 lane_bits;

  AW_DEVICE void run(Storage&) {
    const auto merge = runs.open((block_id() * tile + thread_id()) >> lane_bits);
    const u64 count = lesser(merge.index * Kernel::tile, merge.total);
    less.open();
    u64 low = count - lesser(count, merge.length(1)), high = lesser(count, merge.length(0));
    // Narrows `low..=high` by trying so many `places`, which are `unit` apart from `first` on.
    const auto narrow = [&](u64 first, u32 places, u32 unit) {
      const u64 taken = partition_point(places, [&](u64 place) {
        const u64 left = first + place * unit;
        return !less(merge.at(1, count - 1 - left), merge.at(0, left));
      });
      high = lesser(high, first + taken * unit);
      if (taken > 0) low = first + (taken - 1) * unit + 1;
    };
    const u64 skipped = div_ceil(low, Kernel::tile);
    narrow(skipped * Kernel::tile, div_ceil(high, Kernel::tile) - skipped, Kernel::tile);
    narrow(low, high - low, 1);
    if (count == merge.total || rank() > 0) return;
    cuts[2 * merge.index] = low;
    cuts[2 * merge.index + 1] = count - low;
  }

 private:
  AW_DEVICE u32 rank() const { return lane_id() & ((1 << lane_bits) - 1); }

  // For how many of the first `count` places `holds` is true. The whole warp calls.
  template <class Holds>
  AW_DEVICE u32 partition_point(u32 count, Holds holds) const {
    const u32 lanes = 1 << lane_bits;
    const LaneMask subwarp = first_lanes(lanes) << (lane_id() - rank());
    u32 low = 0;
    AW_NO_UNROLL
    while (any(count > 0)) {
      const u32 step = count / (lanes + 1) + 1, own = (rank() + 1) * step - 1;
      const u32 below = count_lanes(ballot(own < count && holds(low + own)) & subwarp) * step;
      low += below, count = lesser(count - below, step - 1);
    }
    return low;
  }
};

// More runs need a multi-sequence selection: how many of the merge's first `count` items come from
// each run? A subwarp answers for each tile, in rounds.
//
// In a round each lane loads one sample: the last item of one of the next four steps of a run. A
// sample of rank `r` among the samples has at most `(r + 1) * step + (ways - 1) * (step - 1)` items
// up to it, since each other run hides under one step. If that is within `count`, the sample's step
// is taken. With four runs and a count of 1000, the step is 64 and up to 12 steps are taken, which
// leaves 232 for a round with a step of 16. Steps are powers of two, so that neighbouring tiles
// share their first samples in the cache.
template <class Kernel>
struct CutMany {
  using Runs = decltype(Kernel::runs);
  using Item = typename Runs::Item;
  static constexpr int ways = Runs::ways, samples = 4, subwarp = ways * samples;

  // The last subwarp repeats the next block's first cut, so that each cut can be checked against
  // the next.
  static constexpr int threads = tuning::merge_cut_threads, blocks = 1;
  static constexpr int tile = threads / subwarp - 1;

  struct Storage {
    u64 taken[threads];
  };

  Runs runs;
  decltype(Kernel::less) less;
  u64* cuts;

  AW_DEVICE void run(Storage& storage) {
    const u32 thread = thread_id(), way = thread / samples % ways;
    const u64 index = block_id() * tile + thread / subwarp;
    const auto merge = runs.open(index);
    const u64 count = merge.index * Kernel::tile;
    less.open();
    const u64 taken = select(merge, way, count < merge.total ? count : 0);

    storage.taken[thread] = taken;
    sync_block();  // Shows each cut to the subwarp before.
    if (count >= merge.total || thread >= tile * subwarp || thread % samples != 0) return;
    cuts[index * ways + way] = taken;
    if (count + Kernel::tile < merge.total && storage.taken[thread + subwarp] < taken) {
      target::post(runs.crossed, 1);
    }
  }

 private:
  // How many of the merge's first `count` items come from run `way`. The whole warp calls.
  template <class Merge>
  AW_DEVICE u64 select(const Merge& merge, int way, u64 count) const {
    const int sample = lane_id() % samples;
    const LaneMask own_subwarp = Warp<subwarp>::members(), own_run = Warp<samples>::members();
    const u64 length = merge.length(way);
    u64 taken = 0;
    while (any(count > 0)) {
      const int shift = 63 - target::leading_zeros(count / (2 * ways) | 1);
      const u64 step = u64(1) << shift, ahead = taken + (u64(sample + 1) << shift);
      const bool exists = count > 0 && ahead <= length;
      const LaneMask present = ballot(exists) & own_subwarp;
      Item item{};
      if (exists) item = merge.at(way, ahead - 1);

      const int most = (count - (ways - 1) * (step - 1)) >> shift;
      LaneMask in = ballot(rank(item, way, present) < most) & present;
      // Only a comparator that is no order takes nothing, or too much.
      if (in == 0 || count_lanes(in) > most) in = present & (0 - present);
      taken += u64(count_lanes(in & own_run)) << shift;
      count -= u64(count_lanes(in)) << shift;
    }
    return taken;
  }

  // How many of the subwarp's samples go before the caller's. If all four of another run's do, any
  // number of that run's items might, so the result is then too large for the sample to be taken.
  AW_DEVICE int rank(const Item& item, int way, LaneMask present) const {
    int rank = lane_id() % samples;
    detail::repeat<Item, ways - 1>([&](int turn) {
      const int other_way = u32(way + turn + 1) % ways;
      const int first = Warp<subwarp>::first_lane() + other_way * samples;
      const LaneMask comparable = present >> lane_id() & 1 ? present >> first : 0;
      const bool wins_ties = other_way < way;
      int before = 0;
      detail::repeat<Item, samples>([&](int sample) {
        const Item other = shuffle(item, first + sample);
        if (comparable >> sample & 1) {
          before += less(wins_ties ? item : other, wins_ties ? other : item) != wins_ties;
        }
      });
      rank += before < samples ? before : 2 * subwarp;
    });
    return rank;
  }
};

}  // namespace anywarp::merge
