//! Moves whole rows, and views some columns of each.

use std::ops::Range;

use super::lines::{Lines, Matrix};
use crate::{
    Result,
    algorithm::{
        rearrange::indices,
        segments::{RowOffsets, Segmented, Segments, SegmentsMut},
        select::Select,
    },
    item::Index,
    iterator::{
        AsIndices, Attempt, Columns, DeviceIterator, IndexedIterator, ItemCount, Output, Rows,
        Window,
    },
    op,
    runtime::invalid,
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
        Attempt { stream, made: indices(&self).map(|starts| Lines::new(self, starts, width, 0)) }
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
        Lines::new(matrix, starts, width, 1)
    }

    /// The items of the rows whose flag is true, with one flag for each row. It finds those rows at
    /// once, and does not wait: their number lives on the device.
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
        Ok(Lines::new(matrix, kept, width, 1))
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
        let (Range { start, end }, matrix) = (columns, self.into_matrix());
        let (stream, width) = (matrix.stream().clone(), matrix.width);
        let starts = indices(&matrix)
            .map(|all| all.step_by(width).map(op!(move |first: usize| first + start)));
        let made = match start <= end && end <= width {
            true => starts.map(|starts| Lines::new(matrix, starts, end - start, 1)),
            false => Err(invalid(format!("rows of {width} have no columns {start}..{end}"))),
        };
        Attempt { stream, made }
    }

    pub(super) fn into_matrix(self) -> Matrix<I> {
        Matrix { items: self.items, width: self.bounds.offsets.width }
    }
}

impl<'a, C: Columns + ?Sized> SegmentsMut<'a, C, RowOffsets> {
    /// An output that puts its `i`th row of items in row `rows[i]`, and leaves the others as they are.
    /// An index out of range is a fault. If one comes twice, each item of that row is from either.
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
        let places = self.places().gather(rows);
        self.columns.scatter(places)
    }

    /// An output that fills these columns of each row, row after row, and leaves the others as they
    /// are. A range that runs backwards or passes the width is an error.
    pub fn columns(self, columns: Range<usize>) -> impl Output<Item = C::Item> + use<'a, C> {
        let places = self.places().columns(columns);
        self.columns.scatter(places)
    }

    /// The index of each item, in rows.
    fn places(&self) -> Segments<Attempt<Window<crate::iterator::Range<usize>>>, RowOffsets> {
        let stream = self.columns.columns_stream().clone();
        Attempt { stream, made: indices(&Rows(&*self.columns)) }.rows(self.bounds.offsets.width)
    }
}
