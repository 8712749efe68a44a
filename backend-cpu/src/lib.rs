//! The CPU backend and the GPU simulator of anywarp.

pub mod algorithm;
mod backend;
mod host;

#[cfg(all(
    feature = "sim",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod sim;
#[cfg(not(all(
    feature = "sim",
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
)))]
#[path = "sim/absent.rs"]
mod sim;

pub use backend::open_cpu;
#[cfg(feature = "sim")]
pub use backend::{compiler, open_sim};
pub use host::closures::number_closure;
