// Kernels as people write them, on AMD. hipRTC and HIP's headers know most of the words; a clang
// with neither gets them all from here.
#pragma once

#include "target.h"

#define AW_CALLER
#define AW_ONLY_CALLER
#define AW_PASS_CALLER
#define AW_PASS_ONLY_CALLER
#define AW_FALLBACK       \
  template <class = void> \
  AW_DEVICE
// Of two functions with the same parameters, clang prefers one with this attribute.
#define AW_BUILT_IN __attribute__((enable_if(true, ""))) AW_DEVICE
#define AW_TRAP() __builtin_trap()

namespace anywarp::dialect {
AW_DEVICE u64 ticks() { return __builtin_readcyclecounter(); }
AW_DEVICE target::LaneMask active_lanes() { return target::ballot(~target::LaneMask(0), true); }
}  // namespace anywarp::dialect

#if !defined(__HIPCC_RTC__) && !defined(HIP_INCLUDE_HIP_HIP_RUNTIME_H)

#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define AW_FIRST_OF(first, ...) first
#define __launch_bounds__(...) \
  __attribute__((amdgpu_flat_work_group_size(1, AW_FIRST_OF(__VA_ARGS__, 0))))

// Declares one of the device library's functions, and calls it.
#define AW_MATHS_CALL(T, name, parameters, arguments)                                            \
  __attribute__((device, const)) T ocml_##name##_##T parameters __asm__("__ocml_" #name "_" #T); \
  return ocml_##name##_##T arguments

#include "dialect/language.h"

AW_DEVICE void __threadfence_block() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); }
AW_DEVICE void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
AW_DEVICE void* memset(void* to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

#else
#define AW_HAS_HIP_NAMES

// Of two kinds of integer, HIP's `min` and `max` give a `double`.
template <class A, class B, class Integer = decltype(A() % B()), class = decltype(long(A()))>
AW_BUILT_IN Integer min(A a, B b) {
  return Integer(b) < Integer(a) ? b : a;
}
template <class A, class B, class Integer = decltype(A() % B()), class = decltype(long(A()))>
AW_BUILT_IN Integer max(A a, B b) {
  return Integer(a) < Integer(b) ? b : a;
}

#endif

#ifdef __HIPCC_RTC__
// Each release of hipRTC declares other parts of `std`. Ours are apart, and hide those.
namespace std {}
namespace anywarp_std {
using namespace std;
}
#define std anywarp_std
#endif

#if !defined(assert) && defined(NDEBUG)
#define assert(condition) void(0)
#elif !defined(assert) && defined(AW_HAS_HIP_NAMES)
#define assert(...) \
  ((__VA_ARGS__) ? void(0) : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#elif !defined(assert)
#define assert(...) ((__VA_ARGS__) ? void(0) : AW_TRAP())
#endif

// HIP's own fences lack the wait that `amd::await_write_back` explains.
namespace anywarp::dialect {
AW_DEVICE void system_fence() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "");
  amd::await_write_back();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
}
}  // namespace anywarp::dialect
#define __threadfence() anywarp::target::fence()
#define __threadfence_system() anywarp::dialect::system_fence()

#include "dialect/constants.h"
#include "dialect/hip_names.h"
#include "dialect/warp.h"
