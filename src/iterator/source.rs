//! Where iterators start.

use std::{
    fmt,
    marker::PhantomData,
    ops::{Bound, RangeBounds},
};

use super::{DeviceIterator, Indexed};
use crate::{
    Error, ErrorKind, Result,
    buffer::Span,
    item::{Integer, Item, check_item_size},
    raw::{RawRange, RawRepeat, RawSlice},
    runtime::{Call, Effect, Stream, invalid},
};

/// The longest iterator. It leaves lengths room to be added and rounded up.
const MAX_LEN: usize = isize::MAX as usize;

/// `len`, if an iterator can be that long.
pub(crate) fn checked_len(len: u128) -> Result<usize> {
    usize::try_from(len).ok().filter(|&len| len <= MAX_LEN).ok_or_else(|| {
        Error::new(ErrorKind::Unsupported, format!("an iterator has at most {MAX_LEN} items"))
    })
}

/// The items of a buffer.
#[derive(Clone, Copy)]
pub struct Iter<'a, T> {
    span: Span<'a>,
    items: PhantomData<&'a [T]>,
}

impl<'a, T> Iter<'a, T> {
    pub(crate) fn new(span: Span<'a>) -> Self {
        Self { span, items: PhantomData }
    }
}

impl<T> fmt::Debug for Iter<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("bound", &self.span.len).finish_non_exhaustive()
    }
}

impl<T: Item> DeviceIterator for Iter<'_, T> {
    type Item = T;
    type Kind = Indexed;
    type Raw = RawSlice<T>;

    fn stream(&self) -> &Stream {
        self.span.stream
    }

    fn bind(&self, call: &mut Call) -> Result<RawSlice<T>> {
        self.span.bind(call, Effect::Read)
    }
}

/// See [`Device::range`](crate::Device::range).
#[derive(Clone, Debug)]
pub struct Range<T> {
    stream: Stream,
    bounds: (Bound<T>, Bound<T>),
}

impl<T: Integer> Range<T> {
    pub(crate) fn new(stream: &Stream, range: impl RangeBounds<T>) -> Self {
        let bounds = (range.start_bound().cloned(), range.end_bound().cloned());
        Self { stream: stream.clone(), bounds }
    }
}

impl<T: Integer> DeviceIterator for Range<T> {
    type Item = T;
    type Kind = Indexed;
    type Raw = RawRange<T>;

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn bind(&self, _: &mut Call) -> Result<RawRange<T>> {
        let (start, len) = match self.bounds {
            (Bound::Included(start), Bound::Excluded(end) | Bound::Included(end))
                if end < start =>
            {
                (start, 0)
            }
            (Bound::Included(start), Bound::Excluded(end)) => (start, start.steps_to(end)),
            (Bound::Included(start), Bound::Included(end)) => {
                (start, start.steps_to(end).saturating_add(1))
            }
            _ => return Err(invalid("a range needs both ends: write `a..b` or `a..=b`")),
        };
        Ok(RawRange { start, len: checked_len(len)? })
    }
}

/// See [`Device::repeat`](crate::Device::repeat).
#[derive(Clone, Debug)]
pub struct Repeat<T> {
    stream: Stream,
    value: T,
    len: usize,
}

impl<T> Repeat<T> {
    pub(crate) fn new(stream: &Stream, value: T, len: usize) -> Self {
        Self { stream: stream.clone(), value, len }
    }
}

impl<T: Item> DeviceIterator for Repeat<T> {
    type Item = T;
    type Kind = Indexed;
    type Raw = RawRepeat<T>;

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn bind(&self, _: &mut Call) -> Result<RawRepeat<T>> {
        check_item_size::<T>()?;
        Ok(RawRepeat { value: self.value, len: checked_len(self.len as u128)? })
    }
}
