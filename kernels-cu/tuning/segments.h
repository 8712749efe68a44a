// Tile shapes of the segmented kernels on NVIDIA. The reduction's was swept on an H100; the sort's
// is chosen to fit the registers.
#pragma once

#include "device/sort/shape.h"
#include "device/tile.h"

// Threads, bytes of items a thread, blocks a processor.
#ifndef AW_SEGMENTED_REDUCE
#define AW_SEGMENTED_REDUCE 128, 128, 6
#endif
// Ending a segment takes about as long as reading this many items.
#ifndef AW_SEGMENT_WEIGHT
#define AW_SEGMENT_WEIGHT 4
#endif

namespace anywarp::tuning {

inline constexpr int segment_weight = AW_SEGMENT_WEIGHT;

#ifdef AW_TINY_TILES
using SegmentedReduce = Shape<2 * warp_size, 32, 1>;
#else
using SegmentedReduce = Shape<AW_SEGMENTED_REDUCE>;
#endif

// `bytes` is the widest thing that a lane holds for each item. Items are a power of two.
AW_HOST_DEVICE constexpr SortShape sort_short(int bytes) {
#if defined(AW_SORT_SHORT)
  return {AW_SORT_SHORT};
#elif defined(AW_TINY_TILES)
  return {2 * warp_size, 4, 1};
#endif
  if (bytes <= 4) return {128, 16, 8};
  if (bytes <= 8) return {128, 16, 4};
  return {128, bytes <= 16 ? 8 : 4, 3};
}

}  // namespace anywarp::tuning
