// Tile shapes of the one-pass kernels on NVIDIA: threads, bytes of items a thread, blocks a
// processor. Chosen by sweeps on an H100.
#pragma once

#include "device/tile.h"
#include "tuning/card.h"

#ifndef AW_COPY
#define AW_COPY 256, 32, 4
#endif
#ifndef AW_REDUCE
#define AW_REDUCE 256, 128, 4
#endif
#ifndef AW_SCAN
#define AW_SCAN AW_ON_H100(384, 256), AW_ON_H100(192, 176), 2
#endif
#ifndef AW_COMPACT
#define AW_COMPACT 256, AW_ON_H100(224, 128), 3
#endif
#ifndef AW_RUNS
#define AW_RUNS AW_ON_H100(384, 256), AW_ON_H100(256, 192), 2
#endif
// Scans whose grouping shows take the first if their items fit its bytes, and else the second.
#ifndef AW_TREE
#define AW_TREE AW_ON_H100(512, 256), AW_ON_H100(160, 128), AW_ON_H100(2, 3)
#endif
#ifndef AW_WIDE_TREE
#define AW_WIDE_TREE 256, 256, AW_ON_H100(3, 2)
#endif
#ifndef AW_REDUCE_BATCH
#define AW_REDUCE_BATCH 8
#endif
#ifndef AW_AHEAD
#define AW_AHEAD 5120
#endif

namespace anywarp::tuning {

// How many bytes ahead of its own items a block prefetches.
inline constexpr int ahead = AW_AHEAD << 10;

#ifdef AW_TINY_TILES
using Copy = Shape<2 * warp_size, 32, 1>;
using Reduce = Copy;
using Scan = Copy;
using Compact = Copy;
using Runs = Copy;
using Tree = Copy;
using WideTree = Copy;
inline constexpr int look_back_group = 4, reduce_batch = 2;
#else
using Copy = Shape<AW_COPY>;
using Reduce = Shape<AW_REDUCE>;
using Scan = Shape<AW_SCAN>;
using Compact = Shape<AW_COMPACT>;
using Runs = Shape<AW_RUNS>;
using Tree = Shape<AW_TREE>;
using WideTree = Shape<AW_WIDE_TREE>;
inline constexpr int look_back_group = warp_size, reduce_batch = AW_REDUCE_BATCH;
#endif

}  // namespace anywarp::tuning
