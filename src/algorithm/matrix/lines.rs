//! The two iterators that every view of a matrix is made of.

use crate::{
    Result,
    algorithm::segments::offsets::check_width,
    iterator::{DeviceIterator, Indexed, IndexedIterator, Revisited, checked_len},
    raw::{Extent, RawLines, Reader, Settled, WholeRows},
    runtime::{Call, Indices, Stream},
};

/// Items that must make rows of `width`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Matrix<I> {
    pub items: I,
    pub width: usize,
}

impl<I: IndexedIterator> DeviceIterator for Matrix<I> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = WholeRows<I::Raw>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        whole_rows(self.items.bind(call)?, self.width, call)
    }
}

pub(super) fn whole_rows<R: Extent>(
    inner: R,
    width: usize,
    call: &mut Call,
) -> Result<WholeRows<R>> {
    check_width(&inner, width)?;
    Ok(WholeRows { inner, width, ragged: call.fault_if(!inner.is_exact())? })
}

/// See [`RawLines`].
pub(super) struct Lines<I, S, const STEP: usize> {
    pub items: I,
    pub starts: S,
    pub count: usize,
}

impl<I, S, const STEP: usize> DeviceIterator for Lines<I, S, STEP>
where
    I: IndexedIterator,
    S: IndexedIterator<Item = usize>,
{
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = RawLines<Settled<I::Raw>, Settled<S::Raw>, STEP>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let (inner, starts) =
            (Revisited(&self.items).bind(call)?, Revisited(&self.starts).bind(call)?);
        lines(inner, starts, self.count, call)
    }
}

pub(super) fn lines<R: Extent, S: Reader<Item = usize>, const STEP: usize>(
    inner: R,
    starts: S,
    count: usize,
    call: &mut Call,
) -> Result<RawLines<R, S, STEP>> {
    checked_len(starts.bound() as u128 * count as u128)?;
    Ok(RawLines::new(inner, starts, count, call.index_fault(Indices::Rows(count))?))
}
