//! Work on each segment of a sequence: see `kernels/device/segments/`.

pub(crate) mod heads;
mod in_place;
pub(crate) mod offsets;
mod rank;
mod reduce;
mod reductions;
mod scan;
mod search;
mod sort;
mod within;

pub use in_place::{SegmentedInPlace, SegmentsMut};
use offsets::SegmentBounds;
pub use offsets::{Offsets, RowOffsets};
pub use rank::{SegmentedArgsort, SegmentedTopK};
pub use scan::SegmentedScan;

use crate::iterator::IndexedIterator;

/// Cuts an iterator into segments, to reduce, scan or rank each by itself.
///
/// A call takes time for its items and its segments, however long or short those are, and does not
/// wait.
pub trait Segmented: IndexedIterator {
    /// Segment `i` is the items in `offsets[i]..offsets[i + 1]`, so there is one offset more than
    /// there are segments. They need not start at zero or reach the end. Offsets that decrease, are
    /// negative or pass the end are a fault.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[1, 2, 3, 4])?, device.upload(&[0u32, 1, 1, 4])?);
    /// assert_eq!(x.iter().segments(&offsets).sum()?.to_vec()?, [1, 0, 9]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "DeviceSegmentedReduce", alias = "DeviceSegmentedScan", alias = "ragged")]
    fn segments<O: Offsets>(self, offsets: O) -> Segments<Self, O::Iter> {
        Segments { items: self, bounds: SegmentBounds::at(offsets) }
    }

    /// Segments of `width` items each. A width of zero is an error. So is one that does not divide
    /// the length, or a fault if that lives on the device.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(0u32..6).rows(3).max()?.to_vec()?, [2, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "chunks_exact", alias = "fixed_size_segments")]
    fn rows(self, width: usize) -> Segments<Self, RowOffsets> {
        Segments { bounds: SegmentBounds::rows(&self, width), items: self }
    }
}

impl<I: IndexedIterator> Segmented for I {}

/// Items in segments. See [`Segmented`].
///
/// A reduction has one result for each segment. Its `_into` form writes those to the start of an
/// output, which may be longer. The form that allocates waits only if the number of segments lives
/// on the device.
#[derive(Clone, Debug)]
#[must_use = "this only marks the segments; reduce, scan or rank them"]
pub struct Segments<I, O> {
    pub(super) items: I,
    pub(super) bounds: SegmentBounds<O>,
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/segments.md")]
struct Manual;
