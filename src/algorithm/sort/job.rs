//! The sort of narrow rows, which move with their keys: see `kernels/device/sort/split.h`.

use std::ops::Range;

use super::{
    host,
    order::Order,
    plan::{Input, Plan, Sizes},
    rows::{Key, Rows},
    wide::Scope,
};
use crate::{
    Result,
    codegen::Source,
    item::{
        Param, SortKey,
        key::{declare_radix_key, is_float},
    },
    raw::{Algorithm, Host, Reader},
    runtime::{Arena, Call, Launcher, args},
};

/// All the rows as one sequence, sorted at least so far that these places have their final items.
pub(crate) struct Whole(pub Range<usize>);

impl Scope for Whole {
    fn run<R>(&self, call: Call, rows: R, order: Order) -> Result<()>
    where
        R: Rows<Keys: Reader<Item: SortKey>>,
    {
        let wanted = [self.0.start, self.0.end];
        if order.is_narrowed::<Key<R>>() {
            call.run(RadixSortJob::<R, true> { rows, order, wanted })
        } else {
            call.run(RadixSortJob::<R, false> { rows, order, wanted })
        }
    }

    fn wanted(&self) -> Option<Range<usize>> {
        Some(self.0.clone())
    }
}

#[derive(Clone, Copy)]
struct RadixSortJob<R, const SOME_BITS: bool> {
    rows: R,
    order: Order,
    wanted: [usize; 2],
}

/// `Data` in `kernels/device/sort/data.h`.
#[repr(C)]
pub(crate) struct Data<R> {
    order: Order,
    primary: R,
    scratch: R,
}

impl<R: Rows> Data<R> {
    /// What a plan needs to know of `rows`.
    pub fn input(rows: R, order: Order) -> Input {
        let row_bytes = rows.columns().iter().map(|column| column.bytes).sum();
        let (len, key_bytes) = (rows.bound(), size_of::<Key<R>>());
        Input { len, row_bytes, key_bytes, bits: order.width, words: None, segments: None }
    }

    /// Takes scratch for a plan and a second copy of `rows`.
    pub fn allocate(
        gpu: &mut Launcher<'_>,
        (rows, order): (R, Order),
        sizes: &Sizes,
        wanted: Range<usize>,
    ) -> Result<(Self, Plan)> {
        gpu.scratch(|arena| {
            let (plan, mut scratch) = (sizes.plan(arena, wanted.clone()), rows);
            scratch.for_each_column(0, &mut |at, bytes, _| *at = arena.take(rows.bound() * bytes));
            (Self { order, primary: rows, scratch }, plan)
        })
    }
}

/// Whether the rows are floats with no values. Those are ordered by their bits, so that equal codes
/// mean equal rows and the sort need not be stable.
pub(super) fn are_bare_floats<R: Rows<Keys: Reader<Item: SortKey>>>() -> bool {
    !R::HAS_VALUES && is_float::<Key<R>>()
}

/// The C++ type of [`Data`].
pub(crate) fn declare_data<R>(source: &mut Source, some_bits: bool) -> String
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    let mut key = declare_radix_key::<Key<R>>(source);
    if are_bare_floats::<R>() {
        key = format!("sort::FloatBits<{}>", Key::<R>::declare(source));
    }
    let order = if some_bits { "SomeBits" } else { "WholeKey" };
    let (rows, parts) = (R::declare(source), R::declare_parts(source));
    format!("sort::Data<sort::{order}<{key}>, {rows}, {parts}>")
}

impl<R, const SOME_BITS: bool> Algorithm for RadixSortJob<R, SOME_BITS>
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    fn recipe(source: &mut Source) {
        source.include("device/sort/split.h");
        let data = declare_data::<R>(source, SOME_BITS);
        source.kernel(format!("sort::Split<{data}>"));
        source.kernel(format!("sort::Finish<{data}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { rows, order, wanted: [begin, end] } = *self;
        let sizes = Sizes::new(gpu, [gpu.kernel(0), gpu.kernel(1)], Data::input(rows, order));
        let (data, plan) = Data::allocate(gpu, (rows, order), &sizes, begin..end)?;
        sizes.launch(gpu, &plan, args![data, plan])
    }

    fn host_scratch(&self) -> usize {
        host::scratch_bytes(&self.rows, self.order, self.rows.bound())
    }

    fn run_on_host(mut self, host: Host, scratch: Arena) {
        let all = 0..host.open(&mut self.rows);
        host::sort_ranges(host, self.rows, &mut std::iter::once(all), self.order, scratch);
    }
}
