//! Where ROCm's libraries are looked for.

use anywarp_core::driver::{Pattern, Search};

pub const RUNTIME: Search = Search {
    what: "the HIP runtime",
    cure: "Install ROCm 6 or 7",
    variable: "ANYWARP_HIP_RUNTIME",
    // PyTorch's copy has no version in its name.
    linux: &[Pattern::new("libamdhip64.so.*"), Pattern::new("libamdhip64.so")],
    windows: &[Pattern::new("amdhip64_*.dll"), Pattern::new("amdhip64.dll")],
    oldest: 6,
    system: if cfg!(windows) {
        &["amdhip64_7.dll", "amdhip64_6.dll"]
    } else {
        &["libamdhip64.so.7", "libamdhip64.so.6"]
    },
    neighbours: &[],
    root_variables: &["ROCM_PATH", "HIP_PATH", "CONDA_PREFIX"],
    roots: if cfg!(windows) {
        &["C:/Program Files/AMD/ROCm/*"]
    } else {
        &["/opt/rocm", "/opt/rocm-*"]
    },
    // An install of the runtime alone has no `lib` at its root.
    inner_roots: &[Pattern::new("core-*"), Pattern::new("core")],
    packages: &["_rocm_sdk_core/lib", "_rocm_sdk_core/bin", "torch/lib"],
};

pub const COMPILER: Search = Search {
    what: "hipRTC",
    cure: "Install a ROCm, 6 or 7, that supports the GPU",
    variable: "ANYWARP_HIPRTC",
    linux: &[Pattern::new("libhiprtc.so.*"), Pattern::new("libhiprtc.so")],
    windows: &[Pattern::undotted("hiprtc*.dll", 2)],
    system: &[],
    neighbours: &["libamdhip64.so"],
    ..RUNTIME
};
