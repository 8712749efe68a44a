// Shapes of the histogram kernels on NVIDIA: threads, bytes of items a thread, blocks a processor,
// and bytes of shared memory. Not swept.
#pragma once

#include "device/bins.h"

#ifndef AW_FEW_BINS
#define AW_FEW_BINS 512, 64, 2, 32768
#endif
#ifndef AW_MANY_BINS
#define AW_MANY_BINS 1024, 64, 1, target::shared_bytes
#endif
#ifndef AW_CACHED_BINS
#define AW_CACHED_BINS 512, 64, 2, 32768
#endif

namespace anywarp::tuning {

#ifdef AW_TINY_TILES
using FewBins = CountingShape<2 * warp_size, 16, 1, 2048>;
using ManyBins = CountingShape<3 * warp_size, 16, 1, 8192>;
using CachedBins = CountingShape<2 * warp_size, 16, 1, 512>;
#else
using FewBins = CountingShape<AW_FEW_BINS>;
using ManyBins = CountingShape<AW_MANY_BINS>;
using CachedBins = CountingShape<AW_CACHED_BINS>;
#endif

}  // namespace anywarp::tuning
