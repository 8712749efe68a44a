//! Ranges.

use std::ops::Range;

use anywarp_macros::{builtins, device_only, extension};

use crate::{Comparable, Value, item::Integer, runtime::FaultKind};

/// `start..=end`.
#[derive(Clone, Value)]
pub struct Inclusive<T: Value> {
    start: T,
    end: T,
    is_spent: bool,
}

/// `start..`.
#[derive(Clone, Value)]
pub struct Onward<T: Value>(T);

builtins! {
    #[unpeeled] #[cost(0)]
    pub fn range<T>(start: T, end: T) -> Range<T> { start..end }

    /// The argument of `step_by`.
    #[risk(|it| !matches!(it, [Some(1.0..)]))]
    pub fn step(step: usize) -> Checked<usize> { if step > 0 { Ok(step) } else { Err(FaultKind::BadArgument.into()) } }

    /// How far `end`, which is not below `start`, lies above it, or else the greatest `usize`.
    fn distance<T: Integer>(start: T, end: T) -> usize { start.steps_to(end).try_into().unwrap_or(usize::MAX) }

    #[cpp("cast")] #[typed(T::cpp_type)] #[cost(0)]
    fn steps<T: Integer>(count: usize) -> T { T::from_index(count) }
}

#[device_only]
pub fn range_inclusive<T>(start: T, end: T) -> Inclusive<T> {
    Inclusive { start, end, is_spent: false }
}

#[device_only]
pub fn range_from<T>(start: T) -> Onward<T> {
    Onward(start)
}

#[extension]
impl<T: Comparable + Copy> RangeMethods<T> for Range<T> {
    fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }

    fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }

    fn clone(&self) -> Range<T> {
        self.start..self.end
    }
}

#[device_only]
impl<T: Comparable + Copy> Inclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        !self.is_spent && self.start <= *item && *item <= self.end
    }

    pub fn is_empty(&self) -> bool {
        self.is_spent | !(self.start <= self.end)
    }
}

#[device_only]
impl<T: Comparable + Copy> Onward<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.0 <= *item
    }
}

#[device_only]
impl<T: Integer> Iterator for Range<T> {
    type Item = T;
    type Found = T;
    const LOOKS_FREELY: bool = true;
    const SKIPS_FREELY: bool = true;

    fn look(&mut self) -> Option<T> {
        (self.start < self.end).then_some(self.start)
    }

    fn advance(&mut self, found: T) -> T {
        self.start = found + T::one();
        found
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let (has_more, item) = (skipped < self.len(), self.start + self::steps(skipped));
        self.start = if has_more { item + T::one() } else { self.end };
        has_more.then_some(item)
    }
}

#[device_only]
impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        let has_more = self.start < self.end;
        self.end -= self::steps(has_more as usize);
        has_more.then_some(self.end)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        self.end = if skipped < self.len() { self.end - self::steps(skipped) } else { self.start };
        self.next_back()
    }
}

#[device_only]
impl<T: Integer> ExactSizeIterator for Range<T> {
    fn len(&self) -> usize {
        if self.start < self.end { self::distance(self.start, self.end) } else { 0 }
    }
}

#[device_only]
impl<T: Integer> Inclusive<T> {
    /// Whether it has an item after `skipped` others. If that is its last, or it has none, it is spent.
    fn reaches(&mut self, skipped: usize) -> bool {
        let (is_empty, last) = (self.is_empty(), self::distance(self.start, self.end));
        self.is_spent = is_empty | (skipped >= last);
        !is_empty & (skipped <= last)
    }
}

#[device_only]
impl<T: Integer> Iterator for Inclusive<T> {
    type Item = T;
    type Found = T;
    const LOOKS_FREELY: bool = true;
    const SKIPS_FREELY: bool = true;

    fn look(&mut self) -> Option<T> {
        (!self.is_empty()).then_some(self.start)
    }

    fn advance(&mut self, found: T) -> T {
        (self.start, self.is_spent) = (found + T::one(), found == self.end);
        found
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let (has_more, item) = (self.reaches(skipped), self.start + self::steps(skipped));
        self.start = item + T::one();
        has_more.then_some(item)
    }
}

#[device_only]
impl<T: Integer> DoubleEndedIterator for Inclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        let (has_more, item) = (self.reaches(skipped), self.end - self::steps(skipped));
        self.end = item - T::one();
        has_more.then_some(item)
    }
}

#[device_only]
impl<T: Integer> ExactSizeIterator for Inclusive<T> {
    fn len(&self) -> usize {
        if self.is_empty() { 0 } else { self::distance(self.start, self.end).saturating_add(1) }
    }
}

#[device_only]
impl<T: Integer> Iterator for Onward<T> {
    type Item = T;
    type Found = T;
    const LOOKS_FREELY: bool = true;
    const SKIPS_FREELY: bool = true;

    fn look(&mut self) -> Option<T> {
        Some(self.0)
    }

    fn advance(&mut self, found: T) -> T {
        self.0 = found + T::one();
        found
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        let item = self.0 + self::steps(skipped);
        self.0 = item + T::one();
        Some(item)
    }
}
