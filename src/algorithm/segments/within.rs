//! Each item's segment, and filters and searches within segments.

use super::{SegmentBounds, Segments, heads::SegmentHeads};
use crate::{
    Result,
    algorithm::{
        rearrange::{Copies, indices},
        select::Select,
    },
    buffer::{DeviceVec, Pending},
    item::{Index, Item},
    iterator::{
        AsIndices, Attempt, DeviceIterator, IndexedIterator, ItemCount, Output, Reusable, Stored,
        consume::copy,
    },
    op,
    op::{Op, Sum},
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
        let stream = self.items.stream();
        let made = SegmentHeads::of(&self.items, &self.bounds).and_then(|heads| {
            let offsets = Stored::of(&AsIndices { inner: &self.bounds.offsets }.on(stream))?;
            let (count, refused) = (copy::measure(&offsets), heads.words);
            let passed = Copies::among(offsets, indices(&self.items)?)?.ranked();
            Ok(passed.map(op!(move |(passed, _): (usize, usize)| {
                if refused[0] == 0 && 0 < passed && passed < count {
                    passed - 1
                } else {
                    usize::MAX
                }
            })))
        });
        Attempt { stream: stream.clone(), made }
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
