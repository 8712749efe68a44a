//! Operators: closures from `op!`, and the built-in ones.

mod body;
pub mod builtin;
pub(crate) mod capture;
pub(crate) mod closure;
mod describe;
mod fieldwise;
mod halves;
pub(crate) mod macros;
mod meaning;
mod nullable;
pub mod on_device;
pub mod private;
pub(crate) mod random;
mod reproducible;
pub mod rust;
mod stateless;
mod summand;

pub use builtin::{Max, Min, Product, Sum};
pub use capture::{Capture, SharedSlice};
pub use nullable::Nullable;
pub use random::Random;
pub use reproducible::Reproducible;
pub use rust::Shared;
pub use summand::Summand;

use crate::{Result, item::Returned, raw::RawOp, runtime::Call};

/// A function that runs on every backend. `Args` is the tuple of its parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator that takes `{Args}`",
    note = "wrap a closure in `op!(..)`, and give its parameters the items' types"
)]
pub trait Op<Args> {
    /// What it returns.
    type Output: Returned;

    #[doc(hidden)]
    type Raw: RawOp<Args, Output = Self::Output>;

    /// Whether it is built in, and atomics may combine each number of its operands in any order.
    #[doc(hidden)]
    const BY_ATOMICS: bool = false;

    /// Enters the captured memory in `call`.
    #[doc(hidden)]
    fn bind(&self, call: &mut Call) -> Result<Self::Raw>;

    /// The same operator, with a demand for the same bits on every run and every backend.
    ///
    /// Reductions and scans give those anyway. It matters to [`group_by_key`](crate::Keyed::group_by_key),
    /// which otherwise adds floats in order of arrival; for a weighted histogram, see [`Bins::reproducible`](crate::Bins::reproducible).
    #[doc(alias = "deterministic", alias = "gpu_to_gpu")]
    fn reproducible(self) -> Reproducible<Self>
    where
        Self: Sized,
    {
        Reproducible(self)
    }
}

impl<Args, F: Op<Args>> Op<Args> for &F {
    type Output = F::Output;
    type Raw = F::Raw;
    const BY_ATOMICS: bool = F::BY_ATOMICS;

    fn bind(&self, call: &mut Call) -> Result<F::Raw> {
        F::bind(self, call)
    }
}
