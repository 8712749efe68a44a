//! Reduction: each chunk is folded to one value, and those are combined as a balanced tree.
#![allow(unsafe_code)] // Chunks write their results side by side in one allocation.

use std::alloc::Layout;
use std::ops::Range;

use super::schedule::Chunks;
use super::slots::Slots;
use super::vector::vectorized;

/// Combines `get(0)`, …, `get(len - 1)` with the associative `op`; `None` if `len` is zero.
///
/// With `COMMUTATIVE` the operands may be reordered, in a way that depends on `len` alone.
pub fn reduce<T: Copy + Send, const COMMUTATIVE: bool>(
    len: usize,
    get: impl Fn(usize) -> T + Copy + Sync,
    op: impl Fn(T, T) -> T + Copy + Sync,
) -> Option<T> {
    let fold_chunk = |range: Range<usize>| {
        Some(vectorized(
            #[inline(always)]
            move || {
                // Four 32-byte vectors hide the latency of a float addition.
                if const { COMMUTATIVE && size_of::<T>() <= 4 } {
                    fold_lanes::<T, 32>(range, get, op)
                } else if const { COMMUTATIVE && size_of::<T>() <= 8 } {
                    fold_lanes::<T, 16>(range, get, op)
                } else {
                    fold(get(range.start), range.start + 1..range.end, get, op)
                }
            },
        ))
    };
    combine_chunks(len, &fold_chunk, &op)
}

/// Combines in order the items for which `get` gives `Some`; `None` if there are none.
pub fn reduce_sparse<T: Copy + Send>(
    len: usize,
    get: impl Fn(usize) -> Option<T> + Copy + Sync,
    op: impl Fn(T, T) -> T + Copy + Sync,
) -> Option<T> {
    let fold_chunk = |Range { start, end }| {
        vectorized(
            #[inline(always)]
            move || {
                let mut index = start;
                let mut first = None;
                while index < end && first.is_none() {
                    first = get(index);
                    index += 1;
                }
                let mut total = first?;
                while index < end {
                    if let Some(item) = get(index) {
                        total = op(total, item);
                    }
                    index += 1;
                }
                Some(total)
            },
        )
    };
    combine_chunks(len, &fold_chunk, &op)
}

#[inline(always)]
fn fold<T>(
    mut total: T,
    Range { start: mut index, end }: Range<usize>,
    get: impl Fn(usize) -> T,
    op: impl Fn(T, T) -> T,
) -> T {
    while index < end {
        total = op(total, get(index));
        index += 1;
    }
    total
}

/// Folds a range that is not empty into `LANES` independent totals, which the compiler keeps in
/// vector registers, and then combines those.
#[inline(always)]
fn fold_lanes<T: Copy, const LANES: usize>(
    Range { start, end }: Range<usize>,
    get: impl Fn(usize) -> T + Copy,
    op: impl Fn(T, T) -> T + Copy,
) -> T {
    let mut lanes = [get(start); LANES];
    let mut index = start + 1;
    if end - start >= LANES {
        let mut lane = 1;
        while lane < LANES {
            lanes[lane] = get(start + lane);
            lane += 1;
        }
        index = start + LANES;
        while end - index >= LANES {
            let mut lane = 0;
            while lane < LANES {
                lanes[lane] = op(lanes[lane], get(index + lane));
                lane += 1;
            }
            index += LANES;
        }
        let mut lane = 1;
        while lane < LANES {
            lanes[0] = op(lanes[0], lanes[lane]);
            lane += 1;
        }
    }
    fold(lanes[0], index..end, get, op)
}

fn combine_chunks<T: Copy + Send>(
    len: usize,
    fold_chunk: &(dyn Fn(Range<usize>) -> Option<T> + Sync),
    op: &dyn Fn(T, T) -> T,
) -> Option<T> {
    let chunks = Chunks::new(len, size_of::<T>());
    let count = chunks.count();
    if count <= 1 {
        return if count == 0 { None } else { fold_chunk(0..len) };
    }
    let slots = Slots::new(Layout::new::<Option<T>>(), count);
    chunks.for_each(&|chunk, range| {
        // SAFETY: each chunk has a slot of its own.
        unsafe { (slots.start() as *mut Option<T>).add(chunk).write(fold_chunk(range)) }
    });
    // SAFETY: every chunk has written its slot.
    combine(unsafe { std::slice::from_raw_parts(slots.start() as *const Option<T>, count) }, op)
}

fn combine<T: Copy>(totals: &[Option<T>], op: &dyn Fn(T, T) -> T) -> Option<T> {
    if let [total] = totals {
        return *total;
    }
    let (left, right) = totals.split_at(totals.len() / 2);
    match (combine(left, op), combine(right, op)) {
        (Some(left), Some(right)) => Some(op(left, right)),
        (only, None) | (None, only) => only,
    }
}
