//! Scans each segment, as runs whose heads have been marked.

use super::{Segments, heads::SegmentHeads};
use crate::{
    Result,
    algorithm::runs::job::RawRuns,
    buffer::{DeviceVec, Initial},
    item::{Index, Item},
    iterator::{
        Access, IndexedIterator, Output,
        consume::{copy, scan::NoStart},
    },
    op::Op,
    raw::{Reader, Writer},
    runtime::Call,
};

impl<T: Item, I: IndexedIterator<Item = T>, O: IndexedIterator<Item: Index>> Segments<I, O> {
    /// For each item, it and those before it in its segment, combined by `op`. Any items before the
    /// first offset are scanned as one more segment, and so are any after the last.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[0u32, 1, 4])?);
    /// let sums = x.iter().segments(&offsets).inclusive_scan(Sum).collect()?;
    /// assert_eq!(sums.to_vec()?, [1, 2, 5, 9]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(
        alias = "segmented_inclusive_scan",
        alias = "InclusiveSegmentedScan",
        alias = "InclusiveSegmentedSum",
        alias = "cumsum"
    )]
    pub fn inclusive_scan<F>(&self, op: F) -> SegmentedScan<'_, I, O, F, NoStart, false>
    where
        F: Op<(T, T), Output = T>,
    {
        SegmentedScan { segments: self, op, start: NoStart }
    }

    /// For each item, `initial` and the items before it in its segment, combined by `op`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let sums = device.range(1u32..5).rows(2).exclusive_scan(10, Sum).collect()?;
    /// assert_eq!(sums.to_vec()?, [10, 11, 10, 13]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(
        alias = "segmented_exclusive_scan",
        alias = "ExclusiveSegmentedScan",
        alias = "ExclusiveSegmentedSum"
    )]
    pub fn exclusive_scan<S, F>(&self, initial: S, op: F) -> SegmentedScan<'_, I, O, F, S, true>
    where
        S: Initial<T>,
        F: Op<(T, T), Output = T>,
    {
        SegmentedScan { segments: self, op, start: initial }
    }
}

/// A scan of each segment, waiting for somewhere to write. See [`Segments::inclusive_scan`].
#[derive(Debug)]
#[must_use = "a scan does nothing until it is collected or written"]
pub struct SegmentedScan<'a, I, O, F, S, const EXCLUSIVE: bool> {
    segments: &'a Segments<I, O>,
    op: F,
    start: S,
}

impl<'a, I: IndexedIterator, O, F> SegmentedScan<'a, I, O, F, NoStart, false> {
    /// Puts `initial`, a value or a `&Pending`, before each segment's first item.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let rows = device.range(1u32..5).rows(2);
    /// assert_eq!(rows.inclusive_scan(Max).starting_from(3).collect()?.to_vec()?, [3, 3, 3, 4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "InclusiveSegmentedScanInit")]
    pub fn starting_from<S: Initial<I::Item>>(
        self,
        initial: S,
    ) -> SegmentedScan<'a, I, O, F, S, false> {
        SegmentedScan { segments: self.segments, op: self.op, start: initial }
    }
}

impl<I, O, F, S, const EXCLUSIVE: bool> SegmentedScan<'_, I, O, F, S, EXCLUSIVE>
where
    I: IndexedIterator,
    O: IndexedIterator<Item: Index>,
    F: Op<(I::Item, I::Item), Output = I::Item>,
    S: Initial<I::Item>,
{
    /// The results in a new vector. Waits only if the items' length lives on the device.
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let items = &self.segments.items;
        let mut results = DeviceVec::unwritten(items.stream(), copy::len(items)?)?;
        self.write_to(&mut results)?;
        Ok(results)
    }

    /// Writes the results to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, mut output: impl Output<Item = I::Item>) -> Result<()> {
        let Segments { items, bounds } = self.segments;
        let heads = SegmentHeads::of(items, bounds)?;
        let mut call = Call::new(items.stream());
        let input = items.bind(&mut call)?;
        let output = output.bind_output(&mut call, Access::Overwrite(&input))?;
        run::<_, EXCLUSIVE>(call, &heads, input, output, self.op, self.start)
    }
}

/// `heads` covers all of `input`. `output` may be the memory that `input` reads.
pub(super) fn run<T: Item, const EXCLUSIVE: bool>(
    mut call: Call,
    heads: &SegmentHeads,
    input: impl Reader<Item = T>,
    output: impl Writer<Item = T>,
    op: impl Op<(T, T), Output = T>,
    start: impl Initial<T>,
) -> Result<()> {
    let (heads, op) = (heads.bind(&mut call)?, op.bind(&mut call)?);
    let start = start.bind_start(&mut call)?;
    RawRuns::with_spare_values(heads, input, op).scan::<EXCLUSIVE>(call, output, start)
}
