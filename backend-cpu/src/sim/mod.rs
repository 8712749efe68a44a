//! Runs GPU kernels on the host.
//!
//! The host's C++ compiler turns a kernel into a shared library, and each GPU thread becomes a
//! fiber. A fiber runs until it needs another: at a barrier, a collective or a poll. Then the
//! scheduler picks the next one at random. The compiler's thread-sanitiser pass reports every
//! memory access to [`hooks`], which is how overruns and races are found.

mod block;
mod compiler;
mod extern_shared;
mod fiber;
mod grid;
mod hooks;
mod initialisers;
mod module;
mod races;
mod random;
mod shared;
mod warp;
mod watch;

pub(crate) use compiler::compiler;
pub(crate) use grid::launch;
pub(crate) use module::load;

/// Whether the simulator can run on this host.
pub(crate) fn check_host() -> anywarp_core::Result<()> {
    Ok(())
}

/// What a thread did wrong.
struct Violation {
    /// Its flat index in the block.
    thread: usize,
    what: String,
}

/// The lanes of a mask, in order.
fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The position along three axes of a flat `index`.
fn unflatten(index: u64, extent: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extent.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|n| n as u32)
}
