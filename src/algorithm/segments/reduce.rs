//! Reduces each segment: see `kernels/device/segments/reduce.h`.

use std::{marker::PhantomData, ops::Range};

use anywarp_core::Address;

use super::offsets::{Cuts, RawOffsets};
use crate::{
    IndexedIterator, Item, Op, Output, Result,
    algorithm::{check_room, reduce::sum_on_host},
    iter::{Access, Index},
    op::RawOp,
    raw::{Extent, Reader, Start, Writer},
    runtime::{Call, Fault, Job, Launcher, args},
    source::{Param, Source},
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
    cuts: &Cuts<impl IndexedIterator<Item: Index>>,
    op: impl Op<(T, T), Output = T>,
    start: impl FnOnce(&mut Call) -> Result<Start<T>>,
    _: E,
    mut output: impl Output<Item = T>,
) -> Result<()> {
    let mut call = Call::new(items.stream());
    let (input, offsets) = (items.bind(&mut call)?, cuts.bind(&mut call)?);
    let (op, start) = (op.bind(&mut call)?, start(&mut call)?);
    let output = output.bind_output(&mut call, Access::Overwrite(&offsets))?;
    let too_short = check_room(&mut call, &offsets, &output)?;
    call.run(ReduceJob { input, offsets, op, output, start, too_short, finish: PhantomData::<E> })
}

#[derive(Clone, Copy)]
struct ReduceJob<R: Reader, O, F, W, E> {
    input: R,
    offsets: RawOffsets<O>,
    op: F,
    output: W,
    start: Start<R::Item>,
    too_short: Fault,
    finish: PhantomData<E>,
}

impl<R, O, F, W, E> Job for ReduceJob<R, O, F, W, E>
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

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut offsets, mut op, mut output, start, too_short, .. } = self;
        // SAFETY: the call is running, the offsets are checked against the input and their number
        // against the output, and each segment is one task's.
        unsafe {
            let (len, count, first) = (input.open(), offsets.open(), start.get());
            op.open();
            if !output.open_for(count, too_short) || !offsets.check(count, len) {
                return;
            }
            let combine = move |a, b| op.call((a, b));
            let sum = move |range: Range<usize>| {
                let begin = range.start;
                sum_on_host::<F, _>(
                    range,
                    move |i| input.at(i),
                    combine,
                    move |i| input.prefetch(i),
                )
                .map(|sum| E::apply(sum, begin))
            };
            offsets.for_each_task(count, &move |_, segments| {
                for segment in segments {
                    let total = match (first, sum(offsets.range(segment))) {
                        (Some(first), Some(sum)) => combine(first, sum),
                        (first, sum) => first.or(sum).unwrap_or(start.value),
                    };
                    output.put(segment, total);
                }
            });
        }
    }
}
