//! The CUDA backend of anywarp: the driver and NVRTC, both loaded at run time.
//! Applications use the `anywarp` crate.

mod compiler;
mod driver;
mod sys;

use std::sync::LazyLock;

use anywarp_core::{
    Backend, Compiler, Properties, Result,
    driver::{Platform, RuntimeCompiler},
};

fn platform() -> Result<&'static Platform<driver::Cuda>> {
    static PLATFORM: LazyLock<Result<Platform<driver::Cuda>>> = LazyLock::new(Platform::load);
    PLATFORM.as_ref().map_err(Clone::clone)
}

/// The number of NVIDIA GPUs. If there is none, an error that says why.
pub fn device_count() -> Result<u32> {
    Ok(platform()?.device_count())
}

/// Describes a GPU without opening it.
pub fn properties(ordinal: u32) -> Result<Properties> {
    platform()?.properties(ordinal)
}

/// Opens a GPU.
pub fn open(ordinal: u32) -> Result<Box<dyn Backend>> {
    platform()?.open(ordinal)
}

/// The first NVRTC that can compile for `target`. It needs no GPU and no driver.
pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    Ok(Box::new(RuntimeCompiler::<compiler::Nvrtc>::for_target(target)?))
}
