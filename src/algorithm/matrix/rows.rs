//! Moves whole rows, and views some columns of each.

use std::ops::Range;

use super::{
    lines::{Lines, Matrix, lines, whole_rows},
    strided::{Strided, column_starts},
};
use crate::{
    Result,
    algorithm::{
        rearrange::indices,
        segments::{RowOffsets, Segments, SegmentsMut},
        select::Select,
    },
    item::Index,
    iterator::{
        Access, AsIndices, Attempt, Columns, DeviceIterator, IndexedIterator, ItemCount, Output,
        Stored,
    },
    op,
    raw::{Extent, NOWHERE, RawLines, RawSlice, WholeRows},
    runtime::Call,
};

/// Spreads a value for each row over that row's items.
pub trait Broadcast: IndexedIterator {
    /// Each item `width` times over, to zip with rows of that width.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[1.0f32, 3.0, 2.0, 2.0])?;
    /// let sums = x.iter().rows(2).sum()?;
    /// let shares = x.iter().zip(sums.iter().broadcast(2)).map(anywarp::ops::Quotient);
    /// assert_eq!(shares.collect()?.to_vec()?, [0.25, 0.75, 0.5, 0.5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "repeat_interleave")]
    fn broadcast(self, width: usize) -> impl IndexedIterator<Item = Self::Item> + use<Self> {
        let stream = self.stream().clone();
        let made =
            indices(&self).map(|starts| Lines::<_, _, 0> { items: self, starts, count: width });
        Attempt { stream, made }
    }
}

impl<I: IndexedIterator> Broadcast for I {}

impl<I: IndexedIterator> Segments<I, RowOffsets> {
    /// For each of `rows`, the items of the row with that index. One out of range is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let order = device.upload(&[2u32, 0])?;
    /// assert_eq!(device.range(0u8..6).rows(2).gather(order.iter()).collect()?.to_vec()?, [4, 5, 0, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "index_select", alias = "embedding")]
    pub fn gather<J>(self, rows: J) -> impl IndexedIterator<Item = I::Item> + use<I, J>
    where
        J: IndexedIterator<Item: Index>,
    {
        let matrix = self.into_matrix();
        let width = matrix.width;
        let starts =
            AsIndices { inner: rows }.map(op!(move |row: usize| row.saturating_mul(width)));
        Lines::<_, _, 1> { items: matrix, starts, count: width }
    }

    /// The items of the rows whose flag is true, with one flag for each row. It finds those rows at
    /// once, and does not wait: their number lives on the device.
    #[anywarp_macros::call]
    pub fn filter_by<J>(self, flags: J) -> Result<impl IndexedIterator<Item = I::Item> + use<I, J>>
    where
        J: IndexedIterator<Item = bool>,
    {
        let starts = (&self.bounds.offsets).rev().skip(1).rev();
        let mut kept = ItemCount::of(&starts)?.room(starts.stream())?;
        let count = starts.filter_by(flags).write_to(&mut kept.items);
        kept.len = Some(count);
        let matrix = self.into_matrix();
        let width = matrix.width;
        Ok(Lines::<_, _, 1> { items: matrix, starts: kept, count: width })
    }

    /// The items in these columns of each row, row after row. A range that runs backwards or passes
    /// the width is an error.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(0u8..6).rows(3).columns(1..3).collect()?.to_vec()?, [1, 2, 4, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "strided", alias = "narrow")]
    pub fn columns(self, columns: Range<usize>) -> impl IndexedIterator<Item = I::Item> + use<I> {
        let items = self.into_matrix();
        let (stream, count) = (items.stream().clone(), columns.len());
        let made = column_starts(&items, items.width, columns).map(|starts| Lines::<_, _, 1> {
            items,
            starts,
            count,
        });
        Attempt { stream, made }
    }

    pub(super) fn into_matrix(self) -> Matrix<I> {
        Matrix { items: self.items, width: self.bounds.offsets.width }
    }
}

impl<'a, C: Columns + ?Sized> SegmentsMut<'a, C, RowOffsets> {
    /// An output that puts its `i`th row of items in row `rows[i]`, and leaves the others as they are.
    /// An index out of range is a fault. Of several rows for one place, one wins whole.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut x, at) = (device.filled(6, 0u8)?, device.upload(&[2u32, 0])?);
    /// device.range(1u8..5).write_to(x.rows_mut(2).scatter(at.iter()))?;
    /// assert_eq!(x.to_vec()?, [3, 4, 0, 0, 1, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "index_copy")]
    pub fn scatter<J>(self, rows: J) -> impl Output<Item = C::Item> + use<'a, C, J>
    where
        J: IndexedIterator<Item: Index>,
    {
        ScatteredRows { places: self.columns, width: self.bounds.offsets.width, rows }
    }

    /// These columns of each row, row after row, to write to or to change in place. A range that runs
    /// backwards or passes the width is an error.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.upload(&[1, 2, 3, 4, 5, 6])?;
    /// x.rows_mut(3).columns(1..3).map_in_place(op!(|x: i32| -x))?;
    /// device.range(8..10).write_to(x.rows_mut(3).columns(0..1))?;
    /// assert_eq!(x.to_vec()?, [8, -2, -3, 9, -5, -6]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    pub fn columns(self, columns: Range<usize>) -> Strided<'a, C> {
        Strided { items: self.columns, width: self.bounds.offsets.width, columns }
    }
}

struct ScatteredRows<'a, C: ?Sized, J> {
    places: &'a mut C,
    width: usize,
    rows: J,
}

impl<C: Columns + ?Sized, J: IndexedIterator<Item: Index>> Output for ScatteredRows<'_, C, J> {
    type Item = C::Item;
    type Raw = RawLines<WholeRows<C::Raw>, RawSlice<usize>, 1>;

    fn bind_output(&mut self, call: &mut Call, _: Access<'_>) -> Result<Self::Raw> {
        let (places, width) = (self.places.bind_output(call, Access::Update)?, self.width);
        let places = whole_rows(places, width, call)?;
        // The first to set a row's bit gets to write it.
        let (stream, height) = (self.places.columns_stream(), places.bound() / width);
        let mut claimed = stream.filled(height.div_ceil(32), 0u32)?;
        let starts = AsIndices { inner: &self.rows }.on(stream).map(op!(|row: usize| {
            let bit = 1u32 << (row % 32);
            let is_taken = row < height && claimed[row / 32].fetch_or(bit) & bit != 0;
            if is_taken { NOWHERE } else { row.saturating_mul(width).min(NOWHERE - 1) }
        }));
        lines(places, Stored::of(&starts)?.bind(call)?, width, call)
    }
}
