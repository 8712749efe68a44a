//! What only iterators with indices can do.

use super::{
    Chain, DeviceIterator, Enumerate, Gather, Indexed, Rev, Scan, StepBy, Window, Zip,
    consume::{copy, reduce::ArgExtreme, scan::NoStart},
};
use crate::{
    Result,
    buffer::{Initial, Pending},
    item::{Index, Number},
    op::Op,
};

/// An iterator that has not been through a filter. Its length may still live on the device.
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let x = device.upload(&[5, 6, 7, 8])?;
/// let mixed = x.iter().rev().step_by(2).chain(x.iter().skip(1).take(2));
/// assert_eq!(mixed.collect()?.to_vec()?, [8, 6, 6, 7]);
/// assert_eq!(x.iter().argmax().wait()?, Some((3, 8)));
///
/// let count = x.iter().filter(op!(|x: i32| x < 7)).count();
/// let rows = x.iter().zip(device.repeat(true, 4)).enumerate().prefix(&count);
/// assert_eq!(rows.collect()?.to_vec()?, [(0, (5, true)), (1, (6, true))]);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait IndexedIterator: DeviceIterator<Kind = Indexed> {
    /// The number of its items. It runs no closure, and waits only if the length lives on the device.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(0..9).step_by(2).len()?, 5);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn len(&self) -> Result<usize> {
        copy::len(self)
    }

    /// Whether its [`len`](Self::len) is zero.
    #[anywarp_macros::call]
    fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Pairs its items with those of `other`. Different lengths are an error, or a fault where only
    /// the device can know. For more than two, see [`zip`](super::zip).
    #[doc(alias = "zip_iterator")]
    fn zip<J: IndexedIterator>(self, other: J) -> Zip<(Self, J)> {
        super::zip((self, other))
    }

    /// Pairs each item with its index, which comes first.
    #[doc(alias = "arg_index_iterator")]
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate { inner: self }
    }

    /// Its items from last to first.
    #[doc(alias = "reverse_iterator", alias = "reverse_copy")]
    fn rev(self) -> Rev<Self> {
        Rev { inner: self }
    }

    /// Its items after the first `count`.
    fn skip(self, count: usize) -> Window<Self> {
        Window { inner: self, skip: count, take: usize::MAX, count: None }
    }

    /// Its first `count` items, or all if there are fewer.
    fn take(self, count: usize) -> Window<Self> {
        Window { inner: self, skip: 0, take: count, count: None }
    }

    /// [`take`](Self::take), with a count that lives on the device.
    fn prefix(self, count: &Pending<usize>) -> Window<Self> {
        Window { count: Some(count.clone()), ..self.skip(0) }
    }

    /// Its first item, and every `step`th after that. A step of zero is an error.
    #[doc(alias = "strided_iterator")]
    fn step_by(self, step: usize) -> StepBy<Self> {
        StepBy { inner: self, step }
    }

    /// Its items, then those of `other`.
    fn chain<J: IndexedIterator<Item = Self::Item>>(self, other: J) -> Chain<Self, J> {
        Chain { first: self, second: other }
    }

    /// For each of `indices`, the item at that index. One that is out of range is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (names, order) = (device.upload(b"abc")?, device.upload(&[2u32, 0, 2])?);
    /// assert_eq!(names.iter().gather(order.iter()).collect()?.to_vec()?, b"cac");
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "permutation_iterator")]
    fn gather<J: DeviceIterator<Item: Index>>(self, indices: J) -> Gather<Self, J> {
        Gather { table: self, indices }
    }

    /// The index and value of its least item. A NaN wins, -0.0 is below +0.0, and of equal items
    /// the first wins.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.upload(&[4, 1, 1])?.iter().argmin().wait()?, Some((1, 1)));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "min_element")]
    #[anywarp_macros::call]
    fn argmin(self) -> Pending<Option<(usize, Self::Item)>>
    where
        Self::Item: Number,
    {
        self.enumerate().reduce(ArgExtreme::<false>::default())
    }

    /// The index and value of its greatest item, by the rules of [`argmin`](Self::argmin).
    #[doc(alias = "max_element")]
    #[anywarp_macros::call]
    fn argmax(self) -> Pending<Option<(usize, Self::Item)>>
    where
        Self::Item: Number,
    {
        self.enumerate().reduce(ArgExtreme::<true>::default())
    }

    /// For each item, it and all those before it, combined by `op`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[1u32, 2, 3])?;
    /// assert_eq!(x.iter().inclusive_scan(Sum).collect()?.to_vec()?, [1, 3, 6]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "cumsum", alias = "prefix_sum", alias = "transform_inclusive_scan")]
    fn inclusive_scan<F>(self, op: F) -> Scan<Self, F, NoStart, false>
    where
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        Scan::new(self, op, NoStart)
    }

    /// For each item, `initial` and all the items before it, combined by `op`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[1u32, 2, 3])?;
    /// assert_eq!(x.iter().exclusive_scan(10, Sum).collect()?.to_vec()?, [10, 11, 13]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "transform_exclusive_scan")]
    fn exclusive_scan<S, F>(self, initial: S, op: F) -> Scan<Self, F, S, true>
    where
        S: Initial<Self::Item>,
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        Scan::new(self, op, initial)
    }
}

impl<I: DeviceIterator<Kind = Indexed>> IndexedIterator for I {}
