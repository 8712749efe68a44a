//! The first `k` items of a sort, without sorting the rest.
//!
//! | `k` | Input | Method |
//! |---|---|---|
//! | Up to 256 | Short rows, many rows, or any segments | [`segments`]: a warp for each few |
//! | Up to 1024 | One sequence, or a few long rows | [`rows`]: blocks for each |
//! | More | One sequence, or rows | [`chunks`]: a sort of the chunks that can hold them |

pub(crate) mod chunks;
pub(crate) mod rows;
pub(crate) mod segments;

use std::ops::Range;

use crate::{
    codegen::Source,
    item::{
        Index, Param, SortKey,
        key::{bits_of, compare, declare_radix_key},
    },
    iterator::DeviceIterator,
    raw::{Host, Reader},
};

/// Whether every method can take such items. Each reads some twice.
const fn is_narrow<I: DeviceIterator>() -> bool {
    size_of::<I::Item>() <= 16 && !I::Raw::WRITES
}

/// Whether a code and an index of type `J` fit the word of `kernels/device/top_k/words.h` too.
fn fits_word<I: DeviceIterator<Item: SortKey>, J: Index>() -> bool {
    is_narrow::<I>() && bits_of::<I::Item>() as usize + 8 * size_of::<J>() <= 128
}

/// The C++ type of the order of `K`.
fn declare_order<K: SortKey>(source: &mut Source) -> String {
    format!("sort::WholeKey<{}>", declare_radix_key::<K>(source))
}

/// On the host, the best `k` keys so far and their indices, among some others.
struct Best<K> {
    k: usize,
    descending: bool,
    entries: Vec<(usize, K)>,
}

impl<K: SortKey> Best<K> {
    fn new(k: usize, descending: bool) -> Self {
        Self { k, descending, entries: Vec::new() }
    }

    /// Starts again, with the items of `range`.
    #[inline]
    fn find(&mut self, host: Host, input: &impl Reader<Item = K>, range: Range<usize>) {
        // More would mean fewer trims, and a threshold that lags.
        let spare = 3 * self.k;
        let (k, mut items) = (self.k, range.map(|i| (i, host.item(input, i))));
        self.entries.clear();
        self.entries.extend(items.by_ref().take(k + spare));
        while self.entries.len() == k + spare {
            self.trim();
            let last = self.entries[k - 1].1;
            if self.descending {
                self.entries
                    .extend(items.by_ref().filter(|it| compare(&it.1, &last).is_gt()).take(spare));
            } else {
                self.entries
                    .extend(items.by_ref().filter(|it| compare(&it.1, &last).is_lt()).take(spare));
            }
        }
    }

    fn by_rank(&self) -> impl Fn(&(usize, K), &(usize, K)) -> std::cmp::Ordering + use<K> {
        let descending = self.descending;
        move |a, b| {
            let by_key = compare(&a.1, &b.1);
            if descending { by_key.reverse() } else { by_key }.then(a.0.cmp(&b.0))
        }
    }

    /// Keeps `k`, with the worst of them last.
    fn trim(&mut self) {
        if self.entries.len() > self.k {
            let by_rank = self.by_rank();
            self.entries.select_nth_unstable_by(self.k - 1, by_rank);
            self.entries.truncate(self.k);
        }
    }

    /// The results in order, with indices that count from `begin`.
    fn results<J: Index>(&mut self, begin: usize) -> impl Iterator<Item = (J, K)> {
        self.trim();
        let by_rank = self.by_rank();
        self.entries.sort_unstable_by(by_rank);
        self.entries.iter().map(move |&(index, key)| (J::from_index(index - begin), key))
    }
}
