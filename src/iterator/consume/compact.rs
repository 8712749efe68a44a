//! Writes the items that passed a filter, to one output or several: see `kernels/device/compact.h`.

use super::kernel_and_blocks;
use crate::{
    Result,
    buffer::Pending,
    codegen::Source,
    item::Item,
    iterator::{Access, DeviceIterator, Output},
    raw::{Algorithm, Cell, Extent, Host, Length, Open, RawOp, Reader, Writer, mirror},
    runtime::{Arena, Call, Fault, FaultKind, Launcher, args},
};

/// One number for each output.
pub(crate) type PerWay = [usize; 3];

/// A list of outputs, and the tests that choose among them.
pub(crate) trait Ways: Open {
    type Item: Item;
    const COUNT: usize;

    /// Whether each output is known to hold `len` items.
    fn hold(&self, len: usize) -> bool;

    /// The length of an output, once it is open.
    fn room(&self, way: usize) -> usize;

    fn choose(&self, host: Host, item: Self::Item) -> usize;

    /// Writes the item, if there is room at `rank`.
    fn put(&self, host: Host, way: usize, rank: usize, item: Self::Item);
}

/// Takes all the items that reach it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct LastWay<W>(pub W);

/// Takes the items that pass `test`, and leaves the others to `next`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Way<F, W, N> {
    pub test: F,
    pub output: LastWay<W>,
    pub next: N,
}

mirror!([W: Open] LastWay<W> { [0 as output] } = "device/compact.h", "LastWay"<W>);
mirror!([F: Open, W: Open, N: Open] Way<F, W, N> { [test, output, next] } = "device/compact.h", "Way"<F, W, N>);

impl<W: Writer> Ways for LastWay<W> {
    type Item = W::Item;
    const COUNT: usize = 1;

    fn hold(&self, len: usize) -> bool {
        self.0.is_exact() && self.0.bound() >= len
    }

    fn room(&self, _: usize) -> usize {
        self.0.bound()
    }

    #[inline(always)]
    fn choose(&self, _: Host, _: W::Item) -> usize {
        0
    }

    #[inline(always)]
    fn put(&self, host: Host, _: usize, rank: usize, item: W::Item) {
        if rank < self.0.bound() {
            host.put(&self.0, rank, item);
        }
    }
}

impl<F: RawOp<(W::Item,), Output = bool>, W: Writer, N: Ways<Item = W::Item>> Ways
    for Way<F, W, N>
{
    type Item = W::Item;
    const COUNT: usize = 1 + N::COUNT;

    fn hold(&self, len: usize) -> bool {
        self.output.hold(len) && self.next.hold(len)
    }

    fn room(&self, way: usize) -> usize {
        if way == 0 { self.output.room(0) } else { self.next.room(way - 1) }
    }

    #[inline(always)]
    fn choose(&self, host: Host, item: W::Item) -> usize {
        if self.test.call(host, (item,)) { 0 } else { 1 + self.next.choose(host, item) }
    }

    #[inline(always)]
    fn put(&self, host: Host, way: usize, rank: usize, item: W::Item) {
        if way == 0 {
            self.output.put(host, 0, rank, item)
        } else {
            self.next.put(host, way - 1, rank, item)
        }
    }
}

/// Writes `items` to the start of `output`, and counts them.
pub(crate) fn write<I: DeviceIterator>(
    items: &I,
    output: &mut impl Output<Item = I::Item>,
) -> Pending<usize> {
    Pending::of(items.stream(), |mut call, counts: Cell<PerWay>| {
        let input = items.bind(&mut call)?;
        let written = Length { bound: input.bound(), count: counts.element(0) };
        let output = output.bind_output(&mut call, Access::Overwrite(&written))?;
        run(call, input, LastWay(output), counts)
    })
}

/// A single output may be the memory that `input` reads, index for index.
pub(crate) fn run<R: Reader>(
    mut call: Call,
    input: R,
    ways: impl Ways<Item = R::Item>,
    counts: Cell<PerWay>,
) -> Result<()> {
    let too_short = call.fault_if(!ways.hold(input.bound()))?;
    call.run(CompactJob::<_, _, false> { input, ways, counts, too_short })
}

/// For an `input` that only drops some of `items`, and that may look at the item before each.
pub(crate) fn in_place<R: Reader>(
    call: Call,
    input: R,
    items: impl Writer<Item = R::Item>,
    counts: Cell<PerWay>,
) -> Result<()> {
    call.run(CompactJob::<_, _, true> {
        input,
        ways: LastWay(items),
        counts,
        too_short: Fault::NEVER,
    })
}

#[derive(Clone, Copy)]
struct CompactJob<R, W, const IN_PLACE: bool> {
    input: R,
    ways: W,
    counts: Cell<PerWay>,
    too_short: Fault,
}

impl<R: Reader, W: Ways<Item = R::Item>, const IN_PLACE: bool> Algorithm
    for CompactJob<R, W, IN_PLACE>
{
    fn recipe(source: &mut Source) {
        let types = [R::declare(source), W::declare(source)].join(", ");
        source.kernel(format!("Compact<{types}, tuning::Compact, {IN_PLACE}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (kernel, tiles) = kernel_and_blocks(gpu, self.input.bound());
        let board = gpu.look_back_board(kernel, tiles, W::COUNT * size_of::<u64>())?;
        gpu.launch(kernel, tiles, args![self.input, self.ways, self.counts, self.too_short, board])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut ways, counts, too_short } = self;
        input.open(host);
        ways.open(host);
        let choose = move |item| ways.choose(host, item);
        let put = move |way, rank, item| ways.put(host, way, rank, item);
        let totals: &[usize] = if const { W::COUNT == 1 } {
            &host.compact::<_, 1, IN_PLACE>(input, choose, put)
        } else if const { W::COUNT == 2 } {
            &host.compact::<_, 2, false>(input, choose, put)
        } else {
            &host.compact::<_, 3, false>(input, choose, put)
        };
        for (way, &total) in totals.iter().enumerate() {
            if total > ways.room(way) {
                host.raise(too_short, FaultKind::OutputTooShort);
            }
            host.store(counts.element(way), total.min(ways.room(way)));
        }
    }
}
