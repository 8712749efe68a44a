//! Sorts and scans each segment where it lies.

use std::ops::{Bound, RangeBounds};

use super::{Offsets, RowOffsets, SegmentBounds, heads::SegmentHeads, scan, sort::EachSegment};
use crate::{
    Result,
    algorithm::sort::{Sort, keys_of, order::Order, wide},
    buffer::Initial,
    item::{Index, SortKey, UnsignedKey},
    iterator::{Columns, IndexedIterator, Rows, consume::scan::NoStart},
    op::Op,
    runtime::invalid,
};

/// Cuts a vector, a mutable slice or prefix, or a tuple of those into segments, to sort or scan each
/// in place. No call waits.
pub trait SegmentedInPlace: Columns {
    /// The segments that [`segments`](crate::Segmented::segments) would make.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut x, offsets) = (device.upload(&[9, 3, 2, 1])?, device.upload(&[0i64, 1, 4])?);
    /// x.segments_mut(&offsets).sort()?;
    /// assert_eq!(x.to_vec()?, [9, 1, 2, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "DeviceSegmentedSort", alias = "DeviceSegmentedRadixSort")]
    fn segments_mut<O: Offsets>(&mut self, offsets: O) -> SegmentsMut<'_, Self, O::Iter> {
        SegmentsMut {
            columns: self,
            bounds: SegmentBounds::at(offsets),
            descending: false,
            bits: None,
        }
    }

    /// The segments that [`rows`](crate::Segmented::rows) would make.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[9, 3, 2, 1])?;
    /// x.rows_mut(2).sort()?;
    /// assert_eq!(x.to_vec()?, [3, 9, 1, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    fn rows_mut(&mut self, width: usize) -> SegmentsMut<'_, Self, RowOffsets> {
        let bounds = SegmentBounds::rows(&Rows(self), width);
        SegmentsMut { columns: self, bounds, descending: false, bits: None }
    }
}

impl<C: Columns + ?Sized> SegmentedInPlace for C {}

/// Columns in segments. See [`SegmentedInPlace`].
#[derive(Debug)]
#[must_use = "this only marks the segments; sort or scan them"]
pub struct SegmentsMut<'a, C: ?Sized, O> {
    pub(crate) columns: &'a mut C,
    pub(crate) bounds: SegmentBounds<O>,
    descending: bool,
    bits: Option<(Bound<u32>, Bound<u32>)>,
}

impl<C: Sort<Item: SortKey> + ?Sized, O: IndexedIterator<Item: Index>> SegmentsMut<'_, C, O> {
    /// Sorts each segment as [`Sort::sort`] would. Items outside the segments stay where they are,
    /// and if the offsets are bad, all do.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut x, offsets) = (device.upload(&[9, 3, 2, 1])?, device.upload(&[1u32, 3])?);
    /// x.segments_mut(&offsets).sort()?;
    /// assert_eq!(x.to_vec()?, [9, 2, 3, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "SortKeys", alias = "StableSortKeys", alias = "segmented_radix_sort_keys")]
    #[anywarp_macros::call]
    pub fn sort(self) -> Result<()> {
        let order = self.order()?;
        wide::sort(&self.bounds, self.columns, order)
    }

    /// Sorts each segment's keys, stably, and moves each one's row of `values` with it.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut keys, mut names) = (device.upload(&[2, 1, 0, 0])?, device.upload(b"abcd")?);
    /// keys.rows_mut(2).sort_pairs(&mut names)?;
    /// assert_eq!(names.to_vec()?, b"bacd");
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "SortPairs", alias = "StableSortPairs", alias = "segmented_radix_sort_pairs")]
    #[anywarp_macros::call]
    pub fn sort_pairs(self, mut values: impl Columns) -> Result<()> {
        let order = self.order()?;
        wide::sort_pairs(&self.bounds, self.columns, &mut values, order)
    }

    /// Does [`Sort::select_nth`] in each segment. One with no item `index` keeps its items, in any
    /// order. An index past a row's end is an error.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[9, 2, 3, 1, 8, 5])?;
    /// x.rows_mut(3).select_nth(1)?;
    /// assert_eq!([x.get(1)?, x.get(4)?], [3, 5]); // the medians
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "nth_element", alias = "kthvalue", alias = "median")]
    #[anywarp_macros::call]
    pub fn select_nth(self, index: usize) -> Result<()> {
        if let Some(width) = self.bounds.width.filter(|width| (1..=index).contains(width)) {
            return Err(invalid(format!(
                "cannot select item {index} of rows of {width}; items count from 0"
            )));
        }
        let order = self.order()?;
        wide::sort(&EachSegment { bounds: &self.bounds, index: Some(index) }, self.columns, order)
    }

    /// Reverses the order of keys, for the sort that follows. Equal keys still keep theirs.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, 2, 3, 4])?;
    /// x.rows_mut(2).descending().sort()?;
    /// assert_eq!(x.to_vec()?, [2, 1, 4, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(
        alias = "SortKeysDescending",
        alias = "SortPairsDescending",
        alias = "segmented_radix_sort_keys_desc",
        alias = "segmented_radix_sort_pairs_desc"
    )]
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Compares only `bits` of each key, counted from the lowest, in the sort that follows.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[0x21u8, 0x19, 0x39, 0x31])?;
    /// x.rows_mut(2).by_bits(4..).sort()?;
    /// assert_eq!(x.to_vec()?, [0x19, 0x21, 0x39, 0x31]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "begin_bit", alias = "end_bit")]
    pub fn by_bits(self, bits: impl RangeBounds<u32>) -> Self
    where
        C::Item: UnsignedKey,
    {
        Self { bits: Some((bits.start_bound().cloned(), bits.end_bound().cloned())), ..self }
    }

    fn order(&self) -> Result<Order> {
        let whole = Order::whole::<C::Item>(self.descending);
        self.bits.map_or(Ok(whole), |bits| whole.narrowed(bits))
    }
}

impl<C: Columns + ?Sized, O: IndexedIterator<Item: Index>> SegmentsMut<'_, C, O> {
    /// Sorts each segment by `key` of its items, stably. It cannot follow `by_bits`: let `key` pick
    /// the bits.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[-3, 1, 4, -2])?;
    /// x.rows_mut(2).sort_by_key(op!(|x: i32| x.abs()))?;
    /// assert_eq!(x.to_vec()?, [1, -3, -2, 4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn sort_by_key<F: Op<(C::Item,), Output: SortKey>>(self, key: F) -> Result<()> {
        let (mut keys, order) = keys_of(self.columns, key, self.descending, self.bits)?;
        wide::sort_pairs(&self.bounds, &mut keys, self.columns, order)
    }

    /// [`inclusive_scan`](crate::iter::Segments::inclusive_scan), over its own items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, 2, 3, 4])?;
    /// x.rows_mut(2).inclusive_scan_in_place(Sum)?;
    /// assert_eq!(x.to_vec()?, [1, 3, 3, 7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn inclusive_scan_in_place(
        self,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
    ) -> Result<()> {
        self.scan::<false>(op, NoStart)
    }

    /// [`exclusive_scan`](crate::iter::Segments::exclusive_scan), over its own items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, 2, 3, 4])?;
    /// x.rows_mut(2).exclusive_scan_in_place(0, Sum)?;
    /// assert_eq!(x.to_vec()?, [0, 1, 0, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn exclusive_scan_in_place(
        self,
        initial: impl Initial<C::Item>,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
    ) -> Result<()> {
        self.scan::<true>(op, initial)
    }

    fn scan<const EXCLUSIVE: bool>(
        self,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
        start: impl Initial<C::Item>,
    ) -> Result<()> {
        let heads = SegmentHeads::of(&Rows(self.columns), &self.bounds)?;
        let (call, items) = self.columns.begin_update()?;
        scan::run::<_, EXCLUSIVE>(call, &heads, items, items, op, start)
    }
}
