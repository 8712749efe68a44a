//! Windows of neighbouring items, and reductions of them.

use super::{rearrange::swapped, rolling::Rolling};
use crate::{
    item::{Item, check_result_size},
    iterator::{Attempt, IndexedIterator, MapPairs, Neighbours, Windows},
    op::Op,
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
    /// Its time does not grow with the window. A long one takes scratch for sums of groups. Each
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
