//! Reduction: see `kernels/device/reduce.h`.

use crate::{
    Result,
    buffer::{Outcome, Pending},
    codegen::Source,
    item::Number,
    iterator::{DeviceIterator, Kind},
    op::Op,
    raw::{Algorithm, Cell, Grouping, Host, Maybe, RawOp, Reader, Start, add_options, mirror},
    runtime::{Arena, Call, Launcher, args},
};

/// Reduces `items` from `start`. `Out` is the item, or an `Option` of it.
pub(crate) fn reduce<I: DeviceIterator, Out: Outcome>(
    items: &I,
    op: &impl Op<(I::Item, I::Item), Output = I::Item>,
    start: impl FnOnce(&mut Call) -> Result<Start<I::Item>>,
) -> Pending<Out> {
    Pending::of(items.stream(), |mut call, result| {
        let (input, op, start) = (items.bind(&mut call)?, op.bind(&mut call)?, start(&mut call)?);
        call.run(ReduceJob::<_, _, I::Kind> { input, op, start, result, kind: Default::default() })
    })
}

#[derive(Clone, Copy)]
struct ReduceJob<R: Reader, F, K> {
    input: R,
    op: F,
    start: Start<R::Item>,
    result: Cell<Maybe<R::Item>>,
    kind: std::marker::PhantomData<K>,
}

impl<R, F, K> Algorithm for ReduceJob<R, F, K>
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

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut op, start, result, .. } = self;
        let (all, combine) = (0..host.open(&mut input), host.binary(op));
        let sum = if const { !K::FILTERS } {
            op.open(host);
            host.sum(input, all, op)
        } else if const { !F::GROUPING.shows() } {
            host.sum_present(input, |_, item| item, combine)
        } else if let (Some(neutral), false) = (F::neutral(), R::WRITES) {
            // Filling the gaps changes no bit, and lets the sum vectorise.
            let sum = host.tree_sum((input, all), move |item| item.unwrap_or(neutral), combine);
            host.position(input).and(sum)
        } else {
            host.tree_sum((input, all), |item| item, move |a, b| add_options(a, b, combine))
                .flatten()
        };
        let total = add_options(start.get(host), sum, combine);
        host.store(result, Maybe { value: total.unwrap_or(start.value), present: total.is_some() });
    }
}

/// Of two pairs of an index and a number, the earlier, unless the later is more extreme.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct ArgExtreme<const MAX: bool>(u8);

mirror!([const MAX: bool] ArgExtreme<MAX> { [] } = "device/extreme.h",
    |_source| format!("ArgExtreme<{MAX}>"), writes: false);

impl<T: Number, const MAX: bool> Op<((usize, T), (usize, T))> for ArgExtreme<MAX> {
    type Output = (usize, T);
    type Raw = Self;

    fn bind(&self, _: &mut Call) -> Result<Self> {
        Ok(*self)
    }
}

impl<T: Number, const MAX: bool> RawOp<((usize, T), (usize, T))> for ArgExtreme<MAX> {
    type Output = (usize, T);
    const GROUPING: Grouping = Grouping::ByIndex;

    #[inline(always)]
    fn call(&self, _: Host, (a, b): ((usize, T), (usize, T))) -> (usize, T) {
        // Most floats lose plainly, and a branch on that spares them the rest of the test.
        if !T::IS_INTEGER && if MAX { b.1 < a.1 } else { b.1 > a.1 } {
            return a;
        }
        if T::beats::<MAX>(b.1, a.1) { b } else { a }
    }
}
