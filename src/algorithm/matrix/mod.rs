//! Whole rows and columns of a row-major matrix: see `kernels/iter/matrix.h`.

mod columns;
mod lines;
mod rows;
mod scan_down;
mod strided;
mod transpose;

pub use columns::Transposed;
pub(super) use columns::totals;
pub use rows::Broadcast;
pub use scan_down::ScanDown;
pub use strided::Strided;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/shapes.md")]
struct Manual;
