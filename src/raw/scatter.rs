//! Writers that send items elsewhere than to their own index.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicU32, Ordering},
};

use anywarp_core::Address;

use super::{Extent, Reader, Writer, twin};
use crate::{
    Item,
    iter::Index,
    runtime::{Fault, FaultKind},
};

/// Takes any number of items, and keeps none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawDiscard<T>(u8, PhantomData<T>);

twin!([T: Item] RawDiscard<T> = "iter/scatter.h", "Discard"<T>);

impl<T> Default for RawDiscard<T> {
    fn default() -> Self {
        Self(0, PhantomData)
    }
}

impl<T: Item> Extent for RawDiscard<T> {
    fn bound(&self) -> usize {
        usize::MAX
    }

    fn is_exact(&self) -> bool {
        true
    }

    unsafe fn open(&mut self) -> usize {
        usize::MAX
    }
}

impl<T: Item> Writer for RawDiscard<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn put(&self, _: usize, _: T) {}
}

/// Puts item `i` at `indices[i]` of `places`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawScatter<W, R> {
    pub(crate) places: W,
    pub(crate) indices: R,
    /// Set by `open`.
    pub(crate) len: usize,
    /// A zeroed bit for each place: only the first to set it writes. Zero if a GPU stores an item
    /// whole. Never zero on the host, where two plain stores would be a data race.
    pub(crate) claimed: Address,
    pub(crate) fault: Fault,
}

twin!([W: Writer, R: Reader] RawScatter<W, R> = "iter/scatter.h", "Scatter"<W, R>);

impl<W: Writer, R: Reader> Extent for RawScatter<W, R> {
    fn bound(&self) -> usize {
        self.indices.bound()
    }

    fn is_exact(&self) -> bool {
        self.indices.is_exact()
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the parts are bound to the same call.
        unsafe {
            self.len = self.places.open();
            self.indices.open()
        }
    }
}

impl<W: Writer, R: Reader<Item: Index>> Writer for RawScatter<W, R> {
    type Item = W::Item;

    #[inline]
    unsafe fn put(&self, index: usize, item: W::Item) {
        const BITS: usize = u32::BITS as usize;
        // SAFETY: the place is checked, `claimed` has a bit for it, and one thread wins that bit.
        unsafe {
            let at = self.indices.at(index).to_index();
            if at >= self.len {
                return self.fault.raise(FaultKind::IndexOutOfRange);
            }
            let word = AtomicU32::from_ptr((self.claimed as *mut u32).add(at / BITS));
            let bit = 1 << (at % BITS);
            if word.fetch_or(bit, Ordering::Relaxed) & bit == 0 {
                self.places.put(at, item);
            }
        }
    }
}
