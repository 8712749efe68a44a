//! Where segments start and end: see `kernels/device/segments/offsets.h`.

use std::{
    any::TypeId,
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use crate::{
    Error, ErrorKind, Result,
    buffer::{DeviceSlice, DeviceVec, Prefix},
    item::{Index, Param},
    iterator::{DeviceIterator, Indexed, IndexedIterator, ItemCount, Iter},
    raw::{At, Extent, Host, Length, Reader, extent, mirror},
    runtime::{Call, Fault, FaultKind, Kernel, Launcher, Stream, args, invalid},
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

/// The offsets of equal rows. See [`Segmented::rows`](crate::Segmented::rows).
#[derive(Clone, Debug)]
pub struct RowOffsets {
    stream: Stream,
    items: Result<ItemCount>,
    pub(crate) width: usize,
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
        check_width(&items, width)?;
        Ok(RawRowOffsets { items, width })
    }
}

/// Refuses a width of which the host can see that `items` make no whole rows.
pub(crate) fn check_width(items: &impl Extent, width: usize) -> Result<()> {
    if width == 0 {
        return Err(invalid("a row needs at least one item, and the width is 0"));
    }
    if items.is_exact() && !items.bound().is_multiple_of(width) {
        return Err(invalid(format!(
            "{} items do not make whole rows of {width}; slice them, or give offsets",
            items.bound()
        )));
    }
    Ok(())
}

/// [`RowOffsets`], bound to a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRowOffsets {
    items: Length,
    width: usize,
}

mirror!([] RawRowOffsets { [items] width } = "device/segments/offsets.h", "segments::RowOffsets");
extent!([] RawRowOffsets => |this, count| this.items.length(count).div_ceil(this.width) + 1);

impl Reader for RawRowOffsets {
    type Item = usize;

    #[inline(always)]
    fn get(&self, at: At) -> Option<usize> {
        Some(at.index() * self.width)
    }
}

/// Offsets, and what the host knows of them.
#[derive(Clone, Debug)]
pub(crate) struct SegmentBounds<O> {
    pub offsets: O,
    /// The length of every segment, if they are rows.
    pub width: Option<usize>,
}

impl SegmentBounds<RowOffsets> {
    pub fn rows(items: &impl IndexedIterator, width: usize) -> Self {
        let (stream, items) = (items.stream().clone(), ItemCount::of(items));
        Self { offsets: RowOffsets { stream, items, width }, width: Some(width) }
    }
}

impl<O: IndexedIterator<Item: Index>> SegmentBounds<O> {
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
pub(crate) struct RawOffsets<R> {
    reader: R,
    pub bad: Fault,
}

mirror!([R: Extent] RawOffsets<R> { [reader, bad] } = "device/segments/offsets.h", "segments::Offsets"<R>);
extent!([R: Extent] RawOffsets<R> => |this, count| this.reader.length(count).saturating_sub(1));

impl<R: Extent> RawOffsets<R> {
    /// Launches `CheckOffsets`, whose last two arguments are `marks`.
    pub fn launch_check<Items>(
        self,
        gpu: &mut Launcher<'_>,
        check: Kernel,
        items: &Items,
        marks: [Address; 2],
    ) -> Result<()> {
        let blocks = check.tiles(self.bound()).clamp(1, gpu.max_blocks(check));
        gpu.launch(check, blocks, args![self, *items, marks])
    }
}

/// The items and segments of one task on the host.
const TASK_STEPS: usize = 1 << 15;

/// The most tasks that [`RawOffsets::for_each_task`] makes.
pub(super) fn host_tasks(items: usize, segments: usize) -> usize {
    (items + segments).div_ceil(TASK_STEPS)
}

/// On the host, once they are open.
impl<R: Reader<Item: Index>> RawOffsets<R> {
    /// The items of a segment. They are in range only if `check` has passed.
    #[inline(always)]
    pub fn range(&self, host: Host, segment: usize) -> Range<usize> {
        let offset = |index| host.item(&self.reader, index).to_index();
        offset(segment)..offset(segment + 1)
    }

    /// Whether the segments lie in order among `len` items. If not, that is a fault.
    pub fn check(self, host: Host, len: usize) -> bool {
        let good = AtomicBool::new(true);
        cpu::for_each_chunk(self.bound(), &|segments| {
            let mut ranges = segments.map(|segment| self.range(host, segment));
            if ranges.any(|range| range.start > range.end || range.end > len) {
                good.store(false, Ordering::Relaxed);
            }
        });
        let good = good.into_inner();
        if !good {
            let are_rows = TypeId::of::<R>() == TypeId::of::<RawRowOffsets>();
            host.raise(
                self.bad,
                if are_rows { FaultKind::RaggedRows } else { FaultKind::BadOffsets },
            );
        }
        good
    }

    /// Shares the checked segments out among threads, by their items. `task` gets its number, below
    /// [`host_tasks`], and its segments.
    pub fn for_each_task(self, host: Host, task: &(dyn Fn(usize, Range<usize>) + Sync)) {
        let count = self.bound();
        if count == 0 {
            return;
        }
        let begin = |segment| self.range(host, segment).start;
        let steps_before = |segment| begin(segment) - begin(0) + segment;
        let cut = |task| cpu::partition_point(0..count, |at| steps_before(at) < task * TASK_STEPS);
        cpu::for_each_task(steps_before(count - 1) / TASK_STEPS + 1, &|number| {
            let segments = cut(number)..cut(number + 1);
            if !segments.is_empty() {
                task(number, segments);
            }
        });
    }
}
