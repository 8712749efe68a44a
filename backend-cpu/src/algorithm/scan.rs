//! Scan in one trip through memory.
//!
//! Each chunk scans its items into a buffer that stays in the cache, receives the prefix of all
//! earlier chunks in its turn, and writes that prefix combined with each buffered value.
#![allow(unsafe_code)] // The buffer starts uninitialised.

use std::alloc::Layout;
use std::ops::Range;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;
use super::vector::{AHEAD, vectorized};

/// Whether an output of [`scan`] includes the input at its own index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanKind {
    /// Output `i` combines the inputs `..=i`.
    Inclusive,
    /// Output `i` combines the inputs `..i`.
    Exclusive,
}

/// Gives `put` each running total of `initial`, `get(0)`, `get(1)`, … under the associative `op`.
///
/// An exclusive scan without `initial` has no output 0, and leaves it out.
///
/// `prefetch` is told of indices that will soon be read and written. The running total keeps the
/// processor from looking far ahead by itself: on inputs beyond the cache, hints take a scan from half of
/// a copy's speed to most of it.
pub fn scan<T: Copy + Send>(
    len: usize,
    get: impl Fn(usize) -> T + Copy + Sync,
    initial: Option<T>,
    kind: ScanKind,
    op: impl Fn(T, T) -> T + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
    prefetch: impl Fn(usize) + Copy + Sync,
) {
    let shift = kind as usize;
    let chunks = Chunks::new(len, size_of::<T>()).doubled();
    chain(chunks, initial, &|link| {
        let slots = Slots::new(Layout::new::<T>(), chunks.longest());
        let local = slots.start() as *mut T;
        vectorized(
            #[inline(always)]
            move || loop {
                let Range { start, end } = link.claim();
                if start == end {
                    return;
                }
                // SAFETY: `local` has a slot for each index of the chunk, which is not empty.
                let aggregate = unsafe { scan_into(local, start..end, get, op, prefetch) };
                let prefix = link.pass(|prefix| match prefix {
                    Some(prefix) => Some(op(prefix, aggregate)),
                    None => Some(aggregate),
                });
                if let (ScanKind::Exclusive, Some(prefix)) = (kind, prefix) {
                    put(start, prefix);
                }
                let first = start + shift;
                let mut slot = 0;
                while slot < end - first {
                    // SAFETY: `scan_into` filled every slot.
                    let total = unsafe { *local.add(slot) };
                    put(first + slot, if let Some(p) = prefix { op(p, total) } else { total });
                    slot += 1;
                }
            },
        );
    });
}

/// Writes the inclusive scan of a range that is not empty to `local`, and returns its last value.
#[inline(always)]
unsafe fn scan_into<T: Copy>(
    local: *mut T,
    Range { start, end }: Range<usize>,
    get: impl Fn(usize) -> T,
    op: impl Fn(T, T) -> T,
    prefetch: impl Fn(usize),
) -> T {
    let mut total = get(start);
    // SAFETY: the caller gives a slot for each index.
    unsafe { local.write(total) };
    let mut slot = 1;
    // About a cache line of items, for which one hint is enough.
    let line = if size_of::<T>() <= 4 { 16 } else { 8 };
    while const { size_of::<T>() <= 8 } && end - start - slot >= line {
        prefetch((start + slot).wrapping_add(AHEAD));
        // Scanning four items among themselves leaves one operation in four waiting on the total.
        for _ in 0..line / 4 {
            let one = get(start + slot);
            let two = op(one, get(start + slot + 1));
            let three = op(two, get(start + slot + 2));
            let four = op(three, get(start + slot + 3));
            let totals = [op(total, one), op(total, two), op(total, three), op(total, four)];
            // SAFETY: as above.
            unsafe { (local.add(slot) as *mut [T; 4]).write(totals) };
            total = totals[3];
            slot += 4;
        }
    }
    while slot < end - start {
        total = op(total, get(start + slot));
        // SAFETY: as above.
        unsafe { local.add(slot).write(total) };
        slot += 1;
    }
    total
}
