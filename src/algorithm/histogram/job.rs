//! The histogram's launch, and the same work on the host: see `kernels/device/histogram.h`.

use std::marker::PhantomData;

use anywarp_cpu::algorithm as cpu;

use super::{
    Binning,
    rule::{Channels, RawRule},
    weight::Counter,
};
use crate::{
    Result,
    buffer::DeviceVec,
    codegen::Source,
    item::{Item, Param, template, zeroed},
    iterator::{
        Access, DeviceIterator, Output,
        consume::{check_room, copy},
    },
    raw::{Algorithm, Extent, Host, Length, Open, RawSlice, Reader, Writer},
    runtime::{Arena, Call, Fault, Launcher, Program, args},
};

/// How an item of type `T` splits into its samples and what they add to their bins. It has the
/// layout of its C++ type.
pub(super) trait Weighing<T>: Copy + Send + Sync + 'static {
    type Samples;
    type Total: Item;

    /// The size of a total in shared memory.
    const COUNTER_BYTES: usize = size_of::<Self::Total>();

    /// Whether the totals start from zero, and not from what they hold.
    const CLEARS: bool = true;

    fn declare(source: &mut Source) -> String;

    fn split(item: T) -> (Self::Samples, Self::Total);

    fn zero(self) -> Self::Total {
        zeroed()
    }

    fn plus(self, host: Host, a: Self::Total, b: Self::Total) -> Self::Total;
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Unweighted(u8);

impl<T> Weighing<T> for Unweighted {
    type Samples = T;
    type Total = u64;
    const COUNTER_BYTES: usize = size_of::<u32>();

    fn declare(_: &mut Source) -> String {
        "Unweighted".to_owned()
    }

    #[inline(always)]
    fn split(samples: T) -> (T, u64) {
        (samples, 1)
    }

    #[inline(always)]
    fn plus(self, _: Host, a: u64, b: u64) -> u64 {
        a + b
    }
}

/// Weights, added up in a `C`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Weighted<C>(u8, PhantomData<C>);

impl<S, W, C: Counter<W>> Weighing<(S, W)> for Weighted<C> {
    type Samples = S;
    type Total = C;

    fn declare(source: &mut Source) -> String {
        template!(source, "Weighted", C)
    }

    #[inline(always)]
    fn split((samples, weight): (S, W)) -> (S, C) {
        (samples, C::of(weight))
    }

    #[inline(always)]
    fn plus(self, _: Host, a: C, b: C) -> C {
        C::plus(a, b)
    }
}

pub(super) fn collect<I: DeviceIterator, W: Weighing<I::Item> + Default>(
    items: &I,
    bins: &impl Binning<W::Samples>,
) -> Result<DeviceVec<W::Total>> {
    let mut totals = DeviceVec::unwritten(items.stream(), bins.count()?)?;
    write::<I, W>(items, bins, &mut totals)?;
    Ok(totals)
}

pub(super) fn write<I: DeviceIterator, W: Weighing<I::Item> + Default>(
    items: &I,
    bins: &impl Binning<W::Samples>,
    mut totals: impl Output<Item = W::Total>,
) -> Result<()> {
    let (mut call, count) = (Call::new(items.stream()), bins.count()?);
    let totals = totals.bind_output(&mut call, Access::Overwrite(&Length::exact(count)))?;
    let too_short = check_room(&mut call, &Length::exact(count), &totals)?;
    let Some(totals) = totals.as_slice() else {
        let input = collect::<I, W>(items, bins)?.iter().bind(&mut call)?;
        return copy::run(call, input, totals);
    };
    let (input, bins) = (items.bind(&mut call)?, bins.bind(&mut call)?);
    call.run(HistogramJob { input, bins, totals, too_short, weighing: W::default() })
}

/// The bound of `totals` is the number of bins.
#[derive(Clone, Copy)]
pub(super) struct HistogramJob<R: Reader, B, W: Weighing<R::Item>> {
    pub input: R,
    pub bins: B,
    pub totals: RawSlice<W::Total>,
    pub too_short: Fault,
    pub weighing: W,
}

impl<R: Reader, B: Channels<W::Samples>, W: Weighing<R::Item>> HistogramJob<R, B, W> {
    /// The first kernel with room for all the counters, or else the last, which caches some.
    fn choose_kernel(&self, program: &Program) -> usize {
        /// The most `few_bins.shared_bytes` of any tuning.
        const FEW_BINS_BYTES: usize = 32 << 10;
        let by_value = size_of::<<B::Rule as RawRule>::Sample>() == 1;
        let slots = if by_value { B::COUNT << u8::BITS } else { self.totals.bound() };
        let likely_rooms = [FEW_BINS_BYTES, program.most_shared_bytes()];
        let room = |index: usize| {
            program.kernel(index).map_or(likely_rooms[index], |it| it.shared_bytes as usize)
        };
        (0..2).find(|&index| slots * W::COUNTER_BYTES <= room(index)).unwrap_or(2)
    }
}

impl<R: Reader, B: Channels<W::Samples>, W: Weighing<R::Item>> Algorithm for HistogramJob<R, B, W> {
    fn recipe(source: &mut Source) {
        source.include("device/histogram.h");
        let (input, bins) = (R::declare(source), B::Rule::declare(source));
        let work = format!("Histogram<{input}, {bins}, {}, {}>", B::COUNT, W::declare(source));
        source.kernel(format!("CountInShared<{work}, tuning::FewBins>"));
        source.kernel(format!("CountInShared<{work}, tuning::ManyBins>"));
        source.kernel(format!("CountThroughCache<{work}, tuning::CachedBins>"));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        kernel == self.choose_kernel(program)
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// Half of what a counter in shared memory can hold, as blocks take whole tiles.
        const MOST_ITEMS_IN_BLOCK: usize = 1 << 31;
        /// Blocks share the part of a tile that ends the input, so a small one gets several.
        const BLOCKS_FOR_TILE: usize = 4;
        let Self { input, bins, totals, too_short, weighing } = *self;
        let kernel = gpu.kernel(self.choose_kernel(gpu.program()));
        let blocks = (input.bound() / (kernel.tile / BLOCKS_FOR_TILE))
            .clamp(1, gpu.resident_blocks(kernel))
            .max(input.bound().div_ceil(MOST_ITEMS_IN_BLOCK));
        gpu.check_grid(kernel, blocks)?;
        if W::CLEARS {
            gpu.clear(totals.address, totals.bound() * size_of::<W::Total>())?;
        }
        gpu.launch(kernel, blocks, args![input, bins, totals, too_short, weighing])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut bins, mut totals, too_short, weighing } = self;
        bins.rules_mut().iter_mut().for_each(|rule| rule.open(host));
        let (len, count) = (host.open(&mut input), bins.rules().iter().map(RawRule::count).sum());
        if !host.open_for(&mut totals, count, too_short) {
            return;
        }
        let totals = host.numbers_mut(&mut totals);
        if W::CLEARS {
            totals.fill(weighing.zero());
        }
        cpu::histogram(
            len,
            move |index, tally| {
                let Some((samples, weight)) = host.get(&input, index).map(W::split) else { return };
                let mut first = 0;
                for (channel, rule) in bins.rules().iter().enumerate() {
                    if let Some(bin) = rule.bin(host, B::sample(&samples, channel)) {
                        tally.add(first + bin as usize, weight);
                    }
                    first += rule.count();
                }
            },
            (weighing.zero(), move |a, b| weighing.plus(host, a, b)),
            totals,
        );
    }
}
