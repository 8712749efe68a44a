//! Combines rows of equal keys before they are sorted: see `kernels/device/groups/condense.h`.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicUsize, Ordering},
};

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use crate::{
    Result,
    buffer::Pending,
    codegen::Source,
    item::{
        Item, SortKey,
        key::{compare, hash},
        template, zeroed,
    },
    iterator::{Access, DeviceIterator, Kind, Output},
    raw::{Algorithm, Cell, Extent, Host, Length, RawOp, Reader, Writer},
    runtime::{Arena, Call, Launcher, Program, args},
};

/// The widest row that tables take.
pub(super) const WIDEST: usize = 256;

/// How rows of type `R` are combined. In C++ it is a type alone.
pub(super) trait Combining<R>: Copy + Send + Sync + 'static {
    type Key: SortKey;
    const ROUNDS: bool;

    fn declare(source: &mut Source) -> String;

    fn key(row: &R) -> &Self::Key;

    fn merge(self, host: Host, a: R, b: R) -> R;
}

/// Rows that are keys alone.
#[derive(Clone, Copy)]
pub(super) struct Keys;

impl<K: SortKey> Combining<K> for Keys {
    type Key = K;
    const ROUNDS: bool = false;

    fn declare(source: &mut Source) -> String {
        template!(source, "groups::Keys", K)
    }

    #[inline(always)]
    fn key(row: &K) -> &K {
        row
    }

    #[inline(always)]
    fn merge(self, _: Host, a: K, _: K) -> K {
        a
    }
}

/// Pairs of a key and a value, under an operator that goes [by atomics](crate::Op::BY_ATOMICS).
#[derive(Clone, Copy)]
pub(super) struct Pairs<F>(pub F);

impl<K: SortKey, V: Item, F: RawOp<(V, V), Output = V>> Combining<(K, V)> for Pairs<F> {
    type Key = K;
    const ROUNDS: bool = F::GROUPING.shows();

    fn declare(source: &mut Source) -> String {
        template!(source, "groups::Pairs", (K, V), F)
    }

    #[inline(always)]
    fn key(row: &(K, V)) -> &K {
        &row.0
    }

    #[inline(always)]
    fn merge(self, host: Host, a: (K, V), b: (K, V)) -> (K, V) {
        (a.0, self.0.call(host, (a.1, b.1)))
    }
}

/// Writes rows that have the same groups and totals as `rows`, and counts them. `output` has room for
/// all of `rows`.
pub(super) fn write<I: DeviceIterator, C: Combining<I::Item>>(
    rows: &I,
    bind: impl FnOnce(&mut Call) -> Result<C>,
    output: &mut impl Output<Item = I::Item>,
) -> Pending<usize> {
    Pending::of(rows.stream(), |mut call, count: Cell<usize>| {
        let (input, combining) = (rows.bind(&mut call)?, bind(&mut call)?);
        let written = Length { bound: input.bound(), count };
        let output = output.bind_output(&mut call, Access::Overwrite(&written))?;
        assert!(output.is_exact() && output.bound() >= input.bound());
        call.run(CondenseJob { input, combining, output, count, kind: PhantomData::<I::Kind> })
    })
}

#[derive(Clone, Copy)]
struct CondenseJob<R, C, W, K> {
    input: R,
    combining: C,
    output: W,
    count: Cell<usize>,
    kind: PhantomData<K>,
}

const CONDENSE_PARTS: usize = 0;
const DRAW_SAMPLE: usize = 1;
const CONDENSE: usize = 2;
const LIST_ALL: usize = 3;

/// `Sample` in the kernels, and the two below likewise.
#[repr(C)]
struct Sample {
    tally: Address,
    size: u32,
}

#[repr(C)]
struct Partitions {
    rows: Address,
    room: usize,
    sent: Address,
}

#[repr(C)]
struct List<W> {
    output: W,
    count: Cell<usize>,
}

impl<R: Reader, C, W, K> CondenseJob<R, C, W, K> {
    /// Whether a second round of tables could save more than its launches cost.
    fn is_long(&self, program: &Program) -> bool {
        const TILES_A_PROCESSOR: usize = 4;
        program
            .exceeds_tile(CONDENSE, self.input.bound() / (TILES_A_PROCESSOR * program.processors()))
    }
}

impl<R, C, W, K> Algorithm for CondenseJob<R, C, W, K>
where
    R: Reader,
    C: Combining<R::Item>,
    W: Writer<Item = R::Item>,
    K: Kind,
{
    const TAKES_MUCH_SCRATCH: bool = true;

    fn recipe(source: &mut Source) {
        source.include("device/groups/condense.h");
        let (rows, output) = (C::declare(source), W::declare(source));
        source.kernel(format!("groups::CondenseParts<{rows}, {output}>"));
        let input = R::declare(source);
        source.kernel(format!("groups::DrawSample<{input}, {rows}>"));
        source.kernel(format!("groups::Condense<{input}, {rows}, {output}>"));
        source.kernel(format!("groups::ListAll<{input}, {rows}, {output}, {}>", K::FILTERS));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        kernel == CONDENSE || (self.is_long(program) && (kernel == CONDENSE_PARTS || !R::WRITES))
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// Enough to tell four million groups from sixteen.
        const MOST_SAMPLES: usize = 1 << 15;
        const TALLY_WORDS: usize = 6;
        let (len, is_long) = (self.input.bound(), self.is_long(gpu.program()));
        let parts = if is_long { gpu.max_blocks(gpu.kernel(CONDENSE_PARTS)) } else { 0 };
        // Hashing shares the groups out nearly evenly.
        let room = (len + len / 16).checked_div(parts).unwrap_or(0).next_multiple_of(16);
        let samples = if is_long && !R::WRITES { MOST_SAMPLES.min(len / 8) } else { 0 };
        let sent_bytes = parts * size_of::<u64>();
        let zeroed_bytes = sent_bytes + usize::from(is_long) * (TALLY_WORDS + 2 * samples) * 4;
        let (sent, rows) = gpu.scratch(|arena| {
            (arena.take(zeroed_bytes), arena.take(parts * room * size_of::<R::Item>()))
        })?;
        let sample = Sample { tally: sent + sent_bytes, size: samples as u32 };
        let partitions = Partitions { rows, room, sent };
        let list = List { output: self.output, count: self.count };

        gpu.clear(sent, zeroed_bytes)?;
        gpu.clear(self.count.address, size_of::<usize>())?;
        if samples > 0 {
            let draw = gpu.kernel(DRAW_SAMPLE);
            gpu.launch(draw, draw.tiles(samples), args![self.input, sample])?;
            // Enough blocks to even their work out, and few enough to leave soon if they have none.
            let all = gpu.kernel(LIST_ALL);
            let blocks = all.tiles(len).min(4 * gpu.resident_blocks(all));
            gpu.launch(all, blocks, args![self.input, sample, list])?;
        }
        let condense = gpu.kernel(CONDENSE);
        let blocks = condense.tiles(len).clamp(1, gpu.resident_blocks(condense));
        gpu.launch(condense, blocks, args![self.input, sample, partitions, list])?;
        if is_long {
            gpu.launch(gpu.kernel(CONDENSE_PARTS), parts, args![partitions, list])?;
        }
        Ok(())
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, combining, output, count, .. } = self;
        let (len, grouper) = (host.open(&mut input), OnHost(host, combining));
        let get = move |index| host.get(&input, index);
        let hash = |index| get(index).map(|row| cpu::Grouper::hash(grouper, &row));
        let total = if R::WRITES || cpu::favours_tables(len, &hash) {
            let total = AtomicUsize::new(0);
            cpu::condense(len, get, (grouper, zeroed()), &|rows| {
                let first = total.fetch_add(rows.len(), Ordering::Relaxed);
                (first..).zip(rows).for_each(|(at, &row)| host.put(&output, at, row));
            });
            total.into_inner()
        } else if const { K::FILTERS } {
            let put = move |_, rank, row| host.put(&output, rank, row);
            host.compact::<_, 1, false>(input, |_| 0, put)[0]
        } else {
            host.copy(input, output);
            len
        };
        host.store(count, total);
    }
}

#[derive(Clone, Copy)]
struct OnHost<C>(Host, C);

impl<R, C: Combining<R>> cpu::Grouper<R> for OnHost<C> {
    const LONGEST_CHAIN: Option<u8> = if C::ROUNDS { Some(32) } else { None };

    #[inline(always)]
    fn hash(self, row: &R) -> u64 {
        hash(C::key(row), 0)
    }

    #[inline(always)]
    fn ties(self, a: &R, b: &R) -> bool {
        compare(C::key(a), C::key(b)).is_eq()
    }

    #[inline(always)]
    fn merge(self, a: R, b: R) -> R {
        self.1.merge(self.0, a, b)
    }
}
