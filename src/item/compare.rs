//! The types whose comparisons and defaults a device knows, because they go field by field.
#![allow(unsafe_code)] // The traits promise that no code of a user's runs.

use std::{
    cmp::{Ordering, Reverse},
    marker::PhantomData,
};

use half::{bf16, f16};

use super::{Item, Number, Value, for_each_tuple};

/// What can be a key of `by_key`, `dedup` and the like: two are the same if all their fields are equal.
///
/// Every [`SortKey`](super::SortKey) is one, and so is all that is [`Equatable`].
///
/// # Safety
/// Implemented by this crate and by its macros only.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a key",
    note = "add `#[derive(SortKey)]`, or put `#[anywarp::function]` above its `#[derive(PartialEq)]`"
)]
pub unsafe trait Key: Value {
    #[doc(hidden)]
    fn is_same(a: &Self, b: &Self) -> bool;
}

/// A type whose `==` compares its fields: a standard one, or one with `#[anywarp::function]` above
/// its `#[derive(PartialEq)]`.
///
/// # Safety
/// As for [`Key`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared on a device",
    note = "put `#[anywarp::function]` above its `#[derive(PartialEq)]`; bound a type parameter by `anywarp::Number`"
)]
pub unsafe trait Equatable: Key + PartialEq {}

/// The same for `<` and `PartialOrd`: a number, a `bool`, an `Ordering`, an `Option`, tuple or array of
/// these, or a marked type.
///
/// # Safety
/// As for [`Key`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared on a device",
    note = "put `#[anywarp::function]` above its `#[derive(PartialOrd)]`; bound a type parameter by `anywarp::Number`"
)]
pub unsafe trait Comparable: Equatable + PartialOrd {}

/// The same for `Default`.
///
/// # Safety
/// As for [`Key`].
pub unsafe trait DerivedDefault: Value + Default {}

macro_rules! standard {
    ($([$($T:ident),*; $($more:tt)*] $Type:ty = |$a:ident, $b:ident| $is_same:expr;)+) => {$(
        // SAFETY: this goes field by field.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Key,)* $($more)*> Key for $Type {
            #[inline]
            fn is_same($a: &Self, $b: &Self) -> bool {
                $is_same
            }
        }
        // SAFETY: so does the standard library.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Equatable,)* $($more)*> Equatable for $Type {}
        // SAFETY: as above.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($T: Comparable,)* $($more)*> Comparable for $Type {}
    )+};
}

macro_rules! defaults {
    ($([$($generics:tt)*] $Type:ty),+) => {$(
        // SAFETY: the standard library's default has that of each field.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> DerivedDefault for $Type where Self: Default {}
    )+};
}

macro_rules! scalars {
    ($($T:ty),+) => {
        standard!($([;] $T = |a, b| a == b;)+);
        defaults!($([] $T),+);
    };
}
scalars!(
    u8,
    u16,
    u32,
    u64,
    u128,
    usize,
    i8,
    i16,
    i32,
    i64,
    i128,
    isize,
    f16,
    bf16,
    f32,
    f64,
    bool,
    ()
);

standard! {
    [;] Ordering = |a, b| a == b;
    [; T: ?Sized] PhantomData<T> = |a, b| a == b;
    [; T: Number] &[T] = |a, b| a == b;
    [; T: Item + Comparable, E: Item + Comparable] Result<T, E> = |a, b| a == b;
    [T;] &T = |a, b| T::is_same(a, b);
    [T;] Reverse<T> = |a, b| T::is_same(&a.0, &b.0);
    [T; const N: usize] [T; N] = |a, b| a.iter().zip(b).all(|(a, b)| T::is_same(a, b));
    [T;] Option<T> = |a, b| a.as_ref().zip(b.as_ref()).map_or(a.is_none() == b.is_none(), |(a, b)| T::is_same(a, b));
}
defaults!([T: ?Sized] PhantomData<T>, [T: Value] Option<T>, [T: DerivedDefault, const N: usize] [T; N]);

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        standard!([$($T),+;] ($($T,)+) = |a, b| $($T::is_same(&a.$i, &b.$i))&&+;);
        defaults!([$($T: DerivedDefault),+] ($($T,)+));
    };
}
for_each_tuple!(tuple);
