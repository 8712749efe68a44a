//! Reduction and scan whose operands are grouped by their indices alone, exactly as the kernels
//! `device/tree_reduce.h` and `device/tree_look_back.h` group them.
//!
//! The pairwise sum of some items adds that of the largest power of two below their number to that
//! of the rest.
#![allow(unsafe_code)] // Chunks share an array of sums, which their turns order.

use std::alloc::Layout;
use std::sync::Mutex;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;

/// The shares in one thread's chunk.
const SHARES: usize = 16;

/// How many items of `bytes` each a tree scan takes as one share. `TreeShape` in the kernels must
/// agree, and a change would alter users' results.
pub const fn tree_share(bytes: usize) -> usize {
    match bytes {
        ..=4 => 1024,
        5..=8 => 512,
        9..=16 => 256,
        _ => 64,
    }
}

/// The pairwise sum of `get(0)`, `get(1)`, …, with a gap in the tree for each `None`.
pub fn tree_reduce<T: Copy + Send>(
    len: usize,
    get: impl Fn(usize) -> Option<T> + Sync,
    op: impl Fn(T, T) -> T + Sync,
) -> Option<T> {
    let add = |a: Option<T>, b: Option<T>| match (a, b) {
        (Some(a), Some(b)) => Some(op(a, b)),
        _ => a.or(b),
    };
    let pairwise = |mut sums: Vec<Option<T>>| {
        while sums.len() > 1 {
            let pairs = sums.len().div_ceil(2);
            sums.resize(2 * pairs, None);
            (0..pairs).for_each(|i| sums[i] = add(sums[2 * i], sums[2 * i + 1]));
            sums.truncate(pairs);
        }
        sums.pop().flatten()
    };
    let chunks = Chunks::of_len(len, SHARES * tree_share(size_of::<T>()));
    let sums = Mutex::new(vec![None; chunks.count()]);
    chunks.for_each(&|chunk, range| {
        let sum = pairwise(range.map(&get).collect());
        sums.lock().expect("no code panics under the lock")[chunk] = sum;
    });
    pairwise(sums.into_inner().expect("no code panics under the lock"))
}

/// Gives `put` each index with its exclusive and its inclusive sum under `op`.
///
/// The items form shares of `share`, a power of two. An inclusive sum is `(initial + earlier) +
/// within`: the pairwise sums of the earlier shares, and of its own share so far. An exclusive sum
/// is the inclusive one before it, or at the start of a share `initial + earlier`.
pub fn tree_scan<T: Copy + Send + Sync>(
    (len, share): (usize, usize),
    get: impl Fn(usize) -> T + Sync,
    initial: Option<T>,
    op: impl Fn(T, T) -> T + Sync,
    put: impl Fn(usize, Option<T>, T) + Sync,
) {
    // Slot `i` has the sum of the largest aligned block of shares that ends with share `i`.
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
            sums.chunks_mut(share).for_each(|sums| scan_pairwise(sums, &op));
            link.pass(|()| {
                for (i, sums) in (first..).zip(sums.chunks_exact(share)) {
                    let lower = (0..i.trailing_ones()).map(|level| block(i - (1 << level)));
                    // SAFETY: earlier shares have written their slots, and this one is its own.
                    unsafe { block(i).write(lower.fold(sums[share - 1], |sum, at| op(*at, sum))) };
                }
            });
            for (i, sums) in (first..).zip(sums.chunks(share)) {
                let ends =
                    (0..usize::BITS).filter(|bit| i >> bit & 1 == 1).map(|bit| i >> bit << bit);
                // SAFETY: the slots of earlier shares were written by the end of this turn.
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

/// Replaces each item by the pairwise sum through it.
fn scan_pairwise<T: Copy>(items: &mut [T], op: impl Fn(T, T) -> T) {
    let mut half = 1;
    while half < items.len() {
        for block in items.chunks_mut(2 * half).filter(|block| block.len() > half) {
            let lower = block[half - 1];
            block[half..].iter_mut().for_each(|item| *item = op(lower, *item));
        }
        half *= 2;
    }
}
