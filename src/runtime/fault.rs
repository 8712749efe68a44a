//! What only the device can see.
#![allow(unsafe_code)] // A fault is reported through a raw pointer.

use std::sync::atomic::{AtomicU32, Ordering};

use anywarp_core::Address;

use crate::source::{Param, Source};

/// What went wrong, numbered as in `kernels/device/kernel.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// An index at or past the end.
    IndexOutOfRange = 1,
    /// `/` or `%` by zero.
    DivisionByZero,
    /// `MIN / -1` or `MIN % -1`.
    DivisionOverflow,
    /// Any other argument on which Rust's method panics, such as `clamp` with `min > max`.
    BadArgument,
    /// Offsets that decrease or pass the end.
    BadOffsets,
    /// More results than the output holds.
    OutputTooShort,
    /// Lengths on the device that should be equal.
    LengthsDiffer,
    /// Edges of bins that decrease, or are NaN.
    BadEdges,
}

impl FaultKind {
    /// The message for the kind with this number, or `None` for zero.
    pub(super) fn describe(number: u8) -> Option<&'static str> {
        Some(match number.checked_sub(1)? {
            0 => "index out of range",
            1 => "division by zero",
            2 => "division overflow (MIN divided by -1)",
            3 => "an argument on which Rust's own method would panic",
            4 => "bad segment offsets: they must not decrease, be negative or pass the end",
            5 => "the output is too short for the results; pass a longer one",
            6 => "lengths that live on the device differ where they must be equal",
            _ => "the edges of a histogram's bins decrease, or one is NaN; sort them",
        })
    }
}

/// Where a kernel or a host algorithm reports a fault.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fault {
    pub(super) word: Address,
    pub(super) site: u32,
}

// SAFETY: mirrors `Fault` in `kernels/device/kernel.h`.
unsafe impl Param for Fault {
    fn declare(_: &mut Source) -> String {
        "Fault".to_owned()
    }
}

impl Fault {
    /// For a check that the host has shown to pass. It must not be raised.
    pub const NEVER: Self = Self { word: 0, site: 0 };

    /// Whether it has somewhere to report.
    pub fn can_be_raised(self) -> bool {
        self.word != 0
    }

    /// Voids the results of the call.
    ///
    /// # Safety
    /// The call that made it is running on the host.
    #[cold]
    pub unsafe fn raise(self, kind: FaultKind) {
        // SAFETY: a running call keeps its fault word alive, and all access to it is atomic.
        let word = unsafe { AtomicU32::from_ptr(self.word as *mut u32) };
        word.store(self.site << 8 | kind as u32, Ordering::Relaxed);
    }
}
