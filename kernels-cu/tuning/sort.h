// Tile shapes of radix sort on NVIDIA. `bytes` is the widest thing that a kernel keeps in shared
// memory for each item. Chosen by sweeps on an H100.
#pragma once

#include "device/sort/shape.h"
#include "device/tile.h"
#include "tuning/card.h"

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
  // Few large tiles beat more small ones, even where that leaves a processor one block.
  if (AW_ON_H100(bytes <= 8, false)) return {512, 32, !stable && bytes <= 4 ? 2 : 1};
  if (bytes <= 4) return {256, 32, 2};
  if (bytes <= 8) return {256, 24, 2};
  return {256, 256 / bytes, 2};
}

AW_HOST_DEVICE constexpr SortShape sort_finish(int bytes) {
#if defined(AW_SORT_FINISH)
  return {AW_SORT_FINISH};
#elif defined(AW_TINY_TILES)
  return {64, 6, 1, 4};
#endif
  if (bytes <= 4) return {256, 34, AW_ON_H100(3, 2), 20};
  if (bytes <= 8) return {256, 18, AW_ON_H100(3, 2), AW_ON_H100(20, 12)};
  if (bytes <= 12) return {256, 18, 2, 20};
  return bytes <= 20 ? SortShape{256, 10, 2, 12} : SortShape{128, 10, 2, 12};
}

#ifdef AW_TINY_TILES
using TopTile = Shape<256, 8, 1>;
#else
using TopTile = Shape<AW_SORT_TOP>;
#endif

// At most so many blocks of a top-k's second kernel share a processor.
inline constexpr int top_sifters = 2;

// How many words of `bytes` each thread of a top-k keeps.
AW_HOST_DEVICE constexpr int top_kept(int bytes) { return bytes <= 8 ? 18 : 10; }

}  // namespace anywarp::tuning
