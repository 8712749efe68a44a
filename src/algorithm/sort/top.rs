//! The first few items of a sort, in one read: see `kernels/device/sort/top.h`.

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
    source::Source,
};

/// At most half of what every tuning lets a block hold.
const MOST: usize = 1024;

/// Whether this is the way to find `k` such keys.
pub(crate) fn takes<K>(k: usize) -> bool {
    (1..=MOST).contains(&k) && size_of::<K>() <= size_of::<u64>()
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
    let output = output.bind_output(&mut call, Access::Overwrite(found.bound()))?;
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
        source.include("device/sort/top.h");
        let key = declare_radix_key::<R::Item>(source);
        let types = [R::declare(source), W::declare(source), J::declare(source)].join(", ");
        source.kernel(format!("sort::Top<sort::WholeKey<{key}>, {types}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// `Phase` in `kernels/device/phases.h`.
        const PHASE_BYTES: usize = 64;
        /// The widest code beside the widest index.
        const WORD_BYTES: usize = 16;
        let Self { input, output, order, k, rows, too_short, .. } = *self;
        let kernel = gpu.kernel(0);
        let tiles = rows as usize * kernel.tiles(input.bound() / rows as usize);
        let blocks = tiles.clamp(1, gpu.resident_blocks(kernel));
        // Each phase after the first at least halves the lists.
        let phase_bytes = (blocks.ilog2() as usize + 2) * PHASE_BYTES;
        let list_bytes = blocks * k * WORD_BYTES;
        let arrange =
            |arena: &mut Arena| [phase_bytes, list_bytes, list_bytes].map(|n| arena.take(n));
        let mut needed = Arena(0);
        arrange(&mut needed);
        let [phases, even, odd] = arrange(&mut Arena(gpu.scratch(needed.0)?));
        gpu.clear(phases, phase_bytes)?;
        let k = k as u32;
        gpu.launch(
            kernel,
            blocks,
            args![input, output, order, k, rows, too_short, phases, even, odd],
        )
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
