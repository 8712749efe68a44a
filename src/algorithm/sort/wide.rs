//! Chooses how rows are sorted, by their width.
//!
//! Narrow rows move with their keys in every pass. Wider ones stay where they are while their indices
//! are sorted, and then move once. Until that last call, a failure has changed nothing.

use std::ops::Range;

use super::{
    Sort, move_rows, order::Order, plan::EVERY_PLACE, rank::counting, rows::Rows,
    wide_keys::WideKeys, words,
};
use crate::{
    Error, ErrorKind, Result,
    item::SortKey,
    iterator::{self, Access, DeviceIterator, IndexedIterator, ItemCount, Stored, consume::copy},
    raw::{RawColumns, RawZip, Reader},
    runtime::Call,
};

/// The widest key, and the widest row of values, that move in every pass.
const NARROW: usize = 16;

/// A key moves in pieces as large as its alignment, so a long array of bytes is better left in place.
const fn is_narrow<K>() -> bool {
    size_of::<K>() <= NARROW && size_of::<K>() <= 8 * align_of::<K>()
}

/// Which rows are sorted together: all of them, or each segment's.
pub(crate) trait Scope {
    /// Sorts narrow rows.
    fn run<R>(&self, call: Call, rows: R, order: Order) -> Result<()>
    where
        R: Rows<Keys: Reader<Item: SortKey>>;

    /// If all are sorted together, the places that need their final items.
    fn wanted(&self) -> Option<Range<usize>>;
}

pub(crate) fn sort<K>(scope: &impl Scope, keys: &mut K, order: Order) -> Result<()>
where
    K: Sort<Item: SortKey> + ?Sized,
{
    if const { is_narrow::<K::Item>() } {
        let (call, keys) = keys.begin_update()?;
        return scope.run(call, RawZip::<_, (K::Item,)>::shortest((keys,)), order);
    }
    let len = count(&iterator::Rows(keys))?;
    let indices = rank_wide_keys(scope, keys, len, order)?;
    let (call, keys) = keys.begin_update()?;
    move_rows::run(call, indices, keys, None)
}

pub(crate) fn sort_pairs<K, V>(
    scope: &impl Scope,
    keys: &mut K,
    values: &mut V,
    order: Order,
) -> Result<()>
where
    K: Sort<Item: SortKey> + ?Sized,
    V: Sort + ?Sized,
{
    if const { is_narrow::<K::Item>() && size_of::<V::Item>() <= NARROW } {
        return sort_narrow_pairs(scope, keys, values, order);
    }
    let len = count(&iterator::Rows(keys).zip(iterator::Rows(values)))?;
    let (indices, sorted) = if const { is_narrow::<K::Item>() } {
        let mut copy = len.room(keys.columns_stream())?;
        iterator::Rows(keys).write_to(&mut copy.items)?;
        (rank_in_place(scope, &mut copy, order)?, Some(copy))
    } else {
        (rank_wide_keys(scope, keys, len, order)?, None)
    };

    let (mut call, keys) = keys.begin_update()?;
    let values = values.bind_output(&mut call, Access::Update)?;
    let sorted = sorted.filter(|_| keys.columns().len() == 1);
    let sorted = sorted.map(|sorted| sorted.bind(&mut call)).transpose()?;
    let rows = RawZip::<_, (K::Item, V::Item)>::shortest((keys, values));
    move_rows::run(call, indices, rows, sorted.map(|sorted| sorted.address))
}

fn sort_narrow_pairs<K, V>(
    scope: &impl Scope,
    keys: &mut K,
    values: &mut V,
    order: Order,
) -> Result<()>
where
    K: Sort<Item: SortKey> + ?Sized,
    V: Sort + ?Sized,
{
    let (mut call, keys) = keys.begin_update()?;
    let values = values.bind_output(&mut call, Access::Update)?;
    let rows = RawZip::pair(&mut call, keys, values)?;
    scope.run(call, rows, order)
}

/// Sorts narrow `keys`, and returns where each was.
fn rank_in_place<K: SortKey>(
    scope: &impl Scope,
    keys: &mut Stored<K>,
    order: Order,
) -> Result<Stored<u32>> {
    let items = counting(keys.stream(), keys.items.len()).collect()?;
    let mut indices = Stored { items, len: keys.len.clone() };
    sort_narrow_pairs(scope, keys, &mut indices, order)?;
    Ok(indices)
}

/// The indices that would sort wide `keys`.
fn rank_wide_keys<K>(
    scope: &impl Scope,
    keys: &K,
    len: ItemCount,
    order: Order,
) -> Result<Stored<u32>>
where
    K: Sort<Item: SortKey> + ?Sized,
{
    let mut indices = len.room(keys.columns_stream())?;
    let mut call = Call::new(keys.columns_stream());
    let source = WideKeys { keys: keys.bind_rows(&mut call)?, count: len.bind(&mut call)? };
    let wanted = scope.wanted();
    let places = wanted.clone().unwrap_or(EVERY_PLACE);
    words::run(call, source, &mut indices.items, order.descending != 0, places)?;
    if wanted.is_some() {
        return Ok(indices);
    }
    // A key's rank among all orders it within its segment too. Sorting a permutation inverts it.
    let ascending = Order::whole::<u32>(false);
    let mut ranks = rank_in_place(&super::job::Whole(EVERY_PLACE), &mut indices, ascending)?;
    drop(indices);
    rank_in_place(scope, &mut ranks, ascending)
}

/// Refuses more rows than a `u32` can number.
pub(crate) fn check_count(rows: usize) -> Result<()> {
    if rows <= u32::MAX as usize {
        return Ok(());
    }
    let message = format!(
        "a sort of strings, or of keys or values of over {NARROW} bytes, takes fewer than 2^32, \
         and there are {rows}; sort parts and merge them"
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

fn count(rows: &impl IndexedIterator) -> Result<ItemCount> {
    check_count(copy::bound(rows)?)?;
    ItemCount::of(rows)
}
