//! A stable merge sort that goes back and forth between the items and one copy of them.
//!
//! Chunks get a quicksort while they are in the cache. Each later level is cut into chunks again, so the
//! last merge keeps every thread as busy as the first.
#![allow(unsafe_code)] // The copy is raw scratch.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Run, after, merge_into, merge_path, quick};
use crate::algorithm::{for_each, for_each_task, position, slots::Slots};

/// A chunk and its copy stay in the second-level cache.
const CHUNK_BYTES: usize = 64 << 10;

/// Sorts the items that `get` and `put` reach. If `less` is no order, they are still permuted.
///
/// # Safety
/// `scratch` is aligned, has room for `len` items, and nothing else uses it.
pub unsafe fn sort_by<T: Copy>(
    len: usize,
    get: impl Fn(usize) -> T + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
    less: impl Fn(T, T) -> bool + Copy + Sync,
    scratch: *mut T,
) {
    let descends = move |index| less(get(index + 1), get(index));
    let Some(first_descent) = position(len.saturating_sub(1), descends) else { return };
    if first_descent == 0 && position(len - 1, move |index| !descends(index)).is_none() {
        return for_each(len / 2, move |index| {
            let (front, back) = (get(index), get(len - 1 - index));
            put(index, back);
            put(len - 1 - index, front);
        });
    }
    let scratch = scratch.expose_provenance();
    let slot = move |index| std::ptr::with_exposed_provenance_mut::<T>(scratch).wrapping_add(index);
    // SAFETY: indices are below `len`, and each level reads what the one before has written.
    let get_copy = move |index| unsafe { slot(index).read() };
    // SAFETY: as above, and chunks write different slots.
    let put_copy = move |index, item| unsafe { slot(index).write(item) };
    let sides: [&dyn Level; 2] = [
        &Direction { from: Run::new(len, get_copy), less, put },
        &Direction { from: Run::new(len, get), less, put: put_copy },
    ];
    let sort_chunk = |places: Range<usize>, side: usize| {
        places.clone().for_each(|index| put_copy(index, get(index)));
        let sorted = (first_descent + 1).saturating_sub(places.start);
        if sorted < places.len() {
            let spare = Slots::new(Layout::new::<T>(), places.len());
            // SAFETY: the chunk's slots have just been written, and are this thread's.
            unsafe {
                quick::sort(slot(places.start), (sorted, places.len()), spare.start().cast(), less)
            }
            if side == 0 {
                places.for_each(|index| put(index, get_copy(index)));
            }
        }
    };
    sort_levels(len, size_of::<T>(), sides, &sort_chunk);
}

/// The generic part of a level, which merges pairs of runs of `width` items from one side to the
/// other.
trait Level: Sync {
    /// How many of the items that precede `place` in its pair's merge come from the left run.
    fn cut(&self, width: usize, place: usize) -> usize;

    /// Fills `places`, which are the part of a pair between the two `cuts`.
    fn fill(&self, width: usize, places: Range<usize>, cuts: [usize; 2]);
}

struct Direction<Get, Less, Put> {
    from: Run<Get>,
    less: Less,
    put: Put,
}

impl<T, Get, Less, Put> Level for Direction<Get, Less, Put>
where
    T: Copy,
    Get: Fn(usize) -> T + Copy + Sync,
    Less: Fn(T, T) -> bool + Copy + Sync,
    Put: Fn(usize, T) + Copy + Sync,
{
    fn cut(&self, width: usize, place: usize) -> usize {
        let [begin, middle, end] = pair_at(place, width, self.from.len());
        let (left, right) = (self.from.part(begin, middle), self.from.part(middle, end));
        merge_path(left, right, place - begin, self.less)
    }

    fn fill(&self, width: usize, Range { start, end }: Range<usize>, [low, high]: [usize; 2]) {
        let Self { from, less, put } = *self;
        let [begin, middle, _] = pair_at(start, width, from.len());
        let left = from.part(begin + low, begin + high);
        let right = from.part(middle + start - begin - low, middle + end - begin - high);
        merge_into(left, right, less, start, put);
    }
}

/// The bounds of the two runs around `place`. `width` is a power of two.
#[inline(always)]
fn pair_at(place: usize, width: usize, len: usize) -> [usize; 3] {
    let begin = place & !(2 * width - 1);
    [begin, (begin + width).min(len), (begin + 2 * width).min(len)]
}

/// `sides[0]` writes the items, and `sides[1]` their copy. `sort_chunk` leaves its result on the
/// side that it is told.
fn sort_levels(
    len: usize,
    item_bytes: usize,
    sides: [&dyn Level; 2],
    sort_chunk: &(dyn Fn(Range<usize>, usize) + Sync),
) {
    let levels = len.next_power_of_two().ilog2();
    let side = |level: u32| sides[(levels - 1 - level) as usize % 2];
    let chunk_levels = (CHUNK_BYTES / item_bytes.max(4)).max(1).ilog2().min(levels);
    let chunks = len.div_ceil(1 << chunk_levels);
    let places = |chunk: usize| chunk << chunk_levels..len.min((chunk + 1) << chunk_levels);

    for_each_task(chunks, &|chunk| sort_chunk(places(chunk), (levels - chunk_levels) as usize % 2));

    for level in chunk_levels..levels {
        let width = 1 << level;
        let starts: Vec<_> = (0..chunks).map(|_| AtomicUsize::new(0)).collect();
        for_each_task(chunks, &|chunk| {
            starts[chunk].store(side(level).cut(width, places(chunk).start), Relaxed);
        });
        let mut cuts = Vec::with_capacity(chunks);
        let mut low = 0;
        for chunk in 0..chunks {
            let [begin, middle, end] = pair_at(places(chunk).start, width, len);
            let is_last = places(chunk).end == end;
            let high = match is_last {
                true => middle - begin,
                false => after(low, starts[chunk + 1].load(Relaxed), places(chunk).len()),
            };
            cuts.push([low, high]);
            low = if is_last { 0 } else { high };
        }
        for_each_task(chunks, &|chunk| side(level).fill(width, places(chunk), cuts[chunk]));
    }
}
