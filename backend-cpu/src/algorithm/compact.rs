//! Stable compaction in one trip through memory.
//!
//! Each chunk packs its survivors into a buffer that stays in the cache, learns in its turn how many
//! came before, and writes them out. By then every earlier chunk has read all its input, so the
//! output may overwrite the input.
#![allow(unsafe_code)] // The buffer starts uninitialised.

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;
use super::vector::vectorized;

/// Gives `put` the items for which `get` gives `Some`, numbered in order, and returns their count.
///
/// `put(j, _)` runs only after `get(0)` to `get(j)` have.
pub fn compact<T: Copy>(
    len: usize,
    get: impl Fn(usize) -> Option<T> + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
) -> usize {
    let chunks = Chunks::new(len, size_of::<T>());
    chain(chunks, 0, &|link| {
        let slots = Slots::new(Layout::new::<T>(), chunks.longest());
        let packed = slots.start() as *mut MaybeUninit<T>;
        vectorized(
            #[inline(always)]
            move || loop {
                let Range { start, end } = link.claim();
                if start == end {
                    return;
                }
                let (mut index, mut kept) = (start, 0);
                while index < end {
                    // Storing in either case leaves no branch to mispredict.
                    let (item, step) = match get(index) {
                        Some(item) => (MaybeUninit::new(item), 1),
                        None => (MaybeUninit::uninit(), 0),
                    };
                    // SAFETY: there is a slot for each index, and `kept <= index - start`.
                    unsafe { packed.add(kept).write(item) };
                    kept += step;
                    index += 1;
                }
                let first = link.pass(|before| before + kept);
                let mut slot = 0;
                while slot < kept {
                    // SAFETY: the first `kept` slots hold items.
                    put(first + slot, unsafe { (*packed.add(slot)).assume_init() });
                    slot += 1;
                }
            },
        );
    })
}
