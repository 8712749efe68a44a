//! Rolling reductions: see `kernels/device/rolling.h`.

use anywarp_cpu::algorithm as cpu;

use super::matrix::totals;
use crate::{
    Result,
    buffer::DeviceVec,
    codegen::Source,
    item::{Item, zeroed},
    iterator::{
        Access, DeviceIterator, IndexedIterator, ItemCount, Output, Reusable, Stored,
        consume::{check_room, copy},
    },
    op::Op,
    raw::{
        Algorithm, Extent, Host, Length, RawOp, RawSlice, RawWindow, Reader, Writer, band_height,
    },
    runtime::{Arena, Call, Fault, Launcher, args, invalid},
    store,
};

/// The most windows that one thread takes.
const GROUP: usize = 8;

/// A middle of fewer groups is not worth passes of its own.
const LEAST_MIDDLE: usize = 7;

/// A rolling reduction, waiting for somewhere to write. See
/// [`Neighbouring::rolling`](crate::iter::Neighbouring::rolling).
#[derive(Clone, Copy, Debug)]
#[must_use = "a rolling reduction does nothing until it is collected or written"]
pub struct Rolling<I, F> {
    pub(super) items: I,
    pub(super) window: usize,
    pub(super) op: F,
}

impl<I: IndexedIterator, F: Op<(I::Item, I::Item), Output = I::Item>> Rolling<I, F> {
    /// The results in a new vector. Waits only if the length lives on the device.
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let len = copy::len(&self.items)?.saturating_sub(self.window.saturating_sub(1));
        let mut results = DeviceVec::unwritten(self.items.stream(), len)?;
        self.write_to(&mut results)?;
        Ok(results)
    }

    /// Writes the results to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, mut output: impl Output<Item = I::Item>) -> Result<()> {
        if self.window == 0 {
            return Err(invalid("a rolling window needs at least one item, and the window is 0"));
        }
        // A recording also covers the kernels of longer windows.
        let levels = if store::is_recording() { 2 } else { 0 };
        roll(&Reusable::new(self.items)?, self.window, &self.op, &mut output, levels)
    }
}

/// It recurses at least `levels` times.
fn roll<T: Item>(
    items: &impl IndexedIterator<Item = T>,
    window: usize,
    op: &impl Op<(T, T), Output = T>,
    output: &mut impl Output<Item = T>,
    levels: usize,
) -> Result<()> {
    let (stream, has_results) = (items.stream(), copy::bound(items)? >= window);
    let groups = (window / band_height::<T>(GROUP)).saturating_sub(1);
    let middle = if has_results && groups >= LEAST_MIDDLE { groups } else { 0 };
    let mut middles = Stored { items: DeviceVec::scratch(stream, 0)?, len: None };
    if middle > 0 || levels > 0 {
        let (sums, window) = (totals::<_, GROUP>(items, 1, op)?, middle.max(1));
        middles = ItemCount::of(&(&sums).skip(window - 1))?.room(stream)?;
        roll(&sums, window, op, &mut middles, levels.saturating_sub(1))?;
    }
    let mut call = Call::new(stream);
    let (input, op) = (items.bind(&mut call)?, op.bind(&mut call)?);
    let (middles, results) = (middles.bind(&mut call)?, last_items(input, window));
    let output = output.bind_output(&mut call, Access::Overwrite(&results))?;
    let too_short = check_room(&mut call, &results, &output)?;
    call.run(RollingJob { input, output, op, window, middle, middles, too_short })
}

/// The item that ends each window.
fn last_items<R>(inner: R, window: usize) -> RawWindow<R> {
    RawWindow { inner, skip: window - 1, take: Length::exact(usize::MAX) }
}

#[derive(Clone, Copy)]
struct RollingJob<R: Reader, W, F> {
    input: R,
    output: W,
    op: F,
    window: usize,
    middle: usize,
    middles: RawSlice<R::Item>,
    too_short: Fault,
}

impl<R, W, F> Algorithm for RollingJob<R, W, F>
where
    R: Reader,
    W: Writer<Item = R::Item>,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    fn recipe(source: &mut Source) {
        source.include("device/rolling.h");
        let types = [R::declare, W::declare, F::declare].map(|declare| declare(source));
        source.kernel(format!("Rolling<{}, {}>", types.join(", "), Self::SIZE));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { input, output, op, window, middle, middles, too_short } = *self;
        let (kernel, count) = (gpu.kernel(0), last_items(input, window).bound());
        let blocks = kernel.tiles(count).clamp(1, gpu.max_blocks(kernel));
        gpu.launch(kernel, blocks, args![input, output, op, window, middle, middles, too_short])
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        let count = host.open(&mut self.input).saturating_sub(self.window - 1);
        if !host.open_for(&mut self.output, count, self.too_short) {
            return;
        }
        self.op.open(host);
        cpu::for_each_chunk(count, &|chunk| {
            let job = self;
            cpu::vectorized(
                #[inline(always)]
                move || {
                    for group in chunk.start.div_ceil(Self::SIZE)..chunk.end.div_ceil(Self::SIZE) {
                        // A constant number unrolls.
                        match count - group * Self::SIZE {
                            valid if valid < Self::SIZE => job.write_group(host, group, valid),
                            _ => job.write_group(host, group, Self::SIZE),
                        }
                    }
                },
            );
        });
    }
}

impl<R, W, F> RollingJob<R, W, F>
where
    R: Reader,
    W: Writer<Item = R::Item>,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    const SIZE: usize = band_height::<R::Item>(GROUP);

    /// The first `valid` windows that start in `group`, grouped as by a thread of the kernel.
    #[inline(always)]
    fn write_group(&self, host: Host, group: usize, valid: usize) {
        let (first, window, op) =
            (group * Self::SIZE, self.window, |a, b| self.op.call(host, (a, b)));
        let items =
            |from: usize, len: usize| host.items(&self.input, first + from..first + from + len);
        let mut sums = [zeroed(); GROUP];
        if window < Self::SIZE {
            let get = items(0, valid);
            (0..valid).for_each(|k| sums[k] = get(k));
            for get in (1..window).map(|added| items(added, valid)) {
                (0..valid).for_each(|k| sums[k] = op(sums[k], get(k)));
            }
        } else {
            let (own, done) = (items(0, Self::SIZE), (1 + self.middle) * Self::SIZE);
            let mut sum = own(Self::SIZE - 1);
            if self.middle > 0 {
                sum = op(sum, host.item(&self.middles, group + 1));
            }
            sums[Self::SIZE - 1] = (0..window - done).map(items(done, window - done)).fold(sum, op);
            (0..Self::SIZE - 1).rev().for_each(|k| sums[k] = op(own(k), sums[k + 1]));
            let next = items(window, valid - 1);
            for (k, tail) in sums[1..valid].iter_mut().enumerate() {
                sum = if k > 0 { op(sum, next(k)) } else { next(0) };
                *tail = op(*tail, sum);
            }
        }
        let put = host.places(&self.output, first..first + valid);
        (0..valid).for_each(|k| put(k, sums[k]));
    }
}
