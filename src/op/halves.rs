//! `First` and `Second` of a pair, whose halves may differ in type.

use super::{
    Op,
    builtin::{First, Second},
};
use crate::{
    Item, Result,
    raw::{Host, RawOp, mirror},
    runtime::Call,
};

/// Picks field `K` of a pair. Like every empty C++ struct, it is one byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Half<const K: usize>(u8);

mirror!([const K: usize] Half<K> { [] } = "functional.h", |_source| format!("PairHalf<{K}>"), writes: false);

macro_rules! halves {
    ($($Name:ident: $k:tt => $Output:ident),+) => {$(
        impl<A: Item, B: Item> Op<((A, B),)> for $Name {
            type Output = $Output;
            type Raw = Half<$k>;

            fn bind(&self, _: &mut Call) -> Result<Half<$k>> {
                Ok(Half(0))
            }
        }

        impl<A: Item, B: Item> RawOp<((A, B),)> for Half<$k> {
            type Output = $Output;

            #[inline(always)]
            fn call(&self, _: Host, (pair,): ((A, B),)) -> $Output {
                pair.$k
            }
        }
    )+};
}
halves!(First: 0 => A, Second: 1 => B);
