//! Items kept in scratch, for algorithms that need them more than once.

use super::{DeviceIterator, Indexed, IndexedIterator, consume::copy};
use crate::{
    Result,
    buffer::{DeviceVec, Pending, Span},
    item::{Item, Param},
    raw::{Cell, Length, RawSlice, Settled},
    runtime::{Call, Effect, Stream},
};

/// How many items there are.
#[derive(Clone, Debug)]
pub(crate) struct ItemCount {
    pub bound: usize,
    /// The number itself, if only the device knows it.
    pub count: Option<Pending<usize>>,
}

impl ItemCount {
    pub fn of(items: &impl IndexedIterator) -> Result<Self> {
        Ok(Self { bound: copy::bound(items)?, count: copy::device_len(items)? })
    }

    pub fn bind(&self, call: &mut Call) -> Result<Length> {
        let count = self.count.as_ref().map_or(Ok(Cell::NONE), |count| count.bind(call))?;
        Ok(Length { bound: self.bound, count })
    }

    /// So many items that hold anything.
    pub fn room<T: Item>(&self, stream: &Stream) -> Result<Stored<T>> {
        Ok(Stored { items: DeviceVec::scratch(stream, self.bound)?, len: self.count.clone() })
    }
}

/// Items, with their number if that lives on the device. Making them does not wait.
pub(crate) struct Stored<T> {
    pub items: DeviceVec<T>,
    pub len: Option<Pending<usize>>,
}

impl<T: Item> Stored<T> {
    pub fn of(items: &impl IndexedIterator<Item = T>) -> Result<Self> {
        let mut stored = DeviceVec::scratch(items.stream(), copy::bound(items)?)?;
        copy::write(items, &mut stored)?;
        Ok(Self { items: stored, len: copy::device_len(items)? })
    }

    /// Waits only if the length lives on the device.
    pub fn into_vec(mut self) -> Result<DeviceVec<T>> {
        if let Some(len) = self.len {
            self.items.truncate(len.wait()?);
        }
        Ok(self.items)
    }

    pub(super) fn span(&self) -> Span<'_> {
        Span { count: self.len.as_ref(), ..self.items.span() }
    }
}

impl<T: Item> DeviceIterator for Stored<T> {
    type Item = T;
    type Kind = Indexed;
    type Raw = RawSlice<T>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<RawSlice<T>> {
        self.span().bind(call, Effect::Read)
    }
}

/// An iterator whose items may be read more than once. If a closure in it writes memory, the call
/// that consumes it stores them first; otherwise it costs nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Revisited<I>(pub I);

impl<I: IndexedIterator> DeviceIterator for Revisited<I> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = Settled<I::Raw>;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let direct = self.0.bind(call)?;
        let mut stored = RawSlice::new(0, Length::exact(0));
        if const { I::Raw::WRITES } && call.reads_items {
            stored = Stored::of(&self.0)?.bind(call)?;
        }
        Ok(Settled { direct, stored })
    }
}
