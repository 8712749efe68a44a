//! The first few items of a sort, in about one read: see `kernels/device/top_k/select.h`.

use std::{marker::PhantomData, sync::Mutex};

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use super::{Best, declare_order, fits_word};
use crate::{
    Result,
    algorithm::sort::{Rank, order::Order, rank::check_index},
    codegen::Source,
    item::{Index, SortKey},
    iterator::{Access, Output, consume::check_room},
    raw::{Algorithm, Extent, Host, Length, RawWindow, Reader, Writer},
    runtime::{Arena, Call, Fault, Launcher, args, lock},
};

/// At most half of what every tuning lets a block hold.
const MOST: usize = 1024;

/// The candidates for each of the `k` places. More would hardly tighten the threshold.
const CANDIDATES_A_PLACE: usize = 4;

/// What every tuning lets a block hold.
const MOST_CANDIDATES: usize = 2 * MOST;

/// The fewest items in one task on the host.
const HOST_PIECE: usize = 1 << 17;

/// `RowState` in `kernels/device/top_k/candidates.h`.
const ROW_STATE_BYTES: usize = 16;

/// `Rows` in `kernels/device/top_k/candidates.h`.
#[repr(C)]
struct Rows<R> {
    input: R,
    order: Order,
    count: u32,
    finders: u32,
    per_finder: u32,
    chunk_minima: Address,
    candidates: Address,
    states: Address,
}

pub(crate) fn takes<I: Rank, J: Index>(k: usize) -> bool {
    (1..=MOST).contains(&k) && fits_word::<I, J>()
}

/// Writes the first `k` of each of `rows`, of items that no filter has seen. More than one row needs a
/// length that the host knows, and that they divide.
pub(crate) fn write<I: Rank, J: Index>(
    items: &I,
    rows: u32,
    k: usize,
    descending: bool,
    output: &mut impl Output<Item = (J, I::Item)>,
) -> Result<()> {
    let mut call = Call::new(items.stream());
    let input = items.bind(&mut call)?;
    check_index::<J>(input.bound() / rows as usize)?;
    let found = RawWindow { inner: input, skip: 0, take: Length::exact(k * rows as usize) };
    let output = output.bind_output(&mut call, Access::Overwrite(&found))?;
    let too_short = check_room(&mut call, &found, &output)?;
    let order = Order::whole::<I::Item>(descending);
    call.run(TopKJob { input, output, order, k, rows, too_short, index: PhantomData })
}

/// Adds the kernels of [`write`] to any recording.
pub(crate) fn could_write<I: Rank, J: Index, O: Output<Item = (J, I::Item)>>(
    items: &I,
    _: &O,
) -> Result<()> {
    Call::dry_run(items.stream()).could_run::<TopKJob<I::Raw, O::Raw, J>>()
}

#[derive(Clone, Copy)]
struct TopKJob<R, W, J> {
    input: R,
    output: W,
    order: Order,
    k: usize,
    rows: u32,
    too_short: Fault,
    index: PhantomData<J>,
}

impl<R, W, J> Algorithm for TopKJob<R, W, J>
where
    R: Reader<Item: SortKey>,
    W: Writer<Item = (J, R::Item)>,
    J: Index,
{
    fn recipe(source: &mut Source) {
        source.include("device/top_k/select.h");
        let order = declare_order::<R::Item>(source);
        let (input, index, output) = (R::declare(source), J::declare(source), W::declare(source));
        let rows = format!("top_k::Rows<{order}, {input}, {index}>");
        source.kernel(format!("top_k::FindCandidates<{rows}>"));
        source.kernel(format!("top_k::Select<{rows}, {output}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { input, output, order, k, too_short, .. } = *self;
        let (find, select) = (gpu.kernel(0), gpu.kernel(1));
        let count = self.rows as usize;
        let width = input.bound() / count;
        let tiles = select.tiles(width).max(1);
        let selectors = (gpu.resident_blocks(select) / count).clamp(1, tiles);

        let wanted = (CANDIDATES_A_PLACE * k).min(MOST_CANDIDATES);
        let busy = (gpu.resident_blocks(find) / count).max(wanted.div_ceil(find.threads));
        let finders = if tiles > 1 { busy.min(tiles).min(MOST_CANDIDATES) } else { 0 };
        let per_finder = (wanted / finders.max(1)).clamp(1, find.threads);

        let code_bytes = size_of::<R::Item>().next_multiple_of(size_of::<u32>());
        let word_bytes = (size_of::<R::Item>() + size_of::<J>()).next_multiple_of(size_of::<u64>());
        let long_rows = if finders > 0 { count } else { 0 };
        let sizes = [
            long_rows * find.tiles(width) * code_bytes,
            long_rows * finders * per_finder * word_bytes,
            long_rows * ROW_STATE_BYTES,
            if selectors > 1 { count * selectors * k * word_bytes } else { 0 },
        ];
        let [chunk_minima, candidates, states, results] =
            gpu.scratch(|arena| sizes.map(|bytes| arena.take(bytes)))?;

        let rows = Rows {
            input,
            order,
            count: self.rows,
            finders: finders as u32,
            per_finder: per_finder as u32,
            chunk_minima,
            candidates,
            states,
        };
        gpu.launch(find, (count * finders).min(gpu.max_blocks(find)), args![rows])?;
        let blocks = (count * selectors).min(gpu.max_blocks(select));
        let (k, selectors) = (k as u32, selectors as u32);
        gpu.launch(select, blocks, args![rows, output, k, too_short, selectors, results])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut output, order, k, rows, too_short, .. } = self;
        let len = host.open(&mut input) / rows as usize;
        if !host.open_for(&mut output, rows as usize * len.min(k), too_short) {
            return;
        }
        // A piece is long beside `k`, so that few of its items pass the best so far.
        let (piece, descending) = (HOST_PIECE.max(256 * k), order.descending != 0);
        cpu::for_each_task(rows as usize, &|row| {
            let (begin, all) = (row * len, Mutex::new(Best::new(k, descending)));
            cpu::for_each_task(len.div_ceil(piece), &|number| {
                let mut best = Best::new(k, descending);
                best.find(
                    host,
                    &input,
                    begin + number * piece..begin + len.min((number + 1) * piece),
                );
                let mut all = lock(&all);
                all.entries.append(&mut best.entries);
                all.trim();
            });
            for (place, result) in (row * len.min(k)..).zip(lock(&all).results(begin)) {
                host.put(&output, place, result);
            }
        });
    }
}
