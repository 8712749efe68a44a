//! Radix sort on `cpu`.
//!
//! A column of numbers, with at most one column of values, goes straight to the host's sort. Any
//! other rows stay put while their indices are sorted by each field of the key, the last one first,
//! and then move once.
#![allow(unsafe_code)] // The host's sort takes columns as bytes.

use std::{ops::Range, ptr};

use anywarp_core::Address;
use anywarp_cpu::algorithm::{self as cpu, KeyKind, RadixSort};

use super::{
    job::{Order, are_bare_floats},
    rows::{Key, Rows, list},
};
use crate::{
    item::{
        KeyField, SortKey,
        key::{fields_of, sole_field},
    },
    raw::{Host, Reader},
    runtime::Arena,
};

fn radix_sort(field: KeyField, order: Order, value_bytes: usize) -> RadixSort {
    let bits = order.begin..(order.begin + order.width).min(field.bits);
    let descending = order.descending != 0;
    RadixSort { key_bytes: field.bytes, kind: field.kind, descending, bits, value_bytes }
}

/// The sort that takes `rows` as they lie, if there is one. A `bool` has to be read first.
fn direct<R: Rows<Keys: Reader<Item: SortKey>>>(rows: &R, order: Order) -> Option<RadixSort> {
    let mut field = sole_field::<Key<R>>().filter(|field| field.bits > 1)?;
    if let (KeyKind::Float { mantissa_bits }, true) = (field.kind, are_bare_floats::<R>()) {
        field.kind = KeyKind::FloatBits { mantissa_bits };
    }
    match list(*rows)[..] {
        [_] => Some(radix_sort(field, order, 0)),
        [_, (_, value_bytes)] => Some(radix_sort(field, order, value_bytes)),
        _ => None,
    }
}

/// The scratch of a sort through indices.
struct Indirect {
    keys: Address,
    indices: Address,
    /// One field of each key, and later one column.
    gathered: Address,
    spare: Address,
}

impl Indirect {
    fn new<R: Rows>(rows: &R, len: usize, arena: &mut Arena) -> Self {
        let key_bytes = size_of::<Key<R>>();
        let widest = list(*rows).iter().fold(key_bytes, |widest, column| widest.max(column.1));
        Self {
            keys: arena.take(len * key_bytes),
            indices: arena.take(len * size_of::<usize>()),
            gathered: arena.take(len * widest),
            spare: arena.take(len * (key_bytes + size_of::<usize>())),
        }
    }

    /// # Safety
    /// It has room for `len` rows of `columns`, and `keys` holds their keys of `key_bytes`.
    unsafe fn sort(
        &self,
        len: usize,
        columns: &[(Address, usize)],
        (fields, key_bytes): (&[KeyField], usize),
        order: Order,
    ) {
        let indices = self.indices;
        // SAFETY: the indices stay a permutation of `0..len`, and no two parts overlap.
        unsafe {
            cpu::for_each(len, move |i| (indices as *mut usize).add(i).write(i));
            for &field in fields.iter().rev() {
                self.gather(len, self.keys + field.offset, key_bytes, field.bytes);
                let [keys, values, spare] = [self.gathered, indices, self.spare].map(|at| at as _);
                radix_sort(field, order, size_of::<usize>()).run(keys, values, len, spare);
            }
            for &(column, bytes) in columns {
                self.gather(len, column, bytes, bytes);
                cpu::copy_bytes(self.gathered as _, column as _, len * bytes);
            }
        }
    }

    /// Packs, in the order of the indices, pieces of `bytes` that lie `stride` apart.
    ///
    /// # Safety
    /// As for `sort`, and there are `len` such pieces at `from`.
    unsafe fn gather(&self, len: usize, from: Address, stride: usize, bytes: usize) {
        let Self { indices, gathered, .. } = *self;
        // SAFETY: by this function's contract; each place is one thread's.
        let copy = move |i: usize, bytes: usize| unsafe {
            let source = from + (indices as *const usize).add(i).read() * stride;
            ptr::copy_nonoverlapping(source as *const u8, (gathered + i * bytes) as _, bytes);
        };
        // A constant size is a move, where another is a call.
        match bytes {
            4 => cpu::for_each(len, move |i| copy(i, 4)),
            8 => cpu::for_each(len, move |i| copy(i, 8)),
            _ => cpu::for_each(len, move |i| copy(i, bytes)),
        }
    }
}

pub(super) fn scratch_bytes<R>(rows: &R, order: Order, len: usize) -> usize
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    Arena::measure(|arena| match direct(rows, order) {
        Some(sort) => _ = arena.take(sort.scratch_bytes(len)),
        None => _ = Indirect::new(rows, len, arena),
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
    let (whole, direct) = (list(rows), direct(&rows, order));
    let fields = if direct.is_some() { Vec::new() } else { fields_of::<Key<R>>() };
    for range in ranges.filter(|range| range.len() > 1) {
        let (begin, len) = (range.start, range.len());
        let start = |&(address, bytes): &(Address, usize)| address + begin * bytes;
        let mut scratch = scratch;
        assert!(range.end <= rows.bound());
        // SAFETY: the call is running, the range lies in its rows, and the arena has checked the room.
        unsafe {
            if let Some(sort) = &direct {
                let values = whole.get(1).map_or(0, start);
                sort.run(
                    start(&whole[0]) as _,
                    values as _,
                    len,
                    scratch.take(sort.scratch_bytes(len)) as _,
                );
                continue;
            }
            let indirect = Indirect::new(&rows, len, &mut scratch);
            let (keys, packed) = (rows.keys(), indirect.keys);
            cpu::for_each(len, move |i| {
                (packed as *mut Key<R>).add(i).write(host.item(&keys, begin + i))
            });
            let mut columns = whole.clone();
            columns.iter_mut().for_each(|column| column.0 = start(column));
            indirect.sort(len, &columns, (&fields, size_of::<Key<R>>()), order);
        }
    }
}
