//! Runs GPU kernels on the host.
//!
//! The host's C++ compiler turns a kernel into a shared library, and each GPU thread becomes a
//! fiber. A fiber runs until it needs another: at a barrier, a collective or a poll. Then the
//! scheduler picks the next one at random. The compiler's thread-sanitiser pass reports every
//! memory access to [`hooks`], which has the [`monitor`] put it through the checks of [`check`].

mod arguments;
mod block;
mod check;
mod compiler;
mod extern_shared;
mod fiber;
mod grid;
mod hooks;
mod initialisers;
mod machine;
mod module;
mod monitor;
mod random;
mod shared;
mod warp;

pub(crate) use compiler::compiler;
pub(crate) use grid::launch;
pub(crate) use module::load;

/// Whether the simulator can run on this host.
pub(crate) fn check_host() -> anywarp_core::Result<()> {
    Ok(())
}
