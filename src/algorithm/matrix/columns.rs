//! Reductions and scans down the columns, and transposing.
//!
//! A pass combines bands of rows, with a thread for each column of each band, and leaves a shorter
//! matrix for the next. So every pass reads along the rows, and has work for the whole device
//! whether the matrix is tall or wide.

use num_traits::{one, zero};

use super::lines::{Lines, Matrix};
use crate::{
    Result,
    algorithm::segments::{RowOffsets, Segments},
    buffer::DeviceVec,
    item::{Item, Number},
    iterator::{
        Attempt, DeviceIterator, Indexed, IndexedIterator, ItemCount, Output, Reusable, Stored,
    },
    op,
    op::builtin::farthest,
    op::{Max, Min, Op, Product, Sum},
    raw::{Length, RawBands, RawSlice},
    runtime::{Call, Stream},
};

/// The rows in a band of a reduction. Its later passes move an eighth as much as its first.
const REDUCED_ROWS: usize = 16;

/// Those of a scan, in which each item reads those above it in its band.
const SCANNED_ROWS: usize = 4;

impl<T: Item, I: IndexedIterator<Item = T>> Segments<I, RowOffsets> {
    /// Its columns, to reduce each or to read one after another.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let columns = device.range(0u32..6).rows(3).transposed();
    /// assert_eq!(columns.sum()?.to_vec()?, [3, 5, 7]);
    /// assert_eq!(columns.items().collect()?.to_vec()?, [0, 3, 1, 4, 2, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "transpose", alias = "axis")]
    pub fn transposed(self) -> Transposed<I> {
        Transposed(self.into_matrix())
    }

    /// For each item, those above it in its column and itself, combined by `op`, in the same rows.
    /// It sums bands of rows at once, into scratch for two thirds of the items. The last pass becomes
    /// part of whatever consumes the iterator.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let sums = device.range(1u32..7).rows(2).scan_down(Sum)?.collect()?;
    /// assert_eq!(sums.to_vec()?, [1, 2, 4, 6, 9, 12]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "cumsum")]
    pub fn scan_down<F>(self, op: F) -> Result<impl IndexedIterator<Item = T> + use<T, I, F>>
    where
        F: Op<(T, T), Output = T>,
    {
        let Matrix { items, width } = self.into_matrix();
        let items = Reusable::new(items)?;
        let above = Some(scanned_totals(&items, width, &op)?);
        Ok(Bands::<_, _, SCANNED_ROWS, true> { rows: Matrix { items, width }, op, above })
    }
}

/// A row for each band of `items`, which combines that band and all above it.
fn scanned_totals<T: Item, F: Op<(T, T), Output = T>>(
    items: &impl IndexedIterator<Item = T>,
    width: usize,
    op: &F,
) -> Result<Stored<T>> {
    let items = totals::<_, SCANNED_ROWS>(items, width, op)?;
    if items.items.len() <= width {
        return Ok(items);
    }
    let above = Some(scanned_totals(&items, width, op)?);
    Stored::of(&Bands::<_, _, SCANNED_ROWS, true> { rows: Matrix { items, width }, op, above })
}

/// A row for each band of `items`.
fn totals<T: Item, const HEIGHT: usize>(
    items: &impl IndexedIterator<Item = T>,
    width: usize,
    op: &impl Op<(T, T), Output = T>,
) -> Result<Stored<T>> {
    Stored::of(&Bands::<_, _, HEIGHT, false> { rows: Matrix { items, width }, op, above: None })
}

/// See [`RawBands`].
struct Bands<I: DeviceIterator, F, const HEIGHT: usize, const RUNNING: bool> {
    rows: Matrix<I>,
    op: F,
    above: Option<Stored<I::Item>>,
}

impl<I, F, const HEIGHT: usize, const RUNNING: bool> DeviceIterator for Bands<I, F, HEIGHT, RUNNING>
where
    I: IndexedIterator,
    F: Op<(I::Item, I::Item), Output = I::Item>,
{
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = RawBands<I::Raw, F::Raw, HEIGHT, RUNNING>;

    fn stream(&self) -> &Stream {
        self.rows.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let none = RawSlice::new(0, Length::exact(0));
        let above = self.above.as_ref().map_or(Ok(none), |above| above.bind(call))?;
        Ok(RawBands { rows: self.rows.bind(call)?, op: self.op.bind(call)?, above, row_count: 0 })
    }
}

/// The columns of a row-major matrix. See [`Segments::transposed`].
///
/// A reduction has a result for each column, with the bits that a reduction of that column alone
/// would give. None waits.
#[derive(Clone, Debug)]
#[must_use = "this only marks the columns; reduce them, or take their items"]
pub struct Transposed<I>(Matrix<I>);

impl<T: Item, I: IndexedIterator<Item = T>> Transposed<I> {
    /// The items, column after column: the transposed matrix.
    pub fn items(self) -> impl IndexedIterator<Item = T> + use<T, I> {
        let (stream, width) = (self.0.stream().clone(), self.0.width);
        let made = ItemCount::of(&self.0).map(|ItemCount { bound, count }| {
            let count = count.map(|len| len.map(op!(move |len: usize| len / width)));
            let count = ItemCount { bound: bound / width, count };
            Lines { items: self.0, starts: stream.range(0..width), count, step: width }
        });
        Attempt { stream, made }
    }

    /// Each column's items, combined by `op` from the top down. With no rows each gives `empty`, which
    /// `op` never sees.
    pub fn reduce_or(&self, empty: T, op: impl Op<(T, T), Output = T>) -> Result<DeviceVec<T>> {
        let mut results = DeviceVec::unwritten(self.0.stream(), self.0.width)?;
        self.reduce_or_into(empty, op, &mut results)?;
        Ok(results)
    }

    /// [`reduce_or`](Self::reduce_or), written to the start of `output`.
    pub fn reduce_or_into(
        &self,
        empty: T,
        op: impl Op<(T, T), Output = T>,
        output: impl Output<Item = T>,
    ) -> Result<()> {
        let Matrix { items, width } = &self.0;
        let mut rows = totals::<_, REDUCED_ROWS>(items, *width, &op)?;
        while rows.items.len() > *width {
            rows = totals::<_, REDUCED_ROWS>(&rows, *width, &op)?;
        }
        rows.chain(items.stream().repeat(empty, *width)).take(*width).write_to(output)
    }
}

impl<T: Number, I: IndexedIterator<Item = T>> Transposed<I> {
    /// Each column's sum; zero if there are no rows. Integers wrap.
    pub fn sum(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(zero(), Sum)
    }

    /// Each column's product; one if there are no rows.
    pub fn product(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(one(), Product)
    }

    /// Each column's least item, by the rules of [`Segments::min`].
    pub fn min(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(farthest(T::max_value()), Min)
    }

    /// Each column's greatest item, by the rules of [`Segments::max`].
    pub fn max(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(farthest(T::min_value()), Max)
    }
}
