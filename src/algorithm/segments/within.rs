//! Each item's segment, and filters and searches within segments.

use super::{SegmentBounds, Segments, heads::SegmentHeads};
use crate::{
    Result,
    algorithm::{
        merge::SortedIterator,
        rearrange::{Copies, indices},
        select::Select,
    },
    buffer::{DeviceVec, Pending},
    item::{Index, Item, SortKey},
    iterator::{
        AsIndices, Attempt, DeviceIterator, IndexedIterator, ItemCount, Output, Reusable, Stored,
        consume::copy,
    },
    op,
    op::{Op, Sum, builtin::Difference},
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
    pub fn ids(&self) -> impl IndexedIterator<Item = usize> + use<T, I, O> {
        let made = self.offsets_passed().map(|passed| {
            let count = copy::measure(&self.bounds.offsets);
            passed.map(op!(move |passed: usize| {
                if 0 < passed && passed < count { passed - 1 } else { usize::MAX }
            }))
        });
        Attempt { stream: self.items.stream().clone(), made }
    }

    /// For each item, how many offsets are at or before it. Bad offsets void it.
    fn offsets_passed(&self) -> Result<impl IndexedIterator<Item = usize> + use<T, I, O>> {
        let refused = SegmentHeads::of(&self.items, &self.bounds)?.words;
        let offsets = AsIndices { inner: &self.bounds.offsets }.on(self.items.stream());
        let ranked = Copies::among(Stored::of(&offsets)?, indices(&self.items)?)?.ranked();
        Ok(ranked.map(op!(move |(passed, _): (usize, usize)| if refused[0] == 0 {
            passed
        } else {
            0
        })))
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
    pub fn lower_bound<X: Index, J: IndexedIterator<Item = (X, T)>>(
        self,
        needles: J,
    ) -> Result<impl IndexedIterator<Item = usize> + use<T, I, O, X, J>>
    where
        T: SortKey,
    {
        // With its segment before each item, the whole input is sorted.
        let (haystack, needles) = (self.offsets_passed()?.zip(self.items), Reusable::new(needles)?);
        let segments = AsIndices { inner: (&needles).map(op!(|needle: (X, T)| needle.0)) };
        let segments = Stored::of(&segments)?;
        let begins = AsIndices { inner: self.bounds.offsets }.rev().skip(1).rev();
        let begins = Stored::of(&begins.gather(&segments))?;
        let needles = segments
            .zip(needles)
            .map(op!(|(segment, needle): (usize, (X, T))| (segment + 1, needle.1)));
        Ok(haystack.lower_bound(needles).zip(begins).map(Difference))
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
    pub fn position(&self, test: impl Op<(T,), Output = bool>) -> Result<DeviceVec<usize>> {
        self.collected(|results| self.position_into(test, results))
    }

    /// [`position`](Self::position), written to `output`.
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
    pub fn filter_into(
        &self,
        keep: impl Op<(T,), Output = bool>,
        output: impl Output<Item = T>,
        offsets: impl Output<Item = usize>,
    ) -> Pending<usize> {
        Pending::flatten(Reusable::new(&self.items).and_then(|items| {
            let is_kept = op!(|(passes, id): (bool, usize)| passes && id != usize::MAX);
            let flags = Stored::of(&(&items).map(keep).zip(self.ids()).map(is_kept))?;
            let ends = (&self.bounds.offsets).skip(1).on(items.stream());
            let mut sizes = ItemCount::of(&ends)?.room(items.stream())?;
            self.holding((&flags).map(op!(|kept: bool| kept as usize))).sum_into(&mut sizes)?;
            items.stream().repeat(0, 1).chain(sizes).inclusive_scan(Sum).write_to(offsets)?;
            Ok(items.filter_by(flags).write_to(output))
        }))
    }

    /// The same segments of other items.
    fn holding<J>(&self, items: J) -> Segments<J, &O> {
        let bounds = SegmentBounds { offsets: &self.bounds.offsets, width: self.bounds.width };
        Segments { items, bounds }
    }
}
