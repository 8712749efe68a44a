//! The sort of narrow rows, which move with their keys: see `kernels/device/sort/split.h`.

use std::ops::Range;

use super::{
    host,
    order::{Order, plain_number},
    plan::{Input, Plan, SPLIT, Sizes, is_long},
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
    raw::{Algorithm, Host, RawColumns, Reader},
    runtime::{Arena, Call, Fault, Launcher, Program, args},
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
pub(crate) struct Data<R: Rows> {
    order: Order,
    keys: [R::Keys; 2],
    values: [R::Values; 2],
    unequal: Fault,
}

impl<R: Rows> Data<R> {
    /// What a plan needs to know of `rows`.
    pub fn input(rows: R, order: Order) -> Input {
        let row_bytes = rows.columns().iter().map(|column| column.bytes).sum();
        let (len, key_bytes, bits) = (rows.bound(), size_of::<Key<R>>(), order.width);
        Input { len, longest: len, row_bytes, key_bytes, bits, words: None, segments: None }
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
            let mut take = |at: &mut _, bytes, _| *at = arena.take(sizes.spare_rows() * bytes);
            scratch.for_each_column(0, &mut take);
            let (keys, values) = ([rows.keys(), scratch.keys()], [rows.values(), scratch.values()]);
            (Self { order, keys, values, unequal: rows.unequal() }, plan)
        })
    }
}

/// Whether the rows are floats with no values. Those are ordered by their bits, so that equal codes
/// mean equal rows and the sort need not be stable.
pub(super) fn are_bare_floats<R: Rows<Keys: Reader<Item: SortKey>>>() -> bool {
    !R::HAS_VALUES && is_float::<Key<R>>()
}

/// The C++ type of [`Data`]. It names no more of the rows' types than the order depends on, so that
/// sorts of other types share the kernels. With `or_float`, bare integers share those of floats.
pub(crate) fn declare_data<R>(source: &mut Source, some_bits: bool, or_float: bool) -> String
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    let (bytes, is_float) = (size_of::<Key<R>>(), is_float::<Key<R>>());
    let is_plain = R::Keys::IS_SLICE && !some_bits && plain_number::<Key<R>>().is_some();
    let (order, keys) = if is_plain && !(R::HAS_VALUES && is_float) {
        let or_float = is_float || (or_float && !R::HAS_VALUES && bytes > 1);
        (format!("AnyNumber<u{}, {or_float}>", 8 * bytes), R::Keys::declare_opaque(source))
    } else {
        let order = if some_bits { "SomeBits" } else { "WholeKey" };
        (format!("{order}<{}>", declare_radix_key::<Key<R>>(source)), R::Keys::declare(source))
    };
    let values = R::HAS_VALUES.then(|| format!(", {}", R::Values::declare_opaque(source)));
    format!("sort::Data<sort::{order}, {keys}{}>", values.unwrap_or_default())
}

/// Adds `Split` and `Finish`.
pub(crate) fn add_kernels<R>(source: &mut Source, some_bits: bool)
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    source.include("device/sort/split.h");
    let data = declare_data::<R>(source, some_bits, true);
    source.kernel(format!("sort::Split<{data}>"));
    source.kernel(format!("sort::Finish<{data}>"));
}

impl<R, const SOME_BITS: bool> Algorithm for RadixSortJob<R, SOME_BITS>
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    fn recipe(source: &mut Source) {
        add_kernels::<R>(source, SOME_BITS);
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        kernel != SPLIT || is_long(program, self.rows.bound())
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { rows, order, wanted: [begin, end] } = *self;
        let sizes = Sizes::new(gpu, Data::input(rows, order));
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
