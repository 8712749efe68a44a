//! GPU parallel primitives for NVIDIA, AMD and the CPU from one binary.

extern crate self as anywarp;

mod item;
mod op;
mod runtime;
mod source;
mod store;

pub use anywarp_core::{BackendKind, Error, ErrorKind, Result};
pub use item::{Item, Number};
pub use store::deploy;
pub use anywarp_macros::{Item, function, op};
#[doc(hidden)]
pub use op::private as __private;
pub use op::{Max, Min, Op, Product, Sum, builtin as ops};
