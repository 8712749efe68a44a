//! Each item's segment, and filters and searches within segments.

use super::{SegmentBounds, Segments, heads::SegmentHeads, search::Search};
use crate::{
    Result,
    algorithm::{
        bits::Bits,
        copies::{Copies, running_totals},
        select::Select,
    },
    buffer::{DeviceVec, Pending},
    item::{Index, Item, SortKey},
    iterator::{
        AsIndices, Attempt, DeviceIterator, IndexedIterator, ItemCount, Output, Reusable, Stored,
        Window, consume::copy,
    },
    op,
    op::{Max, Min, Op},
};

impl<T: Item, I: IndexedIterator<Item = T>, O: IndexedIterator<Item: Index>> Segments<I, O> {
    /// For each item, the index of its segment, or `usize::MAX` if it is in none. It checks and
    /// indexes the offsets at once, reads no item, and does not wait.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let offsets = device.upload(&[0u32, 1, 1, 3])?;
    /// assert_eq!(device.range(0..3).segments(&offsets).ids().collect()?.to_vec()?, [0, 2, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "segment_ids", alias = "row_indices")]
    #[anywarp_macros::call]
    pub fn ids(&self) -> impl IndexedIterator<Item = usize> + use<T, I, O> {
        let made = self.checked_offsets().and_then(|offsets| {
            let count = copy::measure(&offsets);
            let copies = Copies::among(offsets, ItemCount::of(&self.items)?)?;
            Ok(copies.map(op!(move |(passed, _): (usize, usize)| {
                if passed < count { passed.wrapping_sub(1) } else { usize::MAX }
            })))
        });
        Attempt { stream: self.items.stream().clone(), made }
    }

    /// A copy of the offsets, which is void if they are bad.
    fn checked_offsets(&self) -> Result<Stored<usize>> {
        let refused = SegmentHeads::refusal(&self.items, &self.bounds)?;
        let offsets = AsIndices { inner: &self.bounds.offsets }.on(self.items.stream());
        Stored::of(&offsets.map(op!(|offset: usize| if refused[0] == 0 { offset } else { 0 })))
    }

    /// For each pair of a segment's index and a needle, how many of that segment's items are less than
    /// the needle. Each segment must be sorted. An index out of range is a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, needles) = (device.upload(&[2, 5, 1, 3])?, device.upload(&[(0u32, 4), (1, 4)])?);
    /// assert_eq!(x.iter().rows(2).lower_bound(needles.iter())?.collect()?.to_vec()?, [1, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "searchsorted")]
    #[anywarp_macros::call]
    pub fn lower_bound<X: Index, J: IndexedIterator<Item = (X, T)>>(
        self,
        needles: J,
    ) -> Result<impl IndexedIterator<Item = usize> + use<T, I, O, X, J>>
    where
        T: SortKey,
    {
        Ok(Search { offsets: self.checked_offsets()?, haystack: self.items, needles })
    }

    /// For each segment, the index within it of the first item that passes `test`, or `usize::MAX`.
    /// It tests every item.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let found = device.range(0u32..6).rows(3).position(op!(|x: u32| x > 3))?;
    /// assert_eq!(found.to_vec()?, [usize::MAX, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "find_if")]
    #[anywarp_macros::call]
    pub fn position(&self, test: impl Op<(T,), Output = bool>) -> Result<DeviceVec<usize>> {
        self.collected(|results| self.position_into(test, results))
    }

    /// [`position`](Self::position), written to `output`.
    #[anywarp_macros::call]
    pub fn position_into(
        &self,
        test: impl Op<(T,), Output = bool>,
        mut output: impl Output<Item = usize>,
    ) -> Result<()> {
        let passes = (&self.items).map(test).map(op!(|passes: bool| passes as u8));
        let found = op!(|(i, passes): (usize, u8)| if passes == 1 { i } else { usize::MAX });
        self.holding(passes).argmax_into(output.mapping(found))
    }

    /// The items of the segments that pass `keep`, in order, and the offsets of the same segments
    /// among those. It waits for their number.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (odd, offsets) = device.range(0u32..6).rows(3).filter(op!(|x: u32| x % 2 == 1))?;
    /// assert_eq!((odd.to_vec()?, offsets.to_vec()?), (vec![1, 3, 5], vec![0, 1, 3]));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn filter(
        &self,
        keep: impl Op<(T,), Output = bool>,
    ) -> Result<(DeviceVec<T>, DeviceVec<usize>)> {
        let stream = self.items.stream();
        let mut kept = DeviceVec::unwritten(stream, copy::bound(&self.items)?)?;
        let mut offsets = DeviceVec::unwritten(stream, copy::len(&self.bounds.offsets)?.max(1))?;
        let count = self.filter_into(keep, &mut kept, &mut offsets).wait()?;
        Ok((kept.shrunk(count), offsets))
    }

    /// [`filter`](Self::filter), written to the starts of `output` and `offsets`, with no wait. It
    /// gives the number of items.
    #[anywarp_macros::call]
    pub fn filter_into(
        &self,
        keep: impl Op<(T,), Output = bool>,
        output: impl Output<Item = T>,
        offsets: impl Output<Item = usize>,
    ) -> Pending<usize> {
        Pending::flatten(Reusable::new(&self.items).and_then(|items| {
            let checked = self.checked_offsets()?;
            let first = (&checked).take(1).fold(usize::MAX, Min);
            let last = (&checked).rev().take(1).fold(0, Max);
            let is_kept = op!(|(i, passes): (usize, bool)| passes & (first <= i) & (i < last));
            let mask = Stored::of(&(&items).map(keep).enumerate().map(is_kept).pack_bits())?;

            // An offset becomes the number of bits that are set before it.
            let totals = running_totals((&mask).map(op!(|byte: u8| byte.count_ones() as usize)))?;
            let (bytes, totals) = (&mask.items, &totals.items);
            let moved = checked.skip(1).map(op!(|end: usize| match end.checked_sub(1) {
                Some(i) => totals[i / 8] - (bytes[i / 8] >> (i % 8) >> 1).count_ones() as usize,
                None => 0,
            }));
            items.stream().repeat(0, 1).chain(moved).write_to(offsets)?;

            let ItemCount { bound, count } = ItemCount::of(&items)?;
            let flags = Window { count, ..mask.unpack_bits().take(bound) };
            Ok(items.filter_by(flags).write_to(output))
        }))
    }

    /// The same segments of other items.
    fn holding<J>(&self, items: J) -> Segments<J, &O> {
        let bounds = SegmentBounds { offsets: &self.bounds.offsets, width: self.bounds.width };
        Segments { items, bounds }
    }
}
