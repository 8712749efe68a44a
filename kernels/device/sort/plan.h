// The work that a sort sets itself as it goes. `src/algorithm/sort/job.rs` makes room for it.
#pragma once

#include "device/phases.h"
#include "device/sort/data.h"
#include "device/sort/digit.h"

namespace anywarp::sort {

// Items that are where they belong as a whole, but are too many for one block to sort.
struct Bucket {
  u64 begin, size;
  u32 first_tile;
  Side side;

  // The codes agree from this bit up. At zero, the segment only has to go home.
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

// A segment in a level's list.
struct QueuedBucket {
  Bucket bucket;

  // Its `top`, as low as the count has found it to be.
  u32 found_top;
};

// One round of splitting.
struct LevelState {
  // Segments in the high half and their tiles in the low, so that one atomic numbers both alike.
  alignas(32) u64 sizes;
  Phase count, scan, scatter;
};

// Zero before the launch. The levels follow it.
struct alignas(32) Header {
  QueuedBucket root;
  u32 groups, tickets;
};

static_assert(sizeof(QueuedBucket) == 40 && sizeof(ItemRange) == 16 && sizeof(Header) == 64 &&
              sizeof(LevelState) == 224);

struct Plan {
  Header* header;

  // Those of odd levels, and of even ones.
  QueuedBucket* odd_buckets;
  QueuedBucket* even_buckets;

  // Stretches that one block can sort, and that are where they belong as a whole.
  ItemRange* groups;

  // For each tile of a level, its segment.
  u32* bucket_of_tile;

  // A level's tiles are counted in ranges. For each tile and digit, the count over the range up to
  // and including that tile; and for each range and digit, the count over all earlier ranges.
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

// A level as one block sees it.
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
