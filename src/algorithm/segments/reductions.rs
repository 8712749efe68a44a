//! The reductions that segments offer.

use num_traits::{one, zero};

use super::{
    Segments,
    reduce::{self, Plain, Within},
};
use crate::{
    Result,
    buffer::{DeviceVec, Initial},
    item::{Index, Item, Number},
    iterator::{
        IndexedIterator, Output,
        consume::{copy, reduce::ArgExtreme},
    },
    op::{Max, Min, Op, Product, Sum, builtin::farthest},
    raw::Start,
};

impl<T: Item, I: IndexedIterator<Item = T>, O: IndexedIterator<Item: Index>> Segments<I, O> {
    /// For each segment, `initial` and its items, combined by `op` in their order. `initial` may be a
    /// `&Pending`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[1u32, 2, 3])?, device.upload(&[0u32, 2, 2, 3])?);
    /// assert_eq!(x.iter().segments(&offsets).fold(10, Sum)?.to_vec()?, [13, 10, 13]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "segmented_reduce", alias = "Reduce")]
    #[anywarp_macros::call]
    pub fn fold(
        &self,
        initial: impl Initial<T>,
        op: impl Op<(T, T), Output = T>,
    ) -> Result<DeviceVec<T>> {
        self.collected(|results| self.fold_into(initial, op, results))
    }

    /// [`fold`](Self::fold), written to `output`.
    #[anywarp_macros::call]
    pub fn fold_into(
        &self,
        initial: impl Initial<T>,
        op: impl Op<(T, T), Output = T>,
        output: impl Output<Item = T>,
    ) -> Result<()> {
        reduce::write(&self.items, &self.bounds, op, |call| initial.bind_start(call), Plain, output)
    }

    /// Each segment's items, combined by `op` in their order. A segment that has none gives `empty`,
    /// which `op` never sees.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[1, 2, 3])?, device.upload(&[0u32, 2, 2, 3])?);
    /// let last = x.iter().segments(&offsets).reduce_or(-1, op!(|_a: i32, b: i32| b))?;
    /// assert_eq!(last.to_vec()?, [2, -1, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "reduce")]
    #[anywarp_macros::call]
    pub fn reduce_or(&self, empty: T, op: impl Op<(T, T), Output = T>) -> Result<DeviceVec<T>> {
        self.collected(|results| self.reduce_or_into(empty, op, results))
    }

    /// [`reduce_or`](Self::reduce_or), written to `output`.
    #[anywarp_macros::call]
    pub fn reduce_or_into(
        &self,
        empty: T,
        op: impl Op<(T, T), Output = T>,
        output: impl Output<Item = T>,
    ) -> Result<()> {
        reduce::write(&self.items, &self.bounds, op, |_| Ok(Start::none_or(empty)), Plain, output)
    }

    /// What `write` puts in a new vector with a place for each segment.
    pub(super) fn collected<U: Item>(
        &self,
        write: impl FnOnce(&mut DeviceVec<U>) -> Result<()>,
    ) -> Result<DeviceVec<U>> {
        let count = copy::len(&self.bounds.offsets)?.saturating_sub(1);
        let mut results = DeviceVec::unwritten(self.items.stream(), count)?;
        write(&mut results)?;
        Ok(results)
    }
}

impl<T: Number, I: IndexedIterator<Item = T>, O: IndexedIterator<Item: Index>> Segments<I, O> {
    /// Each segment's sum; zero if it is empty. Integers wrap.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, mut sums) = (device.upload(&[1, 2, 3, 4])?, device.filled(3, 0)?);
    /// assert_eq!(x.iter().rows(2).sum()?.to_vec()?, [3, 7]);
    /// x.iter().rows(2).sum_into(sums.slice_mut(1..))?;
    /// assert_eq!(sums.to_vec()?, [0, 3, 7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "Sum", alias = "segment_sum")]
    #[anywarp_macros::call]
    pub fn sum(&self) -> Result<DeviceVec<T>> {
        self.collected(|results| self.sum_into(results))
    }

    /// [`sum`](Self::sum), written to `output`.
    #[anywarp_macros::call]
    pub fn sum_into(&self, output: impl Output<Item = T>) -> Result<()> {
        self.reduce_or_into(zero(), Sum, output)
    }

    /// Each segment's product; one if it is empty.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(1u32..5).rows(2).product()?.to_vec()?, [2, 12]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[anywarp_macros::call]
    pub fn product(&self) -> Result<DeviceVec<T>> {
        self.collected(|results| self.product_into(results))
    }

    /// [`product`](Self::product), written to `output`.
    #[anywarp_macros::call]
    pub fn product_into(&self, output: impl Output<Item = T>) -> Result<()> {
        self.reduce_or_into(one(), Product, output)
    }

    /// Each segment's least item. A NaN wins, and -0.0 is below +0.0. An empty segment gives the
    /// greatest integer, or infinity.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[2.0f32, 1.0])?, device.upload(&[0u32, 2, 2])?);
    /// assert_eq!(x.iter().segments(&offsets).min()?.to_vec()?, [1.0, f32::INFINITY]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "Min")]
    #[anywarp_macros::call]
    pub fn min(&self) -> Result<DeviceVec<T>> {
        self.collected(|results| self.min_into(results))
    }

    /// [`min`](Self::min), written to `output`.
    #[anywarp_macros::call]
    pub fn min_into(&self, output: impl Output<Item = T>) -> Result<()> {
        self.reduce_or_into(farthest(T::max_value()), Min, output)
    }

    /// Each segment's greatest item, by the rules of [`min`](Self::min). An empty segment gives the
    /// least integer, or minus infinity.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[2i8, 1])?, device.upload(&[0u32, 2, 2])?);
    /// assert_eq!(x.iter().segments(&offsets).max()?.to_vec()?, [2, i8::MIN]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "Max")]
    #[anywarp_macros::call]
    pub fn max(&self) -> Result<DeviceVec<T>> {
        self.collected(|results| self.max_into(results))
    }

    /// [`max`](Self::max), written to `output`.
    #[anywarp_macros::call]
    pub fn max_into(&self, output: impl Output<Item = T>) -> Result<()> {
        self.reduce_or_into(farthest(T::min_value()), Max, output)
    }

    /// Each segment's [`min`](Self::min), after its index within the segment. Of equal items the
    /// first wins. An empty segment has the index `usize::MAX`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (x, offsets) = (device.upload(&[9u8, 4, 1, 1])?, device.upload(&[0u32, 1, 4, 4])?);
    /// let least = x.iter().segments(&offsets).argmin()?;
    /// assert_eq!(least.to_vec()?, [(0, 9), (1, 1), (usize::MAX, 255)]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "ArgMin")]
    #[anywarp_macros::call]
    pub fn argmin(&self) -> Result<DeviceVec<(usize, T)>> {
        self.collected(|results| self.argmin_into(results))
    }

    /// [`argmin`](Self::argmin), written to `output`.
    #[anywarp_macros::call]
    pub fn argmin_into(&self, output: impl Output<Item = (usize, T)>) -> Result<()> {
        self.find_extremes::<false>(T::max_value(), output)
    }

    /// Each segment's [`max`](Self::max) and its index, by the rules of [`argmin`](Self::argmin).
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (logits, mut tokens) = (device.upload(&[0.1, 0.7, 0.9, 0.2])?, device.filled(2, 0)?);
    /// logits.iter().rows(2).argmax_into((&mut tokens, discard()))?;
    /// assert_eq!(tokens.to_vec()?, [1, 0]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "ArgMax")]
    #[anywarp_macros::call]
    pub fn argmax(&self) -> Result<DeviceVec<(usize, T)>> {
        self.collected(|results| self.argmax_into(results))
    }

    /// [`argmax`](Self::argmax), written to `output`.
    #[anywarp_macros::call]
    pub fn argmax_into(&self, output: impl Output<Item = (usize, T)>) -> Result<()> {
        self.find_extremes::<true>(T::min_value(), output)
    }

    fn find_extremes<const MAX: bool>(
        &self,
        limit: T,
        output: impl Output<Item = (usize, T)>,
    ) -> Result<()> {
        let (items, op) = ((&self.items).enumerate(), ArgExtreme::<MAX>::default());
        let start = Start::none_or((usize::MAX, farthest(limit)));
        reduce::write(&items, &self.bounds, op, |_| Ok(start), Within, output)
    }
}
