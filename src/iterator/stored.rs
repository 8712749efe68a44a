//! Items kept in scratch, for algorithms that need them more than once.

use super::{DeviceIterator, Indexed, IndexedIterator, consume::copy};
use crate::{
    Result,
    buffer::{DeviceVec, Pending, Span},
    item::{Item, Param},
    raw::{Cell, Length, RawSlice, Reader, Settled},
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
    /// Those before any filter.
    pub fn of(items: &impl DeviceIterator) -> Result<Self> {
        Ok(Self { bound: copy::bound(items)?, count: copy::device_len(items)? })
    }

    pub fn bind(&self, call: &mut Call) -> Result<Length> {
        let count = self.count.as_ref().map_or(Ok(Cell::NONE), |count| count.bind(call))?;
        Ok(Length { bound: self.bound, count })
    }

    /// So many of `items`.
    pub fn first_of<T: Item>(&self, mut items: DeviceVec<T>) -> Stored<T> {
        items.truncate(self.bound);
        Stored { items, len: self.count.clone() }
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
        let stored = if call.reads_items { copy_if_it_writes(&self.0)? } else { None };
        settled(direct, stored.as_ref(), call)
    }
}

/// The same for the items of several calls: if a closure in it writes memory, they are stored at once.
pub(crate) struct Reusable<I: IndexedIterator> {
    items: I,
    stored: Option<Stored<I::Item>>,
}

impl<I: IndexedIterator> Reusable<I> {
    pub fn new(items: I) -> Result<Self> {
        Ok(Self { stored: copy_if_it_writes(&items)?, items })
    }
}

impl<I: IndexedIterator> DeviceIterator for Reusable<I> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = Settled<I::Raw>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        settled(self.items.bind(call)?, self.stored.as_ref(), call)
    }
}

fn copy_if_it_writes<I: IndexedIterator>(items: &I) -> Result<Option<Stored<I::Item>>> {
    if const { I::Raw::WRITES } { Stored::of(items).map(Some) } else { Ok(None) }
}

fn settled<R: Reader>(
    direct: R,
    stored: Option<&Stored<R::Item>>,
    call: &mut Call,
) -> Result<Settled<R>> {
    let unused = RawSlice::new(0, Length::exact(0));
    Ok(Settled { direct, stored: stored.map_or(Ok(unused), |stored| stored.bind(call))? })
}
