//! Questions that one item can answer.

mod job;

use self::job::Found;
use super::{
    order::{Ascending, Comparator, Less},
    rearrange::swapped,
};
use crate::{
    buffer::Pending,
    item::Key,
    item::SortKey,
    iterator::{DeviceIterator, IndexedIterator, MapPairs, Neighbours},
    op,
    op::Op,
};

/// Searches that stop soon after the first item that decides.
///
/// A fault counts only at that item or before it. If a closure writes memory, the search does not stop
/// early, so that it still meets each item once, and every fault counts.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let x = device.upload(&[2, 4, 5, 3])?;
/// let odd = op!(|x: i32| x % 2 == 1);
/// assert_eq!(x.iter().position(odd).wait()?, Some(2));
/// assert!(x.iter().any(odd).wait()? && !x.iter().all(odd).wait()? && !x.iter().none(odd).wait()?);
/// assert_eq!(x.iter().partition_point(op!(|x: i32| x % 2 == 0)).wait()?, 2);
///
/// let y = device.upload(&[2, 4, 5, 6])?;
/// assert_eq!(x.iter().mismatch(y.iter()).wait()?, Some(3));
/// assert!(!x.iter().eq(y.iter()).wait()?);
/// assert!(y.iter().is_sorted().wait()? && !x.iter().is_sorted().wait()?);
/// assert_eq!(x.iter().adjacent_position(op!(|a: i32, b: i32| a > b)).wait()?, Some(2));
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait Find: DeviceIterator {
    /// Whether `test` is true of any item.
    #[doc(alias = "any_of")]
    #[anywarp_macros::call]
    fn any<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Pending<bool> {
        Found::first_of(&self.filter(test)).found()
    }

    /// Whether `test` is true of every item.
    #[doc(alias = "all_of")]
    #[anywarp_macros::call]
    fn all<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Pending<bool> {
        first_false(self.map(test)).missing()
    }

    /// Whether `test` is true of no item.
    #[doc(alias = "none_of")]
    #[anywarp_macros::call]
    fn none<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Pending<bool> {
        Found::first_of(&self.filter(test)).missing()
    }

    /// The index of the first item of which `test` is true.
    #[doc(alias = "find", alias = "find_if", alias = "FindIf")]
    #[anywarp_macros::call]
    fn position<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Pending<Option<usize>>
    where
        Self: IndexedIterator,
    {
        Found::first_of(&self.filter(test)).index()
    }

    /// How many items at the front `test` is true of.
    #[doc(alias = "find_if_not")]
    #[anywarp_macros::call]
    fn partition_point<F: Op<(Self::Item,), Output = bool>>(self, test: F) -> Pending<usize>
    where
        Self: IndexedIterator,
    {
        first_false(self.map(test)).index_or_len()
    }

    /// The first index at which its item differs from that of `other`, which is as long.
    #[anywarp_macros::call]
    fn mismatch<J>(self, other: J) -> Pending<Option<usize>>
    where
        Self: IndexedIterator<Item: Key>,
        J: IndexedIterator<Item = Self::Item>,
    {
        first_difference(self, other).index()
    }

    /// Whether each item equals that of `other`, which is as long.
    #[doc(alias = "equal")]
    #[anywarp_macros::call]
    fn eq<J>(self, other: J) -> Pending<bool>
    where
        Self: IndexedIterator<Item: Key>,
        J: IndexedIterator<Item = Self::Item>,
    {
        first_difference(self, other).missing()
    }

    /// The first index at which `test` is true of that item and the next.
    #[doc(alias = "adjacent_find", alias = "is_sorted_until")]
    #[anywarp_macros::call]
    fn adjacent_position<F>(self, test: F) -> Pending<Option<usize>>
    where
        Self: IndexedIterator,
        F: Op<(Self::Item, Self::Item), Output = bool>,
    {
        first_true(MapPairs { inner: Neighbours(self), op: test }).index()
    }

    /// Whether its items are in the order in which [`sort`](crate::Sort::sort) leaves them.
    #[allow(clippy::wrong_self_convention)] // As on the standard iterators.
    #[anywarp_macros::call]
    fn is_sorted(self) -> Pending<bool>
    where
        Self: IndexedIterator<Item: SortKey>,
    {
        self.is_sorted_by(Ascending)
    }

    /// Whether `compare` finds no item less than the one before it.
    #[allow(clippy::wrong_self_convention)] // As on the standard iterators.
    #[anywarp_macros::call]
    fn is_sorted_by<F: Comparator<Self::Item>>(self, compare: F) -> Pending<bool>
    where
        Self: IndexedIterator,
    {
        let descents = MapPairs { inner: swapped(Neighbours(self)), op: Less(compare) };
        first_true(descents).missing()
    }
}

impl<I: DeviceIterator> Find for I {}

fn first_false(answers: impl DeviceIterator<Item = bool>) -> Found {
    Found::first_of(&answers.filter(op!(|answer: bool| !answer)))
}

fn first_difference<T: Key + crate::Item>(
    left: impl IndexedIterator<Item = T>,
    right: impl IndexedIterator<Item = T>,
) -> Found {
    Found::first_of(&left.zip(right).filter(op!(|(a, b): (T, T)| !crate::op::rust::same_key(a, b))))
}

fn first_true(answers: impl DeviceIterator<Item = bool>) -> Found {
    Found::first_of(&answers.filter(op!(|answer: bool| answer)))
}
