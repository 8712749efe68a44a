//! Explains a compiler's complaint about something that the dialect lacks.

use std::{collections::BTreeSet, fmt::Write};

use crate::{Request, include::lists, includes};

/// The words of a feature, and what to say about it. A `*` ends a prefix.
const LACKING: &[(&str, &str)] = &[
    (
        "tex1D* tex2D* tex3D* texCubemap* surf1D* surf2D* surf3D* cudaTextureObject_t \
         cudaSurfaceObject_t hipTextureObject_t hipSurfaceObject_t",
        "has no textures or surfaces: read a buffer",
    ),
    (
        "cub hipcub rocprim",
        "has only that library's reduce, scan, load, store and radix sort, for blocks and warps: \
         for any other name or header, see docs/porting.md",
    ),
    ("nvcuda wmma rocwmma", "has no tensor-core types"),
    ("__nv_fp4* __nv_fp6* __nv_fp8_e8m0", "has only the E4M3 and E5M2 kinds of small float"),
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
    ("thrust tuple optional", "has only a small part of the standard library, and no Thrust"),
    ("malloc", "has no heap on the simulator: pass a buffer"),
    (
        "asm __asm __asm__ Assembler",
        "cannot translate inline assembly: it compiles only for its own chips",
    ),
    (
        "cudaMalloc* cudaMemcpy* cudaMemset* cudaFree* cudaDeviceSynchronize cudaGet* hipMalloc* \
         hipMemcpy* hipFree* hipLaunchKernelGGL cout cerr fprintf <<<",
        "compiles device code only: remove the host functions, and launch from Rust",
    ),
];

/// A note for each such feature that `log` mentions, or whose folder `request` includes from: after
/// `using namespace`, a log does not say whose name is missing.
pub fn notes(log: &str, request: &Request) -> String {
    let texts = request.headers.iter().map(|(_, text)| text).chain([&request.source]);
    let included: Vec<_> = texts.flat_map(|text| includes(text)).collect();
    let folders = included.iter().filter_map(|name| Some(name.split_once('/')?.0));
    let words = log.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let words: BTreeSet<_> = words.chain(folders).chain(log.matches("<<<")).collect();
    let mut notes = String::new();
    for (patterns, note) in LACKING {
        if let Some(word) = words.iter().find(|word| lists(patterns, word)) {
            let _ = write!(notes, "\nnote: `{word}`: anywarp {note}");
        }
    }
    notes
}
