//! Readers that choose or reorder by position.

use super::{Counts, Extent, Length, Reader, twin};

/// At most `take` items, from `skip` on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawWindow<R> {
    pub(crate) inner: R,
    pub(crate) skip: usize,
    pub(crate) take: Length,
}

/// Every `step`th item.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawStepBy<R> {
    pub(crate) inner: R,
    pub(crate) step: usize,
}

/// The items from last to first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRev<R> {
    pub(crate) inner: R,
    /// Set by `open`.
    pub(crate) len: usize,
}

/// One reader's items, then another's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawChain<A, B> {
    pub(crate) first: A,
    pub(crate) second: B,
    /// Set by `open`.
    pub(crate) split: usize,
}

twin!([R: Reader] RawWindow<R> = "iter/reorder.h", "Window"<R>);
twin!([R: Reader] RawStepBy<R> = "iter/reorder.h", "StepBy"<R>);
twin!([R: Reader] RawRev<R> = "iter/reorder.h", "Rev"<R>);
twin!([A: Reader, B: Reader] RawChain<A, B> = "iter/reorder.h", "Chain"<A, B>);

impl<R: Reader> Extent for RawWindow<R> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.inner.length(count).saturating_sub(self.skip).min(self.take.length(count))
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the parts are bound to the same call.
        unsafe { self.inner.open().saturating_sub(self.skip).min(self.take.open()) }
    }
}

impl<R: Reader> Extent for RawStepBy<R> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.inner.length(count).div_ceil(self.step)
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the inner reader is bound to the same call.
        unsafe { self.inner.open().div_ceil(self.step) }
    }
}

impl<R: Reader> Extent for RawRev<R> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.inner.length(count)
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the inner reader is bound to the same call.
        self.len = unsafe { self.inner.open() };
        self.len
    }
}

impl<A: Reader, B: Reader> Extent for RawChain<A, B> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.first.length(count) + self.second.length(count)
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the parts are bound to the same call.
        unsafe {
            self.split = self.first.open();
            self.split + self.second.open()
        }
    }
}

/// A reader that passes `get` on with another index.
macro_rules! reindexed {
    ($([$($generics:tt)*] $Raw:ty, |$this:ident, $index:ident| $get:expr;)+) => {$(
        impl<R: Reader, $($generics)*> Reader for $Raw {
            type Item = R::Item;

            #[inline(always)]
            unsafe fn get(&$this, $index: usize) -> Option<R::Item> {
                // SAFETY: `open` chose the length that keeps the new index in range.
                unsafe { $get }
            }
        }
    )+};
}

reindexed! {
    [] RawWindow<R>, |self, index| self.inner.get(self.skip + index);
    [] RawStepBy<R>, |self, index| self.inner.get(index * self.step);
    [] RawRev<R>, |self, index| self.inner.get(self.len - 1 - index);
    [B: Reader<Item = R::Item>] RawChain<R, B>, |self, index| {
        if index < self.split { self.first.get(index) } else { self.second.get(index - self.split) }
    };
}
