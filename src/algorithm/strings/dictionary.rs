//! Numbers distinct strings in their order. A hash table finds them, so only those are sorted.

use std::hash::{BuildHasher, RandomState};

use super::Strings;
use crate::{
    Result,
    algorithm::sort::wide::check_count,
    buffer::DeviceVec,
    function,
    item::Index,
    iterator::{Columns, DeviceIterator, IndexedIterator},
    op,
    op::{Shared, rust},
};

/// Strings as numbers that order as they do. See [`Strings::dictionary`].
#[derive(Debug)]
pub struct Dictionary<J: Index> {
    /// For each string, its place among the distinct ones.
    pub codes: DeviceVec<u32>,
    /// The bytes of the distinct strings, in order.
    pub text: DeviceVec<u8>,
    /// Their offsets, which start at zero.
    pub offsets: DeviceVec<J>,
}

/// Marks a slot that no string has.
const FREE: u32 = u32::MAX;

/// The row that stands for all those with the string of `row`: the first to take a slot for it.
#[function]
fn representative(
    slots: &[Shared<u32>],
    seed: u64,
    text: &[u8],
    offsets: &[usize],
    row: u32,
) -> u32 {
    let own = &text[offsets[row as usize]..offsets[row as usize + 1]];
    let mut hash = seed;
    for &byte in own {
        hash = (hash ^ byte as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }
    let mut at = (rust::hash_of(hash, seed) >> (slots.len().leading_zeros() + 1)) as usize;
    loop {
        let mut other = slots[at].load();
        if other == FREE {
            other = slots[at].compare_exchange(FREE, row);
        }
        if other == FREE {
            return row;
        }
        if &text[offsets[other as usize]..offsets[other as usize + 1]] == own {
            return other;
        }
        at = (at + 1) & (slots.len() - 1);
    }
}

impl<J: Index, O: IndexedIterator<Item = J>> Strings<'_, O> {
    /// The distinct strings in order, and for each string its place among them: a key to group it by,
    /// alone or with other columns. It waits for their number.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (text, offsets) = (device.upload(b"pearfigpear")?, device.upload(&[0i32, 4, 7, 11])?);
    /// let (fruits, weights) = (text.strings(&offsets).dictionary()?, device.upload(&[1, 2, 3])?);
    /// let (_, sums) = fruits.codes.iter().zip(weights.iter()).group_by_key().sum().collect()?;
    /// assert_eq!((fruits.text.to_vec()?, sums.to_vec()?), (b"figpear".to_vec(), vec![2, 4]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(
        alias = "dictionary_encode",
        alias = "factorize",
        alias = "distinct",
        alias = "group_by_key"
    )]
    #[anywarp_macros::call]
    pub fn dictionary(&self) -> Result<Dictionary<J>> {
        /// These rows go first, so that the rest seldom meet at a free slot for a frequent string.
        const LEADERS: u32 = 2048;
        let (text, stream) = (self.text, self.text.stream());
        check_count(self.bounds.offsets.max_len()?)?;
        let offsets = self.checked_indices()?.into_vec()?;
        let len = offsets.len().saturating_sub(1);
        let mut slots = stream.filled((len + len / 2 + 2).next_power_of_two(), FREE)?;
        let (mut codes, seed) =
            (DeviceVec::unwritten(stream, len)?, RandomState::new().hash_one(len));
        let rows = stream.range(0..len as u32);
        for part in [LEADERS.min(len as u32) as usize, len] {
            let find = op!(|row: u32| representative(&mut slots, seed, &text, &offsets, row));
            (&rows).take(part).map(find).write_to(&mut codes)?;
        }
        let chosen = rows.filter(op!(|row: u32| codes[row as usize] == row)).collect()?;
        drop(offsets);

        let (unsorted, ends) = self.collect_rows(chosen.iter())?;
        let distinct = unsorted.strings(&ends);
        let order = distinct.argsort().collect::<u32>()?;
        // The table has done its work, and has room for the code of each chosen row.
        let ranks = order.iter().enumerate();
        ranks.for_each(op!(
            |(rank, k): (usize, u32)| slots[chosen[k as usize] as usize] = rank as u32
        ))?;
        codes.map_in_place(op!(|row: u32| slots[row as usize]))?;
        let (text, offsets) = distinct.collect_rows(order.iter())?;
        Ok(Dictionary { codes, text, offsets })
    }
}
