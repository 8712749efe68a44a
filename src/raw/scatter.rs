//! Writers that send items elsewhere than to their own index.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicU32, Ordering},
};

use anywarp_core::Address;

use super::{Counts, Extent, Reader, Writer, extent_of, twin};
use crate::{
    BackendKind, Columns, Item, Result,
    iter::{Access, Index},
    runtime::{Call, Fault, FaultKind},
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
    #[inline]
    fn length(&self, _: Counts<'_>) -> usize {
        usize::MAX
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

/// Takes pairs of an index `X` and an item, and puts the item at that index of `places`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Placer<W, X> {
    places: W,
    /// Set by `open`.
    len: usize,
    /// A zeroed bit for each place: only the first to set it writes. Zero if a GPU stores an item
    /// whole. Never zero on the host, where two plain stores would be a data race.
    claimed: Address,
    fault: Fault,
    index: PhantomData<X>,
}

twin!([W: Writer, X: Index] Placer<W, X> = "iter/scatter.h", "Placer"<W, (X, W::Item)>);

impl<W: Writer, X> Placer<W, X> {
    /// Enters `places` in `call`.
    pub(crate) fn bind<C: Columns<Raw = W> + ?Sized>(
        places: &mut C,
        call: &mut Call,
    ) -> Result<Self> {
        let places = places.bind_output(call, Access::Update)?;
        let needs_claims = !C::STORES_WHOLE || call.backend() == BackendKind::Cpu;
        let bytes = places.bound().div_ceil(BITS) * size_of::<u32>();
        let claimed = if needs_claims { call.zeroed(bytes)? } else { 0 };
        Ok(Self { places, len: 0, claimed, fault: call.fault(None)?, index: PhantomData })
    }
}

const BITS: usize = u32::BITS as usize;

impl<W: Writer, X: Index> Extent for Placer<W, X> {
    #[inline]
    fn length(&self, _: Counts<'_>) -> usize {
        usize::MAX
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the places are bound to the same call.
        self.len = unsafe { self.places.open() };
        usize::MAX
    }
}

impl<W: Writer, X: Index> Writer for Placer<W, X> {
    type Item = (X, W::Item);

    #[inline]
    unsafe fn put(&self, _: usize, (at, item): (X, W::Item)) {
        let at = at.to_index();
        // SAFETY: the place is checked, `claimed` has a bit for it, and one thread wins that bit.
        unsafe {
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

/// Puts item `i` at `indices[i]`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawScatter<W, R: Reader> {
    pub(crate) placer: Placer<W, R::Item>,
    pub(crate) indices: R,
}

twin!([W: Writer, R: Reader<Item: Index>] RawScatter<W, R>
    = "iter/scatter.h", "Scatter"<Placer<W, R::Item>, R, W::Item>);
extent_of!([W: Writer, R: Reader<Item: Index>] RawScatter<W, R> = indices, opens placer);

impl<W: Writer, R: Reader<Item: Index>> Writer for RawScatter<W, R> {
    type Item = W::Item;

    #[inline]
    unsafe fn put(&self, index: usize, item: W::Item) {
        // SAFETY: both parts were opened with this one, and `index` is below the indices' length.
        unsafe { self.placer.put(index, (self.indices.at(index), item)) }
    }
}
