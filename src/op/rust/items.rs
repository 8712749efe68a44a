//! Indexing arrays and captured slices.
#![allow(unsafe_code)] // A view of a captured slice is a raw pointer and a length.

use crate::{Item, item::Value, op::twin::Checked, runtime::FaultKind};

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
    impl<T, const SHARED: bool> Sealed for super::Table<T, SHARED> {}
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

/// A captured slice, as a body sees it. Many threads write it at once if it is `SHARED`.
#[derive(Clone, Copy)]
pub struct Table<T, const SHARED: bool> {
    first: *mut T,
    length: usize,
}

impl<T: Item, const SHARED: bool> Table<T, SHARED> {
    /// # Safety
    /// The items outlive the view. Meanwhile nothing writes them, or, if they are `SHARED`, only
    /// such views touch them.
    #[inline]
    pub(crate) unsafe fn new(first: *mut T, length: usize) -> Self {
        Self { first, length }
    }

    #[inline]
    pub(super) fn pointer(&self, index: usize) -> Checked<*mut T> {
        Ok(self.first.wrapping_add(position(self, index)?))
    }
}

impl<T: Item, const SHARED: bool> Items for Table<T, SHARED> {
    type Item = T;

    #[inline]
    fn length(&self) -> usize {
        self.length
    }

    #[inline]
    fn item(&self, index: usize) -> Option<T> {
        let at = self.pointer(index).ok()?;
        // SAFETY: the index is in range, and `new` promises the rest.
        Some(unsafe { if SHARED { T::load_relaxed(at) } else { T::load(at) } })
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
