//! Reduction: see `kernels/device/reduce.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::pieces_of;
use crate::{
    DeviceIterator, Op, Pending, Result,
    iter::Kind,
    op::RawOp,
    pending::Outcome,
    raw::{Maybe, Reader, Start},
    runtime::{Call, Job, Launcher, args},
    source::{Source, template},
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
        let kernel = if F::REPRODUCIBLE {
            source.include("device/tree_reduce.h");
            template!(source, "TreeReduce", R, F)
        } else {
            source.include("device/reduce.h");
            template!(source, "Reduce", R, F)
        };
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (kernel, blocks, board) = if F::REPRODUCIBLE {
            let (kernel, tiles) = pieces_of(gpu, self.input.bound());
            (kernel, tiles, gpu.look_back_board(kernel, tiles, size_of::<Maybe<R::Item>>())?)
        } else {
            let kernel = gpu.kernel(0);
            let most = gpu.resident_blocks(kernel).min(kernel.threads);
            let blocks = kernel.tiles(self.input.bound()).clamp(1, most);
            (kernel, blocks, gpu.board(blocks, size_of::<R::Item>())?)
        };
        gpu.launch(kernel, blocks, args![self.input, self.op, self.start, self.result, board])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut op, start, result, .. } = self;
        // SAFETY: the call is running, indices are below the length, and the cell is its own.
        unsafe {
            let len = input.open();
            op.open();
            let combine = move |a, b| op.call((a, b));
            let sum = if F::REPRODUCIBLE {
                host::tree_reduce(0..len, move |i| input.get(i), combine)
            } else if K::FILTERS {
                host::reduce_sparse(len, move |i| input.get(i), combine)
            } else if F::COMMUTATIVE {
                host::reduce::<_, true>(len, move |i| input.at(i), combine)
            } else {
                host::reduce::<_, false>(len, move |i| input.at(i), combine)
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
