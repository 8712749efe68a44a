//! What happens between a validated call and a backend: ordering, memory and faults.

mod fault;

pub use fault::{Fault, FaultKind};

/// One call being put together.
pub struct Call;
