// The atomics that need a loop, and those with a scope in their names.
#pragma once

#include "atomic.h"

AW_FALLBACK unsigned short atomicCAS(unsigned short* at, unsigned short expected,
                                     unsigned short value) {
  const auto change = [=](unsigned short old) { return old == expected ? value : old; };
  return anywarp::atomic_update(at, change);
}

// HIP's.
#define AW_FLOAT_ATOMICS(T)                                                          \
  AW_FALLBACK T atomicMin(T* at, T value) { return anywarp::atomic_min(at, value); } \
  AW_FALLBACK T atomicMax(T* at, T value) { return anywarp::atomic_max(at, value); }
AW_FLOAT_ATOMICS(float)
AW_FLOAT_ATOMICS(double)
#undef AW_FLOAT_ATOMICS

#define AW_SAME_ATOMIC(name, as)              \
  template <class T, class... Values>         \
  AW_DEVICE T name(T* at, Values... values) { \
    return as(at, T(values)...);              \
  }
AW_SAME_ATOMIC(unsafeAtomicAdd, atomicAdd)
AW_SAME_ATOMIC(safeAtomicAdd, atomicAdd)
AW_SAME_ATOMIC(atomicAddNoRet, atomicAdd)
AW_SAME_ATOMIC(unsafeAtomicMin, atomicMin)
AW_SAME_ATOMIC(safeAtomicMin, atomicMin)
AW_SAME_ATOMIC(unsafeAtomicMax, atomicMax)
AW_SAME_ATOMIC(safeAtomicMax, atomicMax)

// The device's scope includes the block's. On the host, the device is the system.
#if defined(AW_HAS_CUDA_NAMES)
#define AW_SCOPES(name)
#elif defined(AW_HAS_HIP_NAMES)
#define AW_SCOPES(name) AW_SAME_ATOMIC(name##_block, name)
#else
#define AW_SCOPES(name) AW_SAME_ATOMIC(name##_block, name) AW_SAME_ATOMIC(name##_system, name)
#endif
// clang-format off
AW_SCOPES(atomicAdd) AW_SCOPES(atomicSub) AW_SCOPES(atomicExch) AW_SCOPES(atomicCAS)
AW_SCOPES(atomicMin) AW_SCOPES(atomicMax) AW_SCOPES(atomicInc) AW_SCOPES(atomicDec)
AW_SCOPES(atomicAnd) AW_SCOPES(atomicOr) AW_SCOPES(atomicXor)
#undef AW_SCOPES
#undef AW_SAME_ATOMIC
