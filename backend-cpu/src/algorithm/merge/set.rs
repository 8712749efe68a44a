//! Set operations on two sorted inputs: a merge that drops some of its items.
//!
//! Inputs may repeat items. The `n`th copy on the left is matched with the `n`th on the right, if
//! there is one. Chunks are cut so that no such pair is parted.

use super::{Run, merge_path, partition_point, select};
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
        let mut kept = Vec::new();
        loop {
            let chunk = link.claim();
            if chunk.is_empty() {
                return;
            }
            let [from, to] = [chunk.start, chunk.end].map(|count| cut(left, right, count, less));
            // The cuts are further apart, or cross, only if the inputs are not sorted.
            let [l, r] =
                [0, 1].map(|side| to[side].clamp(from[side], from[side] + chunk.len() + 1));
            let count =
                choose(left.part(from[0], l), right.part(from[1], r), keep, less, &mut kept);
            let first = link.pass(|before| before + count);
            kept[..count].iter().enumerate().for_each(|(index, &item)| put(first + index, item));
        }
    })
}

/// How many items of each run lie before a cut that follows about `count` in all.
fn cut<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy>,
    right: Run<impl Fn(usize) -> T + Copy>,
    count: usize,
    less: impl Fn(T, T) -> bool + Copy,
) -> [usize; 2] {
    let l = merge_path(left, right, count, less);
    let r = count - l;
    if count == 0 || count == left.len() + right.len() {
        return [l, r];
    }
    let is_right = l == left.len() || (r < right.len() && less(right.at(r), left.at(l)));
    let next = if is_right { right.at(r) } else { left.at(l) };
    // The merge has all the left copies of `next` first. This cut takes them in pairs.
    let l_start = partition_point(0..l, |index| less(left.at(index), next));
    let r_start = partition_point(0..r, |index| less(right.at(index), next));
    let lefts = partition_point(l..left.len(), |index| !less(next, left.at(index))) - l_start;
    let rights = partition_point(r..right.len(), |index| !less(next, right.at(index))) - r_start;
    let copies = count - l_start - r_start;
    let taken = |own: usize, other: usize| (copies / 2).max(copies.saturating_sub(other)).min(own);
    [l_start + taken(lefts, rights), r_start + taken(rights, lefts)]
}

/// Puts the items that `keep` names at the start of `kept`, and returns their number.
#[inline(always)]
fn choose<T: Copy>(
    left: Run<impl Fn(usize) -> T + Copy>,
    right: Run<impl Fn(usize) -> T + Copy>,
    keep: Keep,
    less: impl Fn(T, T) -> bool + Copy,
    kept: &mut Vec<T>,
) -> usize {
    let len = left.len() + right.len();
    if kept.len() < len {
        kept.resize(len, if left.len() > 0 { left.at(0) } else { right.at(0) });
    }
    let kinds = [keep.matched_left, keep.lone_left, keep.lone_right, false].map(usize::from);
    let (kept, mut count, mut l, mut r) = (&mut kept[..], 0, 0, 0);
    while l < left.len() && r < right.len() {
        let (a, b) = (left.at(l), right.at(r));
        let (is_left, is_right) = (less(a, b), less(b, a));
        kept[count] = select(is_right, b, a);
        count += kinds[usize::from(is_left) + 2 * usize::from(is_right)];
        (l, r) = (l + usize::from(is_left | !is_right), r + usize::from(!is_left));
    }
    while keep.lone_left && l < left.len() {
        (kept[count], count, l) = (left.at(l), count + 1, l + 1);
    }
    while keep.lone_right && r < right.len() {
        (kept[count], count, r) = (right.at(r), count + 1, r + 1);
    }
    count
}
