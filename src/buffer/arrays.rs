//! The same memory as items of `T` or as arrays of them. An array has its element's alignment, and
//! validity is kept by the byte, so nothing is copied or checked.

use super::{DeviceSlice, DeviceSliceMut, DeviceVec, Span};
use crate::{
    Item, Result,
    item::check_item_size,
    runtime::{Allocation, invalid},
};

/// An error unless `len` items make whole arrays of `N`, which are not too large to be items.
fn check_arrays<T, const N: usize>(len: usize) -> Result<()> {
    const { assert!(N > 0, "an empty array cannot be used on a device") };
    check_item_size::<[T; N]>()?;
    match len % N {
        0 => Ok(()),
        rest => Err(invalid(format!(
            "{len} items do not make whole arrays of {N}; slice or truncate them to {}",
            len - rest
        ))),
    }
}

fn arrays<T, const N: usize>(span: Span<'_>) -> Result<Span<'_>> {
    check_arrays::<T, N>(span.len).map(|()| span.cast::<[T; N]>())
}

/// `$lent` is how long the views that these methods return may live.
macro_rules! reading {
    ($([$($generics:tt)*] $Flat:ty, $Nested:ty => $lent:lifetime),+) => {$(
        impl<$($generics)*> $Flat {
            /// A view of its items as arrays of `N` neighbours. An error unless `N` divides its length.
            #[doc(alias = "as_chunks", alias = "cast_slice", alias = "reinterpret_cast")]
            pub fn as_arrays<const N: usize>(&self) -> Result<DeviceSlice<$lent, [T; N]>> {
                arrays::<T, N>(self.span()).map(DeviceSlice::new)
            }
        }

        impl<$($generics)*, const N: usize> $Nested {
            /// A view of its arrays' elements, one after another.
            pub fn as_flattened(&self) -> DeviceSlice<$lent, T> {
                DeviceSlice::new(self.span().cast::<T>())
            }
        }
    )+};
}
reading!(
    [T: Item] DeviceVec<T>, DeviceVec<[T; N]> => '_,
    ['a, T: Item] DeviceSlice<'a, T>, DeviceSlice<'a, [T; N]> => 'a,
    [T: Item] DeviceSliceMut<'_, T>, DeviceSliceMut<'_, [T; N]> => '_
);

macro_rules! writing {
    ($($Flat:ty, $Nested:ty);+) => {$(
        impl<T: Item> $Flat {
            /// An exclusive view of its items as arrays: see [`Self::as_arrays`].
            pub fn as_arrays_mut<const N: usize>(&mut self) -> Result<DeviceSliceMut<'_, [T; N]>> {
                arrays::<T, N>(self.span()).map(DeviceSliceMut::new)
            }
        }

        impl<T: Item, const N: usize> $Nested {
            /// An exclusive view of its arrays' elements, one after another.
            pub fn as_flattened_mut(&mut self) -> DeviceSliceMut<'_, T> {
                DeviceSliceMut::new(self.span().cast::<T>())
            }
        }
    )+};
}
writing!(DeviceVec<T>, DeviceVec<[T; N]>; DeviceSliceMut<'_, T>, DeviceSliceMut<'_, [T; N]>);

impl<T: Item> DeviceVec<T> {
    /// Moves its memory into a vector of arrays of `N` neighbours, and leaves it empty. Unless `N`
    /// divides its length that is an error, and it keeps its items.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let mut numbers = device.upload(&[1, 2, 3, 4])?;
    /// assert!(numbers.take_arrays::<3>().is_err());
    /// let points = numbers.take_arrays::<2>()?;
    /// assert_eq!(points.to_vec()?, [[1, 2], [3, 4]]);
    /// assert_eq!(points.as_flattened().iter().sum().wait()?, 10);
    /// assert_eq!((numbers.len(), points.into_flattened().len()), (0, 4));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "into_arrays", alias = "into_chunks", alias = "cast_vec")]
    pub fn take_arrays<const N: usize>(&mut self) -> Result<DeviceVec<[T; N]>> {
        check_arrays::<T, N>(self.len())?;
        let stream = self.stream();
        let empty = Self::from_allocation(Allocation::empty(stream.context()), stream, 0);
        Ok(std::mem::replace(self, empty).cast())
    }
}

impl<T: Item, const N: usize> DeviceVec<[T; N]> {
    /// The same memory, as a vector of its arrays' elements.
    pub fn into_flattened(self) -> DeviceVec<T> {
        self.cast()
    }
}
