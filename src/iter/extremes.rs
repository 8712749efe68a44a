//! Reductions that are made of `reduce` and a particular operator.

use super::{DeviceIterator, IndexedIterator};
use crate::{
    Item, Number, Pending,
    algorithm::{
        extreme::{ExtremeBy, MinMax},
        order::Comparator,
    },
    op,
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
    fn minmax(self) -> Pending<Option<(Self::Item, Self::Item)>>
    where
        Self::Item: Number,
    {
        doubled(self).reduce(MinMax::default())
    }

    /// Its least item by `compare`; of equal ones, the first. For its index too, `enumerate`.
    fn min_by<F: Comparator<Self::Item>>(self, compare: F) -> Pending<Option<Self::Item>> {
        self.reduce(ExtremeBy::<F, false>(compare))
    }

    /// Its greatest item by `compare`; of equal ones, the first, where Rust's iterators give the last.
    fn max_by<F: Comparator<Self::Item>>(self, compare: F) -> Pending<Option<Self::Item>> {
        self.reduce(ExtremeBy::<F, true>(compare))
    }

    /// The sum of the products of its items and those of `other`, which is as long.
    #[doc(alias = "inner_product")]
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
