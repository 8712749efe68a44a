//! Device memory as a reader and a writer.

use std::marker::PhantomData;

use anywarp_core::Address;

use super::{Counts, Extent, Reader, Writer, twin};
use crate::Item;

/// A number of items: `bound`, or fewer if a count on the device says so.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Length {
    /// The most that it can be.
    pub bound: usize,
    /// The address of a `usize`, or zero.
    pub count: Address,
}

twin!([] Length = "device/kernel.h", "Length");

impl Length {
    /// A length that the host knows.
    pub fn exact(len: usize) -> Self {
        Self { bound: len, count: 0 }
    }
}

impl Extent for Length {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        if self.count == 0 { self.bound } else { self.bound.min(count(self.count)) }
    }

    unsafe fn open(&mut self) -> usize {
        if self.count != 0 {
            // SAFETY: the call has entered the count's cell, and runs after its writer.
            *self = Self::exact(self.bound.min(unsafe { (self.count as *const usize).read() }));
        }
        self.bound
    }
}

/// Items that lie one after another.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawSlice<T> {
    /// Where the first lies.
    pub address: Address,
    /// How many there are.
    pub length: Length,
    items: PhantomData<T>,
}

twin!([T: Item] RawSlice<T> = "iter/slice.h", "Slice"<T>);

impl<T: Item> Extent for RawSlice<T> {
    #[inline]
    fn length(&self, count: Counts<'_>) -> usize {
        self.length.length(count)
    }

    unsafe fn open(&mut self) -> usize {
        // SAFETY: the length is bound to the same call.
        unsafe { self.length.open() }
    }

    #[inline(always)]
    fn prefetch(&self, index: usize) {
        anywarp_cpu::algorithm::prefetch(self.as_ptr().wrapping_add(index).cast());
    }
}

impl<T> RawSlice<T> {
    /// Memory that the call has entered, or its scratch.
    pub(crate) fn new(address: Address, length: Length) -> Self {
        Self { address, length, items: PhantomData }
    }

    /// The first item, on the host.
    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.address as *mut T
    }
}

impl<T: Item> Reader for RawSlice<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<T> {
        // SAFETY: the index is in range of memory that the call keeps.
        Some(unsafe { T::load(self.as_ptr().add(index)) })
    }
}

impl<T: Item> Writer for RawSlice<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn put(&self, index: usize, item: T) {
        // SAFETY: the index is in range of memory that the call keeps, and is this thread's.
        unsafe { self.as_ptr().add(index).write(item) }
    }
}
