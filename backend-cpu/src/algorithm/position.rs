//! Finds the first index that passes a test.
//!
//! The search covers windows that grow fourfold, so its cost follows the answer, not the length.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::for_each::for_each_chunk;
use super::vector::vectorized;

const FIRST_WINDOW: usize = 1 << 15;
const FIRST_BATCH: usize = 4;
const LONGEST_BATCH: usize = 1024;

/// The lowest index in `0..len` for which `test` holds. `test` may run twice for an index, and for some
/// beyond the answer.
pub fn position(len: usize, test: impl Fn(usize) -> bool + Copy + Sync) -> Option<usize> {
    first_match(len, &move |Range { mut start, end }| {
        vectorized(
            #[inline(always)]
            move || {
                // A loop that never leaves early vectorises, so each batch is tested whole.
                let mut batch = FIRST_BATCH;
                while start < end {
                    let (stop, mut index, mut is_found) = (end.min(start + batch), start, false);
                    while index < stop {
                        is_found |= test(index);
                        index += 1;
                    }
                    if is_found && let Some(index) = (start..stop).find(|&index| test(index)) {
                        return Some(index);
                    }
                    (start, batch) = (stop, LONGEST_BATCH.min(8 * batch));
                }
                None
            },
        )
    })
}

fn first_match(
    len: usize,
    search: &(dyn Fn(Range<usize>) -> Option<usize> + Sync),
) -> Option<usize> {
    let mut lowest = AtomicUsize::new(len);
    let mut searched = 0;
    while searched < *lowest.get_mut() {
        let window = searched.saturating_mul(3).max(FIRST_WINDOW).min(len - searched);
        for_each_chunk(window, &|chunk| {
            let range = searched + chunk.start..searched + chunk.end;
            if range.start < lowest.load(Ordering::Relaxed)
                && let Some(index) = search(range)
            {
                lowest.fetch_min(index, Ordering::Relaxed);
            }
        });
        searched += window;
    }
    Some(lowest.into_inner()).filter(|&index| index < len)
}
