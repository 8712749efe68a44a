//! Reduction: see `kernels/device/reduce.h`.

use std::ops::Range;

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use crate::{
    DeviceIterator, Op, Pending, Result,
    iter::Kind,
    op::{Grouping, RawOp},
    pending::Outcome,
    raw::{Maybe, Reader, Start},
    runtime::{Call, Job, Launcher, args},
    source::Source,
};

/// Reduces `items` from `start`. `Out` is the item, or an `Option` of it.
pub(crate) fn reduce<I: DeviceIterator, Out: Outcome>(
    items: &I,
    op: &impl Op<(I::Item, I::Item), Output = I::Item>,
    start: impl FnOnce(&mut Call) -> Result<Start<I::Item>>,
) -> Pending<Out> {
    Pending::of::<Maybe<I::Item>>(items.stream(), |mut call, result| {
        let (input, op, start) = (items.bind(&mut call)?, op.bind(&mut call)?, start(&mut call)?);
        call.run(ReduceJob::<_, _, I::Kind> { input, op, start, result, kind: Default::default() })
    })
}

/// The sum of `get(i)` for each `i` of `range`, in the fastest grouping that `F` allows. `op` calls an `F`.
#[inline(always)]
pub(crate) fn sum_on_host<F: RawOp<(T, T)>, T: Copy + Send>(
    range: Range<usize>,
    get: impl Fn(usize) -> T + Copy + Sync,
    op: impl Fn(T, T) -> T + Copy + Sync,
    prefetch: impl Fn(usize) + Copy + Sync,
) -> Option<T> {
    /// Up to here a plain loop is faster than setting up vectors.
    const SHORT: usize = 64;
    let (begin, len) = (range.start, range.len());
    if const { F::GROUPING.shows() } {
        host::tree_reduce(range, get, op, prefetch)
    } else if len <= SHORT {
        range.map(get).reduce(op)
    } else if const { matches!(F::GROUPING, Grouping::Free) } {
        host::reduce::<_, true>(len, move |i| get(begin + i), op)
    } else {
        host::reduce::<_, false>(len, move |i| get(begin + i), op)
    }
}

#[derive(Clone, Copy)]
struct ReduceJob<R: Reader, F, K> {
    input: R,
    op: F,
    start: Start<R::Item>,
    result: Address,
    kind: std::marker::PhantomData<K>,
}

impl<R, F, K> Job for ReduceJob<R, F, K>
where
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
    K: Kind,
{
    fn recipe(source: &mut Source) {
        source.include("device/reduce.h");
        let (input, op) = (R::declare(source), F::declare(source));
        let any_order = F::GROUPING.is_any_order();
        source.kernel(format!("Reduce<{input}, {op}, {}, {any_order}>", K::FILTERS));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let kernel = gpu.kernel(0);
        let (tiles, most) = (kernel.tiles(self.input.bound()).max(1), gpu.max_blocks(kernel));
        let blocks = match F::GROUPING.is_any_order() {
            true => tiles.min(most).min(gpu.resident_blocks(kernel)),
            // A block takes a power of two of tiles.
            false => tiles.div_ceil(tiles.div_ceil(most).next_power_of_two()),
        };
        let board = gpu.board(blocks, size_of::<R::Item>())?;
        gpu.launch(kernel, blocks, args![self.input, self.op, self.start, self.result, board])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut op, start, result, .. } = self;
        // SAFETY: the call is running, indices are below the length, and the cell is its own.
        unsafe {
            let len = input.open();
            op.open();
            let (combine, prefetch) = (move |a, b| op.call((a, b)), move |i| input.prefetch(i));
            let sum = if const { !K::FILTERS } {
                sum_on_host::<F, _>(0..len, move |i| input.at(i), combine, prefetch)
            } else if let (true, Some(neutral)) = (F::GROUPING.shows() && !R::WRITES, F::neutral())
            {
                // Filling the gaps changes no bit, and lets the sum vectorise.
                let get = move |i| input.get(i).unwrap_or(neutral);
                let is_empty = || host::position(len, move |i| input.get(i).is_some()).is_none();
                host::tree_reduce(0..len, get, combine, prefetch).filter(|_| !is_empty())
            } else if const { F::GROUPING.shows() } {
                let skip_gaps = move |a, b| match (a, b) {
                    (Some(a), Some(b)) => Some(combine(a, b)),
                    (only, None) | (None, only) => only,
                };
                host::tree_reduce(0..len, move |i| input.get(i), skip_gaps, prefetch).flatten()
            } else {
                host::reduce_sparse(len, move |i| input.get(i), combine)
            };
            let total = match (start.get(), sum) {
                (Some(first), Some(sum)) => Some(combine(first, sum)),
                (first, sum) => first.or(sum),
            };
            let stored =
                Maybe { value: total.unwrap_or(start.value), present: total.is_some().into() };
            (result as *mut Maybe<R::Item>).write(stored);
        }
    }
}
