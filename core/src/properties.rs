//! What a device is and what it can do.

use std::fmt;

/// The kind of backend behind a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// An NVIDIA GPU.
    Cuda,
    /// An AMD GPU.
    Hip,
    /// The algorithms in Rust, on the host's cores.
    Cpu,
    /// The GPU kernels on the host, with NVIDIA's warp width, limits and tuning.
    Sim32,
    /// The GPU kernels on the host, with AMD's warp width, limits and tuning.
    Sim64,
}

impl BackendKind {
    /// The name that selects this backend.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Cpu => "cpu",
            Self::Sim32 => "sim32",
            Self::Sim64 => "sim64",
        }
    }

    /// Whether work runs on a GPU and not on the host.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Cuda | Self::Hip)
    }
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A device's identity and limits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Properties {
    /// The backend that drives it.
    pub backend: BackendKind,
    /// Its number among that backend's devices.
    pub ordinal: u32,
    /// The product's name.
    pub name: String,
    /// What kernels are compiled for: `sm_90`, `gfx942`, `sim32` or `sim64`. On `cpu`, `sim32`.
    pub target: String,
    /// Whether it is a GPU that is built into the host's processor, and shares its memory.
    pub is_integrated: bool,
    /// Bytes of memory.
    pub memory: u64,
    /// Multiprocessors, compute units or host threads.
    pub processors: u32,
    /// Lanes in a warp.
    pub warp_size: u32,
    /// The most shared memory that a block can have, in bytes, static and dynamic together.
    pub shared_memory_per_block: u32,
    /// The most threads in a block.
    pub max_block_threads: u32,
    /// The largest block, by axis.
    pub max_block: [u32; 3],
    /// The largest grid, by axis.
    pub max_grid: [u32; 3],
    /// The most threads along one axis of a launch: grid times block.
    pub max_axis_threads: u64,
}
