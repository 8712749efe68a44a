//! Moving, repeating and differencing items.

use super::{copies::Copies, copy_ranges};
use crate::{
    Result,
    item::{Index, Item, SortKey, check_result_size},
    iterator::{
        Access, AdjacentDifference, Columns, DeviceIterator, IndexedIterator, LookUpFirst,
        MapPairs, Range, Reusable, Revisited, Rows, Stored, Window, consume::copy,
        generate::permute, placer,
    },
    op,
    op::Op,
    raw::{Ends, RawZip},
    runtime::{Call, invalid},
};

/// Iterators and consumers that move items to other places.
pub trait Rearrange: DeviceIterator {
    /// Its first item, and then `op` of each item and the one before it, in that order.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let gaps = device.upload(&[1, 4, 9])?.iter().adjacent_difference(anywarp::ops::Difference).collect()?;
    /// assert_eq!(gaps.to_vec()?, [1, 3, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "SubtractLeft")]
    fn adjacent_difference<F>(self, op: F) -> AdjacentDifference<Self, F>
    where
        Self: IndexedIterator,
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        AdjacentDifference { inner: self, op }
    }

    /// Its items in a pseudorandom order that depends on `seed` and their number alone, the same on
    /// every backend. It is not fit for cryptography.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut cards = device.range(0u8..52).shuffle(7)?.collect()?.to_vec()?;
    /// assert!(!cards.is_sorted());
    /// cards.sort();
    /// assert!(cards.into_iter().eq(0..52));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "shuffle_copy", alias = "shuffle_iterator")]
    #[anywarp_macros::call]
    fn shuffle(self, seed: u64) -> Result<impl IndexedIterator<Item = Self::Item> + use<Self>>
    where
        Self: IndexedIterator,
    {
        let (indices, len) = (indices(&self)?, copy::measure(&self));
        Ok(self.gather(indices.map(op!(move |i: usize| permute(seed, len as u64, i as u64)))))
    }

    /// Its items from index `mid` on, and then those before. A `mid` past the end is an error, or
    /// changes nothing if only the device knows where the end is.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(0u8..5).rotate(2)?.collect()?.to_vec()?, [2, 3, 4, 0, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "rotate_copy", alias = "roll")]
    #[anywarp_macros::call]
    fn rotate(self, mid: usize) -> Result<impl IndexedIterator<Item = Self::Item> + use<Self>>
    where
        Self: IndexedIterator + Clone,
    {
        let len = copy::bound(&self)?;
        if mid > len {
            return Err(invalid(format!("cannot rotate {len} items by {mid}")));
        }
        Ok(self.clone().skip(mid).chain(self.take(mid)))
    }

    /// Each item as often as its count says, with its rank among its copies. Waits for the total; the
    /// copies themselves are made by whatever consumes the iterator.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let counts = device.upload(&[2u32, 0, 1])?;
    /// let copies = device.range(7u8..10).expand(counts.iter())?.collect()?;
    /// assert_eq!(copies.to_vec()?, [(7, 0), (7, 1), (9, 0)]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "run_length_decode", alias = "load_balancing_search")]
    #[anywarp_macros::call]
    fn expand<C>(
        self,
        counts: C,
    ) -> Result<impl IndexedIterator<Item = (Self::Item, usize)> + use<Self, C>>
    where
        Self: IndexedIterator,
        C: IndexedIterator<Item: Index>,
    {
        Ok(LookUpFirst { inner: Copies::of(&self, counts, None)?, table: Revisited(self) })
    }

    /// [`expand`](Self::expand) without the wait: the total lives on the device, and one above
    /// `capacity` is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let copies = device.range(7u8..9).expand_within(device.repeat(2u32, 2), 100)?;
    /// assert_eq!(copies.count().wait()?, 4);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn expand_within<C>(
        self,
        counts: C,
        capacity: usize,
    ) -> Result<impl IndexedIterator<Item = (Self::Item, usize)> + use<Self, C>>
    where
        Self: IndexedIterator,
        C: IndexedIterator<Item: Index>,
    {
        Ok(LookUpFirst {
            inner: Copies::of(&self, counts, Some(capacity))?,
            table: Revisited(self),
        })
    }

    /// Turns each item into `count(item)` results, of which `result(item, rank)` makes each, in order.
    /// That is Rust's `flat_map(|item| (0..count(item)).map(move |rank| result(item, rank)))`.
    ///
    /// The work is shared out by results, however uneven the counts. It runs `count` at once, and waits
    /// for the total. `result` becomes part of whatever consumes the iterator. A negative count is a fault.
    ///
    /// For at most one result there is [`filter_map`](DeviceIterator::filter_map). For a fixed number,
    /// `map` to arrays, and [flatten](crate::DeviceVec::into_flattened) the vector of those.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let spans = device.upload(&[(2usize, 4usize), (9, 9), (7, 8)])?;
    /// let covered = spans.iter().flat_map(
    ///     op!(|(from, to): (usize, usize)| to - from),
    ///     op!(|(from, _): (usize, usize), rank: usize| from + rank),
    /// )?;
    /// assert_eq!(covered.collect()?.to_vec()?, [2, 3, 7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn flat_map<C, F>(
        self,
        count: C,
        result: F,
    ) -> Result<impl IndexedIterator<Item = F::Output> + use<Self, C, F>>
    where
        Self: IndexedIterator,
        C: Op<(Self::Item,), Output: Index>,
        F: Op<(Self::Item, usize), Output: Item>,
    {
        flat_mapped(self, count, result, None)
    }

    /// [`flat_map`](Self::flat_map) without the wait: the total lives on the device, and one above
    /// `capacity` is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let ranks = device.range(1u32..4).flat_map_within(op!(|n: u32| n), op!(|_: u32, rank: usize| rank), 100)?;
    /// assert_eq!(ranks.sum().wait()?, 0 + (0 + 1) + (0 + 1 + 2));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn flat_map_within<C, F>(
        self,
        count: C,
        result: F,
        capacity: usize,
    ) -> Result<impl IndexedIterator<Item = F::Output> + use<Self, C, F>>
    where
        Self: IndexedIterator,
        C: Op<(Self::Item,), Output: Index>,
        F: Op<(Self::Item, usize), Output: Item>,
    {
        flat_mapped(self, count, result, Some(capacity))
    }

    /// For pairs of an index and an item: puts each item at its index of `places`, by the rules of
    /// [`scatter`](Columns::scatter). After a filter, it is a conditional scatter.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut x, pairs) = (device.filled(3, 0u8)?, device.upload(&[(2, 7u8), (-1, 8)])?);
    /// pairs.iter().filter(op!(|pair: (i32, u8)| pair.0 >= 0)).scatter_into(&mut x)?;
    /// assert_eq!(x.to_vec()?, [0, 0, 7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "scatter_if")]
    #[anywarp_macros::call]
    fn scatter_into<X: Index, C: Columns>(self, mut places: C) -> Result<()>
    where
        Self: DeviceIterator<Item = (X, C::Item)>,
    {
        let mut call = Call::new(self.stream());
        let (pairs, placer) = (self.bind(&mut call)?, placer(&mut places, &mut call)?);
        copy::run(call, pairs, placer)
    }

    /// For pairs of an index and an item: combines each item into its index of `places` by `op`, in
    /// their order, so that floats repeat. Where the order can be seen, it sorts a copy of the pairs.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut x = device.filled(3, 10)?;
    /// device.upload(&[(2u32, 1), (0, 2), (2, 3)])?.iter().scatter_reduce(&mut x, Sum)?;
    /// assert_eq!(x.to_vec()?, [12, 10, 14]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "scatter_add", alias = "index_add")]
    #[anywarp_macros::call]
    fn scatter_reduce<X, C, F>(self, places: C, op: F) -> Result<()>
    where
        Self: DeviceIterator<Item = (X, C::Item)>,
        X: Index + SortKey,
        C: Columns,
        F: Op<(C::Item, C::Item), Output = C::Item>,
    {
        super::scatter_reduce::run(self, places, op)
    }
}

impl<I: DeviceIterator> Rearrange for I {}

/// The indices of `items`.
pub(super) fn indices(items: &impl DeviceIterator) -> Result<Window<Range<usize>>> {
    let all = items.stream().range(0..copy::bound(items)?).skip(0);
    Ok(Window { count: copy::device_len(items)?, ..all })
}

fn flat_mapped<I, C, F>(
    items: I,
    count: C,
    result: F,
    capacity: Option<usize>,
) -> Result<impl IndexedIterator<Item = F::Output> + use<I, C, F>>
where
    I: IndexedIterator,
    C: Op<(I::Item,), Output: Index>,
    F: Op<(I::Item, usize), Output: Item>,
{
    check_result_size::<F::Output>()?;
    let items = Reusable::new(items)?;
    let copies = Copies::of(&items, (&items).map(count), capacity)?;
    Ok(MapPairs { inner: LookUpFirst { inner: copies, table: items }, op: result })
}

/// Work in place that moves items to other places.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let (mut x, mut y) = (device.upload(&[1, 2, 4])?, device.filled(3, 0)?);
/// x.reverse()?;
/// x.swap_with(&mut y)?;
/// y.adjacent_difference_in_place(anywarp::ops::Difference)?;
/// y.replace(-2, 9)?;
/// assert_eq!((x.to_vec()?, y.to_vec()?), (vec![0, 0, 0], vec![4, 9, -1]));
///
/// // Two items from index 1 to index 0, and one from index 0 to index 2.
/// x.copy_ranges(y.iter(), device.upload(&[(1u32, 0, 2), (0, 2, 1)])?.iter())?;
/// assert_eq!(x.to_vec()?, [9, -1, 4]);
/// x.shuffle_in_place(7)?;
/// assert_eq!(x.iter().sum().wait()?, 12);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait RearrangeInPlace: Columns {
    /// Reverses the order of the items.
    #[anywarp_macros::call]
    fn reverse(&mut self) -> Result<()> {
        let (call, items) = self.begin_update()?;
        let ends = Ends { items, len: 0 };
        copy::in_place(call, ends, ends)
    }

    /// Exchanges its items with those of `other`, which is as long.
    #[doc(alias = "swap_ranges")]
    #[anywarp_macros::call]
    fn swap_with<C: Columns<Item = Self::Item>>(&mut self, mut other: C) -> Result<()> {
        let (mut call, ours) = self.begin_update()?;
        let theirs = other.bind_output(&mut call, Access::Update)?;
        let pairs = RawZip::pair(&mut call, ours, theirs)?;
        copy::in_place(call, pairs, RawZip::shortest((theirs, ours)))
    }

    /// Replaces each item that equals `old` by `new`.
    #[anywarp_macros::call]
    fn replace(&mut self, old: Self::Item, new: Self::Item) -> Result<()>
    where
        Self::Item: crate::Key,
    {
        self.map_in_place(replacing(old, new))
    }

    /// [`shuffle`](Rearrange::shuffle), through scratch for a copy of the items.
    #[anywarp_macros::call]
    fn shuffle_in_place(&mut self, seed: u64) -> Result<()> {
        Stored::of(&Rows(self))?.shuffle(seed)?.write_to(self)
    }

    /// [`rotate`](Rearrange::rotate), through scratch for a copy of the items.
    #[doc(alias = "rotate_left", alias = "rotate_right")]
    #[anywarp_macros::call]
    fn rotate_in_place(&mut self, mid: usize) -> Result<()> {
        (&Stored::of(&Rows(self))?).rotate(mid)?.write_to(self)
    }

    /// [`adjacent_difference`](Rearrange::adjacent_difference), through scratch for a copy of the
    /// items.
    #[anywarp_macros::call]
    fn adjacent_difference_in_place<F>(&mut self, op: F) -> Result<()>
    where
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        Stored::of(&Rows(self))?.adjacent_difference(op).write_to(self)
    }

    /// For each `(from, to, len)` of `ranges`, copies `len` items of `source` that start at `from`
    /// to the places that start at `to`. Time follows the total, however it is divided.
    ///
    /// Where places overlap, what they get is unspecified. A range out of bounds is a fault, and so
    /// are more items in all than it has places.
    #[doc(alias = "batch_memcpy", alias = "batch_copy", alias = "Batched")]
    #[anywarp_macros::call]
    fn copy_ranges<X: Index>(
        &mut self,
        source: impl IndexedIterator<Item = Self::Item>,
        ranges: impl IndexedIterator<Item = (X, X, X)>,
    ) -> Result<()> {
        copy_ranges::run(source, ranges, self)
    }
}

impl<C: Columns + ?Sized> RearrangeInPlace for C {}

fn replacing<T: Item + crate::Key>(old: T, new: T) -> impl Op<(T,), Output = T> {
    op!(move |item: T| if crate::op::rust::same_key(item, old) { new } else { item })
}

pub(super) fn swapped<A: Item, B: Item, I: DeviceIterator<Item = (A, B)>>(
    pairs: I,
) -> impl DeviceIterator<Item = (B, A), Kind = I::Kind> {
    pairs.map(op!(|(a, b): (A, B)| (b, a)))
}
