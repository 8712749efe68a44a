//! The methods that a vector and its slices share.

use std::ops::RangeBounds;

use super::{DeviceSlice, DeviceSliceMut, DeviceVec, Prefix, PrefixMut, Span};
use crate::{Device, Item, Pending, Result, Stream, runtime::Site};

/// `$lent` is how long the views that these methods return may live.
macro_rules! reading {
    ($([$($generics:tt)*] $Buffer:ty => $lent:lifetime),+) => {$(
        impl<$($generics)*> $Buffer {
            /// The number of items.
            pub fn len(&self) -> usize {
                self.span().len
            }

            /// Whether there are no items.
            pub fn is_empty(&self) -> bool {
                self.len() == 0
            }

            /// The stream that calls on it use.
            pub fn stream(&self) -> &$lent Stream {
                self.span().stream
            }

            /// The device that holds it.
            pub fn device(&self) -> Device {
                self.stream().device()
            }

            /// A view of all its items.
            pub fn as_slice(&self) -> DeviceSlice<$lent, T> {
                DeviceSlice::new(self.span())
            }

            /// A view of some of its items.
            ///
            /// # Panics
            /// If `range` is out of bounds, as with a slice.
            #[track_caller]
            pub fn slice(&self, range: impl RangeBounds<usize>) -> DeviceSlice<$lent, T> {
                DeviceSlice::new(self.span().slice(range))
            }

            /// A view of its first `count` items, or of all if there are fewer. It does not wait
            /// for `count`, and nor do the algorithms that take it.
            pub fn prefix<'c>(&'c self, count: &'c Pending<usize>) -> Prefix<'c, T> {
                Prefix::new(Span { count: Some(count), ..self.span() })
            }

            /// Waits for the item at `index`, and returns it. An index out of range is an error.
            #[anywarp_macros::call]
            pub fn get(&self, index: usize) -> Result<T> {
                Ok(self.span().item(index)?.to_vec()?[0])
            }

            /// Waits for the items, and copies them to the host.
            #[doc(alias = "download")]
            #[anywarp_macros::call]
            pub fn to_vec(&self) -> Result<Vec<T>> {
                self.span().to_vec()
            }

            /// [`to_vec`](Self::to_vec) as a future, for any executor. It starts when it is first
            /// polled, and yields while the device computes and copies. It may be dropped at any time.
            #[track_caller]
            pub fn to_vec_async(&self) -> impl Future<Output = Result<Vec<T>>> {
                Site::of_caller("to_vec_async").around(self.span().to_vec_async())
            }

            /// Waits for the items, and copies them into a slice of the same length.
            #[anywarp_macros::call]
            pub fn copy_to_host(&self, items: &mut [T]) -> Result<()> {
                self.span().download(items)
            }

            /// A copy on the same device. It does not wait.
            #[anywarp_macros::call]
            pub fn try_clone(&self) -> Result<DeviceVec<T>> {
                DeviceVec::copy_of(self.stream(), self.span())
            }

            /// A copy on `device`, of any backend. Between two devices it waits for the items.
            #[anywarp_macros::call]
            pub fn to_device(&self, device: &Device) -> Result<DeviceVec<T>> {
                DeviceVec::copy_of(device.default_stream(), self.span())
            }
        }
    )+};
}
reading!(
    [T: Item] DeviceVec<T> => '_,
    ['a, T: Item] DeviceSlice<'a, T> => 'a,
    [T: Item] DeviceSliceMut<'_, T> => '_
);

macro_rules! writing {
    ($($Buffer:ty),+) => {$(
        impl<T: Item> $Buffer {
            /// An exclusive view of all its items.
            pub fn as_mut_slice(&mut self) -> DeviceSliceMut<'_, T> {
                DeviceSliceMut::new(self.span())
            }

            /// An exclusive view of some of its items.
            ///
            /// # Panics
            /// If `range` is out of bounds, as with a slice.
            #[track_caller]
            pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> DeviceSliceMut<'_, T> {
                DeviceSliceMut::new(self.span().slice(range))
            }

            /// Exclusive views of the items before `middle`, and of the rest.
            ///
            /// # Panics
            /// If `middle` is past the end.
            #[track_caller]
            pub fn split_at_mut(&mut self, middle: usize) -> (DeviceSliceMut<'_, T>, DeviceSliceMut<'_, T>) {
                let span = self.span();
                (DeviceSliceMut::new(span.slice(..middle)), DeviceSliceMut::new(span.slice(middle..)))
            }

            /// An exclusive view of its first `count` items: see [`Self::prefix`].
            pub fn prefix_mut<'c>(&'c mut self, count: &'c Pending<usize>) -> PrefixMut<'c, T> {
                PrefixMut::new(Span { count: Some(count), ..self.span() })
            }

            /// Replaces the item at `index`. An index out of range is an error.
            #[anywarp_macros::call]
            pub fn set(&mut self, index: usize, item: T) -> Result<()> {
                self.span().item(index)?.upload(&[item])
            }

            /// Copies a slice of the same length, from this device or from another. On one device
            /// it does not wait.
            #[anywarp_macros::call]
            pub fn copy_from_slice(&mut self, items: DeviceSlice<'_, T>) -> Result<()> {
                self.span().copy_from(items.span)
            }

            /// Copies a host slice of the same length, which is free again when this returns. It
            /// waits for earlier work on the stream only for more than 32 MiB.
            #[doc(alias = "upload")]
            #[anywarp_macros::call]
            pub fn copy_from_host(&mut self, items: &[T]) -> Result<()> {
                self.span().upload(items)
            }
        }
    )+};
}
writing!(DeviceVec<T>, DeviceSliceMut<'_, T>);
