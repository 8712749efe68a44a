//! Histograms.

mod bins;
pub(super) mod combine;
mod job;
mod rule;
mod weight;

pub use bins::{Binning, Bins, Edges, Even};
use job::Unweighted;
pub use weight::Weight;

use crate::{
    Result,
    buffer::DeviceVec,
    item::{Index, Item},
    iterator::{DeviceIterator, Output},
};

/// Histograms of an iterator's items. None of these calls waits.
pub trait Histogram: DeviceIterator {
    /// How many items fall in each bin.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[-1.5f32, 0.0, 0.5, 2.0, f32::NAN])?;
    /// assert_eq!(x.iter().histogram(Bins::even(-2.0..2.0, 4))?.to_vec()?, [1, 0, 2, 0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    ///
    /// Items that are arrays take an array of bins, one for each channel. The channels' counts
    /// follow each other.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let pixels = device.upload(&[[255u8, 0, 0], [255, 200, 0]])?;
    /// let counts = pixels.iter().histogram([Bins::even(.., 2); 3])?;
    /// assert_eq!(counts.to_vec()?, [0, 2, 1, 1, 2, 0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "MultiHistogramEven", alias = "MultiHistogramRange")]
    #[anywarp_macros::call]
    fn histogram(self, bins: impl Binning<Self::Item>) -> Result<DeviceVec<u64>> {
        job::collect::<Self, Unweighted>(&self, &bins)
    }

    /// Writes the [`histogram`](Self::histogram) to the start of `counts`, which may be longer. A
    /// vector or a mutable slice is counted in directly, and any other output by way of scratch.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut counts = device.filled(5, 9u64)?;
    /// device.range(0..10).histogram_into(Bins::even(0..10, 4), &mut counts)?;
    /// assert_eq!(counts.to_vec()?, [3, 2, 3, 2, 9]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn histogram_into(
        self,
        bins: impl Binning<Self::Item>,
        counts: impl Output<Item = u64>,
    ) -> Result<()> {
        job::write::<Self, Unweighted>(&self, &bins, counts)
    }

    /// How often each of the integers `0..count` occurs. Others are not counted.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.upload(&[2, 0, 2, -1])?.iter().bincount(3)?.to_vec()?, [1, 0, 2]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn bincount(self, count: usize) -> Result<DeviceVec<u64>>
    where
        Self::Item: Index,
    {
        self.histogram(Bins::<Even<Self::Item>>::indices(count))
    }

    /// For pairs of a sample and its weight, the sum of the weights in each bin.
    ///
    /// Integers wrap. Floats are added with twice their precision and then rounded, in an order
    /// that changes from run to run. So may the last bit, unless the bins are
    /// [`reproducible`](Bins::reproducible).
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (shops, sales) = (device.upload(&[1u32, 0, 1])?, device.upload(&[2.5f32, 1.0, 4.0])?);
    /// let totals = shops.iter().zip(sales.iter()).weighted_histogram(Bins::indices(2))?;
    /// assert_eq!(totals.to_vec()?, [1.0, 6.5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn weighted_histogram<S: Item, W: Weight>(self, bins: impl Binning<S>) -> Result<DeviceVec<W>>
    where
        Self: DeviceIterator<Item = (S, W)>,
    {
        let mut totals = DeviceVec::unwritten(self.stream(), bins.count()?)?;
        W::histogram(self, bins, &mut totals).map(|()| totals)
    }

    /// Writes the [`weighted_histogram`](Self::weighted_histogram) to the start of `totals`, which
    /// may be longer.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (pairs, mut totals) = (device.upload(&[(0.2f32, 5), (0.4, -7)])?, device.filled(2, 9)?);
    /// pairs.iter().weighted_histogram_into(Bins::even(0.0..1.0, 2), &mut totals)?;
    /// assert_eq!(totals.to_vec()?, [-2, 0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    fn weighted_histogram_into<S: Item, W: Weight>(
        self,
        bins: impl Binning<S>,
        totals: impl Output<Item = W>,
    ) -> Result<()>
    where
        Self: DeviceIterator<Item = (S, W)>,
    {
        W::histogram(self, bins, totals)
    }
}

impl<I: DeviceIterator> Histogram for I {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/histograms.md")]
struct Manual;
