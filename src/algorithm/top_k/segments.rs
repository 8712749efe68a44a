//! The first few items of each segment's sort: see `kernels/device/top_k/segments.h`.

use std::marker::PhantomData;

use anywarp_core::Address;

use super::{Best, declare_order, fits_word};
use crate::{
    Result,
    algorithm::{
        segments::offsets::{RawOffsets, SegmentBounds},
        sort::order::Order,
    },
    buffer::DeviceVec,
    codegen::Source,
    item::{Index, Param, SortKey},
    iterator::{Access, DeviceIterator, IndexedIterator, ItemCount, Output, consume::check_room},
    raw::{Algorithm, Extent, Host, Length, RawSlice, Reader, Writer},
    runtime::{Arena, Call, Fault, FaultKind, Kernel, Launcher, Program, args},
};

/// What a warp keeps of a long segment.
const MOST: usize = 256;

const SELECT: usize = 0;
const FIND_MINIMA: usize = 1;

/// Blocks for each that is resident: enough to even out their work.
const WAVES: usize = 8;

/// `Segments` in the header.
#[repr(C)]
struct Segments<R, O> {
    input: R,
    offsets: RawOffsets<O>,
    order: Order,
    longest_plain: usize,
    minima: Address,
    batch: u32,
}

pub(crate) fn takes<I: IndexedIterator<Item: SortKey>, J: Index>(k: usize) -> bool {
    (1..=MOST).contains(&k) && fits_word::<I, J>()
}

/// How many results there are, and where each segment's start unless all have as many.
pub(crate) struct Places {
    pub total: ItemCount,
    pub starts: Option<DeviceVec<usize>>,
}

/// Writes the first `k` of each segment, and how many that is.
pub(crate) fn write<I: IndexedIterator<Item: SortKey>, J: Index>(
    (items, bounds): (&I, &SegmentBounds<impl IndexedIterator<Item: Index>>),
    (k, descending): (usize, bool),
    places: &Places,
    output: &mut impl Output<Item = (J, I::Item)>,
    sizes: &mut impl Output<Item = usize>,
) -> Result<()> {
    let mut call = Call::new(items.stream());
    let (input, offsets) = (items.bind(&mut call)?, bounds.bind(&mut call)?);
    let found = places.total.bind(&mut call)?;
    let starts = places.starts.as_ref().map(|starts| starts.iter().bind(&mut call)).transpose()?;
    let output = output.bind_output(&mut call, Access::Overwrite(&found))?;
    let sizes = sizes.bind_output(&mut call, Access::Overwrite(&offsets))?;
    let faults =
        [check_room(&mut call, &found, &output)?, check_room(&mut call, &offsets, &sizes)?];
    call.run(SegmentedTopKJob {
        input,
        offsets,
        output,
        sizes,
        order: Order::whole::<I::Item>(descending),
        k,
        longest: bounds.longest(input.bound()),
        found,
        starts,
        too_short: faults[usize::from(faults[1].can_be_raised())],
        index: PhantomData,
    })
}

#[derive(Clone, Copy)]
struct SegmentedTopKJob<R, O, W, S, J> {
    input: R,
    offsets: RawOffsets<O>,
    output: W,
    sizes: S,
    order: Order,
    k: usize,
    longest: usize,
    found: Length,
    starts: Option<RawSlice<usize>>,
    too_short: Fault,
    index: PhantomData<J>,
}

impl<R, O, W, S, J> SegmentedTopKJob<R, O, W, S, J> {
    /// Minima spare a segment all but `k` chunks and two ends, and cost a read.
    fn longest_plain(&self, chunk: usize) -> usize {
        2 * (self.k + 4) * chunk
    }
}

impl<R, O, W, S, J> Algorithm for SegmentedTopKJob<R, O, W, S, J>
where
    R: Reader<Item: SortKey>,
    O: Reader<Item: Index>,
    W: Writer<Item = (J, R::Item)>,
    S: Writer<Item = usize>,
    J: Index,
{
    fn recipe(source: &mut Source) {
        source.include("device/top_k/segments.h");
        let inputs = [declare_order::<R::Item>, R::declare, RawOffsets::<O>::declare];
        let segments = format!("top_k::Segments<{}>", inputs.map(|it| it(source)).join(", "));
        let outputs = [J::declare, W::declare, S::declare].map(|it| it(source)).join(", ");
        source.kernel(format!("top_k::SelectInSegments<{segments}, {outputs}>"));
        source.kernel(format!("top_k::FindMinima<{segments}>"));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        const USUAL_CHUNK: usize = 1024;
        let chunk = program.kernel(SELECT).map_or(USUAL_CHUNK, |select| select.tile);
        kernel == SELECT || self.longest > self.longest_plain(chunk)
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { input, offsets, output, sizes, order, found, too_short, .. } = *self;
        let (select, lanes) = (gpu.kernel(SELECT), gpu.properties().warp_size as usize);
        let (len, count, chunk) = (input.bound(), offsets.bound(), select.tile);
        let longest_plain = self.longest_plain(chunk);
        let chunks = if self.longest > longest_plain { len / chunk } else { 0 };
        let code_bytes = size_of::<R::Item>().next_multiple_of(size_of::<u32>());
        let minima = gpu.scratch(|arena| arena.take(chunks * code_bytes))?;

        // A warp takes up to `most` of `count` things at a time, and fewer where that occupies the device.
        let (warps, resident) = (select.threads / lanes, gpu.resident_blocks(select));
        let share_out = |count: usize, most: usize| {
            let batch = count.div_ceil(resident * warps).clamp(1, most);
            let blocks = count.div_ceil(batch * warps).clamp(1, WAVES * resident);
            (blocks, Segments { input, offsets, order, longest_plain, minima, batch: batch as u32 })
        };
        if chunks > 0 {
            let (blocks, segments) = share_out(chunks, lanes);
            gpu.launch(gpu.kernel(FIND_MINIMA), blocks, args![segments])?;
        }
        let (blocks, segments) = share_out(count, batch(select, len / count.max(1), lanes));
        let (k, starts) = (self.k as u32, self.starts.map_or(0, |starts| starts.address));
        gpu.launch(select, blocks, args![segments, output, sizes, k, found, starts, too_short])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut offsets, mut output, mut sizes, mut found, too_short, .. } = self;
        let Self { k, order, starts, .. } = self;
        let (len, count, room) =
            (host.open(&mut input), host.open(&mut offsets), host.open(&mut found));
        if !(offsets.check(host, len)
            && host.open_for(&mut output, room, too_short)
            && host.open_for(&mut sizes, count, too_short))
        {
            return;
        }
        offsets.for_each_task(host, &move |_, segments| {
            let mut best = Best::new(k, order.descending != 0);
            for segment in segments {
                let range = offsets.range(host, segment);
                let kept = range.len().min(k);
                let place = starts.map_or(segment * kept, |starts| host.item(&starts, segment));
                if place.saturating_add(kept) > room {
                    return host.raise(offsets.bad, FaultKind::BadOffsets);
                }
                host.put(&sizes, segment, kept);
                best.find(host, &input, range.clone());
                for (place, result) in (place..).zip(best.results(range.start)) {
                    host.put(&output, place, result);
                }
            }
        });
    }
}

/// How many segments of `size` items fill a few windows, with at most one for each lane.
fn batch(select: Kernel, size: usize, lanes: usize) -> usize {
    const WINDOWS: usize = 4;
    let in_window = (lanes / size.div_ceil(select.tile / lanes).max(1)).max(1);
    in_window * (lanes / in_window).min(WINDOWS * select.tile / size.max(1)).clamp(1, WINDOWS)
}
