//! Writes the items that passed a filter, to one output or several: see `kernels/device/compact.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm::{self as host, ScanKind};

use super::pieces_of;
use crate::{
    DeviceIterator, Item, Output, Pending, Result,
    iter::Access,
    op::RawOp,
    raw::{Extent, Length, Reader, Writer, twin},
    runtime::{Call, Fault, FaultKind, Job, Launcher, args},
    source::{Param, Source},
};

/// One number for each output.
pub(crate) type PerWay = [usize; 3];

/// A list of outputs, and the tests that choose among them.
pub(crate) trait Ways: Param {
    type Item: Item;
    const COUNT: usize;

    /// Whether each output is known to hold `len` items.
    fn hold(&self, len: usize) -> bool;

    /// Opens the outputs, and gives each one's length. The safety rules of these three are those
    /// of a [`Writer`].
    unsafe fn open(&mut self, rooms: &mut [usize]);
    unsafe fn choose(&self, item: Self::Item) -> usize;
    unsafe fn put(&self, way: usize, rank: usize, item: Self::Item);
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

twin!([W: Param] LastWay<W> = "device/compact.h", "LastWay"<W>);
twin!([F: Param, W: Param, N: Param] Way<F, W, N> = "device/compact.h", "Way"<F, W, N>);

impl<W: Writer> Ways for LastWay<W> {
    type Item = W::Item;
    const COUNT: usize = 1;

    fn hold(&self, len: usize) -> bool {
        self.0.is_exact() && self.0.bound() >= len
    }

    unsafe fn open(&mut self, rooms: &mut [usize]) {
        // SAFETY: by the trait's contract.
        rooms[0] = unsafe { self.0.open() };
    }

    #[inline(always)]
    unsafe fn choose(&self, _: W::Item) -> usize {
        0
    }

    #[inline(always)]
    unsafe fn put(&self, _: usize, rank: usize, item: W::Item) {
        // SAFETY: by the trait's contract.
        unsafe { self.0.put(rank, item) }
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

    unsafe fn open(&mut self, rooms: &mut [usize]) {
        // SAFETY: the parts are bound to the same call.
        unsafe {
            self.test.open();
            self.output.open(rooms);
            self.next.open(&mut rooms[1..]);
        }
    }

    #[inline(always)]
    unsafe fn choose(&self, item: W::Item) -> usize {
        // SAFETY: the parts were opened with this one.
        unsafe { if self.test.call((item,)) { 0 } else { 1 + self.next.choose(item) } }
    }

    #[inline(always)]
    unsafe fn put(&self, way: usize, rank: usize, item: W::Item) {
        // SAFETY: by the trait's contract.
        unsafe {
            if way == 0 {
                self.output.put(0, rank, item)
            } else {
                self.next.put(way - 1, rank, item)
            }
        }
    }
}

/// Writes `items` to the start of `output`, and counts them.
pub(crate) fn write<I: DeviceIterator>(
    items: &I,
    output: &mut impl Output<Item = I::Item>,
) -> Pending<usize> {
    Pending::of::<usize>(items.stream(), |mut call, count| {
        let input = items.bind(&mut call)?;
        let written = Length { bound: input.bound(), count };
        let output = output.bind_output(&mut call, Access::Overwrite(&written))?;
        run(call, input, LastWay(output), count)
    })
}

/// A single output may be the memory that `input` reads, index for index. `counts` is a cell with a
/// `usize` for each output.
pub(crate) fn run<R: Reader>(
    mut call: Call,
    input: R,
    ways: impl Ways<Item = R::Item>,
    counts: Address,
) -> Result<()> {
    let too_short = call.fault_if(!ways.hold(input.bound()))?;
    call.run(CompactJob { input, ways, counts, too_short })
}

#[derive(Clone, Copy)]
struct CompactJob<R, W> {
    input: R,
    ways: W,
    counts: Address,
    too_short: Fault,
}

impl<R: Reader, W: Ways<Item = R::Item>> Job for CompactJob<R, W> {
    fn recipe(source: &mut Source) {
        let types = [R::declare(source), W::declare(source)].join(", ");
        source.kernel(format!("Compact<{types}, tuning::Compact>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (kernel, tiles) = pieces_of(gpu, self.input.bound());
        let board = gpu.look_back_board(kernel, tiles, W::COUNT * size_of::<u64>())?;
        gpu.launch(kernel, tiles, args![self.input, self.ways, self.counts, self.too_short, board])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut ways, counts, too_short } = self;
        let mut rooms = PerWay::default();
        // SAFETY: the call is running, indices are below the lengths, and each is one thread's.
        unsafe {
            let len = input.open();
            ways.open(&mut rooms);
            let get = move |i| input.get(i);
            let put = move |way: usize, rank, item| {
                if rank < rooms[way] {
                    ways.put(way, rank, item);
                }
            };
            let totals = if const { W::COUNT == 1 } {
                [host::compact(len, get, move |rank, item| put(0, rank, item)), 0, 0]
            } else {
                split(len, move |i| get(i).map(|item| (ways.choose(item), item)), put)
            };
            for way in 0..W::COUNT {
                if totals[way] > rooms[way] {
                    too_short.raise(FaultKind::OutputTooShort);
                }
                (counts as *mut usize).add(way).write(totals[way].min(rooms[way]));
            }
        }
    }
}

/// Gives `put` each item with its way and its rank there, by a scan of the counts.
fn split<T: Copy + Send>(
    len: usize,
    get: impl Fn(usize) -> Option<(usize, T)> + Copy + Sync,
    put: impl Fn(usize, usize, T) + Copy + Sync,
) -> PerWay {
    let totals = std::sync::OnceLock::new();
    let count = move |i| {
        let chosen = get(i);
        (std::array::from_fn(|way| usize::from(chosen.is_some_and(|(own, _)| own == way))), chosen)
    };
    let add = |(a, _): (PerWay, _), (b, last): (PerWay, _)| {
        (std::array::from_fn(|way| a[way] + b[way]), last)
    };
    host::scan(len, count, None, ScanKind::Inclusive, add, |i, (through, chosen)| {
        if let Some((way, item)) = chosen {
            put(way, through[way] - 1, item);
        }
        if i == len - 1 {
            totals.get_or_init(|| through);
        }
    });
    totals.into_inner().unwrap_or_default()
}
