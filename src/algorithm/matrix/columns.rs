//! Reductions down the columns.
//!
//! A pass combines bands of rows, with a thread for each column of each band, and leaves a shorter
//! matrix for the next. So every pass reads along the rows, and has work for the whole device
//! whether the matrix is tall or wide.

use num_traits::{one, zero};

use super::{lines::Matrix, transpose::ByColumn};
use crate::{
    Result,
    algorithm::segments::{RowOffsets, Segments},
    buffer::DeviceVec,
    item::{Item, Number},
    iterator::{DeviceIterator, Indexed, IndexedIterator, Output, Stored},
    op::builtin::farthest,
    op::{Max, Min, Op, Product, Sum},
    raw::RawBands,
    runtime::{Call, Stream},
    store,
};

/// The most rows in a band. The later passes of a reduction then move an eighth as much as its first.
pub(super) const BAND: usize = 16;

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
}

/// A row for each band of up to `MOST` rows.
pub(crate) fn totals<T: Item, const MOST: usize>(
    items: &impl IndexedIterator<Item = T>,
    width: usize,
    op: &impl Op<(T, T), Output = T>,
) -> Result<Stored<T>> {
    Stored::of(&Bands::<_, _, MOST> { rows: Matrix { items, width }, op })
}

/// See [`RawBands`].
struct Bands<I, F, const MOST: usize> {
    rows: Matrix<I>,
    op: F,
}

impl<I, F, const MOST: usize> DeviceIterator for Bands<I, F, MOST>
where
    I: IndexedIterator,
    F: Op<(I::Item, I::Item), Output = I::Item>,
{
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = RawBands<I::Raw, F::Raw, MOST>;

    fn stream(&self) -> &Stream {
        self.rows.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        Ok(RawBands::new(self.rows.bind(call)?, self.op.bind(call)?))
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
    /// The items, column after column: the transposed matrix. Collecting or writing it goes by tiles.
    /// Any other use reads with a stride, so adapt the rows before, or the output after.
    pub fn items(self) -> impl IndexedIterator<Item = T> + use<T, I> {
        ByColumn(self.0)
    }

    /// Each column's items, combined by `op` from the top down. With no rows each gives `empty`, which
    /// `op` never sees.
    #[anywarp_macros::call]
    pub fn reduce_or(&self, empty: T, op: impl Op<(T, T), Output = T>) -> Result<DeviceVec<T>> {
        let sums = self.sums(&op)?;
        if sums.len.is_none() && !sums.items.is_empty() && !store::is_recording() {
            return Ok(sums.items);
        }
        let mut results = DeviceVec::unwritten(self.0.stream(), self.0.width)?;
        self.write_or(sums, empty, &mut results)?;
        Ok(results)
    }

    /// [`reduce_or`](Self::reduce_or), written to the start of `output`.
    #[anywarp_macros::call]
    pub fn reduce_or_into(
        &self,
        empty: T,
        op: impl Op<(T, T), Output = T>,
        output: impl Output<Item = T>,
    ) -> Result<()> {
        self.write_or(self.sums(&op)?, empty, output)
    }

    /// One row, or none if the matrix has none.
    fn sums(&self, op: &impl Op<(T, T), Output = T>) -> Result<Stored<T>> {
        let Matrix { items, width } = &self.0;
        let mut rows = totals::<_, BAND>(items, *width, op)?;
        // A recording also covers the kernels of taller matrices.
        let mut is_recording = store::is_recording();
        while std::mem::take(&mut is_recording) || rows.items.len() > *width {
            rows = totals::<_, BAND>(&rows, *width, op)?;
        }
        Ok(rows)
    }

    fn write_or(&self, sums: Stored<T>, empty: T, output: impl Output<Item = T>) -> Result<()> {
        sums.chain(self.0.stream().repeat(empty, self.0.width)).take(self.0.width).write_to(output)
    }
}

impl<T: Number, I: IndexedIterator<Item = T>> Transposed<I> {
    /// Each column's sum; zero if there are no rows. Integers wrap.
    #[anywarp_macros::call]
    pub fn sum(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(zero(), Sum)
    }

    /// Each column's product; one if there are no rows.
    #[anywarp_macros::call]
    pub fn product(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(one(), Product)
    }

    /// Each column's least item, by the rules of [`Segments::min`].
    #[anywarp_macros::call]
    pub fn min(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(farthest(T::max_value()), Min)
    }

    /// Each column's greatest item, by the rules of [`Segments::max`].
    #[anywarp_macros::call]
    pub fn max(&self) -> Result<DeviceVec<T>> {
        self.reduce_or(farthest(T::min_value()), Max)
    }
}
