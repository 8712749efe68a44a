// Lets clang 22 compile Debian's HIP 5.2 and rocPRIM 5.3 headers, which predate both chips, without
// AMD's device libraries.
#pragma once

#ifdef __gfx1100__
#define __AMDGCN_WAVEFRONT_SIZE 32
#define __gfx1030__ 1  // How rocPRIM recognises RDNA.
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

#include <hip/hip_runtime.h>

#include <iostream>

// Named by hip_fp16.h, and never called.
__device__ _Float16 __llvm_amdgcn_rcp_f16(_Float16);
template <class T>
__device__ T __llvm_amdgcn_rcp_2f16(T);

#ifdef __HIP_DEVICE_COMPILE__
#define BY_AXIS(name, x, y, z)                       \
  extern "C" __device__ size_t name(unsigned axis) { \
    return axis == 0 ? x() : axis == 1 ? y() : z();  \
  }
#define FROM_BUILTIN(name, stem)                                          \
  BY_AXIS(name, __builtin_amdgcn_##stem##_x, __builtin_amdgcn_##stem##_y, \
          __builtin_amdgcn_##stem##_z)

FROM_BUILTIN(__ockl_get_local_id, workitem_id)
FROM_BUILTIN(__ockl_get_group_id, workgroup_id)
FROM_BUILTIN(__ockl_get_local_size, workgroup_size)
FROM_BUILTIN(__ockl_get_global_size, grid_size)

extern "C" __device__ size_t __ockl_get_num_groups(unsigned axis) {
  return __ockl_get_global_size(axis) / __ockl_get_local_size(axis);
}

extern "C" __device__ bool __ockl_wfall_i32(int vote) {
  return !__builtin_amdgcn_ballot_w64(!vote);
}

extern "C" __device__ void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order,
                                                    __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
#endif
