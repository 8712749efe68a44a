//! Work on each index by itself.
#![allow(unsafe_code)] // `copy_bytes` works on raw memory.

use std::ops::Range;

use super::schedule::Chunks;
use super::vector::{AHEAD, vectorized};

/// Calls `body` on ranges that cover `0..len` once, in parallel.
pub fn for_each_chunk(len: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    Chunks::new(len, size_of::<u32>()).for_each(&|_, range| body(range));
}

/// Calls `body` once with each of `0..len`, in parallel.
pub fn for_each(len: usize, body: impl Fn(usize) + Copy + Sync) {
    for_each_chunk(len, &|Range { start, end }| {
        vectorized(
            #[inline(always)]
            move || {
                let mut index = start;
                while index < end {
                    body(index);
                    index += 1;
                }
            },
        );
    });
}

/// Gives `put` each of `get(0)`, `get(1)`, … in parallel, where the two may use the same memory.
///
/// A batch of items is read before any is written, so that the loops vectorise although their
/// pointers are equal. Such bursts hide the stream from some processors, so `prefetch` is told of
/// indices that will soon be read.
pub fn update<T: Copy>(
    len: usize,
    get: impl Fn(usize) -> T + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
    prefetch: impl Fn(usize) + Copy + Sync,
) {
    const BATCH: usize = 16;
    for_each_chunk(len, &|Range { mut start, end }| {
        vectorized(
            #[inline(always)]
            move || {
                while end - start >= BATCH {
                    prefetch(start.wrapping_add(AHEAD));
                    let (mut batch, mut k) = ([get(start); BATCH], 1);
                    while k < BATCH {
                        batch[k] = get(start + k);
                        k += 1;
                    }
                    k = 0;
                    while k < BATCH {
                        put(start + k, batch[k]);
                        k += 1;
                    }
                    start += BATCH;
                }
                while start < end {
                    put(start, get(start));
                    start += 1;
                }
            },
        );
    });
}

/// Copies `bytes` bytes in parallel.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    const WORD: usize = size_of::<u32>();
    const SHORT: usize = 1 << 16;
    if bytes <= SHORT {
        // SAFETY: the same contract.
        return unsafe { std::ptr::copy_nonoverlapping(from, to, bytes) };
    }
    let (from, to) = (from.expose_provenance(), to.expose_provenance());
    for_each_chunk(bytes.div_ceil(WORD), &|words| {
        let (start, end) = (words.start * WORD, bytes.min(words.end * WORD));
        let from = std::ptr::with_exposed_provenance::<u8>(from + start);
        let to = std::ptr::with_exposed_provenance_mut(to + start);
        // SAFETY: a part of the caller's two regions that no other chunk touches.
        unsafe { std::ptr::copy_nonoverlapping(from, to, end - start) };
    });
}
