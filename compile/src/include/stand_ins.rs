//! Which of our headers stands in for each of the vendors' and the standard library's.
//!
//! They are in `kernels/compat/`, where `nvcc -Ikernels` does not look. One that is laid out there
//! as its include names it needs no row here. They name each other from `kernels/`, as in
//! `#include "compat/cuda_fp16.h"`.

/// A header under `compat/`, and the names that lead to it. A `*` ends a prefix.
type Row = (&'static str, &'static str);

const VENDORS: &[Row] =
    &[("nothing.h", "cuda.h cuda_runtime.h device_launch_parameters.h hip/hip_runtime.h")];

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

const STANDARD: &[Row] = &[
    ("std/integers.h", "stdint.h cstdint"),
    (
        "nothing.h",
        "assert.h cassert float.h cfloat limits.h climits math.h cmath stddef.h cstddef stdio.h cstdio",
    ),
];

/// The library's names for what may stand in for `name`, best first.
pub fn candidates(name: &str) -> impl Iterator<Item = String> {
    let rows = VENDORS.iter().chain(PRIMITIVES).chain(STANDARD).filter(move |row| lists(row, name));
    [name].into_iter().chain(rows.map(|row| row.0)).map(|header| format!("compat/{header}"))
}

fn lists((_, names): &Row, name: &str) -> bool {
    let matches = |it: &str| it.strip_suffix('*').map_or(it == name, |it| name.starts_with(it));
    names.split_whitespace().any(matches)
}
