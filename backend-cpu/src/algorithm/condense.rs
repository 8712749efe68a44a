//! Combines rows that have the same key, each thread in a hash table of its own.

use std::ops::Range;

use super::schedule::Chunks;
use super::vector::{prefetch, vectorized};

/// How rows of type `R` form groups.
pub trait Grouper<R>: Copy + Sync {
    /// The most rows that are combined one after another, if rounding errors grow with that.
    const LONGEST_CHAIN: Option<u8>;

    /// The same for rows of one group. Its high bits are well mixed.
    fn hash(self, row: &R) -> u64;

    /// Whether they are of one group.
    fn ties(self, a: &R, b: &R) -> bool;

    /// Combines two such, in either order.
    fn merge(self, a: R, b: R) -> R;
}

/// The groups that are worth keeping in one thread's table: making one costs as much as sorting
/// `ROWS_A_GROUP` rows.
fn most_groups(len: usize) -> usize {
    const ROWS_A_GROUP: usize = 16;
    (len / ROWS_A_GROUP / Chunks::new(len, size_of::<u32>()).threads()).max(BATCH)
}

/// The sorted hashes of about `size` of `len` rows, each from a random place in its own stretch.
pub fn sample_hashes(len: usize, size: usize, hash: &dyn Fn(usize) -> Option<u64>) -> Vec<u64> {
    let (step, mut state) = (len / size.max(1), 1u64);
    let mut hashes = Vec::from_iter((0..size.min(len)).filter_map(|stretch| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        hash(stretch * step + (state >> 33) as usize % step.max(1))
    }));
    hashes.sort_unstable();
    hashes
}

/// Whether [`condense`] would save more than it costs.
///
/// Among `s` rows drawn from `g` equal groups, about `s * s / (2 * g)` keys come twice.
pub fn favours_tables(len: usize, hash: &dyn Fn(usize) -> Option<u64>) -> bool {
    let hashes = sample_hashes(len, len.isqrt(), hash);
    let (rows, keys) = (hashes.len(), hashes.chunk_by(u64::eq).count());
    2 * most_groups(rows * len.isqrt()) * (rows - keys) >= rows * rows || 2 * keys <= rows
}

/// Gives `emit` rows, in no order and no more than it got, whose groups have the same totals as those
/// of the `Some`s among `get(0)`, `get(1)`, … `blank` is any row.
pub fn condense<R: Copy + Sync, G: Grouper<R>>(
    len: usize,
    get: impl Fn(usize) -> Option<R> + Copy + Sync,
    (grouper, blank): (G, R),
    emit: &(dyn Fn(&[R]) + Sync),
) {
    Chunks::new(len, size_of::<u32>()).for_each_worker(&|claims| {
        let (slots, room, finished) = (vec![(blank, 0); 4 * BATCH], most_groups(len), Vec::new());
        let mut table = Table { slots, groups: 0, room, finished, grouper, emit };
        claims.for_each(|(_, range)| table.take(range, get, blank));
        for (row, _) in std::mem::take(&mut table.slots).into_iter().filter(|slot| slot.1 > 0) {
            table.finish(row);
        }
        emit(&table.finished);
    });
}

/// The rows whose slots are prefetched together.
const BATCH: usize = 64;

/// A table of up to this size is not worth prefetching.
const CACHE_BYTES: usize = 1 << 20;

struct Table<'a, R, G> {
    /// A power of two of them: a row, and how many it sums up, which is zero in a free slot.
    slots: Vec<(R, u8)>,
    groups: usize,
    /// The most groups. Frequent keys come early, so they are among those.
    room: usize,
    /// Rows that wait for `emit`.
    finished: Vec<R>,
    grouper: G,
    emit: &'a (dyn Fn(&[R]) + Sync),
}

impl<R: Copy, G: Grouper<R>> Table<'_, R, G> {
    fn take(&mut self, range: Range<usize>, get: impl Fn(usize) -> Option<R> + Copy, blank: R) {
        let (Range { mut start, end }, grouper) = (range, self.grouper);
        let mut batch = [(blank, 0); BATCH];
        vectorized(
            #[inline(always)]
            move || {
                while start < end {
                    // Each collision is a mispredicted branch, so a table is kept sparse.
                    let is_far = size_of_val(&self.slots[..]) > CACHE_BYTES;
                    if self.groups * if is_far { 3 } else { 12 } > self.slots.len() {
                        self.grow(if is_far { 2 } else { 4 }, blank);
                        continue;
                    }
                    // A row whose group is near and at home is added at once. The others wait.
                    let (slots, stop, mut count) = (&mut self.slots[..], end.min(start + BATCH), 0);
                    while start < stop {
                        if let Some(row) = get(start) {
                            let home = home(grouper.hash(&row), slots.len());
                            if is_far {
                                prefetch(slots.as_ptr().wrapping_add(home).cast());
                            }
                            if is_far || !merge_into(&mut slots[home], &row, grouper) {
                                batch[count % BATCH] = (row, home);
                                count += 1;
                            }
                        }
                        start += 1;
                    }
                    batch[..count].iter().for_each(|&(row, home)| self.add((row, 1), home));
                }
            },
        );
    }

    /// A row that finds no place is passed on, and so is the sum of a long chain.
    #[inline(always)]
    fn add(&mut self, (row, chain): (R, u8), home: usize) {
        const MOST_PROBES: usize = 32;
        let mask = self.slots.len() - 1;
        for at in home..home + MOST_PROBES {
            let slot = &mut self.slots[at & mask];
            if merge_into(slot, &row, self.grouper) {
                return;
            } else if slot.1 == 0 && self.groups == self.room {
                break;
            } else if slot.1 == 0 {
                (*slot, self.groups) = ((row, chain), self.groups + 1);
                return;
            } else if self.grouper.ties(&slot.0, &row) {
                let sum = std::mem::replace(slot, (row, chain)).0;
                return self.finish(sum);
            }
        }
        self.finish(row);
    }

    fn finish(&mut self, row: R) {
        self.finished.push(row);
        if self.finished.len() == 1024 {
            (self.emit)(&self.finished);
            self.finished.clear();
        }
    }

    #[cold]
    fn grow(&mut self, factor: usize, blank: R) {
        let len = factor * self.slots.len();
        let old = std::mem::replace(&mut self.slots, vec![(blank, 0); len]);
        self.groups = 0;
        for slot in old.into_iter().filter(|slot| slot.1 > 0) {
            self.add(slot, home(self.grouper.hash(&slot.0), len));
        }
    }
}

#[inline(always)]
fn home(hash: u64, slots: usize) -> usize {
    (hash >> (slots.leading_zeros() + 1)) as usize
}

/// Adds `row` to `slot`, if that has its group and a chain that may grow.
#[inline(always)]
fn merge_into<R: Copy, G: Grouper<R>>(slot: &mut (R, u8), row: &R, grouper: G) -> bool {
    let merges = slot.1 != 0 && Some(slot.1) != G::LONGEST_CHAIN && grouper.ties(&slot.0, row);
    if merges {
        *slot = (grouper.merge(slot.0, *row), slot.1 + u8::from(G::LONGEST_CHAIN.is_some()));
    }
    merges
}
