//! Uninitialised room for items, with next to no generic code.
#![allow(unsafe_code)] // A `Vec<T>` would compile its whole machinery again for each item type.

use std::alloc::{Layout, alloc, dealloc, handle_alloc_error};

/// An allocation that is read and written through a raw pointer.
pub(super) struct Slots {
    start: *mut u8,
    layout: Layout,
}

// SAFETY: `Slots` itself never touches the memory; whoever uses the pointer answers for that.
unsafe impl Sync for Slots {}

impl Slots {
    /// Room for `len` items with the layout `item`.
    pub fn new(item: Layout, len: usize) -> Self {
        let bytes = item.size().saturating_mul(len).max(1);
        let layout = Layout::from_size_align(bytes, item.align()).expect("scratch fits in memory");
        // SAFETY: the size is not zero.
        let start = unsafe { alloc(layout) };
        if start.is_null() {
            handle_alloc_error(layout);
        }
        Self { start, layout }
    }

    #[inline(always)]
    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { dealloc(self.start, self.layout) }
    }
}
