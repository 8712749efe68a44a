//! Some columns of each row, as somewhere to write.

use std::ops::Range;

use super::lines::{lines, whole_rows};
use crate::{
    Result,
    algorithm::rearrange::indices,
    iterator::{
        self, Access, Columns, DeviceIterator, IndexedIterator, Output, Rows, StepBy, Window,
        consume::copy,
    },
    op::Op,
    raw::{Adapt, MapStep, PairStep, RawLines, RawZip, WholeRows},
    runtime::{Call, invalid},
};

/// Some columns of each row, row after row: an output that leaves the others as they are. See
/// [`SegmentsMut::columns`](crate::iter::SegmentsMut::columns).
#[derive(Debug)]
#[must_use = "this only marks the columns; write to them, or change them in place"]
pub struct Strided<'a, C: ?Sized> {
    pub(super) items: &'a mut C,
    pub(super) width: usize,
    pub(super) columns: Range<usize>,
}

impl<C: Columns + ?Sized> Strided<'_, C> {
    /// [`Columns::map_in_place`], on these columns.
    #[anywarp_macros::call]
    pub fn map_in_place(&mut self, op: impl Op<(C::Item,), Output = C::Item>) -> Result<()> {
        let mut call = Call::new(self.items.columns_stream());
        let items = self.bind_output(&mut call, Access::Update)?;
        let step = MapStep(op.bind(&mut call)?);
        copy::run(call, Adapt { inner: items, step }, items)
    }

    /// [`Columns::zip_in_place`], on these columns. `other` has an item for each of theirs.
    #[anywarp_macros::call]
    pub fn zip_in_place<I, F>(&mut self, other: I, op: F) -> Result<()>
    where
        I: IndexedIterator,
        F: Op<(C::Item, I::Item), Output = C::Item>,
    {
        let mut call = Call::new(self.items.columns_stream());
        let (items, other) = (self.bind_output(&mut call, Access::Update)?, other.bind(&mut call)?);
        let (inner, step) = (RawZip::pair(&mut call, items, other)?, PairStep(op.bind(&mut call)?));
        copy::run(call, Adapt { inner, step }, items)
    }
}

impl<C: Columns + ?Sized> Output for Strided<'_, C> {
    type Item = C::Item;
    type Raw = RawLines<WholeRows<C::Raw>, <Starts as DeviceIterator>::Raw, 1>;

    fn bind_output(&mut self, call: &mut Call, _: Access<'_>) -> Result<Self::Raw> {
        let rows = whole_rows(self.items.bind_output(call, Access::Update)?, self.width, call)?;
        let starts = column_starts(&Rows(&*self.items), self.width, self.columns.clone())?;
        lines(rows, starts.bind(call)?, self.columns.len(), call)
    }
}

type Starts = StepBy<Window<Window<iterator::Range<usize>>>>;

/// For each row of `items`, the index of its item in the first of `columns`.
pub(super) fn column_starts(
    items: &impl DeviceIterator,
    width: usize,
    Range { start, end }: Range<usize>,
) -> Result<Starts> {
    if start > end || end > width {
        return Err(invalid(format!("rows of {width} have no columns {start}..{end}")));
    }
    Ok(indices(items)?.skip(start).step_by(width))
}
