//! Operators whose operands are grouped the same way on every backend.

use super::{Max, Min, Op, Product, RawOp, Sum};
use crate::{
    Result,
    runtime::Call,
    source::{Param, Source},
};

/// An operator that gives the same bits on every backend. See [`Op::reproducible`].
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Reproducible<F>(pub(super) F);

impl<Args, F: Op<Args>> Op<Args> for Reproducible<F> {
    type Output = F::Output;
    type Raw = Reproducible<F::Raw>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        self.0.bind(call).map(Reproducible)
    }
}

// SAFETY: it has the layout of `F`, and its twin.
unsafe impl<F: Param> Param for Reproducible<F> {
    const WRITES: bool = F::WRITES;

    fn declare(source: &mut Source) -> String {
        F::declare(source)
    }
}

impl<Args, F: RawOp<Args>> RawOp<Args> for Reproducible<F> {
    type Output = F::Output;
    const REPRODUCIBLE: bool = true;

    unsafe fn open(&mut self) {
        // SAFETY: the contract is the same.
        unsafe { self.0.open() }
    }

    #[inline(always)]
    unsafe fn call(&self, args: Args) -> F::Output {
        // SAFETY: the contract is the same.
        unsafe { self.0.call(args) }
    }
}

/// These work on many types, so Rust could not tell which `Op::reproducible` was meant.
macro_rules! for_any_items {
    ($($Operator:ty),+) => {$(
        impl $Operator {
            /// See [`Op::reproducible`].
            pub fn reproducible(self) -> Reproducible<Self> {
                Reproducible(self)
            }
        }
    )+};
}
for_any_items!(Sum, Product, Min, Max);
