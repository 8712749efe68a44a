//! What `sum` can add up.

use anywarp_macros::device_only;

use super::{Op, Sum};
use crate::{Item, Number, item::for_each_tuple, op};

/// An item that [`sum`](crate::DeviceIterator::sum) can add: a number, an array or a tuple of summands,
/// or a type whose `impl Add` is marked with [`#[function]`](crate::function).
///
/// The sum of nothing is the item whose numbers are all zero.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be summed",
    note = "mark its `impl Add` with `#[anywarp::function]`, or bound a type parameter by `anywarp::Number`"
)]
pub trait Summand: Addend {
    #[doc(hidden)]
    fn adding() -> impl Op<(Self, Self), Output = Self> {
        op!(|a: Self, b: Self| Self::added(a, b))
    }
}

/// The addition of a [`Summand`].
#[device_only]
pub trait Addend: Item {
    fn added(a: Self, b: Self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Number> Summand for T {
    fn adding() -> impl Op<(T, T), Output = T> {
        Sum
    }
}

#[device_only]
impl<T: Number> Addend for T {
    fn added(a: T, b: T) -> T {
        a + b
    }
}

impl<T: Summand, const N: usize> Summand for [T; N] {}

#[device_only]
impl<T: Addend, const N: usize> Addend for [T; N] {
    fn added(mut a: Self, b: Self) -> Self {
        for i in 0..N {
            a[i] = T::added(a[i], b[i]);
        }
        a
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T: Summand),+> Summand for ($($T,)+) {}

        #[device_only]
        impl<$($T: Addend),+> Addend for ($($T,)+) {
            fn added(a: Self, b: Self) -> Self {
                ($($T::added(a.$i, b.$i),)+)
            }
        }
    };
}
for_each_tuple!(tuple);
