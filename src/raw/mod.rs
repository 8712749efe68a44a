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
    Adapt, CountStep, EnumerateStep, FilterStep, FirstStep, GatherStep, IndexStep, InspectStep,
    LimitStep, MapStep, PairStep, Step,
};
pub use generate::{RawRange, RawRepeat};
pub use neighbours::{Adjacent, Ends, Firsts, Settled};
pub use reorder::{RawChain, RawRev, RawStepBy, RawWindow};
pub use scatter::{Placer, RawDiscard, RawScatter};
pub use slice::{Length, RawSlice};
pub use start::{Maybe, Start};
pub use zip::RawZip;

use crate::{
    Item,
    runtime::{Fault, FaultKind},
    source::Param,
};

/// What readers and writers share: a length, which may live on the device.
pub trait Extent: Param {
    /// The most that the length can be.
    fn bound(&self) -> usize;

    /// Whether the length is `bound`.
    fn is_exact(&self) -> bool;

    /// Resolves what lives on the device, and returns the length. Comes before any other access.
    ///
    /// # Safety
    /// The call that bound it is running on the host.
    unsafe fn open(&mut self) -> usize;

    /// Hints to the host that item `index`, which need not exist, will be used soon.
    #[inline(always)]
    fn prefetch(&self, _index: usize) {}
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
            fn bound(&self) -> usize {
                self.$field.bound()
            }

            fn is_exact(&self) -> bool {
                self.$field.is_exact()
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
            fn bound(&self) -> usize {
                self.len
            }

            fn is_exact(&self) -> bool {
                true
            }

            unsafe fn open(&mut self) -> usize {
                self.len
            }
        }
    };
}
pub(crate) use fixed_extent;
