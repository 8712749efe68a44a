//! Puts one item where a sort would: see `kernels/device/sort/narrow.h`.

use std::ops::Range;

use anywarp_core::Address;
use anywarp_cpu::algorithm::KeyKind;

use super::{
    host,
    job::{Data, Whole, add_kernels, are_bare_floats, declare_data},
    order::Order,
    plan::{FINISH, Input, Plan, SPLIT, Sizes, is_long},
    rows::{Key, Rows},
    wide::Scope,
};
use crate::{
    Result,
    codegen::Source,
    item::{
        SortKey, Value,
        key::{compare, low_bits},
    },
    raw::{Algorithm, Host, Length, RawColumns, RawSlice, Reader},
    runtime::{Arena, Call, Launcher, Program, args},
};

/// All the rows as one sequence, in which only this place needs its final item.
pub(super) struct Nth(pub usize);

impl Scope for Nth {
    fn run<R>(&self, call: Call, rows: R, order: Order) -> Result<()>
    where
        R: Rows<Keys: Reader<Item: SortKey>>,
    {
        if are_interchangeable::<R>(order) {
            call.run(SelectJob { rows, order, index: self.0 })
        } else {
            Whole(self.0..self.0 + 1).run(call, rows, order)
        }
    }

    fn wanted(&self) -> Option<Range<usize>> {
        Some(self.0..self.0 + 1)
    }
}

/// Whether rows that the order cannot tell apart are the same, so that no sort of them need be stable.
fn are_interchangeable<R: Rows<Keys: Reader<Item: SortKey>>>(order: Order) -> bool {
    let mut has_ties = false;
    Key::<R>::fields(0, &mut |field| has_ties |= matches!(field.kind, KeyKind::Float { .. }));
    !R::HAS_VALUES && !order.is_narrowed::<Key<R>>() && (!has_ties || are_bare_floats::<R>())
}

// The kernels that follow those of every sort.
const FIND_PIVOTS: usize = 2;
const NARROW: usize = 3;

/// At least the size of `Narrowing` in the header.
const NARROWING_BYTES: usize = 256;

/// `Selection` in the header.
#[repr(C)]
struct Selection<R: Rows> {
    data: Data<R>,
    plan: Plan,
    narrowing: Address,
    most_shares: u32,
}

#[derive(Clone, Copy)]
struct SelectJob<R> {
    rows: R,
    order: Order,
    index: usize,
}

impl<R: Rows> SelectJob<R> {
    /// Whether a pass saves more than it costs.
    fn narrows(&self, program: &Program) -> bool {
        const GROUPS_A_PROCESSOR: usize = 8;
        is_long(program, self.rows.bound() / (GROUPS_A_PROCESSOR * program.processors()))
    }
}

impl<R: Rows<Keys: Reader<Item: SortKey>>> Algorithm for SelectJob<R> {
    fn recipe(source: &mut Source) {
        add_kernels::<R>(source, false);
        source.include("device/sort/narrow.h");
        let data = declare_data::<R>(source, false, true);
        source.kernel(format!("sort::FindPivots<{data}>"));
        source.kernel(format!("sort::Narrow<{data}>"));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        match kernel {
            SPLIT => is_long(program, self.rows.bound()),
            FINISH => true,
            _ => self.narrows(program),
        }
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { rows, order, index } = *self;
        let segments = self.narrows(gpu.program()).then_some(1);
        let sizes = Sizes::new(gpu, Input { segments, ..Data::input(rows, order) });
        let (data, plan) = Data::allocate(gpu, (rows, order), &sizes, index..index + 1)?;
        if segments.is_none() {
            return sizes.launch(gpu, &plan, args![data, plan]);
        }
        let (narrow, narrowing) = (gpu.kernel(NARROW), gpu.scratch(|it| it.take(NARROWING_BYTES))?);
        // A share has fewer than 2^32 keys.
        let blocks = gpu.resident_blocks(narrow).max(rows.bound() >> 30);
        let most_shares = (blocks * narrow.threads) as u32 / gpu.properties().warp_size;
        let all = Selection { data, plan, narrowing, most_shares };
        sizes.clear(gpu, &all.plan)?;
        gpu.launch(gpu.kernel(FIND_PIVOTS), 1, args![all])?;
        gpu.launch(narrow, blocks, args![all])?;
        sizes.launch_cleared(gpu, args![all.data, all.plan])
    }

    fn host_scratch(&self) -> usize {
        match is_plain::<R>() {
            true => 0,
            false => host::scratch_bytes(&self.rows, self.order, self.rows.bound()),
        }
    }

    fn run_on_host(mut self, host: Host, scratch: Arena) {
        let all = 0..host.open(&mut self.rows);
        select_in_ranges(
            host,
            self.rows,
            &mut std::iter::once(all),
            self.order,
            self.index,
            scratch,
        );
    }
}

/// Whether the rows are one slice of numbers, or of things made of numbers.
fn is_plain<R: Rows>() -> bool {
    R::Keys::IS_SLICE && !R::HAS_VALUES && Key::<R>::ANY_BITS
}

/// [`host::sort_ranges`], where only place `index` of each range needs its final item.
pub(crate) fn select_in_ranges<R: Rows<Keys: Reader<Item: SortKey>>>(
    host: Host,
    rows: R,
    ranges: &mut dyn Iterator<Item = Range<usize>>,
    order: Order,
    index: usize,
    scratch: Arena,
) {
    if !is_plain::<R>() || !are_interchangeable::<R>(order) {
        return host::sort_ranges(host, rows, ranges, order, scratch);
    }
    let start = rows.columns()[0].address;
    for range in ranges.filter(|range| index < range.len()) {
        assert!(range.end <= rows.bound());
        let address = start + range.start * size_of::<Key<R>>();
        let mut keys = RawSlice::<Key<R>>::new(address, Length::exact(range.len()));
        let keys = host.numbers_mut(&mut keys);
        if are_bare_floats::<R>() {
            keys.select_nth_unstable_by_key(index, |key| order.code::<Key<R>>(low_bits(key)));
        } else if order.descending == 0 {
            keys.select_nth_unstable_by(index, compare);
        } else {
            keys.select_nth_unstable_by(index, |a, b| compare(b, a));
        }
    }
}
