//! Indexing arrays and captured slices.

use crate::{item::Value, op::body::Checked, runtime::FaultKind};

/// An array, or a view of a captured slice.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed on a device",
    note = "index an array, or a captured `DeviceVec` or `DeviceSlice`"
)]
pub trait Items: sealed::Sealed {
    type Item;
    /// The length that the type alone promises.
    const LEAST_LENGTH: usize = 0;

    fn length(&self) -> usize;
    fn item(&self, index: usize) -> Option<Self::Item>;
}

mod sealed {
    pub trait Sealed {}
    impl<T, const N: usize> Sealed for [T; N] {}
    impl<T, const SHARED: bool> Sealed for super::super::Table<T, SHARED> {}
}

impl<T: Value, const N: usize> Items for [T; N] {
    type Item = T;
    const LEAST_LENGTH: usize = N;

    #[inline]
    fn length(&self) -> usize {
        N
    }

    #[inline]
    fn item(&self, index: usize) -> Option<T> {
        self.get(index).copied()
    }
}

functions! { [I: Items]
    len(items: &I) -> usize = items.length();
    is_empty(items: &I) -> bool = items.length() == 0;
    get(items: &I, i: usize) -> Option<I::Item> = items.item(i);
    index(items: &I, i: usize) -> Checked<I::Item> = items.item(i).ok_or(FaultKind::IndexOutOfRange);
    position(items: &I, i: usize) -> Checked<usize> =
        if i < items.length() { Ok(i) } else { Err(FaultKind::IndexOutOfRange) };
}

functions!([T, const N: usize] elements(array: [T; N]) -> [T; N] = array;);
