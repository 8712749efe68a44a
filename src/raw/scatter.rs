//! Writers that send items elsewhere than to their own index.

use std::{marker::PhantomData, sync::atomic::Ordering};

use anywarp_core::Address;

use super::{At, Length, RawSlice, Reader, Writer, extent, mirror};
use crate::{
    Result,
    item::{Index, Item},
    runtime::{Call, Cause, Fault, Indices},
};

/// Takes any number of items, and keeps none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawDiscard<T>(pub(crate) u8, pub(crate) PhantomData<T>);

mirror!([T: Item] RawDiscard<T> { [] } = "iter/scatter.h", "Discard"<T>);
extent!([T: Item] RawDiscard<T> => |_, _| usize::MAX);

impl<T: Item> Writer for RawDiscard<T> {
    type Item = T;

    #[inline(always)]
    fn put(&self, _: At, _: T) {}
}

/// Takes pairs of an index `X` and an item, and puts the item at that index of `places`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Placer<W, X> {
    places: W,
    /// For a kernel to keep their length in.
    len: usize,
    /// A zeroed bit for each place: only the first to set it writes. Null if one store writes an item.
    claimed: Address,
    fault: Fault,
    index: PhantomData<X>,
}

mirror!([W: Writer, X: Index] Placer<W, X> { [places] len, claimed, fault }
    = "iter/scatter.h", "Placer"<W, (X, W::Item)>);
extent!([W: Writer, X: Index] Placer<W, X> => |_, _| usize::MAX);

const BITS: usize = u32::BITS as usize;

impl<W: Writer, X: Index> Placer<W, X> {
    /// `stores_whole` says that `places` is one slice, of items that one instruction writes.
    pub(crate) fn new(call: &mut Call, places: W, stores_whole: bool) -> Result<Self> {
        let bytes = places.bound().div_ceil(BITS) * size_of::<u32>();
        let claimed = if stores_whole { 0 } else { call.zeroed(bytes)? };
        let fault = call.index_fault(Indices::of::<X>())?;
        Ok(Self { places, len: 0, claimed, fault, index: PhantomData })
    }
}

impl<W: Writer, X: Index> Writer for Placer<W, X> {
    type Item = (X, W::Item);

    #[inline(always)]
    fn put(&self, at: At, (index, item): (X, W::Item)) {
        let (host, index) = (at.host(), index.to_index());
        let Some(place) = host.within(&self.places, index) else {
            return host.raise(self.fault, Cause::bad_index(index, self.places.bound()));
        };
        if let (0, Some(slice)) = (self.claimed, self.places.as_slice()) {
            return host.put_whole(&slice, index, item);
        }
        let words = RawSlice::new(self.claimed, Length::exact(self.places.bound().div_ceil(BITS)));
        let bit = 1 << (index % BITS);
        if host.atomics(&words)[index / BITS].fetch_or(bit, Ordering::Relaxed) & bit == 0 {
            self.places.put(place, item);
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

mirror!([W: Writer, R: Reader<Item: Index>] RawScatter<W, R> { [placer, indices] }
    = "iter/scatter.h", "Scatter"<Placer<W, R::Item>, R, W::Item>);
extent!([W: Writer, R: Reader<Item: Index>] RawScatter<W, R> = indices);

impl<W: Writer, R: Reader<Item: Index>> Writer for RawScatter<W, R> {
    type Item = W::Item;

    #[inline(always)]
    fn put(&self, at: At, item: W::Item) {
        self.placer.put(at, (self.indices.item(at), item));
    }
}
