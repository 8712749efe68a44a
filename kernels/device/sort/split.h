// Sorts from the most significant digit, after Stehle and Jacobsen (2017), with digits that are
// fitted to a sample, as in a sample sort.
//
// `Split` divides the input into a few hundred *buckets* of about equal size, and each bucket
// again, until the buckets fit in shared memory. Neighbouring small buckets form a *group*, and
// `Finish` sorts each group with one block. So the number of passes follows the length, and neither
// the width of the keys nor their distribution: 2^28 keys take two levels.
//
// A *level* splits all the buckets that the level before has queued, in three phases: count each
// tile's digits, scan the counts, and scatter the items to the other side of a double buffer. The
// count also notices a bucket that is in order, or in reverse, and that one is not split. Every
// choice is made on the device, and one launch runs all the levels.
#pragma once

#include "device/sort/count.h"
#include "device/sort/finish.h"
#include "device/sort/queue.h"
#include "device/sort/scatter.h"
#include "device/sort/settle.h"

namespace anywarp::sort {

template <class Data>
struct Split {
  using Shape = SplitShape<Data>;
  static constexpr int threads = Shape::threads, tile = Shape::tile, blocks = Shape::blocks;

  struct Storage {
    union {
      typename Count<Data>::Storage count;
      typename ScanCounts<threads>::Storage scan;
      typename QueueChildren<Data>::Storage queue;
      typename Scatter<Data>::Storage scatter;
    };
    Phase::Storage phase;

    // The registers have no room for it.
    Level level;
  };

  Data data;
  Plan plan;

  AW_DEVICE void run(Storage& storage) {
    const u64 length = data.open();
    if (length <= Shape::capacity) return;
    int depth = plan.has_segments ? segments_level : 0;
    // As in `LevelState`.
    u64 sizes = plan.has_segments ? plan.state(depth).sizes : u64(1) << 32 | plan.tiles(length);
    AW_NO_UNROLL
    while (sizes != 0) {
      // A range holds under 2^32 items, so that its counts fit their words.
      const u32 tiles = u32(sizes);
      const u32 tiles_in_range = lesser(div_ceil(tiles, u32(blocks_in_grid())), (1u << 31) / tile);
      sync_block();  // The last level has been read.
      if (thread_id() == 0) storage.level = {depth, u32(sizes >> 32), tiles, tiles_in_range};
      sync_block();  // Shows this one.
      run_level(storage, storage.level, length);
      depth = storage.level.depth + 1, sizes = plan.state(depth).sizes;
    }
  }

 private:
  AW_DEVICE void run_level(Storage& storage, const Level& level, u64 length) const {
    LevelState& phases = plan.state(level.depth);
    phases.count.run(storage.phase, level.ranges(), [&](u32 range) {
      Count<Data>{data, plan, level}.run(storage.count, range, length);
    });

    const ScanCounts<threads> scan{plan, level};
    phases.scan.run(storage.phase, scan.tasks(), [&](u32 task) { scan.run(storage.scan, task); });

    const QueuedBucket* const buckets = plan.buckets(level.depth);
    // One task for each bucket queues its children, and one for each tile moves its items.
    phases.scatter.run(storage.phase, level.buckets + level.tiles, [&](u32 task) {
      if (task < level.buckets) {
        return QueueChildren<Data>{data, plan, level}.run(storage.queue,
                                                          QueuedBucket(buckets[task]));
      }
      const u32 at = task - level.buckets;
      const u32 index = level.buckets > 1 ? plan.bucket_of_tile[at] : 0;
      const QueuedBucket queued = buckets[index];
      const Step step = step_for<Data>(queued.found);
      if (step != Step::split)
        return settle(data, queued.bucket, plan.items_of(queued.bucket, at), step);
      Scatter<Data>{data, plan, level}.run(storage.scatter, queued, at);
    });
  }
};

}  // namespace anywarp::sort
