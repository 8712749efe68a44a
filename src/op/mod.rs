//! Operators: closures from `op!`, and the built-in ones.
#![allow(unsafe_code)] // A bound operator holds raw pointers to what it captured.

pub mod builtin;
pub(crate) mod capture;
pub(crate) mod closure;
pub(crate) mod macros;
pub mod private;
pub mod rust;
mod stateless;
pub(crate) mod twin;

pub use builtin::{Max, Min, Product, Sum};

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
}

/// An operator bound to one call. Its C++ twin has `operator()(args...) const`,
/// `using Output` and `static constexpr bool commutative`.
pub trait RawOp<Args>: Param {
    /// What it returns.
    type Output: Param;

    /// Whether a reduction may swap its two operands.
    const COMMUTATIVE: bool = false;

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
