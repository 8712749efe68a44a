//! The methods of arrays and slices, and their iterators.

use std::{cmp::Ordering, ops::Range};

use anywarp_macros::{device_only, extension};

use super::{Ord, PartialEq, Shared, indexing::*};
use crate::{Item, Number, Value};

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
