// The queues of work that a sort fills as it goes. The host allocates room for the worst case.
#pragma once

#include "device/phases.h"
#include "device/sort/data.h"
#include "device/sort/digit.h"

namespace anywarp::sort {

// A range that holds the right items, in the wrong order, and too many for one block to sort. A
// level numbers the tiles of all its buckets in one sequence, and `first_tile` is in that.
struct Bucket {
  u64 begin, size;
  u32 first_tile;
  Side side;

  // The codes agree from this bit up. At zero the bucket is sorted, and only has to be copied back.
  u32 top;
  Scale scale;

  AW_DEVICE Digit digit() const { return {top, scale}; }

  template <int Tile>
  AW_DEVICE u32 end_tile() const {
    return first_tile + u32(div_ceil(size, Tile));
  }

  template <int Tile>
  AW_DEVICE ItemRange tile(u32 tile) const {
    const u64 before = u64(tile - first_tile) * Tile;
    return {begin + before, int(lesser(size - before, Tile)), side};
  }
};

// A bucket in a level's queue.
struct QueuedBucket {
  Bucket bucket;

  // The bucket's true `top`. The count phase raises it from zero, and the scatter phase reads it.
  u32 found_top;
};

// What the blocks share about one level.
struct LevelState {
  // The number of buckets in the high half, and of their tiles in the low. So one atomic addition
  // gives a new bucket both its place in the queue and its `first_tile`.
  alignas(32) u64 sizes;
  Phase count, scan, scatter;
};

// Zero before the launch, as are the `LevelState`s that follow it. `root` is level 0's one bucket,
// `groups` the length of the queue of groups, and `tickets` counts those that `Finish` has drawn.
struct alignas(32) Header {
  QueuedBucket root;
  u32 groups, tickets;
};

static_assert(sizeof(QueuedBucket) == 40 && sizeof(ItemRange) == 16 && sizeof(Header) == 64 &&
              sizeof(LevelState) == 224);

struct Plan {
  Header* header;

  // The queues of buckets. A level reads one and fills the other.
  QueuedBucket* odd_buckets;
  QueuedBucket* even_buckets;

  // The queue for `Finish`: ranges that hold the right items, and that one block can sort.
  ItemRange* groups;

  // For each tile of the current level, its bucket's place in the queue.
  u32* bucket_of_tile;

  // A block counts a *range* of consecutive tiles. `tile_counts[t][d]` is how many items have digit
  // `d` in the range's tiles up to and including `t`. `range_prefixes[r][d]` is how many have it in
  // all the ranges before `r`.
  u32 (*tile_counts)[digits];
  u64 (*range_prefixes)[digits];

  // Only the places in `wanted_begin..wanted_end` need their final items.
  u64 wanted_begin, wanted_end;

  AW_DEVICE LevelState& state(int depth) const {
    return reinterpret_cast<LevelState*>(header + 1)[depth];
  }

  AW_DEVICE QueuedBucket* buckets(int depth) const {
    return depth == 0 ? &header->root : depth % 2 ? odd_buckets : even_buckets;
  }

  AW_DEVICE bool wants(u64 begin, u64 size) const {
    return begin < wanted_end && wanted_begin < begin + size;
  }

  template <int Tile>
  AW_DEVICE void add_bucket(int depth, u64 begin, u64 size, Side side, u32 top,
                            Scale scale = Scale::linear) const {
    if (top == 0 && side == Side::primary) return;
    const u64 at = target::atomic_add(&state(depth).sizes, u64(1) << 32 | div_ceil(size, Tile));
    buckets(depth)[at >> 32] = {{begin, size, u32(at), side, top, scale}, 0};
  }

  AW_DEVICE void add_group(ItemRange group) const {
    groups[target::atomic_add(&header->groups, 1)] = group;
  }
};

// A level's sizes, of which each block has a copy.
struct Level {
  int depth;
  u32 buckets, tiles;
  u32 tiles_in_range;

  AW_DEVICE u32 ranges() const { return div_ceil(tiles, tiles_in_range); }

  // How many items of the tiles before `tile` have `digit`.
  AW_DEVICE u64 count_before(const Plan& plan, u32 tile, int digit) const {
    // With no branch around the loads, those of several calls are in flight together.
    const u32 last = greater(tile, 1) - 1;
    const u64 through =
        plan.range_prefixes[last / tiles_in_range][digit] + plan.tile_counts[last][digit];
    return tile > 0 ? through : 0;
  }
};

}  // namespace anywarp::sort
