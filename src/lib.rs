//! GPU parallel primitives for NVIDIA, AMD and the CPU from one binary.

extern crate self as anywarp;

mod algorithm;
mod buffer;
mod device;
pub mod interop;
mod item;
pub mod iter;
pub mod kernel;
#[cfg(doctest)]
mod manual;
mod op;
mod pending;
pub mod prelude;
mod raw;
mod runtime;
mod source;
mod store;

pub use algorithm::histogram::{Binning, Bins, Edges, Even, Histogram, Weight};
pub use algorithm::sort::{Argsort, Rank, Sort, SortKey, Sorter, TopK, UnsignedKey};
pub use algorithm::{
    merge::{SortBy, SortedIterator},
    order::{Ascending, Comparator, Comparison},
};
pub use anywarp_core::{BackendKind, Error, ErrorKind, Result};
pub use buffer::{DeviceSlice, DeviceSliceMut, DeviceVec, PinnedVec, Prefix, PrefixMut};
pub use device::{Device, DeviceInfo, Event, Gate, Graph, OpenOptions, Stream};
pub use item::{Item, Number};
pub use iter::{Columns, DeviceIterator, IndexedIterator, Output, discard, zip};
#[doc(hidden)]
pub use op::private as __private;
pub use op::rust::Comparable;
pub use op::{Max, Min, Op, Product, Sum, builtin as ops, macros::*};
pub use pending::{Initial, Outcome, Pending};
pub use runtime::{Allocator, MemoryUse};
pub use store::deploy;
