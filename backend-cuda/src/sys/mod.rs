//! bindgen's output, from `.ci/generate-bindings`. Do not edit.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn, unused, nonstandard_style)]
#![allow(clippy::all, clippy::undocumented_unsafe_blocks)]

pub mod compiler;
pub mod driver;
pub mod parameters;
