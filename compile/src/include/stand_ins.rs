//! Which of our headers stands in for each of the vendors' and the standard library's.
//!
//! They are in `kernels/compat/`, where `nvcc -Ikernels` does not look. They name each other from
//! `kernels/`, as in `#include "compat/cuda_fp16.h"`.

/// A header under `compat/`, and the names that lead to it. A `*` ends a prefix.
type Row = (&'static str, &'static str);

const VENDORS: &[Row] = &[
    ("cuda_fp16.h", "cuda_fp16.h cuda_fp16.hpp mma.h"),
    ("cuda_bf16.h", "cuda_bf16.h cuda_bf16.hpp"),
    ("cuda_fp8.h", "cuda_fp8.h cuda_fp8.hpp cuda_fp4.h"),
    ("narrow/fp16.h", "hip/hip_fp16.h"),
    ("narrow/bf16.h", "hip/hip_bf16.h hip/hip_bfloat16.h"),
    ("narrow/fp8.h", "hip/hip_fp8.h"),
    ("cooperative_groups.h", "cooperative_groups.h cooperative_groups/*"),
    ("cooperative_groups.h", "hip/hip_cooperative_groups.h hip/cooperative_groups/*"),
    ("math_constants.h", "math_constants.h hip/hip_math_constants.h"),
    ("hip_runtime.h", "hip/hip_runtime.h hip/hip_vector_types.h"),
    ("cuda_functional.h", "cuda/functional"),
    ("nothing.h", "cuda.h cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h driver_types.h"),
    ("nothing.h", "device_launch_parameters.h device_functions.h device_atomic_functions.h"),
    ("nothing.h", "vector_types.h vector_functions.h builtin_types.h math_functions.h"),
    (
        "nothing.h",
        "hip/hip_runtime_api.h hip/hip_common.h hip/hip_version.h hip/device_functions.h",
    ),
    (
        "nothing.h",
        "cublas_v2.h cublasLt.h cusparse.h cufft.h curand.h cudnn.h nccl.h nvml.h nvtx3/*",
    ),
    ("nothing.h", "nvToolsExt.h hipblas/* hipblaslt/* hipsparse/* rocblas/* thrust/*"),
    ("nothing.h", "cuda_device_runtime_api.h nvrtc.h hip/hiprtc.h"),
];

/// A header of a family that we lack can still be included: only the use of its names is an error.
const PRIMITIVES: &[Row] = &[
    ("primitives/cub.h", "cub/cub.cuh cub/config.cuh cub/version.cuh cub/util_* cub/thread/*"),
    ("primitives/cub.h", "cub/block/* cub/warp/*"),
    ("primitives/hipcub.h", "hipcub/hipcub.hpp hipcub/config.hpp hipcub/util_* hipcub/thread/*"),
    ("primitives/hipcub.h", "hipcub/block/* hipcub/warp/*"),
    ("primitives/rocprim.h", "rocprim/rocprim.hpp rocprim/config.hpp rocprim/functional.hpp"),
    (
        "primitives/rocprim.h",
        "rocprim/types.hpp rocprim/intrinsics* rocprim/block/* rocprim/warp/*",
    ),
];

/// Each also goes by its name after `cuda/std/`.
const STANDARD: &[Row] = &[
    ("std/base.h", "stdint.h cstdint inttypes.h cinttypes"),
    ("std/limits.h", "limits"),
    ("std/type_traits.h", "type_traits"),
    ("std/initializer_list.h", "initializer_list"),
    ("std/utility.h", "utility algorithm functional array"),
    ("nothing.h", "assert.h cassert float.h cfloat limits.h climits math.h cmath stddef.h cstddef"),
    ("nothing.h", "stdio.h cstdio stdlib.h cstdlib string.h cstring stdbool.h stdarg.h cstdarg"),
    ("nothing.h", "time.h ctime ctype.h cctype errno.h cerrno memory.h unistd.h fcntl.h sys/*"),
    (
        "nothing.h",
        "iostream ostream istream fstream sstream iomanip string string_view vector list",
    ),
    ("nothing.h", "deque queue stack map set unordered_map unordered_set memory numeric iterator"),
    ("nothing.h", "random chrono thread mutex atomic exception stdexcept typeinfo optional tuple"),
    (
        "nothing.h",
        "new filesystem omp.h pthread.h dirent.h glob.h arpa/* netinet/* getopt.h signal.h",
    ),
];

/// The library's name for what stands in for the header `name`.
pub fn find(name: &str) -> Option<String> {
    let standard = || find_in(STANDARD, name.strip_prefix("cuda/std/").unwrap_or(name));
    find_vendors(name).or_else(standard)
}

/// The same, if `name` is a vendor's.
pub fn find_vendors(name: &str) -> Option<String> {
    find_in(VENDORS, name).or_else(|| find_in(PRIMITIVES, name))
}

fn find_in(rows: &[Row], name: &str) -> Option<String> {
    let row = rows.iter().find(|(_, names)| lists(names, name))?;
    Some(format!("compat/{}", row.0))
}

/// Whether `name` is among `patterns`, each of which is a name, or a prefix and a `*`.
pub fn lists(patterns: &str, name: &str) -> bool {
    let matches = |it: &str| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it));
    patterns.split_whitespace().any(matches)
}
