//! Scan in one trip through memory.
//!
//! Each chunk scans its items into a buffer that stays in the cache, receives the prefix of all
//! earlier chunks in its turn, and writes that prefix combined with each buffered value.
//! A thread writes one chunk while it reads its next, a strip of each at a time, so that its loads
//! and stores wait for memory together.
#![allow(unsafe_code)] // The buffer starts uninitialised.

use std::alloc::Layout;
use std::ops::Range;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;
use super::vector::vectorized;

const STRIP: usize = 64;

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
pub fn scan<T: Copy + Send>(
    len: usize,
    get: impl Fn(usize) -> T + Copy + Sync,
    initial: Option<T>,
    kind: ScanKind,
    op: impl Fn(T, T) -> T + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
) {
    let chunks = Chunks::new(len, size_of::<T>());
    chain(chunks, initial, &|mut link| {
        let slots = Slots::new(Layout::new::<T>(), chunks.longest());
        let buffer = slots.start() as *mut T;
        vectorized(
            #[inline(always)]
            move || {
                let (mut outputs, mut prefix) = (0..0, None);
                loop {
                    let inputs = link.claim();
                    let (mut aggregate, mut slot) = (None, 0);
                    while outputs.start + slot < outputs.end || inputs.start + slot < inputs.end {
                        // SAFETY: the buffer has a slot for each index of a chunk, and from `slot`
                        // on it holds what the last chunk left for `outputs`.
                        unsafe {
                            drain(buffer.add(slot), strip(&outputs, slot), prefix, op, put);
                            fill(buffer.add(slot), strip(&inputs, slot), &mut aggregate, get, op);
                        }
                        slot += STRIP;
                    }
                    let Some(aggregate) = aggregate else { return };
                    prefix = link.pass(|prefix| Some(after(prefix, aggregate, op)));
                    outputs = inputs;
                    if let ScanKind::Exclusive = kind {
                        if let Some(prefix) = prefix {
                            put(outputs.start, prefix);
                        }
                        outputs.start += 1;
                    }
                }
            },
        );
    });
}

/// The first index and the length of the strip at `slot` of a chunk.
#[inline(always)]
fn strip(chunk: &Range<usize>, slot: usize) -> (usize, usize) {
    let start = chunk.start + slot;
    (start, chunk.end.saturating_sub(start).min(STRIP))
}

#[inline(always)]
fn after<T>(prefix: Option<T>, item: T, op: impl Fn(T, T) -> T) -> T {
    if let Some(prefix) = prefix { op(prefix, item) } else { item }
}

/// Writes a strip of outputs from as many filled slots.
#[inline(always)]
unsafe fn drain<T: Copy>(
    slots: *const T,
    (start, len): (usize, usize),
    prefix: Option<T>,
    op: impl Fn(T, T) -> T + Copy,
    put: impl Fn(usize, T),
) {
    let mut slot = 0;
    while slot < len {
        // SAFETY: the caller gives `len` filled slots.
        put(start + slot, after(prefix, unsafe { *slots.add(slot) }, op));
        slot += 1;
    }
}

/// Fills slots with the running totals of a strip of inputs, continuing from `total`.
#[inline(always)]
unsafe fn fill<T: Copy>(
    slots: *mut T,
    (start, len): (usize, usize),
    total: &mut Option<T>,
    get: impl Fn(usize) -> T,
    op: impl Fn(T, T) -> T + Copy,
) {
    let mut slot = 0;
    // Scanning four items among themselves leaves one operation in four waiting on the total.
    if const { size_of::<T>() <= 8 }
        && let Some(sum) = total
    {
        while len - slot >= 4 {
            let one = get(start + slot);
            let two = op(one, get(start + slot + 1));
            let three = op(two, get(start + slot + 2));
            let four = op(three, get(start + slot + 3));
            let sums = [op(*sum, one), op(*sum, two), op(*sum, three), op(*sum, four)];
            // SAFETY: the caller gives `len` slots.
            unsafe { (slots.add(slot) as *mut [T; 4]).write(sums) };
            *sum = sums[3];
            slot += 4;
        }
    }
    while slot < len {
        let sum = after(*total, get(start + slot), op);
        // SAFETY: as above.
        unsafe { slots.add(slot).write(sum) };
        *total = Some(sum);
        slot += 1;
    }
}
