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

/// Whether [`condense`] would save more than it costs, going by a sample of the rows' hashes.
///
/// Among `s` rows drawn from `g` equal groups, about `s * s / (2 * g)` keys come twice.
pub fn favours_tables(len: usize, hash: &dyn Fn(usize) -> Option<u64>) -> bool {
    /// A thread's table pays if it gets so many rows for each group.
    const ROWS_A_GROUP: usize = 4;
    let step = len.isqrt().max(32);
    let mut state = 1u64;
    let mut hashes = Vec::from_iter((0..len / step).filter_map(|stretch| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        hash(stretch * step + (state >> 33) as usize % step)
    }));
    hashes.sort_unstable();
    let keys = || hashes.chunk_by(u64::eq);
    let (rows, repeated_keys) = (hashes.len(), keys().filter(|it| it.len() > 1).count());
    let most_groups = rows * step / ROWS_A_GROUP / Chunks::new(len, size_of::<u32>()).threads();
    2 * keys().count() <= rows || 2 * most_groups * (repeated_keys + 2) >= rows * rows
}

/// Gives `emit` rows, in no order and no more than it got, whose groups have the same totals as those
/// of the `Some`s among `get(0)`, `get(1)`, … `blank` is any row.
pub fn condense<R: Copy + Sync, G: Grouper<R>>(
    len: usize,
    get: impl Fn(usize) -> Option<R> + Copy + Sync,
    (grouper, blank): (G, R),
    emit: &(dyn Fn(&[R]) + Sync),
) {
    let chunks = Chunks::new(len, size_of::<R>());
    let most_slots = len / chunks.threads();
    chunks.for_each_worker(&|claims| {
        let (slots, finished) = (vec![(blank, 0); FEWEST_SLOTS], Vec::new());
        let mut table = Table { slots, groups: 0, most_slots, finished, grouper, emit };
        claims.for_each(|(_, range)| table.take(range, get, blank));
        table.empty_into(Vec::new());
        emit(&table.finished);
    });
}

/// The rows whose slots are prefetched together.
const BATCH: usize = 64;
const FEWEST_SLOTS: usize = 4 * BATCH;
const MOST_PROBES: usize = 32;

/// A table of up to this size is not worth prefetching.
const CACHE_BYTES: usize = 1 << 20;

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

struct Table<'a, R, G> {
    /// A power of two of them: a row, and how many it sums up, which is zero in a free slot.
    slots: Vec<(R, u8)>,
    groups: usize,
    most_slots: usize,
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
                    self.make_room(blank);
                    let (slots, stop, mut count) = (&mut self.slots[..], end.min(start + BATCH), 0);
                    let is_far = size_of_val(slots) > CACHE_BYTES;
                    // A row whose group is near and at home is added at once. The others wait.
                    while start < stop {
                        if let Some(row) = get(start) {
                            let home = home(grouper.hash(&row), slots.len());
                            let slot = &mut slots[home & (slots.len() - 1)];
                            if is_far {
                                prefetch(std::ptr::from_ref(slot).cast());
                            }
                            if is_far || !merge_into(slot, &row, grouper) {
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

    /// A row that finds no slot is passed on, and so is the sum of a long chain.
    #[inline(always)]
    fn add(&mut self, (row, chain): (R, u8), home: usize) {
        let mask = self.slots.len() - 1;
        for at in home..home + MOST_PROBES {
            let slot = &mut self.slots[at & mask];
            if merge_into(slot, &row, self.grouper) {
                return;
            }
            if slot.1 == 0 {
                (*slot, self.groups) = ((row, chain), self.groups + 1);
                return;
            }
            if self.grouper.ties(&slot.0, &row) {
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

    /// It is kept sparse, the more so while it is small, since each collision is a mispredicted branch.
    #[inline(always)]
    fn make_room(&mut self, blank: R) {
        let (len, bytes) = (self.slots.len(), size_of_val(&self.slots[..]));
        let is_near = bytes <= CACHE_BYTES;
        if self.groups * if is_near { 12 } else { 3 } > len {
            let growth = if is_near { 4 } else { 1 + usize::from(len < self.most_slots) };
            self.empty_into(vec![(blank, 0); growth * len]);
        }
    }

    /// Moves the groups to `slots` if those are more, and otherwise passes them on.
    #[cold]
    fn empty_into(&mut self, slots: Vec<(R, u8)>) {
        let old = std::mem::replace(&mut self.slots, slots);
        self.groups = 0;
        for &slot in old.iter().filter(|slot| slot.1 > 0) {
            if self.slots.len() > old.len() {
                self.add(slot, home(self.grouper.hash(&slot.0), self.slots.len()));
            } else {
                self.finish(slot.0);
            }
        }
    }
}
