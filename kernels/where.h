// Where a thread is. Ids are flat: x runs fastest, then y, then z.
#pragma once

#include "base.h"

namespace anywarp {

// Promises that the block and the grid extend along x alone. As a kernel's first statement, it
// saves the few instructions that flatten the ids.
AW_DEVICE void assume_flat_launch() {
#ifdef AW_ASSUME_FLAT_LAUNCH
  AW_ASSUME_FLAT_LAUNCH();
#endif
}

// The same promise for a whole file, which then compiles sooner. The library's recipes make it.
#ifdef AW_FLAT_LAUNCH
inline constexpr bool is_flat_launch = true;
#else
inline constexpr bool is_flat_launch = false;
#endif

namespace detail {
AW_DEVICE u32 plain_thread_id() {
  u32 id = target::thread_index().x;
  if constexpr (!is_flat_launch) {
    const Dim3 at = target::thread_index(), size = target::block_dim();
    id += size.x * (at.y + size.y * at.z);
  }
  return id;
}
}  // namespace detail

AW_DEVICE int thread_id() {
  u32 id = detail::plain_thread_id();
#ifdef AW_OPAQUE
  AW_OPAQUE(id);  // Else it is worked out again at each use.
  // Hundreds of assumptions slow the optimiser by a tenth.
  if constexpr (!is_flat_launch) __builtin_assume(id < 1024);
#endif
  return id;
}

AW_DEVICE u64 block_id() {
  if constexpr (is_flat_launch) return target::block_index().x;
  const Dim3 at = target::block_index(), size = target::grid_dim();
  return at.x + u64(size.x) * (at.y + size.y * at.z);
}

AW_DEVICE int threads_in_block() {
  const Dim3 size = target::block_dim();
  return size.x * size.y * size.z;
}

AW_DEVICE u64 blocks_in_grid() {
  const Dim3 size = target::grid_dim();
  return is_flat_launch ? size.x : u64(size.x) * (size.y * size.z);
}

AW_DEVICE int lane_id() { return target::lane(); }

// The hardware warp's place in its block.
AW_DEVICE int warp_id() { return u32(thread_id()) / warp_size; }

// Lanes `0..count`, for any `count` from 0 to `warp_size`.
AW_HOST_DEVICE constexpr LaneMask first_lanes(int count) {
  return count < warp_size ? (LaneMask(1) << count) - 1 : all_lanes;
}

// The lanes before the caller's.
AW_DEVICE LaneMask lanes_below() { return (LaneMask(1) << lane_id()) - 1; }

// The lanes before the caller's, and its own.
AW_DEVICE LaneMask lanes_through() { return lanes_below() << 1 | 1; }

AW_DEVICE int count_lanes(LaneMask lanes) { return target::count_ones(lanes); }

// The lowest of `lanes`, or `warp_size` if there is none.
AW_DEVICE int lowest_lane(LaneMask lanes) { return target::trailing_zeros(lanes); }

// The highest of `lanes`, or -1 if there is none.
AW_DEVICE int highest_lane(LaneMask lanes) { return warp_size - 1 - target::leading_zeros(lanes); }

// A logical warp: `Width` neighbouring lanes. A hardware warp holds `warp_size / Width` of them,
// which work independently. Any lanes left over belong to none, and must not call a primitive.
template <int Width = warp_size>
struct Warp {
  static_assert(Width >= 1, "a logical warp needs at least one lane");
  static_assert(Width <= warp_size, "a logical warp cannot be wider than this target's warp_size");

  static constexpr int size = Width;

  // The caller's place in its logical warp.
  static AW_DEVICE int rank() { return Width == warp_size ? lane_id() : u32(lane_id()) % Width; }
  static AW_DEVICE int first_lane() { return Width == warp_size ? 0 : lane_id() - rank(); }
  static AW_DEVICE LaneMask members() { return first_lanes(Width) << first_lane(); }
  static AW_DEVICE void sync() { target::sync_warp(members()); }
};

// A block of exactly `Threads` threads, in any shape. Its last warp may be partial.
template <int Threads>
struct Block {
  static_assert(Threads >= 1 && Threads <= 1024, "a block has from 1 to 1024 threads");

  static constexpr int size = Threads;
  static constexpr int warps = div_ceil(Threads, warp_size);

  static AW_DEVICE int rank() { return thread_id(); }
  static AW_DEVICE void sync() { sync_block(); }

  // How many lanes the caller's warp has.
  static AW_DEVICE int lanes() {
    constexpr int last = Threads - (warps - 1) * warp_size;
    return warps == 1 || warp_id() == warps - 1 ? last : warp_size;
  }
  static AW_DEVICE LaneMask members() { return first_lanes(lanes()); }
};

}  // namespace anywarp
