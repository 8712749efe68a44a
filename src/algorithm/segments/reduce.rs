//! Reduces each segment: see `kernels/device/segments/reduce.h`.

use std::marker::PhantomData;

use super::offsets::{RawOffsets, SegmentBounds};
use crate::{
    Result,
    codegen::Source,
    item::{Index, Item, Param},
    iterator::{Access, IndexedIterator, Output, consume::check_room},
    op::Op,
    raw::{Algorithm, Extent, Host, RawOp, Reader, Start, Writer, add_options},
    runtime::{Arena, Call, Fault, Launcher, args},
};

/// What becomes of a segment's sum before it is written.
pub(super) trait Finish<T>: Copy + Send + Sync + 'static {
    /// `Indexed` in the kernel.
    const INDEXED: bool;

    fn apply(sum: T, begin: usize) -> T;
}

#[derive(Clone, Copy)]
pub(super) struct Plain;

impl<T> Finish<T> for Plain {
    const INDEXED: bool = false;

    fn apply(sum: T, _: usize) -> T {
        sum
    }
}

/// Counts an index from the start of its segment.
#[derive(Clone, Copy)]
pub(super) struct Within;

impl<T> Finish<(usize, T)> for Within {
    const INDEXED: bool = true;

    fn apply((index, item): (usize, T), begin: usize) -> (usize, T) {
        (index - begin, item)
    }
}

pub(super) fn write<T: Item, E: Finish<T>>(
    items: &impl IndexedIterator<Item = T>,
    bounds: &SegmentBounds<impl IndexedIterator<Item: Index>>,
    op: impl Op<(T, T), Output = T>,
    start: impl FnOnce(&mut Call) -> Result<Start<T>>,
    _: E,
    mut output: impl Output<Item = T>,
) -> Result<()> {
    let mut call = Call::new(items.stream());
    let (input, offsets) = (items.bind(&mut call)?, bounds.bind(&mut call)?);
    let (op, start) = (op.bind(&mut call)?, start(&mut call)?);
    let output = output.bind_output(&mut call, Access::Overwrite(&offsets))?;
    let too_short = check_room(&mut call, &offsets, &output)?;
    call.run(SegmentedReduceJob {
        input,
        offsets,
        op,
        output,
        start,
        too_short,
        finish: PhantomData::<E>,
    })
}

#[derive(Clone, Copy)]
struct SegmentedReduceJob<R: Reader, O, F, W, E> {
    input: R,
    offsets: RawOffsets<O>,
    op: F,
    output: W,
    start: Start<R::Item>,
    too_short: Fault,
    finish: PhantomData<E>,
}

impl<R, O, F, W, E> Algorithm for SegmentedReduceJob<R, O, F, W, E>
where
    R: Reader,
    O: Reader<Item: Index>,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
    W: Writer<Item = R::Item>,
    E: Finish<R::Item>,
{
    fn recipe(source: &mut Source) {
        source.include("device/segments/reduce.h");
        let types = [R::declare, RawOffsets::<O>::declare, F::declare, W::declare];
        let types = types.map(|declare| declare(source)).join(", ");
        source.kernel(format!("segments::Reduce<{types}, {}>", E::INDEXED));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { input, offsets, op, output, start, too_short, .. } = *self;
        let kernel = gpu.kernel(0);
        let steps = input.bound().saturating_add(offsets.bound());
        let blocks = kernel.tiles(steps).clamp(1, gpu.resident_blocks(kernel));
        let board = gpu.chunk_board(kernel, input.bound(), size_of::<R::Item>())?;
        gpu.launch(kernel, blocks, args![input, offsets, op, output, start, too_short, board])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut offsets, mut op, mut output, start, too_short, .. } = self;
        let (len, count) = (host.open(&mut input), host.open(&mut offsets));
        if !host.open_for(&mut output, count, too_short) || !offsets.check(host, len) {
            return;
        }
        op.open(host);
        let first = start.get(host);
        offsets.for_each_task(host, &move |_, segments| {
            for segment in segments {
                let range = offsets.range(host, segment);
                let sum = host.sum(input, range.clone(), op).map(|sum| E::apply(sum, range.start));
                let total = add_options(first, sum, |a, b| op.call(host, (a, b)));
                host.put(&output, segment, total.unwrap_or(start.value));
            }
        });
    }
}
