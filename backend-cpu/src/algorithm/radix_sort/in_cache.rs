//! Sorts a part that fits in the cache, on one thread.

use super::key::{Key, Order};
use super::part::Part;
use crate::algorithm::vectorized;

const MOST_DIGIT_BITS: u32 = 11;

/// With this many bits more than it takes to number the keys, one even key in 64 has a tie.
const SPARE_BITS: u32 = 6;

pub(super) fn sort<K: Key>(mut part: Part<K>, order: Order<K>) {
    let len_bits = part.len().ilog2();
    let two_digits = 2 * len_bits.min(MOST_DIGIT_BITS);
    let bits = match order.width() {
        all if all <= two_digits => all,
        _ => two_digits.min(len_bits + SPARE_BITS),
    };
    let (head, rest) = order.split(bits);
    // Copying first brings both sides into the cache in order, before passes write all over them.
    part.move_home();
    sort_by_two_digits(&mut part, head);
    part.move_home();
    if rest.width() > 0 {
        sort_ties(&part, head, rest);
    }
}

fn sort_by_two_digits<K: Key>(part: &mut Part<K>, order: Order<K>) {
    let (high, low) = order.split(order.width() / 2);
    let mut tables = vec![0; (1 << low.width()) + (1 << high.width())];
    let (low_table, high_table) = tables.split_at_mut(1 << low.width());
    count(part.keys(), order, low_table, high_table);
    for (digit, table) in [(low, low_table), (high, high_table)] {
        if table.contains(&part.len()) {
            continue;
        }
        table.iter_mut().fold(0, |place, count| place + std::mem::replace(count, place));
        // SAFETY: each digit has as many places as keys, and all items are moved.
        unsafe {
            part.scatter::<false>(0..part.len(), digit, table);
            part.flip();
        }
    }
}

fn count<K: Key>(keys: &[K], order: Order<K>, low: &mut [usize], high: &mut [usize]) {
    let low_bits = low.len().ilog2();
    vectorized(
        #[inline(always)]
        move || {
            for &key in keys {
                let digits = order.digit(key);
                low[digits & (low.len() - 1)] += 1;
                high[digits >> low_bits] += 1;
            }
        },
    );
}

/// Sorts by `rest` each run of keys that are equal under `head`.
fn sort_ties<K: Key>(part: &Part<K>, head: Order<K>, rest: Order<K>) {
    let mut start = 0;
    while let Some(skipped) = first_tie(&part.keys()[start..], head) {
        start += skipped;
        let keys = &part.keys()[start..];
        let rank = head.rank(keys[0]);
        let end = start + keys.iter().take_while(|&&key| head.rank(key) == rank).count();
        // SAFETY: no slice of the keys outlives this line.
        super::sort(unsafe { part.subpart(start..end) }, rest);
        start = end;
    }
}

fn first_tie<K: Key>(keys: &[K], order: Order<K>) -> Option<usize> {
    vectorized(
        #[inline(always)]
        move || {
            let mut ranks = keys.iter().map(|&key| order.rank(key));
            let mut last = ranks.next()?;
            ranks.position(|rank| rank == std::mem::replace(&mut last, rank))
        },
    )
}
