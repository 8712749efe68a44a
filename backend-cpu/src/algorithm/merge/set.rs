//! Set operations on two sorted inputs: a merge that drops some of its items.
//!
//! Inputs may repeat items. The `n`th copy on the left is matched with the `n`th on the right, if
//! there is one. The merge puts all the left copies first, so a chunk only has to know the surplus
//! of left copies so far.

use std::ops::Range;

use super::{Run, merge_path, partition_point};
use crate::algorithm::{chain::chain, schedule::Chunks};

/// Which items an operation keeps. Matched right items never are.
#[derive(Clone, Copy, Debug)]
pub struct Keep {
    /// Left items that are matched on the right.
    pub matched_left: bool,
    /// Left items that are not.
    pub lone_left: bool,
    /// Right items that are not matched on the left.
    pub lone_right: bool,
}

/// Gives `put` the items that `keep` names, numbered in order, and returns their count.
pub fn set_operation<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy + Sync>,
    right: Run<impl Fn(usize) -> T + Copy + Sync>,
    keep: Keep,
    less: impl Fn(T, T) -> bool + Copy + Sync,
    put: impl Fn(usize, T) + Copy + Sync,
) -> usize {
    let chunks = Chunks::new(left.len() + right.len(), size_of::<T>());
    chain(chunks, 0, &|link| {
        let mut kept = Vec::with_capacity(chunks.longest());
        loop {
            let chunk = link.claim();
            if chunk.is_empty() {
                return;
            }
            choose(left, right, chunk, keep, less, &mut kept);
            let first = link.pass(|before| before + kept.len());
            kept.drain(..).enumerate().for_each(|(index, item)| put(first + index, item));
        }
    })
}

/// Adds to `kept` those of the merge's items `start..end` that `keep` names.
fn choose<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy>,
    right: Run<impl Fn(usize) -> T + Copy>,
    Range { start, end }: Range<usize>,
    keep: Keep,
    less: impl Fn(T, T) -> bool + Copy,
    kept: &mut Vec<T>,
) {
    let mut l = merge_path(left, right, start, less);
    let mut r = start - l;
    let (mut previous, mut surplus) = (None, 0);
    while l + r < end {
        let is_right = l == left.len() || (r < right.len() && less(right.at(r), left.at(l)));
        let item = if is_right { right.at(r) } else { left.at(l) };
        match previous.replace(item) {
            Some(previous) if less(previous, item) => surplus = 0,
            Some(_) => {}
            None => {
                let lefts = l - partition_point(0..l, |index| less(left.at(index), item));
                let rights = r - partition_point(0..r, |index| less(right.at(index), item));
                surplus = lefts as isize - rights as isize;
            }
        }
        let partner = r.wrapping_add_signed(surplus);
        let keeps = match is_right {
            true => surplus <= 0 && keep.lone_right,
            false if partner < right.len() && !less(item, right.at(partner)) => keep.matched_left,
            false => keep.lone_left,
        };
        if keeps {
            kept.push(item);
        }
        surplus += if is_right { -1 } else { 1 };
        (l, r) = (l + usize::from(!is_right), r + usize::from(is_right));
    }
}
