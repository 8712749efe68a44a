//! The device forms of the traits of `std::cmp`, and the methods of `Ordering`.

use std::cmp::{self, Ordering};

use anywarp_macros::{builtins, device_only, extension};

use crate::{
    Comparable, Key, Number, SortKey, Value,
    item::{Equatable, key},
};

/// `==` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compared with `{Rhs}` on a device",
    note = "put `#[anywarp::function]` above its `#[derive(PartialEq)]` or its `impl`; bound a type parameter by `anywarp::Number`"
)]
#[device_only]
pub trait PartialEq<Rhs: Value = Self>: Value {
    fn eq(&self, other: &Rhs) -> bool;

    fn ne(&self, other: &Rhs) -> bool {
        !Self::eq(self, other)
    }
}

/// `<` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be ordered on a device",
    note = "put `#[anywarp::function]` above its `#[derive(PartialOrd)]` or its `impl`; bound a type parameter by `anywarp::Number`"
)]
#[device_only]
pub trait PartialOrd: Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering>;

    fn lt(&self, other: &Self) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }

    fn le(&self, other: &Self) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }

    fn gt(&self, other: &Self) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }

    fn ge(&self, other: &Self) -> bool {
        Self::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }
}

/// `cmp` in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no total order on a device",
    note = "compare floats with `total_cmp`; mark a type's `#[derive]` or `impl Ord` with `#[anywarp::function]`"
)]
#[device_only]
pub trait Ord: Value {
    fn cmp(&self, other: &Self) -> Ordering;
}

/// Whether a sort puts neither key first. Like the next, it has a device form below.
#[inline(always)]
pub fn ties<K: SortKey>(a: K, b: K) -> bool {
    key::compare(&a, &b).is_eq()
}

/// The same bits for keys that tie. The high ones are the best mixed.
#[inline(always)]
pub fn hash_of<K: SortKey>(key: K, seed: u64) -> u64 {
    key::hash(&key, seed)
}

builtins! {
    #[diagnostic::do_not_recommend]
    impl<T: Equatable> PartialEq for T {
        #[each(eq, ne)] fn name(&self, other: &T) -> bool { cmp::PartialEq::name(self, other) }
    }

    #[diagnostic::do_not_recommend]
    impl<T: Comparable> PartialOrd for T {
        fn partial_cmp(&self, other: &T) -> Option<Ordering> { cmp::PartialOrd::partial_cmp(self, other) }
        #[each(lt, le, gt, ge)] fn name(&self, other: &T) -> bool { cmp::PartialOrd::name(self, other) }
    }

    #[diagnostic::do_not_recommend]
    impl<T: Comparable + cmp::Ord> Ord for T {
        fn cmp(&self, other: &T) -> Ordering { cmp::Ord::cmp(self, other) }
    }

    #[cpp("eq")]
    pub fn same_key<K: Key>(a: K, b: K) -> bool { K::is_same(&a, &b) }

    pub fn ties<K: SortKey>(a: K, b: K) -> bool { self::ties(a, b) }
    pub fn hash_of<K: SortKey>(key: K, seed: u64) -> u64 { self::hash_of(key, seed) }

    pub trait OrderingMethods: Into<Ordering> {
        fn reverse(self) -> Ordering { self.into().reverse() }
        fn then(self, next: Ordering) -> Ordering { self.into().then(next) }
        #[each(is_eq, is_ne, is_lt, is_le, is_gt, is_ge)] fn name(self) -> bool { self.into().name() }
    }
}

impl OrderingMethods for Ordering {}

/// A tuple or an option. Numbers have their own `min` and `max`.
pub trait NoScalar {}
impl<T> NoScalar for Option<T> {}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T),+> NoScalar for ($($T,)+) {}
    };
}
crate::item::for_each_tuple!(tuple);

#[extension]
impl<T: Ord + Copy + NoScalar> Extremes<T> for T {
    fn min(&self, other: T) -> T {
        std::cmp::min(*self, other)
    }

    fn max(&self, other: T) -> T {
        std::cmp::max(*self, other)
    }
}

#[extension]
impl ThenWith for Ordering {
    fn then_with(self, next: impl FnOnce() -> Ordering) -> Ordering {
        if self.is_eq() { next() } else { self }
    }
}

/// A slice of numbers equals an array with its items.
macro_rules! mixed {
    ($($A:ty, $B:ty);+) => {$(
        builtins! {
            #[diagnostic::do_not_recommend]
            impl<T: Number, const N: usize> PartialEq<$B> for $A {
                #[cpp("same_items")] fn eq(&self, other: &$B) -> bool { self[..] == other[..] }
            }
        }
    )+};
}
mixed!(&[T], [T; N]; &[T], &[T; N]; [T; N], &[T]; &[T; N], &[T]);
