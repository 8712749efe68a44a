//! Names for device code.
//!
//! The traits here are the *device forms* of the standard ones. [`#[function]`](crate::function) on an
//! `impl` implements them, and adds them to a marked function's bounds. Name one only as a bound of a
//! plain function whose [`op!`](crate::op!) uses it:
//!
//! ```
//! use anywarp::{on_device, prelude::*};
//!
//! fn doubled<T: Item + on_device::Add<Output = T>>() -> impl Op<(T,), Output = T> {
//!     op!(|x: T| x + x)
//! }
//!
//! assert_eq!(Device::from_env()?.range(0u32..4).map(doubled()).sum().wait()?, 12);
//! # Ok::<(), anywarp::Error>(())
//! ```

pub use super::{
    capture::ViewOf,
    rust::{
        Add, AddAssign, Atomic, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign,
        Default, Div, DivAssign, DoubleEndedIterator, ExactSizeIterator, From, IntoIterator,
        Iterator, Mul, MulAssign, Neg, Not, Ord, PartialEq, PartialOrd, Product, Rem, RemAssign,
        Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign, Sum,
    },
};
pub use crate::item::Equatable;
