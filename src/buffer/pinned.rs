//! Host memory that a device can copy to and from while the host does other things.
#![allow(unsafe_code)] // Lends pinned memory to the host, once no work is using it.

use std::{
    fmt,
    marker::PhantomData,
    slice,
    sync::{Arc, Once},
};

use anywarp_core::Memory;

use super::{
    DeviceSlice, DeviceSliceMut, DeviceVec, Span,
    span::{allocate, normalise},
};
use crate::{
    Device, Item, Result, Stream,
    item::check_item_size,
    runtime::{self, Allocation, Effect, invalid, profile::Traffic},
};

/// Items in page-locked host memory. Copies between it and its device do not wait; instead, looking
/// at its items waits for the copies.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let mut host = device.pinned(3, 0u32)?;
/// host.as_mut_slice()?.copy_from_slice(&[1, 2, 3]);
///
/// let mut x = device.create_stream()?.filled(3, 0u32)?;
/// x.copy_from_pinned(&host)?;
/// x.inclusive_scan_in_place(Sum)?;
/// x.copy_to_pinned(&mut host)?;
/// assert_eq!(host.as_slice()?, [1, 3, 6]); // The only wait.
/// # Ok::<(), anywarp::Error>(())
/// ```
pub struct PinnedVec<T> {
    allocation: Arc<Allocation>,
    stream: Stream,
    len: usize,
    /// Done once the bytes that the device last wrote have been made valid items.
    normalised: Once,
    items: PhantomData<T>,
}

impl Device {
    /// `len` copies of `value` in pinned host memory.
    #[anywarp_macros::call]
    pub fn pinned<T: Item>(&self, len: usize, value: T) -> Result<PinnedVec<T>> {
        check_item_size::<T>()?;
        let stream = self.default_stream().clone();
        self.context().outside_capture("pinning memory").map(drop)?;
        let allocation = allocate(&stream, Memory::Pinned, len, size_of::<T>())?;
        let mut pinned =
            PinnedVec { allocation, stream, len, normalised: Once::new(), items: PhantomData };
        pinned.fill(value).map(|()| pinned)
    }
}

impl<T: Item> PinnedVec<T> {
    /// The number of items.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Waits for the last copy into it, and lends its items. An error if they come of a fault.
    #[anywarp_macros::call]
    pub fn as_slice(&self) -> Result<&[T]> {
        self.span().region().wait_until_valid()?;
        // SAFETY: the last writer has finished, and another needs `&mut self`.
        Ok(unsafe { slice::from_raw_parts(self.items(), self.len) })
    }

    /// Waits for all copies into it and out of it, and lends its items. An error if they come of a
    /// fault.
    #[anywarp_macros::call]
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        self.allocation.wait(Effect::Update)?;
        self.span().region().wait_until_valid()?;
        // SAFETY: all work on it has finished, and more needs a borrow of `self`.
        Ok(unsafe { slice::from_raw_parts_mut(self.items(), self.len) })
    }

    /// Waits for all copies into it and out of it, and replaces every item, void or not, by `value`.
    #[anywarp_macros::call]
    pub fn fill(&mut self, value: T) -> Result<()> {
        self.allocation.wait(Effect::Overwrite)?;
        let items = self.allocation.address as *mut T;
        // SAFETY: the memory has room, all work on it has finished, and more needs a borrow of `self`.
        (0..self.len).for_each(|i| unsafe { items.add(i).write(value) });
        self.span().region().mark_valid();
        Ok(())
    }

    /// # Safety
    /// The last copy into it has finished.
    unsafe fn items(&self) -> *mut T {
        let items = self.allocation.address as *mut T;
        // SAFETY: the first look after a download; `Once` keeps other readers out meanwhile, and
        // the host's copies out of it take this way too.
        self.normalised.call_once(|| unsafe { normalise(items, self.len) });
        items
    }

    fn span(&self) -> Span<'_> {
        Span::whole::<T>(&self.allocation, &self.stream, self.len)
    }

    /// An error unless it can be copied to or from `other` by a queued copy.
    fn check(&self, other: Span<'_>) -> Result<()> {
        other.check_len(self.len)?;
        if !std::ptr::eq(self.allocation.context, other.allocation.context) {
            return Err(invalid("this memory was pinned by another device; copy its `as_slice`"));
        }
        // A graph could write the items while the host has them lent.
        self.allocation.context.outside_capture("a copy of pinned memory").map(drop)
    }

    fn copy_to(&self, to: Span<'_>) -> Result<()> {
        self.check(to)?;
        if !T::ANY_BITS {
            // Normalising writes, so it must not come while this copy reads.
            self.as_slice()?;
        }
        runtime::copy(to.stream, to.region(), self.span().region(), Traffic::Upload)
    }

    fn copy_from(&mut self, from: Span<'_>) -> Result<()> {
        self.check(from)?;
        self.normalised = Once::new();
        runtime::copy(from.stream, self.span().region(), from.region(), Traffic::Download)
    }
}

macro_rules! downloads {
    ($($Buffer:ty),+) => {$(
        impl<T: Item> $Buffer {
            /// Queues a copy into pinned memory of the same length.
            #[anywarp_macros::call]
            pub fn copy_to_pinned(&self, pinned: &mut PinnedVec<T>) -> Result<()> {
                pinned.copy_from(self.span())
            }
        }
    )+};
}
downloads!(DeviceVec<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>);

macro_rules! uploads {
    ($($Buffer:ty),+) => {$(
        impl<T: Item> $Buffer {
            /// Queues a copy from pinned memory of the same length.
            #[anywarp_macros::call]
            pub fn copy_from_pinned(&mut self, pinned: &PinnedVec<T>) -> Result<()> {
                pinned.copy_to(self.span())
            }
        }
    )+};
}
uploads!(DeviceVec<T>, DeviceSliceMut<'_, T>);

impl<T> fmt::Debug for PinnedVec<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PinnedVec").field("len", &self.len).finish_non_exhaustive()
    }
}
