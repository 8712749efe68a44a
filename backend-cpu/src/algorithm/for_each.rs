//! Work on each index by itself.
#![allow(unsafe_code)] // `copy_bytes` works on raw memory.

use std::ops::Range;

use super::schedule::Chunks;
use super::vector::vectorized;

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

/// Copies `bytes` bytes in parallel.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    const WORD: usize = size_of::<u32>();
    let (from, to) = (from.expose_provenance(), to.expose_provenance());
    for_each_chunk(bytes.div_ceil(WORD), &|words| {
        let (start, end) = (words.start * WORD, bytes.min(words.end * WORD));
        let from = std::ptr::with_exposed_provenance::<u8>(from + start);
        let to = std::ptr::with_exposed_provenance_mut(to + start);
        // SAFETY: a part of the caller's two regions that no other chunk touches.
        unsafe { std::ptr::copy_nonoverlapping(from, to, end - start) };
    });
}
