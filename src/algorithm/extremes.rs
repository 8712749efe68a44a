//! Reductions that are made of `reduce` and a particular operator: see `kernels/device/extreme.h`.

use super::order::{Comparator, Precedes, precedes};
use crate::{
    Result,
    buffer::Pending,
    item::{Item, Number},
    iterator::{DeviceIterator, IndexedIterator},
    op,
    op::Op,
    raw::{Grouping, Host, Open, RawOp, mirror},
    runtime::Call,
};

/// More reductions.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let x = device.upload(&[3, -5, 5, 1])?;
/// assert_eq!(x.iter().minmax().wait()?, Some((-5, 5)));
/// assert_eq!(x.iter().dot(device.range(0..4)).wait()?, 8);
///
/// let smaller = op!(|a: i32, b: i32| a.abs() < b.abs());
/// assert_eq!(x.iter().min_by(smaller).wait()?, Some(1));
/// assert_eq!(x.iter().max_by(smaller).wait()?, Some(-5));
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait Summarize: DeviceIterator {
    /// Its [`min`](DeviceIterator::min) and its [`max`](DeviceIterator::max), in one pass.
    #[doc(alias = "minmax_element")]
    #[anywarp_macros::call]
    fn minmax(self) -> Pending<Option<(Self::Item, Self::Item)>>
    where
        Self::Item: Number,
    {
        doubled(self).reduce(MinMax::default())
    }

    /// Its least item by `compare`; of equal ones, the first. For its index too, `enumerate`.
    #[anywarp_macros::call]
    fn min_by<F: Comparator<Self::Item>>(self, compare: F) -> Pending<Option<Self::Item>> {
        self.reduce(ExtremeBy::<F, false>(compare))
    }

    /// Its greatest item by `compare`; of equal ones, the first, where Rust's iterators give the last.
    #[anywarp_macros::call]
    fn max_by<F: Comparator<Self::Item>>(self, compare: F) -> Pending<Option<Self::Item>> {
        self.reduce(ExtremeBy::<F, true>(compare))
    }

    /// The sum of the products of its items and those of `other`, which is as long.
    #[doc(alias = "inner_product")]
    #[anywarp_macros::call]
    fn dot(self, other: impl IndexedIterator<Item = Self::Item>) -> Pending<Self::Item>
    where
        Self: IndexedIterator<Item: Number>,
    {
        sum_of_products(self.zip(other))
    }
}

impl<I: DeviceIterator> Summarize for I {}

fn doubled<T: Item>(items: impl DeviceIterator<Item = T>) -> impl DeviceIterator<Item = (T, T)> {
    items.map(op!(|item: T| (item, item)))
}

fn sum_of_products<T: Number>(pairs: impl DeviceIterator<Item = (T, T)>) -> Pending<T> {
    pairs.map(op!(|(a, b): (T, T)| a * b)).sum()
}

/// Combines two pairs of a least and a greatest number.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct MinMax(u8);

mirror!([] MinMax { [] } = "device/extreme.h", "MinMax");

impl<T: Number> Op<((T, T), (T, T))> for MinMax {
    type Output = (T, T);
    type Raw = Self;

    fn bind(&self, _: &mut Call) -> Result<Self> {
        Ok(*self)
    }
}

impl<T: Number> RawOp<((T, T), (T, T))> for MinMax {
    type Output = (T, T);
    const GROUPING: Grouping = Grouping::Free;

    #[inline(always)]
    fn call(&self, _: Host, (a, b): ((T, T), (T, T))) -> (T, T) {
        let least = if T::beats::<false>(b.0, a.0) { b.0 } else { a.0 };
        (least, if T::beats::<true>(b.1, a.1) { b.1 } else { a.1 })
    }
}

/// Of two items, the earlier, unless a comparator finds the later more extreme.
#[derive(Clone, Copy)]
#[repr(C)]
struct ExtremeBy<F, const MAX: bool>(F);

mirror!([F: Open, const MAX: bool] ExtremeBy<F, MAX> { [0 as less] } = "device/extreme.h",
    |source| format!("ExtremeBy<{}, {MAX}>", F::declare(source)), writes: F::WRITES);

impl<T: Item, F: Comparator<T>, const MAX: bool> Op<(T, T)> for ExtremeBy<F, MAX> {
    type Output = T;
    type Raw = ExtremeBy<Precedes<F::Raw>, MAX>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        precedes(&self.0, call).map(ExtremeBy)
    }
}

impl<T: Item, F: RawOp<(T, T), Output = bool>, const MAX: bool> RawOp<(T, T)>
    for ExtremeBy<F, MAX>
{
    type Output = T;

    #[inline(always)]
    fn call(&self, host: Host, (a, b): (T, T)) -> T {
        if self.0.call(host, if MAX { (a, b) } else { (b, a) }) { b } else { a }
    }
}
