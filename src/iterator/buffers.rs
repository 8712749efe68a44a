//! The methods of vectors and views that make or run an iterator.

use super::{DeviceIterator, Iter};
use crate::{
    Result,
    buffer::{DeviceSlice, DeviceSliceMut, DeviceVec, Prefix, PrefixMut},
    item::Item,
};

/// `$lent` is how long the iterator may live.
macro_rules! iterable {
    ($([$($generics:tt)*] $Buffer:ty => $lent:lifetime),+) => {$(
        impl<$($generics)*> $Buffer {
            /// A lazy iterator over its items.
            pub fn iter(&self) -> Iter<$lent, T> {
                Iter::new(self.span())
            }
        }
    )+};
}
iterable!(
    [T: Item] DeviceVec<T> => '_,
    ['a, T: Item] DeviceSlice<'a, T> => 'a,
    [T: Item] DeviceSliceMut<'_, T> => '_,
    ['a, T: Item] Prefix<'a, T> => 'a,
    [T: Item] PrefixMut<'_, T> => '_
);

macro_rules! fillable {
    ($($Buffer:ty),+) => {$(
        impl<T: Item> $Buffer {
            /// Replaces every item by `value`.
            pub fn fill(&mut self, value: T) -> Result<()> {
                self.stream().repeat(value, self.len()).write_to(self)
            }
        }
    )+};
}
fillable!(DeviceVec<T>, DeviceSliceMut<'_, T>);

impl<T: Item> DeviceVec<T> {
    /// Truncates it to `len` items, or extends it with copies of `value`. After an error it is
    /// unchanged. If it has to move, graphs that use it can no longer be launched.
    pub fn resize(&mut self, len: usize, value: T) -> Result<()> {
        self.resize_with(len, |mut new| new.fill(value))
    }
}
