//! Compiling kernels ahead of time, for machines that have a GPU driver and nothing else.
//!
//! A [`Recording`] lists the kernels that a run asked for, on any backend. A [`Bundle`] holds them
//! compiled for some targets. [`set_strict`] makes a kernel that no bundle has an error.
//! [`Bundle::install`] has an example.
//!
//! The environment can do the same: `ANYWARP_RECORD` names a file to record to, `ANYWARP_BUNDLE`
//! names bundles, and `ANYWARP_STRICT=1` turns strict mode on. `docs/deployment.md` is the guide.

mod bundle;
mod recording;
mod warm_up;

use std::sync::atomic::Ordering::Relaxed;

use anywarp_core::Result;

use super::Store;
pub use super::cache::{Cache, DiskUse};
pub use bundle::{Bundle, Progress};
pub use recording::Recording;

/// Turns strict mode on or off for the whole process, whatever `ANYWARP_STRICT` says.
///
/// In strict mode kernels come from bundles alone: no compiler is loaded and the disk cache is not
/// read. A GPU that no bundle serves does not open, and a call whose kernel is missing fails with
/// the target and the file and line of each closure. Kernels already loaded stay, and the
/// algorithms of `cpu` need none.
///
/// # Errors
/// If one of the `ANYWARP_` variables is wrong.
pub fn set_strict(strict: bool) -> Result<()> {
    Store::global().map(|store| store.strict.store(strict, Relaxed))
}
