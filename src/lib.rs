//! GPU parallel primitives for NVIDIA, AMD and the CPU from one binary.

mod item;
mod op;
mod runtime;
mod source;
mod store;

pub use anywarp_core::{BackendKind, Error, ErrorKind, Result};
pub use item::{Item, Number};
pub use store::deploy;
pub use op::{Max, Min, Op, Product, Sum};
