// Kernels as people write them, on the host.
#pragma once

#include "target.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __launch_bounds__(...)
// Before compiling, the backend rewrites each `extern __shared__` array. Kernels count on being
// able to read any other as vectors.
#define __shared__ thread_local __attribute__((aligned(16)))

// The line of a call travels with it, so that reports name the kernel's own source.
#define AW_CALLER , AW_SIM_SITE
#define AW_ONLY_CALLER AW_SIM_SITE
#define AW_PASS_CALLER , site
#define AW_PASS_ONLY_CALLER site

#define AW_FALLBACK       \
  template <class = void> \
  AW_DEVICE
#define AW_BUILT_IN AW_FALLBACK
#define AW_TRAP() anywarp::sim::call<&anywarp::sim::Host::fail>("trap", site)

#define AW_HAS_C_LIBRARY
#define AW_MATHS_SUFFIX_f32(name) __builtin_##name##f
#define AW_MATHS_SUFFIX_f64(name) __builtin_##name
#define AW_MATHS_CALL(T, name, parameters, arguments) return AW_MATHS_SUFFIX_##T(name) arguments

namespace anywarp::dialect {
// A clock that advances when it is read, so that a seed replays it.
template <class = void>
AW_SIM_UNWATCHED u64 ticks() {
  static u64 now;
  return __atomic_add_fetch(&now, 64, __ATOMIC_RELAXED);
}
AW_DEVICE target::LaneMask active_lanes(AW_SIM_SITE) {
  return sim::meet(sim::Collective::converge, 0, 0, 0, site);
}
}  // namespace anywarp::dialect

#include "dialect/constants.h"
#include "dialect/cuda_macros.h"
#include "dialect/hip_names.h"
#include "dialect/language.h"
#include "dialect/warp.h"

AW_DEVICE void __threadfence_block() { anywarp::sim::fence(anywarp::sim::Scope::block); }
AW_DEVICE void __threadfence_system() { anywarp::target::fence(); }

extern "C" {
__attribute__((visibility("default"))) int printf(const char* format, ...);
void* memcpy(void* to, const void* from, size_t bytes);
void* memset(void* to, int byte, size_t bytes);
}

#ifdef NDEBUG
#define assert(condition) void(0)
#else
#define assert(condition)                                       \
  ((condition) ? void(0)                                        \
               : anywarp::sim::call<&anywarp::sim::Host::fail>( \
                     "failed assertion `" #condition "`", anywarp::sim::here()))
#endif
