//! Sorts each segment: see `kernels/device/segments/sort.h`.

use std::ops::Range;

use super::offsets::{RawOffsets, SegmentBounds, host_tasks};
use crate::{
    Result,
    algorithm::sort::{
        host as on_host,
        job::{Data, add_kernels, declare_data},
        order::Order,
        plan::{EVERY_PLACE, FINISH, Input, SPLIT, Sizes, is_long},
        rows::{Key, Rows},
        select::select_in_ranges,
        wide::Scope,
    },
    codegen::Source,
    item::{Index, Param, SortKey},
    iterator::IndexedIterator,
    raw::{Algorithm, Extent, Host, Open, Reader},
    runtime::{Arena, Call, Launcher, Program, args},
};

/// Segments, in each of which only place `index` needs its final item, if one is given.
pub(super) struct EachSegment<'a, O> {
    pub bounds: &'a SegmentBounds<O>,
    pub index: Option<usize>,
}

impl<O: IndexedIterator<Item: Index>> Scope for SegmentBounds<O> {
    fn run<R>(&self, call: Call, rows: R, order: Order) -> Result<()>
    where
        R: Rows<Keys: Reader<Item: SortKey>>,
    {
        EachSegment { bounds: self, index: None }.run(call, rows, order)
    }

    fn wanted(&self) -> Option<Range<usize>> {
        None
    }
}

impl<O: IndexedIterator<Item: Index>> Scope for EachSegment<'_, O> {
    /// The offsets are checked in the same call, where nothing can change them before they are used.
    fn run<R>(&self, mut call: Call, rows: R, order: Order) -> Result<()>
    where
        R: Rows<Keys: Reader<Item: SortKey>>,
    {
        let Self { bounds, index } = *self;
        let (offsets, longest) = (bounds.bind(&mut call)?, bounds.longest(rows.bound()));
        if order.is_narrowed::<Key<R>>() {
            call.run(SegmentedSortJob::<_, _, true> { rows, offsets, longest, order, index })
        } else {
            call.run(SegmentedSortJob::<_, _, false> { rows, offsets, longest, order, index })
        }
    }

    fn wanted(&self) -> Option<Range<usize>> {
        None
    }
}

#[derive(Clone, Copy)]
struct SegmentedSortJob<R, O, const SOME_BITS: bool> {
    rows: R,
    offsets: RawOffsets<O>,
    longest: usize,
    order: Order,
    index: Option<usize>,
}

// The kernels that follow those of every sort.
const SORT_SHORT: usize = 2;
const CHECK_OFFSETS: usize = 3;

/// Blocks that sort short segments, for each that is resident: enough to even out their work.
const WAVES: usize = 8;

impl<R, O, const SOME_BITS: bool> Algorithm for SegmentedSortJob<R, O, SOME_BITS>
where
    R: Rows<Keys: Reader<Item: SortKey>>,
    O: Reader<Item: Index>,
{
    fn recipe(source: &mut Source) {
        add_kernels::<R>(source, SOME_BITS);
        // Integers would lose up to a tenth in a `SortShort` that takes floats too.
        let data = declare_data::<R>(source, SOME_BITS, false);
        source.include("device/segments/sort.h");
        let offsets = RawOffsets::<O>::declare(source);
        source.kernel(format!("segments::SortShort<{data}, {offsets}>"));
        source.kernel(format!("segments::CheckOffsets<{offsets}, {data}>"));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        /// The longest segment that `SortShort` takes, for most types and tunings.
        const USUALLY_SHORT: usize = 512;
        let short = program.kernel(SORT_SHORT).map_or(USUALLY_SHORT, |short| short.tile);
        match kernel {
            SPLIT => is_long(program, self.longest),
            FINISH => self.longest > short,
            _ => true,
        }
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { rows, offsets, longest, order, .. } = *self;
        let (short, len, count) = (gpu.kernel(SORT_SHORT), rows.bound(), offsets.bound());
        let segments = Some(count.min(len / short.tile));
        let sizes = Sizes::new(gpu, Input { longest, segments, ..Data::input(rows, order) });
        let (data, plan) = Data::allocate(gpu, (rows, order), &sizes, EVERY_PLACE)?;
        let (check, refused) = (gpu.kernel(CHECK_OFFSETS), sizes.flag(&plan));
        sizes.clear(gpu, &plan)?;
        offsets.launch_check(gpu, check, &data, [refused, 0])?;
        if longest < 2 || count == 0 {
            return Ok(());
        }

        // A warp takes up to a segment for each lane, and fewer where that occupies the device.
        let warps = short.threads / gpu.properties().warp_size as usize;
        let resident = gpu.resident_blocks(short);
        let blocks = count.div_ceil(short.threads).clamp(resident, WAVES * resident);
        gpu.launch(short, blocks.min(count.div_ceil(warps)), args![data, plan, offsets, refused])?;
        if sizes.splitters > 0 {
            gpu.launch(gpu.kernel(SPLIT), sizes.splitters, args![data, plan])?;
        }
        if longest > short.tile {
            let finish = gpu.kernel(FINISH);
            let finishers = gpu.resident_blocks(finish).min(short.tiles(len));
            gpu.launch(finish, finishers, args![data, plan])?;
        }
        Ok(())
    }

    fn host_scratch(&self) -> usize {
        let len = self.rows.bound();
        on_host::scratch_start(&self.rows, self.order, len, host_tasks(len, self.offsets.bound()))
    }

    fn run_on_host(self, host: Host, scratch: Arena) {
        let Self { mut rows, mut offsets, order, index, .. } = self;
        offsets.open(host);
        if !offsets.check(host, host.open(&mut rows)) {
            return;
        }
        // Checked segments do not overlap, so the tasks' parts of the scratch do not either.
        offsets.for_each_task(host, &move |task, segments| {
            let (before, mut own) = (offsets.range(host, segments.start).start, scratch);
            own.take(on_host::scratch_start(&rows, order, before, task));
            let mut ranges = segments.map(|segment| offsets.range(host, segment));
            match index {
                Some(index) => select_in_ranges(host, rows, &mut ranges, order, index, own),
                None => on_host::sort_ranges(host, rows, &mut ranges, order, own),
            }
        });
    }
}
