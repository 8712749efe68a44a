//! Explains a compiler's complaint about something that the dialect lacks.

use std::{collections::BTreeSet, fmt::Write};

use crate::include::lists;

/// The words of a feature, and what to say about it. A `*` ends a prefix.
const LACKING: &[(&str, &str)] = &[
    (
        "tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* cudaTextureObject_t \
         cudaSurfaceObject_t hipTextureObject_t hipSurfaceObject_t",
        "has no textures or surfaces: read a buffer",
    ),
    ("nvcuda wmma rocwmma", "has no tensor-core types"),
    (
        "__nv_fp4* __nv_fp6* __nv_fp8_e8m0 __nv_cvt_e8m0*",
        "has only the E4M3 and E5M2 kinds of small float",
    ),
    ("this_cluster cluster_group __cluster* this_multi_grid", "has no clusters and no multi-grids"),
    (
        "__pipeline_* thread_scope* atomic_ref",
        "has no pipelines, barrier objects or atomic objects",
    ),
    (
        "__cvta_* __isGlobal __isShared __isLocal __isConstant __isGridConstant",
        "has the functions of address spaces only on cuda",
    ),
    ("__managed__", "has no managed memory: use `__device__` and `Program::variable`"),
    ("malloc", "has no heap on the simulator: pass a buffer"),
    ("asm __asm __asm__", "cannot translate inline assembly: it compiles only for its own chips"),
    (
        "cudaMalloc* cudaMemcpy* cudaMemset* cudaFree* cudaDeviceSynchronize cudaGet* hipMalloc* \
         hipMemcpy* hipFree* hipLaunchKernelGGL cout cerr fprintf",
        "compiles device code only: remove the host functions, and launch from Rust",
    ),
];

/// A note for each such feature that `log` mentions.
pub fn notes(log: &str) -> String {
    let words: BTreeSet<_> = log.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let mut notes = String::new();
    for (patterns, note) in LACKING {
        if let Some(word) = words.iter().find(|word| lists(patterns, word)) {
            let _ = write!(notes, "\nnote: `{word}`: anywarp {note}");
        }
    }
    notes
}
