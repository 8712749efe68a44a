//! Sorts a few items without branches: an item's place is the number of those that go before it.

use super::key::{Key, Order};
use super::part::Part;
use crate::algorithm::vectorized;

/// Up to here, comparing all pairs is faster than counting digits.
pub(super) const MOST: usize = 64;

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
        len @ ..=32 => in_vectors::<K, 32>(part, order, len),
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
    // No rank is above those of the lanes past the end.
    let (mut keys, mut ranks) = ([K::zero(); N], [K::max_value(); N]);
    for (index, &key) in part.keys()[..len].iter().enumerate() {
        (keys[index], ranks[index]) = (key, order.rank(key));
    }
    let (mut places, mut ties) = ([0u32; N], [0u8; N]);
    for index in 0..len {
        let mut lower = 0u32;
        for &other in &ranks {
            lower += u32::from(other < ranks[index]);
        }
        let earlier = &mut ties[lower as usize % N];
        places[index] = lower + u32::from(*earlier);
        *earlier += 1;
    }
    // SAFETY: equal ranks take the places after the lower ones in turn, so each has its own.
    unsafe { part.place_at_home(&keys[..len], &places[..len]) }
}
