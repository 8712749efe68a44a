//! The two ends of a reduction: where it starts, and what it leaves.

use anywarp_core::Address;

use super::twin;
use crate::Item;

/// The value that a reduction or a scan starts from.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Start<T> {
    /// The value, or what an empty reduction gives if there is none.
    pub(crate) value: T,
    /// If not zero, the address of a `T` that takes the place of `value`.
    pending: Address,
    given: bool,
}

twin!([T: Item] Start<T> = "device/start.h", "Start"<T>);

impl<T: Item> Start<T> {
    /// No start. An empty reduction gives `empty`, marked as absent.
    pub(crate) fn none_or(empty: T) -> Self {
        Self { value: empty, pending: 0, given: false }
    }

    pub(crate) fn none() -> Self {
        // SAFETY: zero bytes are a valid item.
        Self::none_or(unsafe { std::mem::zeroed() })
    }

    pub(crate) fn value(value: T) -> Self {
        Self { value, pending: 0, given: true }
    }

    pub(crate) fn pending(address: Address) -> Self {
        Self { pending: address, given: true, ..Self::none() }
    }

    /// # Safety
    /// The call that bound it is running on the host.
    pub(crate) unsafe fn get(&self) -> Option<T> {
        match self.pending {
            0 => self.given.then_some(self.value),
            // SAFETY: the call has entered the cell, and runs after its writer.
            address => Some(unsafe { T::load(address as *const T) }),
        }
    }
}

/// An `Option<T>` in device memory. It starts with the value, so it can be read as a plain `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Maybe<T> {
    /// Meaningful if `present`.
    pub value: T,
    /// Not zero for `Some`.
    pub present: u8,
}

twin!([T: Item] Maybe<T> = "item.h", "Option"<T>);
