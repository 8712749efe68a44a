//! Indexing arrays and slices.
//!
//! A slice of device memory may hold a `bool` or an enum whose bytes are not valid. So the host reads
//! its items with [`load`], and checks one before it makes a reference to it.
#![allow(unsafe_code)] // Such an item is read as bytes.

use std::ops::Range;

use anywarp_macros::builtins;

use crate::{
    Value,
    op::body::Checked,
    runtime::{Cause, FaultKind},
};

/// An array or a slice, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be indexed on a device",
    note = "index an array, a slice, or a captured `DeviceVec` or `DeviceSlice`; a device does not follow `Index`"
)]
pub trait Items: sealed::Sealed {
    /// The length that the type alone promises.
    const LEAST_LENGTH: usize;

    fn length(&self) -> usize;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! items {
    ($([$($generics:tt)*] $Type:ty: $least:expr, $length:expr;)+) => {$(
        impl<$($generics)*> sealed::Sealed for $Type {}

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Items for $Type {
            const LEAST_LENGTH: usize = $least;

            #[inline]
            fn length(&self) -> usize {
                $length(self)
            }
        }
    )+};
}
items! {
    [T] [T]: 0, <[T]>::len;
    [T, const N: usize] [T; N]: N, <[T]>::len;
    [I: Items + ?Sized] &I: I::LEAST_LENGTH, I::length;
    [I: Items + ?Sized] &mut I: I::LEAST_LENGTH, I::length;
}

/// What can stand between brackets.
#[diagnostic::on_unimplemented(
    message = "a device cannot index with `{Self}`",
    note = "write `as usize`, or a range `a..b`"
)]
pub trait Position: sealed::Sealed {
    fn check(&self, length: usize) -> Checked<()>;
}

impl sealed::Sealed for usize {}
impl Position for usize {
    #[inline(always)]
    fn check(&self, length: usize) -> Checked<()> {
        if *self < length { Ok(()) } else { Err(Cause::bad_index(*self, length)) }
    }
}

impl sealed::Sealed for Range<usize> {}
impl Position for Range<usize> {
    #[inline]
    fn check(&self, length: usize) -> Checked<()> {
        check_range(self, self.end, length)
    }
}

/// `last` is the range's upper bound as it was written.
#[inline]
fn check_range(&Range { start, end }: &Range<usize>, last: usize, length: usize) -> Checked<()> {
    if start.max(end) > length {
        return Err(Cause::bad_index(start.max(last), length));
    }
    in_range((start <= end).then_some(()))
}

/// What brackets give: an item, or a slice, whose items are checked as they are used.
pub trait Part {
    const IS_VALID: bool = true;

    #[inline]
    fn check(&self) -> Checked<()> {
        Ok(())
    }
}

impl<T> Part for [T] {}
impl<T: Value> Part for T {
    const IS_VALID: bool = T::ANY_BITS;

    #[inline]
    fn check(&self) -> Checked<()> {
        // SAFETY: a reference is aligned and readable.
        if unsafe { T::is_valid(self) } { Ok(()) } else { Err(FaultKind::InvalidItem.into()) }
    }
}

/// Copies an item, whatever its bytes are.
#[inline(always)]
pub fn load<T: Value + Copy>(item: &T) -> T {
    // SAFETY: a reference is aligned and readable.
    unsafe { T::load(item) }
}

#[inline]
fn in_range<T>(value: Option<T>) -> Checked<T> {
    value.ok_or(FaultKind::IndexOutOfRange.into())
}

/// `&[T]` or `&mut [T]`, which gives its items away from either end.
pub trait Lender: Value + Items {
    type Item: Value;
    const IS_VALID: bool;

    fn lend(&mut self, is_last: bool) -> Checked<Option<Self::Item>>;
    fn drop_first(&mut self, count: usize);
}

macro_rules! lender {
    ([$($mutability:tt)?] $first:ident $last:ident $split:ident) => {
        impl<'a, T: Value> Lender for &'a $($mutability)? [T] {
            type Item = &'a $($mutability)? T;
            const IS_VALID: bool = T::ANY_BITS;

            #[inline]
            fn lend(&mut self, is_last: bool) -> Checked<Option<Self::Item>> {
                let item = if is_last { self.$last() } else { self.$first() };
                item.map(|item| T::check(&*item).map(|()| item)).transpose()
            }

            #[inline]
            fn drop_first(&mut self, count: usize) {
                let count = count.min(self.len());
                _ = self.$split(..count);
            }
        }
    };
}
lender!([] split_off_first split_off_last split_off);
lender!([mut] split_off_first_mut split_off_last_mut split_off_mut);

builtins! {
    #[cost(0)]
    pub fn length<I: Items + ?Sized>(items: &I) -> usize { items.length() }

    // In a slice, that is a test, a load, and the report of a fault.
    #[cost(if I::LEAST_LENGTH == 0 { 18 } else { 1 })]
    #[risk(|it| !matches!(it, [_, Some(index)] if *index < I::LEAST_LENGTH as f64))]
    #[reports]
    pub fn position<I: Items + ?Sized, P: Position>(items: &I, index: P) -> Checked<P> {
        index.check(items.length()).map(|()| index)
    }

    #[reports]
    pub fn within<I: Items + ?Sized>(items: &I, start: usize, end: usize) -> Checked<Range<usize>> {
        check_range(&(start..end), end, items.length()).map(|()| start..end)
    }

    #[reports]
    pub fn closed_within<I: Items + ?Sized>(items: &I, start: usize, last: usize) -> Checked<Range<usize>> {
        let range = start..last.saturating_add(1);
        check_range(&range, last, items.length()).map(|()| range)
    }

    #[cpp("nothing")] #[lends(P::IS_VALID)] #[cost(0)]
    pub fn check_valid<P: Part + ?Sized>(part: &P) -> Checked<()> { part.check() }

    // C++ does not check the first three, whose callers know that the item is there.
    #[lends(L::IS_VALID)] pub(super) fn first_of_some<L: Lender>(items: &mut L) -> Checked<L::Item> { items.lend(false).and_then(in_range) }
    #[lends(T::ANY_BITS)] #[cost(8)]
    pub(super) fn element_at<T: Value>(items: &[T], index: usize) -> Checked<&T> { items[index].check().map(|()| &items[index]) }
    #[cpp("element")] pub(super) fn element_copy<T: Copy>(items: &[T], index: usize) -> T { items[index] }

    #[lends(T::ANY_BITS)] #[cost(8)]
    pub(super) fn element_if_any<T: Value>(items: &[T], index: usize) -> Checked<Option<&T>> {
        items.get(index).map(|item| item.check().map(|()| item)).transpose()
    }
    #[lends(L::IS_VALID)] pub(super) fn take_last<L: Lender>(items: &mut L) -> Checked<Option<L::Item>> { items.lend(true) }
    pub(super) fn drop_first<L: Lender>(items: &mut L, count: usize) { items.drop_first(count) }

    #[cost(8)] pub(super) fn copy_of<T: Value + Copy>(items: &[T], index: usize) -> Option<T> { items.get(index).map(load) }
}
