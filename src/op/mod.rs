//! Operators: closures from `op!`, and the built-in ones.
#![allow(unsafe_code)] // A bound operator holds raw pointers to what it captured.

pub mod builtin;
pub(crate) mod capture;
pub(crate) mod closure;
pub(crate) mod macros;
mod meaning;
pub mod private;
mod reproducible;
pub mod rust;
mod stateless;
pub(crate) mod twin;

pub use builtin::{Max, Min, Product, Sum};
pub use reproducible::Reproducible;

use crate::{Result, runtime::Call, source::Param};

/// A function that runs on every backend. `Args` is the tuple of its parameters.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator that takes `{Args}`",
    note = "wrap a closure in `op!(..)`, and give its parameters the items' types"
)]
pub trait Op<Args> {
    /// What it returns.
    type Output: Param;

    #[doc(hidden)]
    type Raw: RawOp<Args, Output = Self::Output>;

    /// Enters the captured memory in `call`.
    #[doc(hidden)]
    fn bind(&self, call: &mut Call) -> Result<Self::Raw>;

    /// The same operator, with a demand for the same bits on every run and every backend.
    ///
    /// Reductions and scans give those anyway. It matters to a call that would otherwise add in order
    /// of arrival; for a weighted histogram, see [`Bins::reproducible`](crate::Bins::reproducible).
    #[doc(alias = "deterministic", alias = "gpu_to_gpu")]
    fn reproducible(self) -> Reproducible<Self>
    where
        Self: Sized,
    {
        Reproducible(self)
    }
}

/// The ways to group an operator's operands that give the contract's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// Only the contract's own, since another could round differently.
    Pairwise,
    /// Any that keeps their order.
    InOrder,
    /// The same, but the operands carry their indices, by which a kernel can restore the order.
    ByIndex,
    /// Any, in any order.
    Free,
}

impl Grouping {
    /// Whether the result shows how the operands were grouped.
    pub const fn shows(self) -> bool {
        matches!(self, Self::Pairwise)
    }

    /// Whether a kernel may take the operands in any order.
    pub const fn is_any_order(self) -> bool {
        matches!(self, Self::ByIndex | Self::Free)
    }

    /// That of `+` or `*` on `T`.
    pub(crate) const fn of_arithmetic<T: crate::Number>() -> Self {
        if T::IS_INTEGER { Self::Free } else { Self::Pairwise }
    }
}

/// An operator bound to one call. Its C++ twin has `operator()(args...) const` and `using Output`.
pub trait RawOp<Args>: Param {
    /// What it returns.
    type Output: Param;

    /// How a reduction or a scan may group its operands.
    const GROUPING: Grouping = Grouping::Pairwise;

    /// An operand that changes no bit of the other, if one is known.
    #[inline(always)]
    fn neutral() -> Option<Self::Output> {
        None
    }

    /// Resolves what lives on the device, such as captured lengths and pending values. Runs on
    /// the copy that will be called, before any call; the C++ twin has `void open()`.
    ///
    /// # Safety
    /// The call that bound it is running on the host.
    unsafe fn open(&mut self) {}

    /// Applies it on the host.
    ///
    /// # Safety
    /// The call that bound it is running on the host, and it is open.
    unsafe fn call(&self, args: Args) -> Self::Output;
}

impl<Args, F: Op<Args>> Op<Args> for &F {
    type Output = F::Output;
    type Raw = F::Raw;

    fn bind(&self, call: &mut Call) -> Result<F::Raw> {
        F::bind(self, call)
    }
}
