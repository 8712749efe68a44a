//! Where items would go in a sort: all of them, or the first few.

use super::{job::Whole, order::Order, wide};
use crate::{
    Result,
    algorithm::top_k,
    buffer::{DeviceVec, Pending},
    item::{Index, SortKey},
    iterator::{
        Access, DeviceIterator, Indexed, IndexedIterator, ItemCount, Kind, Numbered, Output, Range,
        Stored,
        consume::{compact, copy},
    },
    raw::{NumberStep, RawZip},
    runtime::{Call, Stream, invalid},
};

/// The order of an iterator's items, which stay where they are.
///
/// Indices have the type of the output, any [`Index`] that can hold them; narrow ones move less.
///
/// After a filter, only the items that pass are ranked, and each keeps the index that it had before the
/// filter. They are first copied to scratch, and `write_to` returns the number of results, as a filter's
/// does.
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let x = device.upload(&[5, 8, 7, 9, 2])?;
/// let (indices, items) = x.iter().filter(op!(|x: i32| x % 2 == 0)).top_k(3).collect::<u32>()?;
/// assert_eq!((indices.to_vec()?, items.to_vec()?), (vec![1, 4], vec![8, 2]));
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait Rank: DeviceIterator<Item: SortKey> {
    /// The indices that would [`sort`](crate::Sort::sort) the items. Equal items keep their order.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[0.5f32, -1.0, 0.5])?;
    /// assert_eq!(x.iter().argsort().collect::<u32>()?.to_vec()?, [1, 0, 2]);
    /// assert_eq!(x.iter().argsort().descending().collect::<i64>()?.to_vec()?, [0, 2, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "sort_indices", alias = "sortperm")]
    fn argsort(self) -> Argsort<Self> {
        Argsort { items: self, descending: false }
    }

    /// The `k` greatest items with their indices, or all if there are fewer: the start of a
    /// descending sort. So ties go to the lowest index, and NaNs come first.
    ///
    /// It reads the items about once, with little scratch, while `k` is a small share of them. Keys of
    /// over 16 bytes take the memory of an [`argsort`](Self::argsort), and less of its time.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[5, 9, 7, 9])?;
    /// let (indices, items) = x.iter().top_k(3).collect::<u32>()?;
    /// assert_eq!((indices.to_vec()?, items.to_vec()?), (vec![1, 3, 2], vec![9, 9, 7]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "topk", alias = "MaxKeys", alias = "MaxPairs", alias = "nlargest")]
    fn top_k(self, k: usize) -> TopK<Self> {
        TopK { items: self, k, descending: true }
    }

    /// As [`top_k`](Self::top_k), for the least items: the start of an ascending sort.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, mut least) = (device.upload(&[5, 9, 7, 2])?, device.filled(2, 0)?);
    /// x.iter().bottom_k(2).write_to((discard::<u32>(), &mut least))?;
    /// assert_eq!(least.to_vec()?, [2, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "partial_sort_copy", alias = "MinKeys", alias = "MinPairs", alias = "nsmallest")]
    fn bottom_k(self, k: usize) -> TopK<Self> {
        TopK { items: self, k, descending: false }
    }
}

impl<I: DeviceIterator<Item: SortKey>> Rank for I {}

/// An argsort that is waiting for somewhere to write. See [`Rank::argsort`].
#[derive(Clone, Copy, Debug)]
#[must_use = "an argsort does nothing until it is collected or written"]
pub struct Argsort<I> {
    items: I,
    descending: bool,
}

impl<I: Rank> Argsort<I> {
    /// Puts the greatest first. Equal items still keep their order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// The indices in a new vector. Waits only after a filter, or if the length lives on the device.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<DeviceVec<J>> {
        Ranked::new(&self.items, self.descending, usize::MAX)?.indices.into_vec()
    }

    /// Writes the indices to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, output: impl Output<Item: Index>) -> <I::Kind as Kind>::Written {
        let indices = || Ok(Ranked::new(&self.items, self.descending, usize::MAX)?.indices);
        I::Kind::write_by(
            output,
            |output| indices()?.write_to(output),
            |output| write_counted(indices(), output),
        )
    }
}

/// The start of a sort, waiting for somewhere to write. See [`Rank::top_k`].
#[derive(Clone, Copy, Debug)]
#[must_use = "nothing is selected until it is collected or written"]
pub struct TopK<I> {
    items: I,
    k: usize,
    descending: bool,
}

impl<I: Rank> TopK<I> {
    /// The indices and the items in new vectors. Waits only after a filter, or if the length lives on the device.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<(DeviceVec<J>, DeviceVec<I::Item>)> {
        if const { I::Kind::FILTERS } {
            return self.among_kept()?.unzip();
        }
        let (stream, len) = (self.items.stream(), copy::len(&self.items)?.min(self.k));
        let mut found = (DeviceVec::unwritten(stream, len)?, DeviceVec::unwritten(stream, len)?);
        self.write_indexed(&mut found)?;
        Ok(found)
    }

    /// Writes each index and item to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to<J: Index>(
        self,
        output: impl Output<Item = (J, I::Item)>,
    ) -> <I::Kind as Kind>::Written {
        I::Kind::write_by(
            output,
            |output| self.write_indexed(output),
            |output| write_counted(self.among_kept(), output),
        )
    }

    fn write_indexed<J: Index>(&self, mut output: impl Output<Item = (J, I::Item)>) -> Result<()> {
        if top_k::rows::takes::<I, J>(self.k) {
            return top_k::rows::write(&self.items, 1, self.k, self.descending, &mut output);
        }
        let (k, count) = (self.k, ItemCount::of(&self.items)?);
        if count.count.is_none() && top_k::chunks::takes::<I>(count.bound, k) {
            let (items, order) = (Unfiltered(&self.items), (k, self.descending));
            return top_k::chunks::write(&items, [1, count.bound], order, |_| Whole(0..k), output);
        }
        let ranked = Ranked::new(&self.items, self.descending, k)?;
        ranked.indices.zip(ranked.keys).take(self.k).write_to(output)
    }

    /// The results after a filter.
    fn among_kept<J: Index>(
        &self,
    ) -> Result<impl IndexedIterator<Item = (J, I::Item)> + use<I, J>> {
        let mut ranked = Ranked::<_, J>::unsorted(&self.items)?;
        if top_k::rows::takes::<Stored<I::Item>, J>(self.k) {
            let (stream, kept) = (self.items.stream(), ranked.keys);
            let count = ItemCount { bound: kept.items.len().min(self.k), count: kept.len.clone() };
            let mut found = (count.room::<J>(stream)?, count.room(stream)?);
            top_k::rows::write(&kept, 1, self.k, self.descending, &mut found)?;
            ranked =
                Ranked { indices: Stored::of(&ranked.indices.gather(found.0))?, keys: found.1 };
        } else {
            ranked.sort(self.descending, self.k)?;
        }
        Ok(ranked.indices.zip(ranked.keys).take(self.k))
    }
}

/// An iterator that is known to have no filter, though its type does not say so.
struct Unfiltered<I>(I);

impl<I: DeviceIterator> DeviceIterator for Unfiltered<I> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = I::Raw;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<I::Raw> {
        self.0.bind(call)
    }
}

/// Writes `results`, if there are any, and counts them on the device.
fn write_counted<I: DeviceIterator>(
    results: Result<I>,
    mut output: impl Output<Item = I::Item>,
) -> Pending<usize> {
    Pending::flatten(results.map(|results| compact::write(&results, &mut output)))
}

/// Refuses a type of index that cannot count `len` items.
pub(crate) fn check_index<J: Index>(len: usize) -> Result<()> {
    let last = len.saturating_sub(1);
    if J::from_index(last).to_index() == last {
        return Ok(());
    }
    let name = std::any::type_name::<J>();
    Err(invalid(format!("`{name}` cannot index {len} items; ask for wider indices")))
}

/// The indices of `len` items, which [`check_index`] allows.
pub(crate) fn counting<J: Index>(stream: &Stream, len: usize) -> Range<J> {
    let (first, last) = if len > 0 { (0, len - 1) } else { (1, 0) };
    stream.range(J::from_index(first)..=J::from_index(last))
}

/// A copy of some items, and where each was.
struct Ranked<K, J> {
    keys: Stored<K>,
    indices: Stored<J>,
}

impl<K: SortKey, J: Index> Ranked<K, J> {
    fn new(items: &impl Rank<Item = K>, descending: bool, wanted: usize) -> Result<Self> {
        let mut ranked = Self::unsorted(items)?;
        ranked.sort(descending, wanted).map(|()| ranked)
    }

    fn unsorted<I: Rank<Item = K>>(items: &I) -> Result<Self> {
        let (stream, count) = (items.stream(), ItemCount::of(items)?);
        check_index::<J>(count.bound)?;
        let (mut keys, mut indices) = (count.room(stream)?, count.room(stream)?);
        if const { I::Kind::FILTERS } {
            let rows = Numbered { inner: items, step: NumberStep::<J>::default() };
            let kept = compact::write(&rows, &mut (&mut indices.items, &mut keys.items));
            (keys.len, indices.len) = (Some(kept.clone()), Some(kept));
            return Ok(Self { keys, indices });
        }
        let mut call = Call::new(stream);
        let columns = (items.bind(&mut call)?, counting(stream, count.bound).bind(&mut call)?);
        let rows = RawZip::<_, (K, J)>::shortest(columns);
        let output = (&mut keys.items, &mut indices.items)
            .bind_output(&mut call, Access::Overwrite(&rows))?;
        copy::in_place(call, rows, output).map(|()| Self { keys, indices })
    }

    /// Only the first `wanted` places need be right.
    fn sort(&mut self, descending: bool, wanted: usize) -> Result<()> {
        let order = Order::whole::<K>(descending);
        wide::sort_pairs(&Whole(0..wanted), &mut self.keys, &mut self.indices, order)
    }
}
