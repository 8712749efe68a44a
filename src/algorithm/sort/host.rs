//! Sorting on `cpu`.
//!
//! A column of numbers, with at most one column of values, goes straight to the host's radix sort. Any
//! other rows stay put while their indices are sorted, and then move once.
#![allow(unsafe_code)] // The host's sort takes columns as bytes.

use std::{ops::Range, ptr};

use anywarp_core::Address;
use anywarp_cpu::algorithm::{self as cpu, KeyKind, RadixSort, Words};

use super::{
    job::are_bare_floats,
    order::Order,
    rows::{Key, Rows},
    wide_keys::{KeyPart, parts_of},
};
use crate::{
    item::{KeyField, SortKey, key::sole_field},
    raw::{Column, Extent, Host, Length, RawRange, RawSlice, Reader},
    runtime::Arena,
};

fn radix_sort(field: KeyField, order: Order, value_bytes: usize) -> RadixSort {
    let bits = order.begin..(order.begin + order.width).min(field.bits);
    let descending = order.descending != 0;
    RadixSort { key_bytes: field.bytes, kind: field.kind, descending, bits, value_bytes }
}

/// The key's field, if it is one number. A `bool` has to be read first.
fn number<K: SortKey>() -> Option<KeyField> {
    sole_field::<K>().filter(|field| field.bits > 1)
}

/// The sort that takes `rows` as they lie, if there is one.
fn direct<R: Rows<Keys: Reader<Item: SortKey>>>(rows: &R, order: Order) -> Option<RadixSort> {
    let mut field = number::<Key<R>>()?;
    if let (KeyKind::Float { mantissa_bits }, true) = (field.kind, are_bare_floats::<R>()) {
        field.kind = KeyKind::FloatBits { mantissa_bits };
    }
    match rows.columns()[..] {
        [_] => Some(radix_sort(field, order, 0)),
        [_, values] => Some(radix_sort(field, order, values.bytes)),
        _ => None,
    }
}

/// The scratch of a sort through indices.
pub(super) struct Indirect {
    indices: RawSlice<usize>,
    /// The sort's own, and later one column.
    spare: Address,
}

impl Indirect {
    /// A word, and a copy of a word and an index; or a copy of an index and a narrow key.
    const SORT_BYTES: usize = 24;

    pub fn new(len: usize, arena: &mut Arena) -> Self {
        let indices = RawSlice::new(arena.take(len * size_of::<usize>()), Length::exact(len));
        Self { indices, spare: arena.take(len * Self::SORT_BYTES) }
    }

    /// The indices of a stable sort of `keys`.
    pub fn sort(&self, host: Host, keys: &dyn Words, descending: bool) -> RawSlice<usize> {
        let mut indices = self.indices;
        let mut spare = RawSlice::new(self.spare, Length::exact(3 * indices.bound()));
        cpu::sort_by_words(
            keys,
            descending,
            host.numbers_mut(&mut indices),
            host.numbers_mut(&mut spare),
        );
        indices
    }
}

/// Puts the rows of `column` in the order of `indices`, by way of `spare`, which has room for them.
pub(super) fn permute<J: crate::item::Index>(
    host: Host,
    column: Column,
    indices: RawSlice<J>,
    spare: Address,
) {
    let (Column { address, bytes, .. }, len) = (column, indices.bound());
    let copy = move |i: usize, bytes: usize| {
        // The indices of a call that has faulted can be anything.
        let source = address + host.item(&indices, i).to_index().min(len - 1) * bytes;
        // SAFETY: the column is as long as the indices, and each place in `spare` is one thread's.
        unsafe { ptr::copy_nonoverlapping(source as *const u8, (spare + i * bytes) as _, bytes) }
    };
    // A constant size is a move, where another is a call.
    match bytes {
        4 => cpu::for_each(len, move |i| copy(i, 4)),
        8 => cpu::for_each(len, move |i| copy(i, 8)),
        16 => cpu::for_each(len, move |i| copy(i, 16)),
        _ => cpu::for_each(len, move |i| copy(i, bytes)),
    }
    copy_rows(host, column, spare, len);
}

/// Replaces the first `len` rows of `column` by those at `from`, which the call has entered too.
pub(super) fn copy_rows(_: Host, column: Column, from: Address, len: usize) {
    // SAFETY: the running call keeps both, and they are separate.
    unsafe { cpu::copy_bytes(from as _, column.address as _, len * column.bytes) }
}

/// The keys that a table describes, from key `first` on, as words of eight bytes.
pub(super) struct TableWords<'a> {
    pub host: Host,
    pub parts: &'a [KeyPart],
    pub first: usize,
}

impl Words for TableWords<'_> {
    fn fill(&self, depth: usize, indices: &[usize], words: &mut [u64]) {
        if let Some(part) = self.parts.get(8 * depth..8 * depth + 8).and_then(KeyPart::of_bytes) {
            return self.read(part, indices, words, |_, bytes| u64::from_be_bytes(bytes));
        }
        words.fill(0);
        let mut at = 0;
        while let Some(&part) = self.parts.get(8 * depth + at).filter(|_| at < 8) {
            match part.size {
                1 => self.add::<u8>(part, at, indices, words),
                2 => self.add::<u16>(part, at, indices, words),
                4 => self.add::<u32>(part, at, indices, words),
                _ => self.add::<u64>(part, at, indices, words),
            }
            at += usize::from(part.size - part.skipped);
        }
    }

    fn continues(&self, depth: usize, _: u64) -> bool {
        8 * (depth + 1) < self.parts.len()
    }
}

impl TableWords<'_> {
    /// Puts each key's `part` in its word, from byte `at` on.
    fn add<T: Into<u64>>(&self, part: KeyPart, at: usize, indices: &[usize], words: &mut [u64]) {
        self.read(part, indices, words, |word, bits: T| word | part.code(bits.into()) >> (8 * at));
    }

    /// Replaces each word by `update` of it and the `T` at which its key's `part` starts.
    fn read<T>(
        &self,
        part: KeyPart,
        indices: &[usize],
        words: &mut [u64],
        update: impl Fn(u64, T) -> u64,
    ) {
        let Self { host: _running, first, .. } = *self;
        for (word, index) in words.iter_mut().zip(indices) {
            let number = part.first + (first + index) * usize::from(part.stride);
            // SAFETY: the sort asks only for its own rows, in which the table names a `T` here.
            *word = update(*word, unsafe { (number as *const T).read() });
        }
    }
}

pub(super) fn scratch_bytes<R>(rows: &R, order: Order, len: usize) -> usize
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    Arena::measure(|arena| match direct(rows, order) {
        Some(sort) => _ = arena.take(sort.scratch_bytes(len)),
        None => _ = Indirect::new(len, arena),
    })
}

/// Where in a shared scratch a sort's own part starts, after `sorts` others of `len` rows in all.
pub(crate) fn scratch_start<R>(rows: &R, order: Order, len: usize, sorts: usize) -> usize
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    /// So many rows need no padding, and keep what follows them aligned.
    const LINE: usize = 128;
    (len / LINE + sorts) * scratch_bytes(rows, order, LINE)
}

/// Sorts each of `ranges` of the open `rows` in turn. `scratch` has the `scratch_bytes` of the longest.
pub(crate) fn sort_ranges<R>(
    host: Host,
    rows: R,
    ranges: &mut dyn Iterator<Item = Range<usize>>,
    order: Order,
    scratch: Arena,
) where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    let columns = rows.columns();
    let ranges = ranges.inspect(|range| assert!(range.end <= rows.bound()));
    if let Some(sort) = direct(&rows, order) {
        let values = columns.get(1).map_or(0, |values| values.address);
        let spare = { scratch }.take(0);
        let mut ranges =
            ranges.inspect(|range| _ = { scratch }.take(sort.scratch_bytes(range.len())));
        // SAFETY: the call is running, each range lies in its rows, and the arena has checked the room.
        return unsafe {
            sort.run_each(columns[0].address as _, values as _, &mut ranges, spare as _)
        };
    }
    let number = number::<Key<R>>().map(|field| radix_sort(field, order, size_of::<usize>()));
    let parts = if number.is_some() { Vec::new() } else { parts_of(rows.keys()) };
    for range in ranges.filter(|range| range.len() > 1) {
        let (first, len, mut scratch) = (range.start, range.len(), scratch);
        let part_of =
            |column: &Column| Column { address: column.address + first * column.bytes, ..*column };
        let indirect = Indirect::new(len, &mut scratch);
        let indices = indirect.indices;
        match &number {
            Some(sort) => {
                host.copy(RawRange { start: 0, len }, indices);
                let keys = part_of(&columns[0]).address;
                // SAFETY: as above.
                unsafe { sort.run(keys as _, indices.address as _, len, indirect.spare as _) }
            }
            None => {
                _ = indirect.sort(
                    host,
                    &TableWords { host, parts: &parts, first },
                    order.descending != 0,
                )
            }
        }
        for column in &columns[usize::from(number.is_some())..] {
            permute(host, part_of(column), indices, indirect.spare);
        }
    }
}
