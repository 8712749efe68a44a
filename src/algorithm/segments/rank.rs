//! Where items would go in a sort of their segment: all of them, or the first few.

use num_traits::{one, zero};

use super::{SegmentBounds, Segments, heads::SegmentHeads, scan};
use crate::{
    Result,
    algorithm::{
        neighbours::Neighbouring,
        rearrange::Rearrange,
        sort::{order::Order, rank::check_index, wide},
        top_k::{self, segments::Places},
    },
    buffer::DeviceVec,
    item::{Index, SortKey},
    iterator::{
        Access, AsIndices, DeviceIterator, IndexedIterator, ItemCount, Output, Stored,
        consume::copy,
    },
    op,
    op::Sum,
    raw::{Extent, Length, RawRepeat},
    runtime::Call,
    store,
};

impl<I: IndexedIterator<Item: SortKey>, O: IndexedIterator<Item: Index>> Segments<I, O> {
    /// In each segment's place, the indices within it that would sort it. Equal items keep their
    /// order, and so do any before the first offset or after the last.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[7, 5, 9, 1, 5])?, device.upload(&[0u32, 2, 5])?);
    /// let order = x.iter().segments(&offsets).argsort().collect::<u32>()?;
    /// assert_eq!(order.to_vec()?, [1, 0, 1, 2, 0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "sort_indices")]
    pub fn argsort(&self) -> SegmentedArgsort<'_, I, O> {
        SegmentedArgsort { segments: self, descending: false }
    }

    /// Each segment's `k` greatest items, or all if it has fewer, with their indices within it: the
    /// start of its descending sort. The segments' results follow each other without gaps.
    ///
    /// It reads the items about once, with little scratch, if `k` is up to 256 or a small share of a
    /// row. Otherwise it takes about the time of an [`argsort`](Self::argsort).
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[7, 5, 9, 1])?, device.upload(&[0u32, 1, 1, 4])?);
    /// let (indices, items, sizes) = x.iter().segments(&offsets).top_k(2).collect::<u32>()?;
    /// assert_eq!(sizes.to_vec()?, [1, 0, 2]);
    /// assert_eq!((indices.to_vec()?, items.to_vec()?), (vec![0, 1, 0], vec![7, 9, 5]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(
        alias = "topk",
        alias = "DeviceBatchedTopK",
        alias = "segmented_topk",
        alias = "MaxPairs"
    )]
    pub fn top_k(&self, k: usize) -> SegmentedTopK<'_, I, O> {
        SegmentedTopK { order: self.argsort().descending(), k }
    }

    /// As [`top_k`](Self::top_k), for the least items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, mut least) = (device.upload(&[5, 9, 7, 2])?, device.filled(2, 0)?);
    /// x.iter().rows(2).bottom_k(1).write_to((discard::<u32>(), &mut least), discard())?;
    /// assert_eq!(least.to_vec()?, [5, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "MinPairs")]
    pub fn bottom_k(&self, k: usize) -> SegmentedTopK<'_, I, O> {
        SegmentedTopK { order: self.argsort(), k }
    }
}

/// An argsort of each segment, waiting for somewhere to write. See [`Segments::argsort`].
///
/// Indices have the type of the output. It must be able to count a row, or with offsets all the
/// items.
#[derive(Debug)]
#[must_use = "an argsort does nothing until it is collected or written"]
pub struct SegmentedArgsort<'a, I, O> {
    segments: &'a Segments<I, O>,
    descending: bool,
}

impl<I: IndexedIterator<Item: SortKey>, O: IndexedIterator<Item: Index>>
    SegmentedArgsort<'_, I, O>
{
    /// Puts the greatest first. Equal items still keep their order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// The indices in a new vector. Waits only if the items' length lives on the device.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<DeviceVec<J>> {
        self.ranked()?.indices.into_vec()
    }

    /// Writes the indices to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, output: impl Output<Item: Index>) -> Result<()> {
        self.ranked()?.indices.write_to(output)
    }

    fn ranked<J: Index>(&self) -> Result<Ranked<I::Item, J>> {
        let Segments { items, bounds } = self.segments;
        let (stream, len) = (items.stream(), copy::bound(items)?);
        check_index::<J>(bounds.longest(len))?;
        let heads = SegmentHeads::of(items, bounds)?;
        let mut rows = (DeviceVec::unwritten(stream, len)?, DeviceVec::unwritten(stream, len)?);
        copy::write(items, &mut rows.0)?;

        let mut call = Call::new(stream);
        let places = rows.1.bind_output(&mut call, Access::Overwrite(&Length::exact(len)))?;
        scan::run::<J, true>(
            call,
            &heads,
            RawRepeat { value: one(), len },
            places,
            Sum,
            zero::<J>(),
        )?;

        let order = Order::whole::<I::Item>(self.descending);
        wide::sort_pairs(bounds, &mut rows.0, &mut rows.1, order)?;
        let indices = Stored { items: rows.1, len: heads.items.count.clone() };
        Ok(Ranked { keys: rows.0, indices, heads })
    }
}

/// A copy of some items with each segment sorted, and where in its segment each was.
struct Ranked<K, J> {
    keys: DeviceVec<K>,
    indices: Stored<J>,
    heads: SegmentHeads,
}

/// The start of each segment's sort, waiting for somewhere to write. See [`Segments::top_k`].
#[derive(Debug)]
#[must_use = "nothing is selected until it is collected or written"]
pub struct SegmentedTopK<'a, I, O> {
    order: SegmentedArgsort<'a, I, O>,
    k: usize,
}

/// Indices, items, and how many of them each segment has.
type Selected<J, T> = (DeviceVec<J>, DeviceVec<T>, DeviceVec<usize>);

impl<I: IndexedIterator<Item: SortKey>, O: IndexedIterator<Item: Index>> SegmentedTopK<'_, I, O> {
    /// The indices, the items, and how many of them each segment has, in new vectors. It waits for
    /// their total, unless the segments are rows and the host knows how many.
    #[anywarp_macros::call]
    pub fn collect<J: Index>(self) -> Result<Selected<J, I::Item>> {
        let Segments { items, bounds } = self.order.segments;
        let (stream, count) = (items.stream(), copy::len(&bounds.offsets)?.saturating_sub(1));
        let room = self.most(count)?;
        let mut indices = DeviceVec::unwritten(stream, room)?;
        let mut found = DeviceVec::unwritten(stream, room)?;
        let mut sizes = DeviceVec::unwritten(stream, count)?;
        self.write_to((&mut indices, &mut found), &mut sizes)?;
        if bounds.width.is_none() {
            let total = sizes.iter().sum().wait()?;
            (indices, found) = (indices.shrunk(total), found.shrunk(total));
        }
        Ok((indices, found, sizes))
    }

    /// Writes each index and item to the start of `output`, and each segment's number of them to the
    /// start of `sizes`. Both may be longer. An `output` that is too short is a fault.
    #[anywarp_macros::call]
    pub fn write_to<J: Index>(
        self,
        mut output: impl Output<Item = (J, I::Item)>,
        mut sizes: impl Output<Item = usize>,
    ) -> Result<()> {
        let (Segments { items, bounds }, k) = (self.order.segments, self.k);
        let (stream, rows, descending) = (items.stream(), self.rows()?, self.order.descending);
        check_index::<J>(bounds.longest(copy::bound(items)?))?;
        if top_k::segments::takes::<I, J>(k)
            && (rows.is_none_or(suit_warps) || store::is_recording())
        {
            if bounds.width.is_some() && store::is_recording() {
                // A recording also covers the kernels of a few long rows.
                stream.repeat(k, 0).write_to(&mut sizes)?;
                top_k::rows::could_write(items, &output)?;
            }
            let (places, order) = (self.places(rows)?, (k, descending));
            return top_k::segments::write(
                (items, bounds),
                order,
                &places,
                &mut output,
                &mut sizes,
            );
        }
        match rows {
            Some((rows, width)) if width > k && top_k::rows::takes::<I, J>(k) => {
                stream.repeat(k, rows).write_to(sizes)?;
                top_k::rows::write(items, rows as u32, k, descending, &mut output)
            }
            Some((rows, width)) if top_k::chunks::takes::<I>(width, k) => {
                stream.repeat(k.min(width), rows).write_to(sizes)?;
                let scope = |width| SegmentBounds::rows(&stream.range(0..rows * width), width);
                top_k::chunks::write(items, [rows, width], (k, descending), scope, output)
            }
            _ => self.write_sorted(output, sizes),
        }
    }

    /// By way of a whole argsort.
    fn write_sorted<J: Index>(
        &self,
        output: impl Output<Item = (J, I::Item)>,
        sizes: impl Output<Item = usize>,
    ) -> Result<()> {
        let (Segments { items, bounds }, k) = (self.order.segments, self.k);
        let Ranked { keys, indices, heads } = self.order.ranked::<J>()?;
        let offsets = AsIndices { inner: &bounds.offsets }.on(items.stream());
        let begins = (&offsets).rev().skip(1).rev();
        let refused = heads.words.as_slice();
        let kept = (&begins).zip((&offsets).skip(1)).map(op!(|(begin, end): (usize, usize)| {
            if refused[0] == 0 { (end - begin).min(k) } else { 0 }
        }));
        let kept = Stored::of(&kept)?;
        (&kept).write_to(sizes)?;

        let places = (&begins).expand_within(&kept, self.most(kept.items.len())?)?;
        let places = places.map(op!(|(begin, rank): (usize, usize)| begin + rank));
        indices.items.iter().zip(keys.iter()).gather(places).write_to(output)
    }

    /// The number and the width of the rows, if the host knows those.
    fn rows(&self) -> Result<Option<(usize, usize)>> {
        let Segments { items, bounds } = self.order.segments;
        let offsets = bounds.offsets.bind(&mut Call::dry_run(items.stream()))?;
        let rows = offsets.bound().saturating_sub(1);
        // Blocks count rows in 32 bits.
        let is_countable = offsets.is_exact() && (1..1 << 31).contains(&rows);
        Ok(bounds.width.filter(|_| is_countable).map(|width| (rows, width)))
    }

    /// Where the results go, given [`rows`](Self::rows).
    fn places(&self, rows: Option<(usize, usize)>) -> Result<Places> {
        let (Segments { items, bounds }, k) = (self.order.segments, self.k);
        if let Some((rows, _)) = rows {
            return Ok(Places {
                total: ItemCount { bound: self.most(rows)?, count: None },
                starts: None,
            });
        }
        // The kernel refuses bad offsets.
        bounds.bind(&mut Call::dry_run(items.stream()))?;
        let offsets = AsIndices { inner: &bounds.offsets }.on(items.stream());
        let kept =
            offsets.differences(op!(|end: usize, begin: usize| end.saturating_sub(begin).min(k)));
        let mut starts = DeviceVec::scratch(items.stream(), copy::bound(&kept)?)?;
        let count = Some(kept.exclusive_scan(0, Sum).write_with_total(&mut starts));
        Ok(Places {
            total: ItemCount { bound: self.most(starts.len())?, count },
            starts: Some(starts),
        })
    }

    /// The most results that `count` segments can have.
    fn most(&self, count: usize) -> Result<usize> {
        let Segments { items, bounds } = self.order.segments;
        let len = copy::bound(items)?;
        Ok(len.min(count.saturating_mul(self.k.min(bounds.longest(len)))))
    }
}

/// Whether so many rows of this width are better left to a warp each than to blocks.
fn suit_warps((rows, width): (usize, usize)) -> bool {
    rows >= 1024 || width <= 2048
}
