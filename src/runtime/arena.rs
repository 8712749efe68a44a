//! The parts of a job's scratch.

use anywarp_core::Address;

/// Deals out one allocation. The same code measures the parts and places them, so the two agree.
#[derive(Clone, Copy)]
pub(crate) struct Arena {
    next: Address,
    left: usize,
}

impl Arena {
    pub(super) fn new(start: Address, bytes: usize) -> Self {
        Self { next: start, left: bytes }
    }

    /// The bytes that `layout` takes.
    pub fn measure<T>(layout: impl FnOnce(&mut Self) -> T) -> usize {
        let mut arena = Self::new(0, usize::MAX);
        layout(&mut arena);
        arena.next
    }

    /// The next part. Each starts on a cache line.
    pub fn take(&mut self, bytes: usize) -> Address {
        let (start, bytes) = (self.next, bytes.next_multiple_of(128));
        self.left = self.left.checked_sub(bytes).expect("the scratch was measured");
        self.next += bytes;
        start
    }
}
