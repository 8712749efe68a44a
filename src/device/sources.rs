//! The calls that make data from nothing on the device, on a device and on a stream alike.

use std::ops::RangeBounds;

use super::{Device, Stream};
use crate::{
    DeviceIterator, DeviceVec, Item, Result,
    iter::{Integer, Range, Repeat},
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
        }
    )+};
}
sources!(Device: |self| self.default_stream(), Stream: |self| self);
