//! The part of the HSA runtime that `libamdhip64` 6.3 calls. Signatures, layouts and numbers are
//! those of hsa.h and hsa_ext_amd.h, whose rules for pointers and handles are the safety contract
//! of every function here.

// This is a C interface.
#![allow(unsafe_code)]

mod agent;
mod executable;
mod pool;
mod queue;
mod signal;
mod trivial;

use std::ffi::c_void;
use std::sync::LazyLock;
use std::time::Instant;

type Status = u32;
const SUCCESS: Status = 0;
const INVALID_ARGUMENT: Status = 0x1001;
const OUT_OF_RESOURCES: Status = 0x1008;
const INVALID_SYMBOL_NAME: Status = 0x1013;

type Handle = u64;
type Visitor = extern "C" fn(Handle, *mut c_void) -> Status;

/// Calls `visitor` on each handle until it asks to stop.
fn visit(handles: impl IntoIterator<Item = Handle>, visitor: impl Fn(Handle) -> Status) -> Status {
    handles.into_iter().map(visitor).find(|&status| status != SUCCESS).unwrap_or(SUCCESS)
}

/// A pointer through which the caller wants a result. Only C can make one.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Out(*mut u8);

impl Out {
    /// Answers with a value, which must have the type that the HSA headers give for this result.
    fn put<T>(self, value: T) -> Status {
        // SAFETY: the caller has made room for that type.
        unsafe { self.0.cast::<T>().write_unaligned(value) };
        SUCCESS
    }

    /// Answers with characters, for which the caller has made room.
    fn put_text(self, text: &str) -> Status {
        // SAFETY: every text here is shorter than the headers' limit for it.
        unsafe { self.0.copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        SUCCESS
    }
}

const TICKS_PER_SECOND: u64 = 1_000_000_000;

/// The card's clock.
fn ticks() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    TICKS_PER_SECOND + START.elapsed().as_nanos() as u64
}

fn unknown_attribute(of: &str, attribute: u32) -> ! {
    crate::fatal(format!("unknown {of} attribute {attribute:#x}"))
}
