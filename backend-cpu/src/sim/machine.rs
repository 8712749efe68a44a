//! Mirrors of the types in `kernels-sim/machine.h` that both the scheduler and a kernel use.
#![allow(unsafe_code)] // Reads a C string, and a stack.

use std::{ffi::CStr, ffi::c_char, fmt, iter};

/// Calls a kernel with the arguments at these addresses.
pub(super) type Body = unsafe extern "C" fn(*const usize);

/// As much local memory as a GPU gives a thread. `machine.h` has the same number.
pub(super) const STACK_BYTES: usize = 512 << 10;

/// A line of a kernel's source.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Site {
    file: *const c_char,
    pub line: usize,
}

impl Site {
    pub const NONE: Self = Self { file: c"".as_ptr(), line: 0 };
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: `file` is a literal of the running module.
        let file = unsafe { CStr::from_ptr(self.file) }.to_string_lossy();
        write!(f, "{}:{}", file.trim_start_matches("./"), self.line)
    }
}

/// The frame of the function of `machine.h` or `watch.h` that called a hook.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Frame(usize);

impl Frame {
    /// Where each call that led here is, innermost first, as an offset from `start`. The caller stops
    /// at the first that is outside the library: the simulator's own frames need not be linked.
    #[inline(always)]
    pub fn callers(self, start: usize) -> impl Iterator<Item = usize> {
        let (mut frame, mut floor) = (self.0, 0);
        iter::from_fn(move || {
            (floor < frame && frame < self.0 + STACK_BYTES).then(|| {
                // SAFETY: on both hosts a frame starts with its caller's frame and its return
                // address, and the stacks are mapped with a margin of a stack's size.
                let [outer, returns_to] = unsafe { (frame as *const [usize; 2]).read_unaligned() };
                (floor, frame) = (frame, outer);
                returns_to.wrapping_sub(start + 1)
            })
        })
    }
}

/// Where a thread is in its launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Place {
    pub thread: [u32; 3],
    pub block: [u32; 3],
    pub block_dim: [u32; 3],
    pub grid_dim: [u32; 3],
    pub flat_thread: u32,
    pub dynamic_shared: usize,
}

/// The position along three axes of a flat `index`.
pub(super) fn unflatten(index: u64, extent: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extent.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|n| n as u32)
}
