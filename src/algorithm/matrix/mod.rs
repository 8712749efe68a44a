//! Whole rows and columns of a row-major matrix: see `kernels/iter/matrix.h`.

mod columns;
mod lines;
mod rows;

pub use columns::Transposed;
pub use rows::Broadcast;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/shapes.md")]
struct Manual;
