// The built-in names of CUDA and HIP, on the target header, for compilers that lack them.
#pragma once

#include "dialect/atomics.h"
#include "dialect/functions.h"
#include "dialect/vectors.h"
#include "dialect/warp.h"
#include "target.h"

#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

using size_t = decltype(sizeof 0);
using ptrdiff_t = decltype(static_cast<char*>(nullptr) - static_cast<char*>(nullptr));

struct dim3 {
  unsigned x, y, z;

  AW_HOST_DEVICE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  AW_HOST_DEVICE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  AW_HOST_DEVICE constexpr operator uint3() const { return {x, y, z}; }
};

namespace anywarp::dialect {

template <class Triple>
AW_DEVICE Triple triple(Dim3 v) {
  return {v.x, v.y, v.z};
}

// How many of the block's threads vote yes. The barriers publish the zero, then the sum, and
// then keep the next call from clearing a sum that is still being read.
AW_DEVICE int count_votes(int vote AW_CALLER) {
  AW_SHARED u32 votes;
  const Dim3 thread = target::thread_index();
  if ((thread.x | thread.y | thread.z) == 0) votes = 0;
  target::sync_block(AW_PASS_ONLY_CALLER);
  if (vote) target::atomic_add(&votes, 1);
  target::sync_block(AW_PASS_ONLY_CALLER);
  const int count = votes;
  target::sync_block(AW_PASS_ONLY_CALLER);
  return count;
}

}  // namespace anywarp::dialect

#define threadIdx (anywarp::dialect::triple<::uint3>(anywarp::target::thread_index()))
#define blockIdx (anywarp::dialect::triple<::uint3>(anywarp::target::block_index()))
#define blockDim (anywarp::dialect::triple<::dim3>(anywarp::target::block_dim()))
#define gridDim (anywarp::dialect::triple<::dim3>(anywarp::target::grid_dim()))
inline constexpr int warpSize = anywarp::target::warp_size;

#define __syncthreads() anywarp::target::sync_block()
#define __syncthreads_count(vote) anywarp::dialect::count_votes(vote)
#define __syncthreads_or(vote) int(__syncthreads_count(vote) != 0)
#define __syncthreads_and(vote) int(__syncthreads_count(!(vote)) == 0)
#define __threadfence() anywarp::target::fence()

// HIP's collectives, among the lanes that arrive together.
#define __shfl(...) anywarp::dialect::shfl(__activemask(), __VA_ARGS__)
#define __shfl_up(...) anywarp::dialect::shfl_up(__activemask(), __VA_ARGS__)
#define __shfl_down(...) anywarp::dialect::shfl_down(__activemask(), __VA_ARGS__)
#define __shfl_xor(...) anywarp::dialect::shfl_xor(__activemask(), __VA_ARGS__)
#define __ballot(vote) anywarp::dialect::ballot(__activemask(), vote)
#define __any(vote) anywarp::dialect::any(__activemask(), vote)
#define __all(vote) anywarp::dialect::all(__activemask(), vote)

#define AW_HAS_ANY_LDG
template <class T>
AW_DEVICE T __ldg(const T* from) {
  return *from;
}
