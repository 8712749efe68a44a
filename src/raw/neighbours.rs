//! Readers that look at two items at once.

use super::{Counts, Extent, RawSlice, Reader, Writer, extent_of, twin};
use crate::{
    op::RawOp,
    source::{Param, Source},
};

/// A reader that may be asked for an item twice: `direct`, or if that has effects, a copy of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settled<R: Reader> {
    pub(crate) direct: R,
    pub(crate) stored: RawSlice<R::Item>,
}

// SAFETY: the twin has the same members.
unsafe impl<R: Reader> Param for Settled<R> {
    fn declare(source: &mut Source) -> String {
        source.include("iter/neighbours.h");
        format!("Settled<{}, {}>", R::declare(source), R::WRITES)
    }
}

extent_of!([R: Reader] Settled<R> = direct);

impl<R: Reader> Reader for Settled<R> {
    type Item = R::Item;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<R::Item> {
        // SAFETY: `direct` was opened with this one, and a copy of it is as long.
        unsafe { if R::WRITES { self.stored.get(index) } else { self.direct.get(index) } }
    }
}

/// The first item of each run: those that are not the `same` as the one before.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Firsts<R, F> {
    pub(crate) inner: R,
    pub(crate) op: F,
}

twin!([R: Reader, F: Param] Firsts<R, F> = "iter/neighbours.h", "Firsts"<R, F>);
extent_of!([R: Reader, F: RawOp<(R::Item, R::Item)>] Firsts<R, F> = inner, opens op);

impl<R: Reader, F: RawOp<(R::Item, R::Item), Output = bool>> Reader for Firsts<R, F> {
    type Item = R::Item;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<R::Item> {
        // SAFETY: the parts were opened with this one, and the inner reader does not filter.
        unsafe {
            let item = self.inner.at(index);
            (index == 0 || !self.op.call((self.inner.at(index - 1), item))).then_some(item)
        }
    }
}

/// The first item, and then `op` of each item and the one before.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Adjacent<R, F> {
    pub(crate) inner: R,
    pub(crate) op: F,
}

twin!([R: Reader, F: Param] Adjacent<R, F> = "iter/neighbours.h", "Adjacent"<R, F>);
extent_of!([R: Reader, F: RawOp<(R::Item, R::Item)>] Adjacent<R, F> = inner, opens op);

impl<R: Reader, F: RawOp<(R::Item, R::Item), Output = R::Item>> Reader for Adjacent<R, F> {
    type Item = R::Item;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<R::Item> {
        // SAFETY: the parts were opened with this one, and the inner reader does not filter.
        unsafe {
            let item = self.inner.at(index);
            Some(if index == 0 { item } else { self.op.call((item, self.inner.at(index - 1))) })
        }
    }
}

/// The pairs of items that lie equally far from the two ends. It reads the later one first, and
/// writes it second: copied onto itself, it reverses the items.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ends<C> {
    pub(crate) items: C,
    /// Set by `open`.
    pub(crate) len: usize,
}

twin!([C: Reader] Ends<C> = "iter/neighbours.h", "Ends"<C, (C::Item, C::Item)>);

impl<C: Reader> Extent for Ends<C> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.items.length(count) / 2
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the items are bound to the same call.
        self.len = unsafe { self.items.open() };
        self.len / 2
    }
}

impl<C: Reader> Reader for Ends<C> {
    type Item = (C::Item, C::Item);

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<Self::Item> {
        // SAFETY: `index` lies in the first half.
        Some(unsafe { (self.items.at(self.len - 1 - index), self.items.at(index)) })
    }
}

impl<T: crate::Item, C: Reader<Item = T> + Writer<Item = T>> Writer for Ends<C> {
    type Item = (T, T);

    #[inline(always)]
    unsafe fn put(&self, index: usize, (front, back): (T, T)) {
        // SAFETY: `index` lies in the first half, and no other index has either place.
        unsafe {
            self.items.put(index, front);
            self.items.put(self.len - 1 - index, back);
        }
    }
}
