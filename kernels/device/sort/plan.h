// The work that a sort sets itself as it goes. `src/algorithm/sort/job.rs` makes room for it.
#pragma once

#include "device/phases.h"
#include "device/sort/data.h"
#include "device/sort/digit.h"

namespace anywarp::sort {

// Items that are where they belong as a whole, but are too many for one block to sort.
struct Segment {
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
  AW_DEVICE Stretch tile(u32 tile) const {
    const u64 before = u64(tile - first_tile) * Tile;
    return {begin + before, int(lesser(size - before, Tile)), side};
  }
};

// A segment in a level's list.
struct Listed {
  Segment segment;

  // Its `top`, as low as the count has found it to be.
  u32 found_top;
};

// One round of splitting.
struct Level {
  // Segments in the high half and their tiles in the low, so that one atomic numbers both alike.
  alignas(32) u64 sizes;
  Phase count, carry, scatter;
};

// Zero before the launch. The levels follow it.
struct alignas(32) Header {
  Listed root;
  u32 groups, drawn;
};

static_assert(sizeof(Listed) == 40 && sizeof(Stretch) == 16 && sizeof(Header) == 64 &&
              sizeof(Level) == 224);

struct Plan {
  Header* header;

  // Those of odd levels, and of even ones.
  Listed* odd_segments;
  Listed* even_segments;

  // Stretches that one block can sort, and that are where they belong as a whole.
  Stretch* groups;

  // For each tile of a level, its segment.
  u32* owners;

  // A level's tiles are counted in ranges. For each tile and digit, the count over the range up to
  // and including that tile; and for each range and digit, the count over all earlier ranges.
  u32 (*running)[digits];
  u64 (*carries)[digits];

  // Only the places in `wanted_begin..wanted_end` need their final items.
  u64 wanted_begin, wanted_end;

  AW_DEVICE Level& level(int depth) const { return reinterpret_cast<Level*>(header + 1)[depth]; }

  AW_DEVICE Listed* segments(int depth) const {
    return depth == 0 ? &header->root : depth % 2 ? odd_segments : even_segments;
  }

  AW_DEVICE bool wants(u64 begin, u64 size) const {
    return begin < wanted_end && wanted_begin < begin + size;
  }

  template <int Tile>
  AW_DEVICE void add_segment(int depth, u64 begin, u64 size, Side side, u32 top,
                             Scale scale = Scale::linear) const {
    if (top == 0 && side == Side::home) return;
    const u64 at = target::atomic_add(&level(depth).sizes, u64(1) << 32 | div_ceil(size, Tile));
    segments(depth)[at >> 32] = {{begin, size, u32(at), side, top, scale}, 0};
  }

  AW_DEVICE void add_group(Stretch group) const {
    groups[target::atomic_add(&header->groups, 1)] = group;
  }
};

// A level as one block sees it.
struct Round {
  int depth;
  u32 segments, tiles;
  u32 tiles_in_range;

  AW_DEVICE u32 ranges() const { return div_ceil(tiles, tiles_in_range); }

  // How many items of the tiles before `tile` have `digit`.
  AW_DEVICE u64 count_before(const Plan& plan, u32 tile, int digit) const {
    // With no branch around the loads, those of several calls are in flight together.
    const u32 last = greater(tile, 1) - 1;
    const u64 through = plan.carries[last / tiles_in_range][digit] + plan.running[last][digit];
    return tile > 0 ? through : 0;
  }
};

}  // namespace anywarp::sort
