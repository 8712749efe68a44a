//! Stable compaction in one trip through memory.
//!
//! Each chunk packs its survivors into a buffer that stays in the cache, learns in its turn how many
//! came before, and writes them out. By then every earlier chunk has read all its input, so the
//! output may overwrite the input.
#![allow(unsafe_code)] // The buffer starts uninitialised.

use std::alloc::Layout;
use std::array::from_fn;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::chain::chain;
use super::schedule::Chunks;
use super::slots::Slots;
use super::vector::vectorized;

/// Gives `put` each item for which `get` gives a way, with that way and its rank there, and returns how
/// many each way has. `put(_, j, _)` runs only after `get(0)` to `get(j)` have.
///
/// `IN_PLACE` says that the first way is the input. A chunk whose items would all stay is then not
/// written, and so `get` may also read the item before its own.
pub fn compact<T: Copy, const WAYS: usize, const IN_PLACE: bool>(
    len: usize,
    get: impl Fn(usize) -> Option<(usize, T)> + Copy + Sync,
    put: impl Fn(usize, usize, T) + Copy + Sync,
) -> [usize; WAYS] {
    let chunks = Chunks::new(len, size_of::<T>());
    chain(chunks, [0; WAYS], &|link| {
        let (slots, room) =
            (Slots::new(Layout::new::<[T; WAYS]>(), chunks.longest()), chunks.longest());
        let packed = slots.start() as *mut MaybeUninit<T>;
        vectorized(
            #[inline(always)]
            move || loop {
                let Range { start, end } = link.claim();
                if start == end {
                    return;
                }
                let (mut index, mut kept) = (start, [0; WAYS]);
                while index < end {
                    // Storing in every case leaves no branch to mispredict.
                    let (chosen, item) = match get(index) {
                        Some((way, item)) => (way, MaybeUninit::new(item)),
                        None => (WAYS, MaybeUninit::uninit()),
                    };
                    let mut way = 0;
                    while way < WAYS {
                        // SAFETY: each way has a slot for each index, and `kept <= index - start`.
                        unsafe { packed.add(way * room + kept[way]).write(item) };
                        kept[way] += usize::from(way == chosen);
                        way += 1;
                    }
                    index += 1;
                }
                let first = link.pass(move |before| from_fn(|way| before[way] + kept[way]));
                if IN_PLACE && first[0] + kept[0] == end {
                    continue;
                }
                for way in 0..WAYS {
                    let mut slot = 0;
                    while slot < kept[way] {
                        // SAFETY: the first `kept` slots hold items.
                        let item = unsafe { (*packed.add(way * room + slot)).assume_init() };
                        put(way, first[way] + slot, item);
                        slot += 1;
                    }
                }
            },
        );
    })
}
