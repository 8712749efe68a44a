//! Merges of sorted inputs, and what is built on them.
//!
//! The first `count` items of a merge are a prefix of each input, and a binary search finds how long
//! each is. So a merge splits into chunks that need nothing from each other. Whatever a comparator
//! says, nothing here asks for an index outside its input.

mod quick;
mod set;
mod sort;

use std::hint::select_unpredictable;
use std::ops::Range;

pub use set::{Keep, set_operation};
pub use sort::sort_by;

use super::schedule::Chunks;

/// The items that `get` gives for `start..end`.
#[derive(Clone, Copy)]
pub struct Run<Get> {
    start: usize,
    end: usize,
    get: Get,
}

impl<T, Get: Fn(usize) -> T + Copy> Run<Get> {
    /// The items that `get` gives for `0..len`. It may be asked for any of them several times.
    pub fn new(len: usize, get: Get) -> Self {
        Self { start: 0, end: len, get }
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.end - self.start
    }

    #[inline(always)]
    fn at(&self, index: usize) -> T {
        (self.get)(self.start + index)
    }

    #[inline(always)]
    fn part(self, start: usize, end: usize) -> Self {
        Self { start: self.start + start, end: self.start + end, get: self.get }
    }
}

/// The first index of `range` for which `holds` is false, or its end. Those for which it is true
/// come first.
#[inline(always)]
pub fn partition_point(range: Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    let (mut low, mut len) = (range.start, range.end - range.start);
    // The number of steps does not depend on the answers, which leaves nothing to mispredict.
    while len > 1 {
        let half = len / 2;
        low = select_unpredictable(holds(low + half), low + half, low);
        len -= half;
    }
    low + usize::from(len == 1 && holds(low))
}

/// Whether no item of `run` is less than the one before it.
pub fn is_sorted<T>(
    run: Run<impl Fn(usize) -> T + Copy + Sync>,
    less: impl Fn(T, T) -> bool + Copy + Sync,
) -> bool {
    let descends = move |i| u8::from(less(run.at(i + 1), run.at(i)));
    super::reduce::<_, true>(run.len().saturating_sub(1), descends, |a, b| a | b).unwrap_or(0) == 0
}

/// Gives `put` the stable merge of two runs.
pub fn merge<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy + Sync>,
    right: Run<impl Fn(usize) -> T + Copy + Sync>,
    less: impl Fn(T, T) -> bool + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
) {
    let count = left.len() + right.len();
    Chunks::new(count, size_of::<T>()).for_each(&|_, Range { start, end }| {
        let from = merge_path(left, right, start, less);
        let to = after(from, merge_path(left, right, end, less), end - start);
        merge_into(left.part(from, to), right.part(start - from, end - to), less, start, put);
    });
}

/// How many of a merge's first `count` items come from `left`.
fn merge_path<T>(
    left: Run<impl Fn(usize) -> T + Copy>,
    right: Run<impl Fn(usize) -> T + Copy>,
    count: usize,
    less: impl Fn(T, T) -> bool,
) -> usize {
    let possible = count.saturating_sub(right.len())..count.min(left.len());
    partition_point(possible, |index| !less(right.at(count - 1 - index), left.at(index)))
}

/// Moves a cut that is `distance` items after `previous` so that the two do not cross, as they can
/// if the comparator is no order. Both runs have enough items for the result.
fn after(previous: usize, cut: usize, distance: usize) -> usize {
    cut.clamp(previous, previous + distance)
}

/// Fills the places from `first` on with the items of two runs, each of which ends up in one.
#[inline(always)]
fn merge_into<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy>,
    right: Run<impl Fn(usize) -> T + Copy>,
    less: impl Fn(T, T) -> bool,
    first: usize,
    put: impl Fn(usize, T),
) {
    let (mut l, mut r, mut l_end, mut r_end) = (0, 0, left.len(), right.len());
    // Each step waits for the one before, so working from both ends doubles the speed. Neither end
    // can leave a run in this many steps.
    let mut steps = if l_end < r_end { l_end } else { r_end };
    while steps > 0 {
        let (a, b) = (left.at(l), right.at(r));
        let overtakes = less(b, a);
        put(first + l + r, select(overtakes, b, a));
        (l, r) = (l + usize::from(!overtakes), r + usize::from(overtakes));

        let (a, b) = (left.at(l_end - 1), right.at(r_end - 1));
        let overtakes = less(b, a);
        put(first + l_end + r_end - 1, select(overtakes, a, b));
        (l_end, r_end) = (l_end - usize::from(overtakes), r_end - usize::from(!overtakes));
        steps -= 1;
    }
    if l > l_end || r > r_end {
        // The ends have crossed, so the comparator is no order.
        (l, r, l_end, r_end) = (0, 0, left.len(), right.len());
    }
    while l < l_end && r < r_end {
        let (a, b) = (left.at(l), right.at(r));
        let overtakes = less(b, a);
        put(first + l + r, if overtakes { b } else { a });
        (l, r) = (l + usize::from(!overtakes), r + usize::from(overtakes));
    }
    while l < l_end {
        put(first + l + r, left.at(l));
        l += 1;
    }
    while r < r_end {
        put(first + l + r, right.at(r));
        r += 1;
    }
}

/// Chooses without a branch, unless moving both items would cost more than a wrong guess.
#[inline(always)]
fn select<T>(condition: bool, yes: T, no: T) -> T {
    match size_of::<T>() {
        ..=16 => select_unpredictable(condition, yes, no),
        _ if condition => yes,
        _ => no,
    }
}
