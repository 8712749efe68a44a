//! Sorts a few items without branches: an item's place is the number of those that go before it.

use super::key::{Key, Order};
use super::part::Part;
use crate::algorithm::vectorized;

/// Up to here, comparing all pairs is faster than counting digits.
pub(super) const MOST: usize = 32;

#[inline(always)]
pub(super) fn sort<K: Key>(part: Part<K>, order: Order<K>) {
    match part.len() {
        _ if order.width() == 0 => part.go_home(),
        ..=1 => part.go_home(),
        2 => sort_up_to::<K, 2>(part, order, 2),
        3 => sort_up_to::<K, 3>(part, order, 3),
        4 => sort_up_to::<K, 4>(part, order, 4),
        len @ ..=8 => in_vectors::<K, 8>(part, order, len),
        len @ ..=16 => in_vectors::<K, 16>(part, order, len),
        len => in_vectors::<K, MOST>(part, order, len),
    }
}

fn in_vectors<K: Key, const N: usize>(part: Part<K>, order: Order<K>, len: usize) {
    vectorized(
        #[inline(always)]
        move || sort_up_to::<K, N>(part, order, len),
    );
}

#[inline(always)]
fn sort_up_to<K: Key, const N: usize>(part: Part<K>, order: Order<K>, len: usize) {
    // The lanes past the end repeat the last key, and their places are not used.
    let keys: [K; N] = std::array::from_fn(|lane| part.keys()[lane.min(len - 1)]);
    let (mut ranks, mut places) = (keys, [0u32; N]);
    ranks.iter_mut().for_each(|key| *key = order.rank(*key));
    for (index, &rank) in (0..).zip(&ranks[..len]) {
        for ((lane, place), &other) in (0i32..).zip(&mut places).zip(&ranks) {
            *place += u32::from((rank < other) | ((rank == other) & (index < lane)));
        }
    }
    // SAFETY: ranks and indices order the items totally, so each has a place of its own.
    unsafe { part.place_at_home(&keys[..len], &places[..len]) }
}
