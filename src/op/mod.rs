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

    /// The same operator, with which a reduction or a scan gives the same bits on every backend,
    /// whatever the number of threads, the tuning or the alignment. That holds by key and by
    /// segment too. Only the bits of a NaN and transcendental functions may still differ.
    ///
    /// Operands are grouped in a binary tree by their indices, as in pairwise summation.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[1e8f32, 1.0, -1e8, 0.5, 0.25])?;
    /// let total = x.iter().fold(0.0, Sum.reproducible()).wait()?;
    /// assert_eq!(total, ((1e8 + 1.0) + (-1e8 + 0.5)) + 0.25);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "deterministic", alias = "gpu_to_gpu")]
    fn reproducible(self) -> Reproducible<Self>
    where
        Self: Sized,
    {
        Reproducible(self)
    }
}

/// An operator bound to one call. Its C++ twin has `operator()(args...) const`,
/// `using Output` and `static constexpr bool commutative`.
pub trait RawOp<Args>: Param {
    /// What it returns.
    type Output: Param;

    /// Whether a reduction may swap its two operands.
    const COMMUTATIVE: bool = false;

    /// Whether its operands must be grouped in the fixed tree.
    const REPRODUCIBLE: bool = false;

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
