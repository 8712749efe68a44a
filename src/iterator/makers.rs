//! The calls that make data from nothing on the device, on a device and on a stream alike.

use std::ops::RangeBounds;

use super::{DeviceIterator, Generate, IndexedIterator, Range, Repeat, generate};
use crate::{
    Result,
    buffer::DeviceVec,
    device::Device,
    item::{Integer, Item},
    runtime::Stream,
};

macro_rules! sources {
    ($($Owner:ident: |$this:ident| $stream:expr),+) => {$(
        impl $Owner {
            /// A copy of `items` on the device. They are free again when this returns.
            pub fn upload<T: Item>(&$this, items: &[T]) -> Result<DeviceVec<T>> {
                let mut copy = DeviceVec::unwritten($stream, items.len())?;
                copy.copy_from_host(items)?;
                Ok(copy)
            }

            /// `len` copies of `value` on the device.
            pub fn filled<T: Item>(&$this, len: usize, value: T) -> Result<DeviceVec<T>> {
                $this.repeat(value, len).collect()
            }

            /// A lazy iterator over the integers of a range with both ends, such as `0..n`.
            #[doc(alias = "counting_iterator")]
            pub fn range<T: Integer>(&$this, range: impl RangeBounds<T>) -> Range<T> {
                Range::new($stream, range)
            }

            /// A lazy iterator that yields `value`, `len` times.
            #[doc(alias = "constant_iterator")]
            pub fn repeat<T: Item>(&$this, value: T, len: usize) -> Repeat<T> {
                Repeat::new($stream, value, len)
            }

            /// A lazy iterator over `start + step * i`, for `i` below `len`. Integers wrap, and a float is
            /// rounded once.
            ///
            /// ```
            /// # use anywarp::prelude::*;
            /// # let device = Device::from_env()?;
            /// assert_eq!(device.sequence(1.0, -0.5, 3).collect()?.to_vec()?, [1.0, 0.5, 0.0]);
            /// # Ok::<(), anywarp::Error>(())
            /// ```
            pub fn sequence<T: Generate>(
                &$this,
                start: T,
                step: T,
                len: usize,
            ) -> impl IndexedIterator<Item = T> + Clone + use<T> {
                generate::sequence($stream, start, step, len)
            }

            /// A lazy iterator over `len` pseudorandom numbers: integers over their whole range,
            /// floats in `0.0..1.0`. Each depends on `seed` and its index alone, the same on every
            /// backend. They are not fit for cryptography.
            ///
            /// ```
            /// # use anywarp::prelude::*;
            /// # let device = Device::from_env()?;
            /// let mean = device.random::<f64>(10_000, 7).sum().wait()? / 10_000.0;
            /// assert!((mean - 0.5).abs() < 0.02);
            /// # Ok::<(), anywarp::Error>(())
            /// ```
            pub fn random<T: Generate>(
                &$this,
                len: usize,
                seed: u64,
            ) -> impl IndexedIterator<Item = T> + Clone + use<T> {
                generate::random($stream, len, seed)
            }
        }
    )+};
}
sources!(Device: |self| self.default_stream(), Stream: |self| self);
