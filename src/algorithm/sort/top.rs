//! The first few items of a sort, in about one read: see `kernels/device/top_k/select.h`.

use std::{cmp::Ordering, marker::PhantomData, sync::Mutex};

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::{
    Rank, SortKey,
    job::{Arena, Order},
    key::{compare, declare_radix_key},
    rank::check_index,
};
use crate::{
    Output, Result,
    algorithm::check_room,
    iter::{Access, Index},
    raw::{Extent, Length, RawWindow, Reader, Writer},
    runtime::{Call, Fault, Job, Launcher, args, lock},
    source::{Param, Source},
};

/// At most half of what every tuning lets a block hold.
const MOST: usize = 1024;

/// The survey names this many leaders for each of the `k` places. More would hardly tighten the bar.
const LEADERS_A_PLACE: usize = 4;

/// What every tuning lets a block hold.
const MOST_LEADERS: usize = 2 * MOST;

/// `RowState` in `kernels/device/top_k/candidates.h`.
const TALLY_BYTES: usize = 16;

/// `Rows` in `kernels/device/top_k/candidates.h`.
#[repr(C)]
struct Field<R> {
    input: R,
    order: Order,
    rows: u32,
    parts: [u32; 2],
    notes: [Address; 3],
}

/// Whether this is the way to find `k` of such items. It reads some of them twice.
pub(crate) fn takes<I: Rank>(k: usize) -> bool {
    (1..=MOST).contains(&k) && size_of::<I::Item>() <= size_of::<u64>() && !I::Raw::WRITES
}

/// Writes the first `k` of each of `rows`. More than one row needs a length that the host knows, and
/// that they divide.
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
    call.run(TopJob { input, output, order, k, rows, too_short, index: PhantomData })
}

#[derive(Clone, Copy)]
struct TopJob<R, W, J> {
    input: R,
    output: W,
    order: Order,
    k: usize,
    rows: u32,
    too_short: Fault,
    index: PhantomData<J>,
}

impl<R, W, J> Job for TopJob<R, W, J>
where
    R: Reader<Item: SortKey>,
    W: Writer<Item = (J, R::Item)>,
    J: Index,
{
    fn recipe(source: &mut Source) {
        source.include("device/top_k/select.h");
        let key = declare_radix_key::<R::Item>(source);
        let (input, index, output) = (R::declare(source), J::declare(source), W::declare(source));
        let field = format!("top_k::Rows<sort::WholeKey<{key}>, {input}, {index}>");
        source.kernel(format!("top_k::FindCandidates<{field}>"));
        source.kernel(format!("top_k::Select<{field}, {output}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { input, output, order, k, rows, too_short, .. } = *self;
        let (survey, top) = (gpu.kernel(0), gpu.kernel(1));
        let (row_count, width) = (rows as usize, input.bound() / rows as usize);
        let tiles = top.tiles(width).max(1);
        let sifters = (gpu.resident_blocks(top) / row_count).clamp(1, tiles);

        let leaders = (LEADERS_A_PLACE * k).min(MOST_LEADERS);
        let busy = (gpu.resident_blocks(survey) / row_count).max(leaders.div_ceil(survey.threads));
        let surveyors = if tiles > 1 { busy.min(tiles).min(MOST_LEADERS) } else { 0 };
        let share = (leaders / surveyors.max(1)).clamp(1, survey.threads);

        let word_bytes = (size_of::<R::Item>() + size_of::<J>()).next_multiple_of(size_of::<u64>());
        let surveyed = if surveyors > 0 { row_count } else { 0 };
        let sizes = [
            surveyed
                * survey.tiles(width)
                * size_of::<R::Item>().next_multiple_of(size_of::<u32>()),
            surveyed * surveyors * share * word_bytes,
            surveyed * TALLY_BYTES,
            if sifters > 1 { row_count * sifters * k * word_bytes } else { 0 },
        ];
        let arrange = |arena: &mut Arena| sizes.map(|bytes| arena.take(bytes));
        let mut needed = Arena(0);
        arrange(&mut needed);
        let start = if needed.0 > 0 { gpu.scratch(needed.0)? } else { 0 };
        let [bests, leaders, tallies, handed_in] = arrange(&mut Arena(start));

        let parts = [surveyors as u32, share as u32];
        let field = Field { input, order, rows, parts, notes: [bests, leaders, tallies] };
        gpu.launch(survey, (row_count * surveyors).min(gpu.max_blocks(survey)), args![field])?;
        let blocks = (row_count * sifters).min(gpu.max_blocks(top));
        let (k, sifters) = (k as u32, sifters as u32);
        gpu.launch(top, blocks, args![field, output, k, too_short, sifters, handed_in])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut output, order, k, rows, too_short, .. } = self;
        let by_rank = |a: &(usize, R::Item), b: &(usize, R::Item)| {
            let by_key =
                if order.descending == 0 { compare(&a.1, &b.1) } else { compare(&b.1, &a.1) };
            by_key.then(a.0.cmp(&b.0))
        };
        // SAFETY: the call is running, and indices are below both lengths.
        unsafe {
            let len = input.open() / rows as usize;
            if !output.open_for(rows as usize * len.min(k), too_short) {
                return;
            }
            host::for_each_task(rows as usize, &|row| {
                let best = Mutex::new(Vec::new());
                host::for_each_chunk(len, &|chunk| {
                    let bar = lock(&best).get(k - 1).copied();
                    let mut found: Vec<_> = chunk
                        .map(|i| (i, input.at(row * len + i)))
                        .filter(|item| bar.is_none_or(|bar| by_rank(item, &bar) == Ordering::Less))
                        .collect();
                    if found.len() > k {
                        found.select_nth_unstable_by(k, by_rank);
                        found.truncate(k);
                    }
                    let mut best = lock(&best);
                    best.append(&mut found);
                    best.sort_by(by_rank);
                    best.truncate(k);
                });
                for (place, &(index, item)) in lock(&best).iter().enumerate() {
                    output.put(row * len.min(k) + place, (J::from_index(index), item));
                }
            });
        }
    }
}
