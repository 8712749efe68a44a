//! Indexing arrays and captured slices, and writing to the slices.
#![allow(unsafe_code)] // A view of a captured slice is a raw pointer and a length.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use super::Integer;
use crate::{Item, Number, item::Value, op::twin::Checked, runtime::FaultKind};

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
    fn pointer(&self, index: usize) -> Checked<*mut T> {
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

#[inline]
pub fn store<T: Item>(slice: &Table<T, true>, i: usize, item: T) -> Checked<()> {
    let at = slice.pointer(i)?;
    // SAFETY: the index is in range, and every access to a shared table is atomic.
    unsafe { T::store_relaxed(at, item) };
    Ok(())
}

/// A number that has atomic operations on every device.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no atomic operations on a device",
    note = "use an integer or a float of 32 or 64 bits"
)]
pub trait Atomic: Number {
    /// Replaces the number at `at` by `new` of it, and returns the old one.
    ///
    /// # Safety
    /// As for [`Item::store_relaxed`].
    #[doc(hidden)]
    unsafe fn update(at: *mut Self, new: impl Fn(Self) -> Self) -> Self;
}

macro_rules! atomics {
    ($($Word:ty: $($T:ty),+;)+) => {$($(
        impl Atomic for $T {
            #[inline]
            unsafe fn update(at: *mut Self, new: impl Fn(Self) -> Self) -> Self {
                let number = |bits| <$T>::from_ne_bytes(num_traits::ToBytes::to_ne_bytes(&bits));
                let bits = |number: $T| num_traits::FromBytes::from_ne_bytes(&number.to_ne_bytes());
                // SAFETY: by this function's contract.
                let word = unsafe { <$Word>::from_ptr(at.cast()) };
                number(word.update(Relaxed, Relaxed, |old| bits(new(number(old)))))
            }
        }
    )+)+};
}
atomics! {
    AtomicU32: u32, i32, f32;
    AtomicU64: u64, i64, usize, isize, f64;
}

#[inline]
fn update<T: Atomic>(slice: &Table<T, true>, i: usize, new: impl Fn(T) -> T) -> Checked<T> {
    let at = slice.pointer(i)?;
    // SAFETY: the index is in range, and every access to a shared table is atomic.
    Ok(unsafe { T::update(at, new) })
}

functions! { [T: Atomic]
    fetch_add(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |old| T::plus(old, x));
    fetch_sub(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |old| T::minus(old, x));
    fetch_min(s: &Table<T, true>, i: usize, x: T) -> Checked<T> =
        update(s, i, |old| if T::beats::<false>(x, old) { x } else { old });
    fetch_max(s: &Table<T, true>, i: usize, x: T) -> Checked<T> =
        update(s, i, |old| if T::beats::<true>(x, old) { x } else { old });
    swap(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |_| x);
    compare_exchange(s: &Table<T, true>, i: usize, expected: T, x: T) -> Checked<T> =
        update(s, i, |old| if T::pattern_of(old) == T::pattern_of(expected) { x } else { old });
}

functions! { [T: Atomic + Integer]
    fetch_and(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |old| old & x);
    fetch_or(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |old| old | x);
    fetch_xor(s: &Table<T, true>, i: usize, x: T) -> Checked<T> = update(s, i, |old| old ^ x);
}
