//! Histograms with any number of bins.
//!
//! Each thread adds into a table of its own, and adds that to the totals at the end. Where a table
//! would be too big to pay for itself, a thread instead queues its additions by shard of the
//! totals, and takes a shard's lock once for a whole queue.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::schedule::Chunks;
use super::vector::vectorized;

const MOST_TABLE_BINS: usize = 1 << 18;
const MOST_SHARDS: usize = 64;
const QUEUE_LEN: usize = 256;

/// Queues take several times the work of a table, so fewer threads than this would lose to one.
const LEAST_QUEUEING_THREADS: usize = 6;

/// The weights on either side of a table that keep other threads' memory out of its cache lines.
const MARGIN: usize = 32;

/// One thread's share of a histogram.
pub struct Tally<'a, 'b, W, F> {
    /// All the bins, or none.
    table: &'a mut [W],
    queues: &'a mut Queues<'b, W>,
    plus: F,
}

impl<W: Copy, F: Fn(W, W) -> W> Tally<'_, '_, W, F> {
    /// Adds `weight` to `bin`, if there is such a bin.
    #[inline(always)]
    pub fn add(&mut self, bin: usize, weight: W) {
        match self.table.get_mut(bin) {
            Some(total) => *total = (self.plus)(*total, weight),
            None => self.queues.push(bin, weight),
        }
    }
}

/// Adds to `totals`, under `plus` and in any order, what `visit` adds for each of `0..len`.
pub fn histogram<W: Copy + Send + Sync, F: Fn(W, W) -> W + Copy + Sync>(
    len: usize,
    visit: impl Fn(usize, &mut Tally<'_, '_, W, F>) + Copy + Sync,
    (zero, plus): (W, F),
    totals: &mut [W],
) {
    share(len, totals, (zero, &plus), &|range, table, queues| {
        let mut tally = Tally { table, queues, plus };
        vectorized(
            #[inline(always)]
            move || {
                let mut index = range.start;
                while index < range.end {
                    visit(index, &mut tally);
                    index += 1;
                }
            },
        );
    });
}

type Plus<'a, W> = &'a (dyn Fn(W, W) -> W + Sync);
type VisitChunk<'a, W> = &'a (dyn Fn(Range<usize>, &mut [W], &mut Queues<'_, W>) + Sync);

fn share<W: Copy + Send + Sync>(
    len: usize,
    totals: &mut [W],
    (zero, plus): (W, Plus<'_, W>),
    visit: VisitChunk<'_, W>,
) {
    let (bins, chunks) = (totals.len(), Chunks::new(len, size_of::<u32>()));
    let threads = chunks.threads();
    let can_queue = threads >= LEAST_QUEUEING_THREADS;
    let has_tables = bins <= len / threads && (bins <= MOST_TABLE_BINS || !can_queue);
    let table_len = if has_tables { bins } else { 0 };
    if threads == 1 || !(has_tables || can_queue) {
        return visit(0..len, totals, &mut Queues::new(0, &|_, _| (), 0));
    }
    let shard_bits = bins.div_ceil(MOST_SHARDS).next_power_of_two().ilog2();
    let shards: Vec<_> = totals.chunks_mut(1 << shard_bits).map(Mutex::new).collect();
    let lock = |shard: usize| shards[shard].lock().unwrap_or_else(PoisonError::into_inner);
    let apply = |shard: usize, additions: &[(usize, W)]| {
        let mut totals = lock(shard);
        for &(bin, weight) in additions {
            let total = &mut totals[bin - (shard << shard_bits)];
            *total = plus(*total, weight);
        }
    };
    chunks.for_each_worker(&|claims| {
        let mut table = vec![zero; table_len + 2 * MARGIN];
        let table = &mut table[MARGIN..][..table_len];
        let mut queues = Queues::new(bins, &apply, shard_bits);
        claims.for_each(|(_, range)| visit(range, table, &mut queues));
        queues.queues.iter().enumerate().for_each(|(shard, queue)| apply(shard, queue));
        for (shard, weights) in table.chunks(1 << shard_bits).enumerate() {
            for (total, &weight) in lock(shard).iter_mut().zip(weights) {
                *total = plus(*total, weight);
            }
        }
    });
}

type Apply<'a, W> = &'a dyn Fn(usize, &[(usize, W)]);

/// Additions that wait for the lock of their shard.
struct Queues<'a, W> {
    bins: usize,
    shard_bits: u32,
    queues: Vec<Vec<(usize, W)>>,
    apply: Apply<'a, W>,
}

impl<'a, W: Copy> Queues<'a, W> {
    fn new(bins: usize, apply: Apply<'a, W>, shard_bits: u32) -> Self {
        Self { bins, shard_bits, queues: vec![Vec::new(); bins.div_ceil(1 << shard_bits)], apply }
    }

    #[inline]
    fn push(&mut self, bin: usize, weight: W) {
        if bin >= self.bins {
            return;
        }
        let shard = bin >> self.shard_bits;
        let queue = &mut self.queues[shard];
        queue.push((bin, weight));
        if queue.len() == QUEUE_LEN {
            (self.apply)(shard, queue);
            queue.clear();
        }
    }
}
