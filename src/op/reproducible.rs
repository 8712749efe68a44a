//! Operators that demand the same bits on every run and every backend.

use super::{Max, Min, Op, Product, Sum};
use crate::{Result, raw::RawOp, runtime::Call};

/// See [`Op::reproducible`].
#[derive(Clone, Copy, Debug)]
pub struct Reproducible<F>(pub(super) F);

impl<Args, F: Op<Args>> Op<Args> for Reproducible<F> {
    type Output = F::Output;
    type Raw = F::Raw;
    const BY_ATOMICS: bool = F::BY_ATOMICS && !F::Raw::GROUPING.shows();

    fn bind(&self, call: &mut Call) -> Result<F::Raw> {
        self.0.bind(call)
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
