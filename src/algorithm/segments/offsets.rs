//! Where segments start and end: see `kernels/device/segments/offsets.h`.

use std::{
    any::TypeId,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use anywarp_cpu::algorithm as host;

use crate::{
    DeviceIterator, DeviceSlice, DeviceVec, Error, ErrorKind, IndexedIterator, Pending, Prefix,
    Result, Stream,
    algorithm::copy,
    iter::{Index, Indexed, Iter},
    raw::{Counts, Extent, Length, Reader, twin},
    runtime::{Call, Fault, FaultKind, invalid},
    source::Param,
};

/// The bounds of segments: a `&DeviceVec`, a slice, a prefix or an indexed iterator, of any
/// [`Index`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the offsets of segments",
    note = "pass `&vector` or an indexed iterator, of integers of up to 64 bits"
)]
pub trait Offsets: sealed::Sealed {
    /// The offsets as an iterator.
    type Iter: IndexedIterator<Item: Index>;

    #[doc(hidden)]
    fn into_offsets(self) -> Self::Iter;
}

mod sealed {
    pub trait Sealed {}
}

impl<I: IndexedIterator<Item: Index>> sealed::Sealed for I {}

impl<I: IndexedIterator<Item: Index>> Offsets for I {
    type Iter = I;

    fn into_offsets(self) -> I {
        self
    }
}

macro_rules! stored {
    ($($Buffer:ty),+) => {$(
        impl<'a, J: Index> sealed::Sealed for $Buffer {}

        impl<'a, J: Index> Offsets for $Buffer {
            type Iter = Iter<'a, J>;

            fn into_offsets(self) -> Iter<'a, J> {
                self.iter()
            }
        }
    )+};
}
stored!(&'a DeviceVec<J>, DeviceSlice<'a, J>, &DeviceSlice<'a, J>, Prefix<'a, J>, &Prefix<'a, J>);

/// How many items there are.
#[derive(Clone, Debug)]
pub(super) struct ItemCount {
    pub bound: usize,
    /// The number itself, if only the device knows it.
    pub count: Option<Pending<usize>>,
}

impl ItemCount {
    pub fn of(items: &impl IndexedIterator) -> Result<Self> {
        Ok(Self { bound: copy::bound(items)?, count: copy::device_len(items)? })
    }

    pub fn bind(&self, call: &mut Call) -> Result<Length> {
        let count = self.count.as_ref().map_or(Ok(0), |count| count.bind(call))?;
        Ok(Length { bound: self.bound, count })
    }
}

/// The offsets of equal rows. See [`Segmented::rows`](crate::Segmented::rows).
#[derive(Clone, Debug)]
pub struct RowOffsets {
    stream: Stream,
    items: Result<ItemCount>,
    width: usize,
}

impl DeviceIterator for RowOffsets {
    type Item = usize;
    type Kind = Indexed;
    type Raw = RawRowOffsets;

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn bind(&self, call: &mut Call) -> Result<RawRowOffsets> {
        let (items, width) = (self.items.as_ref().map_err(Clone::clone)?.bind(call)?, self.width);
        if width == 0 {
            return Err(invalid("a row needs at least one item, and the width is 0"));
        }
        if items.is_exact() && !items.bound.is_multiple_of(width) {
            return Err(invalid(format!(
                "{} items do not make whole rows of {width}; slice them, or give offsets",
                items.bound
            )));
        }
        Ok(RawRowOffsets { items, width })
    }
}

/// [`RowOffsets`], bound to a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRowOffsets {
    items: Length,
    width: usize,
}

twin!([] RawRowOffsets = "device/segments/offsets.h", "segments::RowOffsets");

impl Extent for RawRowOffsets {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.items.length(count).div_ceil(self.width) + 1
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the length is bound to the same call.
        unsafe { self.items.open() };
        self.bound()
    }
}

impl Reader for RawRowOffsets {
    type Item = usize;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<usize> {
        Some(index * self.width)
    }
}

/// Offsets, and what the host knows of them.
#[derive(Clone, Debug)]
pub(super) struct Cuts<O> {
    pub offsets: O,
    /// The length of every segment, if they are rows.
    pub width: Option<usize>,
}

impl Cuts<RowOffsets> {
    pub fn rows(items: &impl IndexedIterator, width: usize) -> Self {
        let (stream, items) = (items.stream().clone(), ItemCount::of(items));
        Self { offsets: RowOffsets { stream, items, width }, width: Some(width) }
    }
}

impl<O: IndexedIterator<Item: Index>> Cuts<O> {
    pub fn at(offsets: impl Offsets<Iter = O>) -> Self {
        Self { offsets: offsets.into_offsets(), width: None }
    }

    /// The most that a segment can have of `len` items.
    pub fn longest(&self, len: usize) -> usize {
        self.width.map_or(len, |width| width.min(len))
    }

    pub fn bind(&self, call: &mut Call) -> Result<RawOffsets<O::Raw>> {
        if O::Raw::WRITES {
            let message = "offsets are read more than once, so their closures cannot write \
                           memory; `collect` them first";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        Ok(RawOffsets { reader: self.offsets.bind(call)?, bad: call.fault(None)? })
    }
}

/// Offsets that are bound to a call. Its length is the number of segments.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct RawOffsets<R> {
    reader: R,
    bad: Fault,
}

twin!([R: Param] RawOffsets<R> = "device/segments/offsets.h", "segments::Offsets"<R>);

impl<R: Extent> Extent for RawOffsets<R> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.reader.length(count).saturating_sub(1)
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the reader is bound to the same call.
        unsafe { self.reader.open().saturating_sub(1) }
    }
}

/// The items and segments of one task on the host.
const TASK_STEPS: usize = 1 << 15;

/// The most tasks that [`RawOffsets::for_each_task`] makes.
pub(super) fn host_tasks(items: usize, segments: usize) -> usize {
    (items + segments).div_ceil(TASK_STEPS)
}

/// The host's side. Each method needs it open, with `count` as its length.
impl<R: Reader<Item: Index>> RawOffsets<R> {
    /// # Safety
    /// `segment` is below `count`.
    #[inline(always)]
    pub unsafe fn range(&self, segment: usize) -> Range<usize> {
        // SAFETY: there is one offset more than there are segments.
        unsafe { self.reader.at(segment).to_index()..self.reader.at(segment + 1).to_index() }
    }

    /// Whether they fit `len` items. If not, that is a fault.
    ///
    /// # Safety
    /// As above.
    pub unsafe fn check(self, count: usize, len: usize) -> bool {
        let good = AtomicBool::new(true);
        host::for_each_chunk(count, &|segments| {
            // SAFETY: by this function's contract.
            let mut ranges = segments.map(|segment| unsafe { self.range(segment) });
            if ranges.any(|range| range.start > range.end || range.end > len) {
                good.store(false, Ordering::Relaxed);
            }
        });
        let good = good.into_inner();
        if !good {
            let are_rows = TypeId::of::<R>() == TypeId::of::<RawRowOffsets>();
            let kind = if are_rows { FaultKind::RaggedRows } else { FaultKind::BadOffsets };
            // SAFETY: the call that made the fault is running.
            unsafe { self.bad.raise(kind) };
        }
        good
    }

    /// Calls `task` in parallel with its number and some segments, at least one, of about equal
    /// work. A long segment is not divided: its task shares it out.
    ///
    /// # Safety
    /// They have passed `check`.
    pub unsafe fn for_each_task(self, count: usize, task: &(dyn Fn(usize, Range<usize>) + Sync)) {
        if count == 0 {
            return;
        }
        // SAFETY: by this function's contract.
        let begin = |segment| unsafe { self.range(segment).start };
        let steps_before = |segment| begin(segment) - begin(0) + segment;
        let cut = |task| host::partition_point(0..count, |at| steps_before(at) < task * TASK_STEPS);
        host::for_each_task(steps_before(count - 1) / TASK_STEPS + 1, &|number| {
            let segments = cut(number)..cut(number + 1);
            if !segments.is_empty() {
                task(number, segments);
            }
        });
    }
}
