//! Iterators and outputs, bound to one call.
//!
//! Each type here is at once a kernel's argument, laid out as its twin in `kernels/iter/`, and the
//! host's way to the same items. It holds addresses, so it is valid only while its call runs.
#![allow(unsafe_code)] // Reads and writes device memory on the host, for the whole module tree.

mod adapt;
mod generate;
mod neighbours;
mod reorder;
mod scatter;
mod slice;
mod start;
mod zip;

pub use adapt::{
    Adapt, CountOfStep, CountStep, EnumerateStep, FilterStep, FirstStep, GatherStep, IndexStep,
    InspectStep, LimitStep, MapStep, PairStep, Step,
};
pub use generate::{RawRange, RawRepeat};
pub use neighbours::{Adjacent, Ends, Firsts, Settled};
pub use reorder::{RawChain, RawRev, RawStepBy, RawWindow};
pub use scatter::{Placer, RawDiscard, RawScatter};
pub use slice::{Length, RawSlice};
pub use start::{Maybe, Start};
pub use zip::RawZip;

use std::sync::Arc;

use anywarp_core::Address;

use crate::{
    Item,
    runtime::{DeviceLength, Fault, FaultKind},
    source::Param,
};

/// Gives the count at an address in device memory.
pub type Counts<'a> = &'a mut dyn FnMut(Address) -> usize;

/// What readers and writers share: a length, which may live on the device.
pub trait Extent: Param {
    /// The length, given a way to read each count on the device that it depends on.
    fn length(&self, count: Counts<'_>) -> usize;

    /// The most that the length can be.
    #[inline]
    fn bound(&self) -> usize {
        self.length(&mut |_| usize::MAX)
    }

    /// Whether the length is `bound`.
    #[inline]
    fn is_exact(&self) -> bool {
        let mut is_exact = true;
        self.length(&mut |_| {
            is_exact = false;
            0
        });
        is_exact
    }

    /// Resolves what lives on the device, and returns the length. Comes before any other access.
    ///
    /// # Safety
    /// The call that bound it is running on the host.
    unsafe fn open(&mut self) -> usize;

    /// Hints to the host that item `index`, which need not exist, will be used soon.
    #[inline(always)]
    fn prefetch(&self, _index: usize) {}
}

/// The length of any [`Extent`], without its type.
pub trait AnyExtent {
    /// Its [`bound`](Extent::bound).
    fn most(&self) -> usize;

    /// The bytes of so many items, unless the host knows how many they are.
    fn on_device(&self, item_bytes: usize) -> Option<DeviceLength>;
}

impl<E: Extent> AnyExtent for E {
    fn most(&self) -> usize {
        self.bound()
    }

    fn on_device(&self, item_bytes: usize) -> Option<DeviceLength> {
        let extent = *self;
        let bytes = move |count: Counts<'_>| extent.length(count).saturating_mul(item_bytes);
        (!self.is_exact()).then(|| Arc::new(bytes) as _)
    }
}

/// A source of items by index.
pub trait Reader: Extent {
    /// What it yields.
    type Item: Item;

    /// Item `index`, or `None` if a filter rejected it.
    ///
    /// # Safety
    /// It is open, and `index` is below its length.
    unsafe fn get(&self, index: usize) -> Option<Self::Item>;

    /// Item `index`.
    ///
    /// # Safety
    /// As for `get`, and it does not filter.
    #[inline(always)]
    unsafe fn at(&self, index: usize) -> Self::Item {
        // SAFETY: by this function's contract.
        unsafe { self.get(index).unwrap_unchecked() }
    }
}

/// A place for items by index.
pub trait Writer: Extent {
    /// What it takes.
    type Item: Item;

    /// Writes item `index`.
    ///
    /// # Safety
    /// It is open, `index` is below its length, and no other thread is using that index.
    unsafe fn put(&self, index: usize, item: Self::Item);

    /// Opens it for `len` items. False, with a fault, if they do not fit.
    ///
    /// # Safety
    /// As for `open`. `too_short` can be raised, unless the items are known to fit.
    unsafe fn open_for(&mut self, len: usize, too_short: Fault) -> bool {
        // SAFETY: by this function's contract.
        unsafe {
            let fits = self.open() >= len;
            if !fits {
                too_short.raise(FaultKind::OutputTooShort);
            }
            fits
        }
    }
}

/// Pairs a `repr(C)` struct with the C++ template that has the same members in the same order:
/// `twin!([T: Item] RawSlice<T> = "iter/slice.h", "Slice"<T>)`.
macro_rules! twin {
    ([$($generics:tt)*] $Rust:ty = $header:literal, $name:literal $(<$($param:ty),+>)?) => {
        // SAFETY: both sides lay the same members out by C's rules. Each launch checks the size.
        unsafe impl<$($generics)*> $crate::source::Param for $Rust {
            const WRITES: bool = false $($(|| <$param as $crate::source::Param>::WRITES)+)?;

            fn declare(source: &mut $crate::source::Source) -> String {
                source.include($header);
                $crate::source::template!(source, $name $($(, $param)+)?)
            }
        }
    };
}
pub(crate) use twin;

/// The `Extent` of a type that has the length of one of its fields, and other parts to open.
macro_rules! extent_of {
    ([$($generics:tt)*] $Rust:ty = $field:ident $(, opens $other:ident)*) => {
        impl<$($generics)*> $crate::raw::Extent for $Rust {
            #[inline]
            fn length(&self, count: $crate::raw::Counts<'_>) -> usize {
                self.$field.length(count)
            }

            unsafe fn open(&mut self) -> usize {
                // SAFETY: the parts are bound to the same call.
                unsafe {
                    $(self.$other.open();)*
                    self.$field.open()
                }
            }

            #[inline(always)]
            fn prefetch(&self, index: usize) {
                self.$field.prefetch(index);
            }
        }
    };
}
pub(crate) use extent_of;

/// Implements [`Extent`] for a type whose field `len` is its exact length.
macro_rules! fixed_extent {
    ([$($generics:tt)*] $Rust:ty) => {
        impl<$($generics)*> $crate::raw::Extent for $Rust {
            #[inline]
            fn length(&self, _: $crate::raw::Counts<'_>) -> usize {
                self.len
            }

            unsafe fn open(&mut self) -> usize {
                self.len
            }
        }
    };
}
pub(crate) use fixed_extent;
