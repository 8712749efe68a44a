//! Comparisons, and the methods of `Ordering` and `Option`.

use std::cmp::Ordering;

use crate::{
    Number,
    item::{Value, for_each_tuple},
    op::body::Checked,
    runtime::FaultKind,
};

/// A type whose comparisons are the standard library's, and not a user's: a number, a `bool`, an
/// `Ordering`, or an `Option`, tuple or array of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared on a device",
    note = "compare a struct's fields, or tuples of them; bound a type parameter by `anywarp::Number`"
)]
pub trait Comparable: sealed::Sealed + Value + PartialOrd {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! comparable {
    ($([$($generics:tt)*] $T:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> sealed::Sealed for $T {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Comparable for $T {}
    )+};
}
comparable!([T: Number] T, [] bool, [] Ordering);
comparable!([T: Comparable] Option<T>, [T: Comparable, const N: usize] [T; N]);

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        comparable!([$($T: Comparable),+] ($($T,)+));
    };
}
for_each_tuple!(tuple);

functions! { [T: Comparable]
    eq(a: T, b: T) -> bool = a == b;
    ne(a: T, b: T) -> bool = a != b;
    lt(a: T, b: T) -> bool = a < b;
    le(a: T, b: T) -> bool = a <= b;
    gt(a: T, b: T) -> bool = a > b;
    ge(a: T, b: T) -> bool = a >= b;
    partial_cmp(a: T, b: T) -> Option<Ordering> = a.partial_cmp(&b);
}

functions!([T: Comparable + Ord] cmp(a: T, b: T) -> Ordering = a.cmp(&b););

functions! { []
    reverse(order: Ordering) -> Ordering = order.reverse();
    then(order: Ordering, next: Ordering) -> Ordering = order.then(next);
    is_eq(order: Ordering) -> bool = order.is_eq();
    is_ne(order: Ordering) -> bool = order.is_ne();
    is_lt(order: Ordering) -> bool = order.is_lt();
    is_le(order: Ordering) -> bool = order.is_le();
    is_gt(order: Ordering) -> bool = order.is_gt();
    is_ge(order: Ordering) -> bool = order.is_ge();
}

functions! { [T]
    some(value: T) -> Option<T> = Some(value);
    then_some(present: bool, value: T) -> Option<T> = present.then_some(value);
    is_some(option: Option<T>) -> bool = option.is_some();
    is_none(option: Option<T>) -> bool = option.is_none();
    copied(option: Option<T>) -> Option<T> = option;
    unwrap_or(option: Option<T>, otherwise: T) -> T = option.unwrap_or(otherwise);
    unwrap(option: Option<T>) -> Checked<T> = option.ok_or(FaultKind::BadArgument);
}
