//! Windows of neighbouring items, and reductions of them.

use super::{
    rearrange::{indices, swapped},
    runs::Group,
};
use crate::{
    Result,
    buffer::DeviceVec,
    item::{Item, check_result_size},
    iterator::{
        Attempt, DeviceIterator, IndexedIterator, ItemCount, MapPairs, Neighbours, Output,
        Reusable, Windows,
        consume::{copy, scan_forms::Flipped},
    },
    op,
    op::Op,
    runtime::invalid,
};

/// Looks at each item together with those that follow it.
pub trait Neighbouring: IndexedIterator {
    /// Each run of `N` neighbours, as an array: none if there are fewer items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// assert_eq!(device.range(1u8..4).windows::<2>().collect()?.to_vec()?, [[1, 2], [2, 3]]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "array_windows", alias = "stencil")]
    fn windows<const N: usize>(self) -> Windows<Self, N> {
        Windows { inner: self }
    }

    /// `op(item, previous)` for each item but the first. Its type need not be the items'.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[5u8, 9, 2])?;
    /// let steps = x.iter().differences(op!(|x: u8, previous: u8| x as i32 - previous as i32));
    /// assert_eq!(steps.collect()?.to_vec()?, [4, -7]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "diff")]
    fn differences<F>(self, op: F) -> impl IndexedIterator<Item = F::Output> + use<Self, F>
    where
        F: Op<(Self::Item, Self::Item), Output: Item>,
    {
        let stream = self.stream().clone();
        let results = MapPairs { inner: swapped(Neighbours(self)), op };
        Attempt { stream, made: check_result_size::<F::Output>().map(|()| results) }
    }

    /// Each run of `window` neighbours, combined by `op` in their order: none if there are fewer
    /// items. A window of zero is an error.
    ///
    /// Its time does not grow with the window. It takes scratch for two copies of the items. Each
    /// result is made of its own window's items alone, so a float sum does not drift.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let x = device.upload(&[4u32, 1, 7, 2])?;
    /// assert_eq!(x.iter().rolling(3, Sum).collect()?.to_vec()?, [12, 10]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "sliding_window", alias = "moving_average")]
    fn rolling<F>(self, window: usize, op: F) -> Rolling<Self, F>
    where
        F: Op<(Self::Item, Self::Item), Output = Self::Item>,
    {
        Rolling { items: self, window, op }
    }
}

impl<I: IndexedIterator> Neighbouring for I {}

/// A rolling reduction, waiting for somewhere to write. See [`Neighbouring::rolling`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a rolling reduction does nothing until it is collected or written"]
pub struct Rolling<I, F> {
    items: I,
    window: usize,
    op: F,
}

impl<I: IndexedIterator, F: Op<(I::Item, I::Item), Output = I::Item>> Rolling<I, F> {
    /// The results in a new vector. Waits only if the length lives on the device.
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let len = copy::len(&self.items)?.saturating_sub(self.reach()?);
        let mut results = DeviceVec::unwritten(self.items.stream(), len)?;
        self.write_to(&mut results)?;
        Ok(results)
    }

    /// Writes the results to the start of `output`, which may be longer.
    pub fn write_to(self, output: impl Output<Item = I::Item>) -> Result<()> {
        // Van Herk's method. In blocks one shorter than a window, each window is the tail of one
        // block and the head of the next.
        let (reach, Self { items, op, .. }) = (self.reach()?, self);
        if reach == 0 {
            return items.write_to(output);
        }
        let items = Reusable::new(items)?;
        let (count, stream) = (ItemCount::of(&items)?, items.stream());
        let (mut heads, mut tails) = (count.room(stream)?, count.room(stream)?);
        let blocks = indices(&items)?.map(op!(move |i: usize| i / reach));
        (&items).by_key(&blocks).inclusive_scan(&op).write_to(&mut heads)?;
        (&items).rev().by_key(blocks.rev()).inclusive_scan(Flipped(&op)).write_to(&mut tails)?;
        MapPairs { inner: tails.skip(reach).rev().zip(heads.skip(reach)), op }.write_to(output)
    }

    /// How far a window's last item is from its first.
    fn reach(&self) -> Result<usize> {
        let empty = || invalid("a rolling window needs at least one item, and the window is 0");
        self.window.checked_sub(1).ok_or_else(empty)
    }
}
