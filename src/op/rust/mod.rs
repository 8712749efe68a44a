//! What device code has of Rust's standard library.
//!
//! Each function has Rust's meaning in release mode, and faults where Rust would panic. Most are written
//! once, in device Rust, under `#[device_only]` or `#[extension]`. The rest are entries of `builtins!`:
//! an entry's body is what the host runs, and C++ has a function of its name under `kernels/rust/`.
//!
//! An entry that returns `Checked` can fault. `#[each(a, b)]` repeats an entry with those names in place
//! of its own. Its other attributes are the methods of `Builtin`. Bounds keep
//! out what C++ has no counterpart of.
#![allow(missing_docs)] // The standard library documents these names.

mod adaptors;
mod compare;
mod float;
mod indexing;
mod integer;
mod iterator;
pub(crate) mod number;
mod operators;
mod option;
mod ranges;
mod scalars;
mod shared;
mod slices;
mod standard;
#[cfg(feature = "glam")]
mod vectors;

pub use compare::*;
pub use indexing::*;
pub use iterator::*;
pub use number::Scalar;
pub use operators::*;
pub use ranges::*;
pub use scalars::*;
pub use shared::*;
pub use standard::*;

/// The traits whose methods every body sees.
pub mod methods {
    #[cfg(feature = "glam")]
    pub use super::vectors::methods::*;
    pub use super::{
        compare::{
            Extremes as _, Ord as _, OrderingMethods as _, PartialEq as _, PartialOrd as _,
            ThenWith as _,
        },
        iterator::{
            DoubleEndedIterator as _, ExactSizeIterator as _, IntoIterator as _, Iterator as _,
        },
        operators::methods::*,
        option::{
            BoolMethods as _, OfItem as _, OfReference as _, OptionMethods as _, ResultMethods as _,
        },
        ranges::RangeMethods as _,
        scalars::{Bytes as _, ScalarMethods as _},
        slices::{ArrayMethods as _, OfOther as _, OfSlice as _, SliceMethods as _},
        standard::{Copying as _, Default as _, From as _},
    };
}
