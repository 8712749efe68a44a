// Tile shapes of the one-pass kernels on AMD: threads, bytes of items a thread, blocks a processor.
// Unmeasured: chosen to fit the registers and 64 KiB of shared memory.
#pragma once

#include "device/tile.h"

#ifndef AW_COPY
#define AW_COPY 256, 32, 2
#endif
#ifndef AW_REDUCE
#define AW_REDUCE 512, 64, 1
#endif
#ifndef AW_SCAN
#define AW_SCAN 256, 128, 1
#endif
#ifndef AW_COMPACT
#define AW_COMPACT 256, 96, 1
#endif
#ifndef AW_RUNS
#define AW_RUNS 256, 96, 1
#endif
#ifndef AW_REDUCE_BATCH
#define AW_REDUCE_BATCH 8
#endif
#ifndef AW_TREE
#define AW_TREE 256, 128, 2
#endif

namespace anywarp::tuning {

// How many bytes ahead of its own items a block prefetches, on a target that can.
inline constexpr int ahead = 0;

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
using WideTree = Tree;
inline constexpr int look_back_group = warp_size, reduce_batch = AW_REDUCE_BATCH;
#endif

}  // namespace anywarp::tuning
