//! Reduction and scan whose operands are grouped by their indices alone, exactly as the kernels
//! group them. `docs/contract.md` states the grouping, and a change would alter users' results.
#![allow(unsafe_code)] // Chunks share an array of sums, which their turns order.

use std::alloc::Layout;
use std::ops::Range;
use std::sync::Mutex;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;

/// The shares in one thread's chunk.
const SHARES: usize = 16;

/// How many items of `bytes` each make a slot of a scan, and a share: `TreeShape` in the kernels.
const fn slot_and_share(bytes: usize) -> (usize, usize) {
    match bytes {
        ..=4 => (4, 1024),
        5..=8 => (2, 512),
        9..=16 => (1, 256),
        _ => (1, 64),
    }
}

/// The pairwise sum of `get(i)` for each `i` of `range`. The tree has a gap for each `None`, and for
/// each index before the range.
pub fn tree_reduce<T: Copy + Send>(
    range: Range<usize>,
    get: impl Fn(usize) -> Option<T> + Sync,
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let add = |a: Option<T>, b: Option<T>| match (a, b) {
        (Some(a), Some(b)) => Some(op(a, b)),
        _ => a.or(b),
    };
    let chunk_len = SHARES * slot_and_share(size_of::<T>()).1;
    if range.len() <= chunk_len {
        return pairwise(range, &get, &add);
    }
    let first = range.start / chunk_len;
    let base = first * chunk_len;
    let chunks = Chunks::of_len(range.end - base, chunk_len);
    let sums = Mutex::new(vec![None; chunks.count()]);
    chunks.for_each(&|chunk, Range { start, end }| {
        let sum = pairwise(range.start.max(base + start)..base + end, &get, &add);
        sums.lock().expect("no code panics under the lock")[chunk] = sum;
    });
    let sums = sums.into_inner().expect("no code panics under the lock");
    pairwise(first..first + sums.len(), &|chunk| sums[chunk - first], &add)
}

fn pairwise<T>(
    Range { start, end }: Range<usize>,
    get: &impl Fn(usize) -> Option<T>,
    add: &impl Fn(Option<T>, Option<T>) -> Option<T>,
) -> Option<T> {
    let pair = |at| add(get(at), get(at + 1));
    match end - start {
        0 => None,
        1 => get(start),
        8 if start.is_multiple_of(8) => {
            add(add(pair(start), pair(start + 2)), add(pair(start + 4), pair(start + 6)))
        }
        _ => {
            let level = (start ^ (end - 1)).ilog2();
            let middle = (end - 1) >> level << level;
            add(pairwise(start..middle, get, add), pairwise(middle..end, get, add))
        }
    }
}

/// Gives `put` each index with its exclusive and its inclusive sum under `op`, grouped as for items
/// of `bytes` each.
///
/// An inclusive sum is `(initial + earlier) + within`: the pairwise sum of the earlier shares, and
/// the sum of its own share so far. An exclusive sum is the inclusive one before it, or at the start
/// of a share `initial + earlier`.
pub fn tree_scan<T: Copy + Send + Sync>(
    (len, bytes): (usize, usize),
    get: impl Fn(usize) -> T + Sync,
    initial: Option<T>,
    op: impl Fn(T, T) -> T + Sync,
    put: impl Fn(usize, Option<T>, T) + Sync,
) {
    let (slot, share) = slot_and_share(bytes);
    // Entry `i` has the sum of the largest aligned block of shares that ends with share `i`.
    let blocks = Slots::new(Layout::new::<T>(), len.div_ceil(share));
    let block = |i: usize| (blocks.start() as *mut T).wrapping_add(i);
    chain(Chunks::of_len(len, SHARES * share), (), &|link| {
        let mut sums = Vec::new();
        while let range = link.claim()
            && !range.is_empty()
        {
            let first = range.start / share;
            sums.clear();
            sums.extend(range.map(&get));
            sums.chunks_mut(share).for_each(|sums| scan_share(sums, slot, &op));
            link.pass(|()| {
                for (i, sums) in (first..).zip(sums.chunks_exact(share)) {
                    let lower = (0..i.trailing_ones()).map(|level| block(i - (1 << level)));
                    // SAFETY: earlier shares have written their entries, and this one is its own.
                    unsafe { block(i).write(lower.fold(sums[share - 1], |sum, at| op(*at, sum))) };
                }
            });
            for (i, sums) in (first..).zip(sums.chunks(share)) {
                let ends =
                    (0..usize::BITS).filter(|bit| i >> bit & 1 == 1).map(|bit| i >> bit << bit);
                // SAFETY: the entries of earlier shares were written by the end of this turn.
                let earlier = ends.map(|end| unsafe { *block(end - 1) }).chain(initial);
                let prefix = earlier.reduce(|sum, before| op(before, sum));
                let mut before = prefix;
                for (index, &within) in (i * share..).zip(sums) {
                    let through = prefix.map_or(within, |prefix| op(prefix, within));
                    put(index, before.replace(through), through);
                }
            }
        }
    });
}

/// Gives the end of each slot the pairwise sum through it. Any other item gets that of its slot so
/// far, added to the end of the slot before.
fn scan_share<T: Copy>(items: &mut [T], slot: usize, op: impl Fn(T, T) -> T) {
    let mut half = 1;
    while half < items.len() {
        let step = if half < slot { 1 } else { slot };
        for block in items.chunks_mut(2 * half).filter(|block| block.len() > half) {
            let lower = block[half - 1];
            let upper = block.iter_mut().skip(half + step - 1).step_by(step);
            upper.for_each(|item| *item = op(lower, *item));
        }
        half *= 2;
    }
    for start in (slot..items.len()).step_by(slot) {
        let before = items[start - 1];
        items[start..].iter_mut().take(slot - 1).for_each(|item| *item = op(before, *item));
    }
}
