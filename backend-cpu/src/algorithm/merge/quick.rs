//! A stable quicksort for items that are in the cache.
//!
//! A partition's steps do not wait for each other as a merge's do, so it takes half the time, and
//! items that are equal soon drop out. If `less` is no order, the items are still permuted.
#![allow(unsafe_code)] // The spare room is uninitialised, and the loops have no bounds checks.

use std::hint::select_unpredictable;

use super::{Run, merge_into};

/// Up to here, merging is faster.
const SHORT: usize = 32;

/// Sorts items of which the first `sorted` are known to be in order.
///
/// # Safety
/// `items` has `len` items, `spare` has room for as many, and nothing else uses either.
pub(super) unsafe fn sort<T: Copy>(
    items: *mut T,
    (sorted, len): (usize, usize),
    spare: *mut T,
    less: impl Fn(T, T) -> bool + Copy,
) {
    let kept = if sorted > len / 4 { sorted } else { 0 };
    // SAFETY: the same contract.
    unsafe {
        sort_from(items.add(kept), len - kept, spare, less, None, 2 * (len | 1).ilog2());
        if kept > 0 {
            merge(items, (kept, len), spare, less);
        }
    }
}

/// No item is less than `floor`. After `depth` more partitions, the pivots have been too poor.
unsafe fn sort_from<T: Copy>(
    mut items: *mut T,
    mut len: usize,
    spare: *mut T,
    less: impl Fn(T, T) -> bool + Copy,
    mut floor: Option<T>,
    mut depth: u32,
) {
    // SAFETY: each part lies within the items, and so does each sample.
    unsafe {
        while len > SHORT && depth > 0 {
            depth -= 1;
            let pivot = *median(items, len, less);
            let front;
            if floor.is_some_and(|floor| !less(floor, pivot)) {
                front = partition(items, len, spare, move |item| !less(pivot, item));
            } else {
                front = partition(items, len, spare, move |item| less(item, pivot));
                sort_from(items, front, spare, less, floor, depth);
            }
            (items, len, floor) = (items.add(front), len - front, Some(pivot));
        }
        merge_sort(items, len, spare, less);
    }
}

/// The median of three items, or in a long run of three such medians.
unsafe fn median<T: Copy>(items: *mut T, len: usize, less: impl Fn(T, T) -> bool + Copy) -> *mut T {
    // SAFETY: each eighth lies within the items.
    unsafe {
        let of = |eighth| match items.add(len / 8 * eighth) {
            first if len < 64 => first,
            first => median(first, len / 8, less),
        };
        let (a, b, c) = (of(0), of(4), of(7));
        let below_b = less(*a, *b);
        if below_b != less(*a, *c) {
            a
        } else {
            select_unpredictable(below_b == less(*b, *c), b, c)
        }
    }
}

/// Moves the items that pass to the front, and returns their number. Both parts keep their order.
#[inline(always)]
unsafe fn partition<T: Copy>(
    items: *mut T,
    len: usize,
    spare: *mut T,
    passes: impl Fn(T) -> bool,
) -> usize {
    let (mut front, mut index) = (0, 0);
    // SAFETY: `front <= index`, so only items that have been read are overwritten.
    unsafe {
        while index < len {
            let item = *items.add(index);
            let passes = passes(item);
            select_unpredictable(passes, items.add(front), spare.add(index - front)).write(item);
            (front, index) = (front + usize::from(passes), index + 1);
        }
        items.add(front).copy_from_nonoverlapping(spare, len - front);
    }
    front
}

unsafe fn merge_sort<T: Copy>(
    items: *mut T,
    len: usize,
    spare: *mut T,
    less: impl Fn(T, T) -> bool + Copy,
) {
    // SAFETY: the halves lie within the items.
    unsafe {
        if len <= 4 {
            return sort_few(items, len, less);
        }
        let half = len / 2;
        merge_sort(items, half, spare, less);
        merge_sort(items.add(half), len - half, spare, less);
        merge(items, (half, len), spare, less);
    }
}

/// Merges the items before `middle` with those from there on.
#[inline(always)]
unsafe fn merge<T: Copy>(
    items: *mut T,
    (middle, len): (usize, usize),
    spare: *mut T,
    less: impl Fn(T, T) -> bool + Copy,
) {
    // SAFETY: a merge reads only its runs, and fills `spare` before that is read.
    unsafe {
        let all = Run::new(len, move |index| *items.add(index));
        let put = move |index, item| spare.add(index).write(item);
        merge_into(all.part(0, middle), all.part(middle, len), less, 0, put);
        items.copy_from_nonoverlapping(spare, len);
    }
}

/// Sorts up to four items by exchanges of neighbours, which are stable.
#[inline(always)]
unsafe fn sort_few<T: Copy>(items: *mut T, len: usize, less: impl Fn(T, T) -> bool) {
    let exchange = |low: usize| {
        // SAFETY: `low + 1` is below `len`.
        unsafe {
            let (a, b) = (items.add(low), items.add(low + 1));
            let overtakes = less(*b, *a);
            (*a, *b) =
                (*select_unpredictable(overtakes, b, a), *select_unpredictable(overtakes, a, b));
        }
    };
    match len {
        2 => exchange(0),
        3 => [0, 1, 0].into_iter().for_each(exchange),
        4 => [0, 2, 1, 0, 2, 1].into_iter().for_each(exchange),
        _ => {}
    }
}
