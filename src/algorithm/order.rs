//! Comparators: see `kernels/device/order.h`.

use std::{cmp::Ordering, marker::PhantomData};

use crate::{
    Result,
    item::{
        Returned, SortKey,
        key::{compare, declare_radix_key},
    },
    op::Op,
    raw::{Host, Open, RawOp, mirror},
    runtime::Call,
};

/// What a comparator returns: an [`Ordering`], or a `bool` that means "less than".
pub trait Comparison: sealed::Sealed + Returned {
    #[doc(hidden)]
    fn is_less(self) -> bool;
}

mod sealed {
    pub trait Sealed {}
}

impl sealed::Sealed for bool {}
impl sealed::Sealed for Ordering {}

impl Comparison for bool {
    #[inline(always)]
    fn is_less(self) -> bool {
        self
    }
}

impl Comparison for Ordering {
    #[inline(always)]
    fn is_less(self) -> bool {
        self == Ordering::Less
    }
}

/// An operator that compares two items of type `T`.
///
/// It should be a strict weak order, as for the standard library's sorts. With one that is not, a sort
/// leaves its items in no particular order, and a merge or a set operation may fault.
pub trait Comparator<T>: Op<(T, T), Output: Comparison> {}

impl<T, F: Op<(T, T), Output: Comparison>> Comparator<T> for F {}

/// A bound comparator, as "less than".
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Precedes<F>(F);

mirror!([F: Open] Precedes<F> { [0 as compare] } = "device/order.h", "Precedes"<F>);

/// Enters `compare` in `call`.
pub(crate) fn precedes<T, F: Comparator<T>>(
    compare: &F,
    call: &mut Call,
) -> Result<Precedes<F::Raw>> {
    compare.bind(call).map(Precedes)
}

impl<T, F: RawOp<(T, T), Output: Comparison>> RawOp<(T, T)> for Precedes<F> {
    type Output = bool;

    #[inline(always)]
    fn call(&self, host: Host, items: (T, T)) -> bool {
        self.0.call(host, items).is_less()
    }
}

/// A comparator of what an operator makes of the items. See [`Merge::by_key`](crate::iter::Merge::by_key).
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ByKey<K, F = Ascending> {
    pub(crate) key: K,
    pub(crate) compare: F,
}

mirror!([K: Open, F: Open] ByKey<K, F> { [key, compare] } = "device/order.h", "ByKey"<K, F>);

impl<T, K: Op<(T,)>, F: Comparator<K::Output>> Op<(T, T)> for ByKey<K, F> {
    type Output = F::Output;
    type Raw = ByKey<K::Raw, F::Raw>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        Ok(ByKey { key: self.key.bind(call)?, compare: self.compare.bind(call)? })
    }
}

impl<T, K: RawOp<(T,)>, F: RawOp<(K::Output, K::Output)>> RawOp<(T, T)> for ByKey<K, F> {
    type Output = F::Output;

    #[inline(always)]
    fn call(&self, host: Host, (a, b): (T, T)) -> F::Output {
        self.compare.call(host, (self.key.call(host, (a,)), self.key.call(host, (b,))))
    }
}

/// The comparator for the order in which `sort` leaves keys.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "less")]
pub struct Ascending;

/// [`Ascending`] on keys of type `T`, as a kernel takes it: one unused byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawAscending<T>(u8, PhantomData<T>);

mirror!([T: SortKey] RawAscending<T> { [] } = "device/order.h",
    |source| format!("Ascending<{}>", declare_radix_key::<T>(source)), writes: false);

impl<T: SortKey> Op<(T, T)> for Ascending {
    type Output = bool;
    type Raw = RawAscending<T>;

    fn bind(&self, _: &mut Call) -> Result<Self::Raw> {
        Ok(RawAscending(0, PhantomData))
    }
}

impl<T: SortKey> RawOp<(T, T)> for RawAscending<T> {
    type Output = bool;

    #[inline(always)]
    fn call(&self, _: Host, (a, b): (T, T)) -> bool {
        compare(&a, &b).is_lt()
    }
}

/// The test of whether `sort` takes two keys to be equal. Unlike `==`, it needs only [`SortKey`], and
/// finds all NaNs equal. Give it to `run_lengths_by`, `dedup_by` or `by_key_with`.
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let x = device.upload(&[1.0, f32::NAN, f32::NAN])?;
/// assert_eq!(x.iter().dedup_by(anywarp::SameKey).count().wait()?, 2);
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct SameKey;

/// [`SameKey`] on keys of type `T`, as a kernel takes it: one unused byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawSameKey<T>(u8, PhantomData<T>);

mirror!([T: SortKey] RawSameKey<T> { [] } = "device/order.h",
    |source| format!("SameKey<{}>", declare_radix_key::<T>(source)), writes: false);

impl<T: SortKey> Op<(T, T)> for SameKey {
    type Output = bool;
    type Raw = RawSameKey<T>;

    fn bind(&self, _: &mut Call) -> Result<Self::Raw> {
        Ok(RawSameKey(0, PhantomData))
    }
}

impl<T: SortKey> RawOp<(T, T)> for RawSameKey<T> {
    type Output = bool;

    #[inline(always)]
    fn call(&self, _: Host, (a, b): (T, T)) -> bool {
        compare(&a, &b).is_eq()
    }
}

/// A comparator as an operator that says "less than".
pub(crate) struct Less<F>(pub F);

impl<T, F: Comparator<T>> Op<(T, T)> for Less<F> {
    type Output = bool;
    type Raw = Precedes<F::Raw>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        precedes(&self.0, call)
    }
}
