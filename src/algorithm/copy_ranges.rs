//! Copies ranges of any lengths: see `kernels/device/copy_ranges.h`.

use std::ops::Range;

use anywarp_cpu::algorithm as cpu;

use super::copies::running_totals;
use crate::{
    Result,
    codegen::Source,
    item::{Index, template},
    iterator::{AsCounts, AsIndices, Columns, DeviceIterator, IndexedIterator, Reusable},
    op,
    raw::{Algorithm, Host, RawSlice, Reader, Writer},
    runtime::{Arena, Fault, FaultKind, Launcher, args},
};

pub(super) fn run<C: Columns + ?Sized, X: Index>(
    source: impl IndexedIterator<Item = C::Item>,
    ranges: impl IndexedIterator<Item = (X, X, X)>,
    places: &mut C,
) -> Result<()> {
    let ranges = Reusable::new(ranges.on(places.columns_stream()))?;
    let from = AsIndices { inner: (&ranges).map(op!(|range: (X, X, X)| range.0)) };
    let to = AsIndices { inner: (&ranges).map(op!(|range: (X, X, X)| range.1)) };
    let ends = running_totals(AsCounts { inner: (&ranges).map(op!(|range: (X, X, X)| range.2)) })?;
    let (mut call, places) = places.begin_update()?;
    let (source, ranges) = (source.bind(&mut call)?, from.zip(to).bind(&mut call)?);
    let (ends, fault) = (ends.bind(&mut call)?, call.fault(None)?);
    call.run(CopyRangesJob { source, ranges, ends, places, fault })
}

#[derive(Clone, Copy)]
struct CopyRangesJob<R, S, W> {
    source: R,
    /// Where each starts: in `source`, then in `places`.
    ranges: S,
    /// The running totals of their lengths.
    ends: RawSlice<usize>,
    places: W,
    fault: Fault,
}

impl<R, S, W> Algorithm for CopyRangesJob<R, S, W>
where
    R: Reader,
    S: Reader<Item = (usize, usize)>,
    W: Writer<Item = R::Item>,
{
    fn recipe(source: &mut Source) {
        source.include("device/copy_ranges.h");
        let kernel = template!(source, "CopyRanges", R, S, W);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// Enough to even out the warps' speeds, and few enough to cost nothing if they have no work.
        const WAVES: usize = 8;
        let (Self { source, ranges, ends, places, fault }, kernel) = (*self, gpu.kernel(0));
        let blocks = kernel.tiles(places.bound()).clamp(1, WAVES * gpu.resident_blocks(kernel));
        gpu.launch(kernel, blocks, args![source, ranges, ends, places, fault])
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        let (len, room) = (host.open(&mut self.source), host.open(&mut self.places));
        let count = host.open(&mut self.ranges);
        let total = self.begin(host, count);
        if total > room {
            return host.raise(self.fault, FaultKind::TooManyCopies);
        }
        // Threads can share the work only if no two ranges have a place in common.
        let (mut are_ascending, mut reached) = (true, 0);
        for range in 0..count {
            let (from, to) = host.item(&self.ranges, range);
            let items = self.begin(host, range + 1) - self.begin(host, range);
            if items > len.saturating_sub(from).min(room.saturating_sub(to)) {
                return host.raise(self.fault, FaultKind::IndexOutOfRange);
            }
            if items > 0 {
                (are_ascending, reached) = (are_ascending && reached <= to, to + items);
            }
        }
        let copy = |share| self.copy(host, count, share);
        if are_ascending { cpu::for_each_chunk(total, &copy) } else { copy(0..total) }
    }
}

impl<R, S, W> CopyRangesJob<R, S, W>
where
    R: Reader,
    S: Reader<Item = (usize, usize)>,
    W: Writer<Item = R::Item>,
{
    /// The items in the ranges before this one.
    #[inline(always)]
    fn begin(&self, host: Host, range: usize) -> usize {
        range.checked_sub(1).map_or(0, |before| host.item(&self.ends, before))
    }

    /// Copies a share of the items of `count` ranges, laid end to end.
    fn copy(self, host: Host, count: usize, Range { start: mut at, end: stop }: Range<usize>) {
        let mut range = cpu::partition_point(0..count, |i| host.item(&self.ends, i) <= at);
        cpu::vectorized(
            #[inline(always)]
            move || {
                while at < stop {
                    let (from, to) = host.item(&self.ranges, range);
                    let done = at - self.begin(host, range);
                    let len = stop.min(self.begin(host, range + 1)) - at;
                    if len > 0 {
                        let get = host.items(&self.source, from + done..from + done + len);
                        let put = host.places(&self.places, to + done..to + done + len);
                        (0..len).for_each(|k| put(k, get(k)));
                    }
                    (at, range) = (at + len, range + 1);
                }
            },
        );
    }
}
