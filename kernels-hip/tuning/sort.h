// Tile shapes of radix sort on AMD. `bytes` is the widest thing that a kernel keeps in shared
// memory for each item. Unmeasured: chosen to fit the registers and 64 KiB of shared memory.
#pragma once

#include "device/sort/shape.h"
#include "device/tile.h"

#ifndef AW_SORT_TOP
#define AW_SORT_TOP 256, 128, 4
#endif

namespace anywarp::tuning {

AW_HOST_DEVICE constexpr SortShape sort_split(int bytes, bool stable) {
#if defined(AW_SORT_SPLIT)
  return {AW_SORT_SPLIT};
#elif defined(AW_TINY_TILES)
  return {256, 2, 1};
#endif
  if (bytes <= 4) return stable ? SortShape{512, 10, 1} : SortShape{256, 28, 2};
  if (bytes <= 8) return stable ? SortShape{512, 7, 1} : SortShape{256, 14, 2};
  return {256, 192 / bytes, 1};
}

AW_HOST_DEVICE constexpr SortShape sort_finish(int bytes) {
#if defined(AW_SORT_FINISH)
  return {AW_SORT_FINISH};
#elif defined(AW_TINY_TILES)
  return {128, 4, 1, 4};
#endif
  if (bytes <= 4) return {512, 18, 1, 12};
  if (bytes <= 8) return {512, 10, 1, 4};
  return {bytes <= 16 ? 256 : 128, bytes <= 16 ? 10 : 6, 1, 12};
}

#ifdef AW_TINY_TILES
using TopTile = Shape<256, 8, 1>;
#else
using TopTile = Shape<AW_SORT_TOP>;
#endif

// At most so many blocks of a top-k's second kernel share a processor.
inline constexpr int top_sifters = 1;

// How many words each thread of a top-k keeps.
AW_HOST_DEVICE constexpr int top_kept(int) { return 10; }

}  // namespace anywarp::tuning
