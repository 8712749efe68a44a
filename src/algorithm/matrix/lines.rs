//! The two iterators that every view of a matrix is made of.

use crate::{
    Result,
    algorithm::segments::offsets::check_width,
    iterator::{DeviceIterator, Indexed, IndexedIterator, ItemCount, Revisited, checked_len},
    raw::{Extent, RawLines, Settled, WholeRows},
    runtime::{Call, Stream},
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
        let inner = self.items.bind(call)?;
        check_width(&inner, self.width)?;
        Ok(WholeRows { inner, width: self.width, ragged: call.fault_if(!inner.is_exact())? })
    }
}

/// For each of `starts`, `count` of `items` that lie `step` apart from there on.
pub(super) struct Lines<I, S> {
    pub items: I,
    pub starts: S,
    pub count: ItemCount,
    pub step: usize,
}

impl<I, S> Lines<I, S> {
    /// Lines whose length the host knows.
    pub fn new(items: I, starts: S, count: usize, step: usize) -> Self {
        Self { items, starts, count: ItemCount { bound: count, count: None }, step }
    }
}

impl<I: IndexedIterator, S: IndexedIterator<Item = usize>> DeviceIterator for Lines<I, S> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = RawLines<Settled<I::Raw>, Settled<S::Raw>>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let inner = Revisited(&self.items).bind(call)?;
        let (starts, count) = (Revisited(&self.starts).bind(call)?, self.count.bind(call)?);
        checked_len(starts.bound() as u128 * count.bound as u128)?;
        Ok(RawLines { inner, starts, count, step: self.step, limit: 0, outside: call.fault(None)? })
    }
}
