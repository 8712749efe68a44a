//! Arrays and slices.
//!
//! A slice of device memory may hold a `bool` or an enum whose bytes are not valid. So the host reads
//! its items with [`load`], and checks one before it makes a reference to it.
#![allow(unsafe_code)] // Such an item is read as bytes.

use std::{cmp::Ordering, ops::Range};

use anywarp_macros::{builtins, device_only, extension};

use super::{Ord, PartialEq, Shared};
use crate::{Item, Number, Value, op::body::Checked, runtime::FaultKind};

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
    fn is_within(&self, length: usize) -> bool;
}

impl sealed::Sealed for usize {}
impl Position for usize {
    #[inline(always)]
    fn is_within(&self, length: usize) -> bool {
        *self < length
    }
}

impl sealed::Sealed for Range<usize> {}
impl Position for Range<usize> {
    #[inline]
    fn is_within(&self, length: usize) -> bool {
        self.start <= self.end && self.end <= length
    }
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
    pub fn position<I: Items + ?Sized, P: Position>(items: &I, index: P) -> Checked<P> {
        in_range(index.is_within(items.length()).then_some(index))
    }

    pub fn within<I: Items + ?Sized>(items: &I, start: usize, end: usize) -> Checked<Range<usize>> {
        in_range((start..end).is_within(items.length()).then_some(start..end))
    }

    pub fn closed_within<I: Items + ?Sized>(items: &I, start: usize, last: usize) -> Checked<Range<usize>> {
        in_range((last < items.length() && start <= last + 1).then(|| start..last + 1))
    }

    #[cpp("nothing")] #[lends(P::IS_VALID)] #[cost(0)]
    pub fn check_valid<P: Part + ?Sized>(part: &P) -> Checked<()> { part.check() }

    // C++ does not check the first three, whose callers know that the item is there.
    #[lends(L::IS_VALID)] fn first_of_some<L: Lender>(items: &mut L) -> Checked<L::Item> { items.lend(false).and_then(in_range) }
    #[lends(T::ANY_BITS)] #[cost(8)]
    fn element_at<T: Value>(items: &[T], index: usize) -> Checked<&T> { items[index].check().map(|()| &items[index]) }
    #[cpp("element")] fn element_copy<T: Copy>(items: &[T], index: usize) -> T { items[index] }

    #[lends(T::ANY_BITS)] #[cost(8)]
    fn element_if_any<T: Value>(items: &[T], index: usize) -> Checked<Option<&T>> {
        items.get(index).map(|item| item.check().map(|()| item)).transpose()
    }
    #[lends(L::IS_VALID)] fn take_last<L: Lender>(items: &mut L) -> Checked<Option<L::Item>> { items.lend(true) }
    fn drop_first<L: Lender>(items: &mut L, count: usize) { items.drop_first(count) }

    #[cost(8)] fn copy_of<T: Value + Copy>(items: &[T], index: usize) -> Option<T> { items.get(index).map(load) }
}

/// What `get` of a captured vector is called on. It gives the item, and no reference.
#[derive(Value)]
pub struct ByValue<'a, T: Value>(&'a [T]);

#[extension]
impl<T: Value> OfSlice<T> for [T] {
    fn by_value(&self) -> ByValue<'_, T> {
        ByValue(self)
    }
}

#[extension]
impl<T: Value> OfOther<T> for T {
    fn by_value(&self) -> &T {
        self
    }
}

#[device_only]
impl<T: Item> ByValue<'_, T> {
    pub fn get(self, index: usize) -> Option<T> {
        self::copy_of(self.0, index)
    }
}

#[device_only]
impl<T: Item> ByValue<'_, Shared<T>> {
    pub fn get(self, index: usize) -> Option<T> {
        Some(self.0.get(index)?.load())
    }
}

#[extension]
impl<T: Value> SliceMethods<T> for [T] {
    fn len(&self) -> usize {
        self::length(self)
    }

    fn is_empty(&self) -> bool {
        self::length(self) == 0
    }

    fn get(&self, index: usize) -> Option<&T> {
        self::element_if_any(self, index)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.iter_mut().nth(index)
    }

    fn first(&self) -> Option<&T> {
        self.get(0)
    }

    fn last(&self) -> Option<&T> {
        self.iter().next_back()
    }

    fn iter(&self) -> Elements<&[T]> {
        Elements(self)
    }

    fn iter_mut(&mut self) -> Elements<&mut [T]> {
        Elements(self)
    }

    fn chunks(&self, size: usize) -> Pieces<'_, T> {
        Pieces::new(self, size, size, 1)
    }

    fn chunks_exact(&self, size: usize) -> Pieces<'_, T> {
        Pieces::new(self, size, size, size)
    }

    fn windows(&self, size: usize) -> Pieces<'_, T> {
        Pieces::new(self, size, 1, size)
    }

    fn split_at(&self, middle: usize) -> (&[T], &[T]) {
        (&self[..middle], &self[middle..])
    }

    fn split_first(&self) -> Option<(&T, &[T])> {
        Some((self.first()?, &self[1..]))
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| T::eq(item, wanted))
    }

    fn starts_with(&self, start: &[T]) -> bool
    where
        T: Number,
    {
        start.len() <= self.len() && &self[..start.len()] == start
    }

    fn ends_with(&self, end: &[T]) -> bool
    where
        T: Number,
    {
        end.len() <= self.len() && &self[self.len() - end.len()..] == end
    }

    fn cmp(&self, other: &[T]) -> Ordering
    where
        T: Ord,
    {
        let first_difference =
            self.iter().zip(other).map(|(a, b)| T::cmp(a, b)).find(|order| order.is_ne());
        first_difference.unwrap_or(self.len().cmp(&other.len()))
    }

    fn partition_point(&self, mut is_before: impl FnMut(&T) -> bool) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if is_before(self::element_at(self, middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    // Of equal items it finds the last, as the standard library does.
    fn binary_search_by(&self, mut order: impl FnMut(&T) -> Ordering) -> Result<usize, usize> {
        let end = self.partition_point(|item| order(item).is_le());
        if self.get(end - 1).is_some_and(|item| order(item).is_eq()) {
            Ok(end - 1)
        } else {
            Err(end)
        }
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| T::cmp(item, wanted))
    }

    fn binary_search_by_key<K: Ord>(
        &self,
        wanted: &K,
        mut key: impl FnMut(&T) -> K,
    ) -> Result<usize, usize> {
        self.binary_search_by(|item| K::cmp(&key(item), wanted))
    }

    fn swap(&mut self, a: usize, b: usize)
    where
        T: Copy,
    {
        (self[a], self[b]) = (self[b], self[a]);
    }

    fn reverse(&mut self)
    where
        T: Copy,
    {
        for i in 0..self.len() / 2 {
            self.swap(i, self.len() - 1 - i);
        }
    }

    fn fill(&mut self, value: T)
    where
        T: Copy,
    {
        self.iter_mut().for_each(|item| *item = value);
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        assert!(self.len() == source.len(), "`copy_from_slice` needs slices of one length");
        self.iter_mut().zip(source).for_each(|(item, new)| *item = *new);
    }
}

#[extension]
impl<T: Value + Copy, const N: usize> ArrayMethods<T, N> for [T; N] {
    fn map<U: Copy>(self, mut f: impl FnMut(T) -> U) -> [U; N] {
        std::array::from_fn(|i| f(self[i]))
    }

    fn as_slice(&self) -> &[T] {
        self
    }
}

/// References to the items of a slice.
#[derive(Value)]
pub struct Elements<L: Lender>(L);

#[device_only]
impl<L: Lender> Iterator for Elements<L> {
    type Item = L::Item;
    type Found = usize;
    const LOOKS_FREELY: bool = true;

    fn look(&mut self) -> Option<usize> {
        (self::length(&self.0) > 0).then_some(0)
    }

    fn advance(&mut self, _: usize) -> L::Item {
        self::first_of_some(&mut self.0)
    }

    fn nth(&mut self, skipped: usize) -> Option<L::Item> {
        self::drop_first(&mut self.0, skipped);
        self.next()
    }
}

#[device_only]
impl<L: Lender> DoubleEndedIterator for Elements<L> {
    fn next_back(&mut self) -> Option<L::Item> {
        self::take_last(&mut self.0)
    }
}

#[device_only]
impl<L: Lender> ExactSizeIterator for Elements<L> {
    fn len(&self) -> usize {
        self::length(&self.0)
    }
}

macro_rules! lent {
    ($([$($more:tt)*] $Items:ty => $Lender:ty),+) => {$(
        #[device_only]
        impl<'a, T: Value, $($more)*> IntoIterator for $Items {
            type Item = <$Lender as Lender>::Item;
            type IntoIter = Elements<$Lender>;

            fn into_iter(self) -> Elements<$Lender> {
                let items: $Lender = self;
                Elements(items)
            }
        }
    )+};
}
lent!([] &'a [T] => &'a [T], [] &'a mut [T] => &'a mut [T], [] &&'a [T] => &'a [T]);
lent!([const N: usize] &'a [T; N] => &'a [T], [const N: usize] &'a mut [T; N] => &'a mut [T]);

/// The items of an array.
#[derive(Value)]
pub struct Copies<T: Value, const N: usize> {
    items: [T; N],
    rest: Range<usize>,
}

#[device_only]
impl<T: Value + Copy, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = Copies<T, N>;

    fn into_iter(self) -> Copies<T, N> {
        Copies { items: self, rest: 0..N }
    }
}

#[device_only]
impl<T: Value + Copy, const N: usize> Iterator for Copies<T, N> {
    type Item = T;
    type Found = usize;
    const LOOKS_FREELY: bool = true;

    fn look(&mut self) -> Option<usize> {
        self.rest.look()
    }

    fn advance(&mut self, found: usize) -> T {
        self::element_copy(&self.items, self.rest.advance(found))
    }
}

#[device_only]
impl<T: Value + Copy, const N: usize> DoubleEndedIterator for Copies<T, N> {
    fn next_back(&mut self) -> Option<T> {
        let index = self.rest.next_back()?;
        self::copy_of(&self.items, index)
    }
}

#[device_only]
impl<T: Value + Copy, const N: usize> ExactSizeIterator for Copies<T, N> {
    fn len(&self) -> usize {
        self.rest.len()
    }
}

/// Slices of up to `size` items and of at least `least`, which start `step` apart.
#[derive(Value)]
pub struct Pieces<'a, T: Value> {
    rest: &'a [T],
    size: usize,
    step: usize,
    least: usize,
}

#[device_only]
impl<'a, T: Value> Pieces<'a, T> {
    fn new(rest: &'a [T], size: usize, step: usize, least: usize) -> Self {
        assert!(size > 0, "a chunk or a window has no items");
        Self { rest, size, step, least }
    }
}

#[device_only]
impl<'a, T: Value> Iterator for Pieces<'a, T> {
    type Item = &'a [T];

    fn next(&mut self) -> Option<&'a [T]> {
        let rest = self.rest;
        self::drop_first(&mut self.rest, self.step);
        (rest.len() >= self.least).then_some(&rest[..self.size.min(rest.len())])
    }
}
