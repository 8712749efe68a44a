//! The HIP backend of anywarp: ROCm's runtime and hipRTC, both loaded at run time.
//! Applications use the `anywarp` crate.

mod compiler;
mod driver;
mod search;
mod sys;

use std::sync::LazyLock;

use anywarp_core::{
    Backend, Compiler, Properties, Result,
    driver::{Platform, RuntimeCompiler},
};

fn platform() -> Result<&'static Platform<driver::Hip>> {
    static PLATFORM: LazyLock<Result<Platform<driver::Hip>>> = LazyLock::new(Platform::load);
    PLATFORM.as_ref().map_err(Clone::clone)
}

/// The number of AMD GPUs. If there is none, an error that says why.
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

/// The first hipRTC that can compile for `target`. It needs no GPU and no driver.
pub fn compiler(target: &str) -> Result<Box<dyn Compiler>> {
    Ok(Box::new(RuntimeCompiler::<compiler::Hiprtc>::for_target(target)?))
}
