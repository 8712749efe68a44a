//! Reduction: each chunk is folded to one value, and those are combined as a balanced tree.
#![allow(unsafe_code)] // Chunks write their results side by side in one allocation.

use std::alloc::Layout;
use std::mem::MaybeUninit;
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
                if const { COMMUTATIVE && size_of::<T>() <= 8 } {
                    fold_lanes(range, get, op)
                } else {
                    fold(range, get, op)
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

/// Folds a range that is not empty, in order.
#[inline(always)]
fn fold<T>(
    Range { start, end }: Range<usize>,
    get: impl Fn(usize) -> T,
    op: impl Fn(T, T) -> T,
) -> T {
    let (mut total, mut index) = (get(start), start + 1);
    while index < end {
        total = op(total, get(index));
        index += 1;
    }
    total
}

/// Folds a range that is not empty, row by row, into a row of independent totals, and then folds
/// that in halves. Each step is a loop of unknown length over two arrays, which the compiler
/// vectorises for floats too; totals in a short array of registers defeat it.
#[inline(always)]
fn fold_lanes<T: Copy>(
    Range { start, end }: Range<usize>,
    get: impl Fn(usize) -> T,
    op: impl Fn(T, T) -> T,
) -> T {
    const MOST: usize = 256;
    let mut lanes = [const { MaybeUninit::<T>::uninit() }; MOST];
    let lanes = lanes.as_mut_ptr().cast::<T>();
    // The halving would be most of the work of a short range.
    let full = if end - start < 8 * MOST { MOST / 8 } else { MOST };
    let (mut width, mut lane) = (full.min(end - start), 0);
    // SAFETY: the first loop writes `width` lanes, and the others use no more.
    unsafe {
        while lane < width {
            lanes.add(lane).write(get(start + lane));
            lane += 1;
        }
        let mut row = start + width;
        while row < end {
            let (mut lane, row_len) = (0, full.min(end - row));
            while lane < row_len {
                *lanes.add(lane) = op(*lanes.add(lane), get(row + lane));
                lane += 1;
            }
            row += row_len;
        }
        while width > 1 {
            let (mut lane, half) = (0, width / 2);
            width -= half;
            while lane < half {
                *lanes.add(lane) = op(*lanes.add(lane), *lanes.add(width + lane));
                lane += 1;
            }
        }
        *lanes
    }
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
