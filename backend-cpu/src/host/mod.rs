//! The memory and streams that `cpu` and the simulator share.

pub mod closures;
pub mod memory;
pub mod mode;
pub mod stream;
pub mod written;
