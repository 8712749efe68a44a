//! Stands in for the simulator where it is not compiled in, and says why.
#![allow(unsafe_code)] // Has the simulator's signatures.

use anywarp_core::{
    Arg, Compiler, Error, ErrorKind, Launch, Module, Properties, RawKernel, Result,
};

use crate::host::{mode::Mode, stream::Task};

fn unavailable<T>() -> Result<T> {
    let message = if cfg!(feature = "sim") {
        "C++ kernels run on the host only under Linux on x86-64 or AArch64; use a GPU, or Linux"
    } else {
        "running C++ kernels on the host needs the `sim` feature of anywarp; turn it on"
    };
    Err(Error::new(ErrorKind::Unavailable, message))
}

#[cfg(feature = "sim")]
pub(crate) fn check_host() -> Result<()> {
    unavailable()
}

pub(crate) fn compiler(_: Mode) -> Result<&'static dyn Compiler> {
    unavailable()
}

pub(crate) unsafe fn load(_: &[u8], _: &Properties) -> Result<Box<dyn Module>> {
    unavailable()
}

pub(crate) unsafe fn launch(_: RawKernel, _: &Launch, _: &[Arg<'_>], _: Mode) -> Result<Task> {
    unavailable()
}
