// Radix sort from the most significant digit, after Stehle and Jacobsen (2017).
//
// `Split` divides the input into *buckets* by its top digit, and each bucket by the next digit,
// until the buckets fit in shared memory. Neighbouring small buckets form a *group*, and `Finish`
// sorts each group with one block. So the number of passes follows the length and not the width of
// the key: 2^28 evenly spread keys take two levels, whether they have 32 bits or 128.
//
// A *level* splits all the buckets that the level before has queued, in three phases: count each
// tile's digits, scan the counts, and scatter the items to the other side of a double buffer. The
// count also finds which bits of a bucket vary, so constant digits move nothing and equal keys stop
// early. Every choice is made on the device, and one launch runs all the levels.
#pragma once

#include "device/sort/count.h"
#include "device/sort/finish.h"
#include "device/sort/scatter.h"

namespace anywarp::sort {

template <class Data>
struct Split {
 private:
  static constexpr int widest =
      greater(sizeof(typename Data::Key), sizeof(typename Data::StagedValue));
  static constexpr auto shape =
      Data::stable ? tuning::fit_radix(tuning::sort_split(widest, true), widest + sizeof(u32),
                                       digits * sizeof(u32) / warp_size)
                   : tuning::fit_radix(tuning::sort_split(widest, false), widest, sizeof(u32));

 public:
  static constexpr int threads = shape.threads, tile = threads * shape.items, blocks = shape.blocks;
  static_assert(threads % digits == 0, "each digit has a thread");

  using Counting = Count<Data, threads, shape.items>;
  using Queueing = QueueBuckets<threads, tile, Finish<Data>::tile>;
  using Scattering = Scatter<Data, threads, shape.items>;

  struct Storage {
    union {
      typename Counting::Storage count;
      typename ScanCounts<threads>::Storage scan;
      typename Queueing::Storage queue;
      typename Scattering::Storage scatter;
    };
    Phase::Storage phase;
  };

  Data data;
  Plan plan;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = data.length();
    if (length <= Finish<Data>::tile) return;
    run_levels(storage, 0, u64(1) << 32 | div_ceil(length, tile), length);
  }

  // Runs level `depth` and all later ones. `sizes` is as in `LevelState`.
  AW_DEVICE void run_levels(Storage& storage, int depth, u64 sizes, u64 length) const {
    AW_NO_UNROLL
    for (; sizes != 0; sizes = plan.state(++depth).sizes) {
      // A range holds under 2^32 items, so that its counts fit their words.
      const u32 tiles = u32(sizes);
      const u32 tiles_in_range = lesser(div_ceil(tiles, u32(blocks_in_grid())), (1u << 31) / tile);
      run_level(storage, {depth, u32(sizes >> 32), tiles, tiles_in_range}, length);
    }
  }

 private:
  AW_DEVICE void run_level(Storage& storage, const Level& level, u64 length) const {
    LevelState& phases = plan.state(level.depth);
    phases.count.run(storage.phase, level.ranges(), [&](u32 range) {
      Counting{data, plan, level}.run(storage.count, range, length);
    });

    const ScanCounts<threads> scan{plan, level};
    phases.scan.run(storage.phase, scan.tasks(), [&](u32 task) { scan.run(storage.scan, task); });

    const QueuedBucket* const buckets = plan.buckets(level.depth);
    // One task for each bucket queues its children, and one for each tile moves its items.
    phases.scatter.run(storage.phase, level.buckets + level.tiles, [&](u32 task) {
      if (task < level.buckets) {
        return Queueing{plan, level}.run(storage.queue, QueuedBucket(buckets[task]));
      }
      const u32 at = task - level.buckets;
      const u32 index = level.buckets > 1 ? plan.bucket_of_tile[at] : 0;
      Scattering{data, plan, level}.run(storage.scatter, QueuedBucket(buckets[index]), at);
    });
  }
};

}  // namespace anywarp::sort
