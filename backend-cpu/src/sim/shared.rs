//! Shared memory.
//!
//! A kernel's `__shared__` variables are thread-local ones of its library, so their addresses are
//! fixed for a host thread. The blocks that take turns on it swap their contents in and out.
#![allow(unsafe_code)] // Copies to and from the library's variables.

use std::{mem::MaybeUninit, ops::Range, ptr};

use crate::host::memory::POISON;

/// Unused bytes after dynamic shared memory, by which an overrun is recognised.
const MARGIN: usize = 1024;

#[repr(align(1024))]
struct Chunk(#[expect(dead_code)] MaybeUninit<[u8; 1024]>);

pub(super) struct Shared {
    /// Dynamic shared memory first, then the static variables.
    windows: Vec<Range<usize>>,
    /// The address of the first thread-local variable.
    pub first_variable: usize,
    /// Holds the dynamic part, unless the library has an array for it.
    _dynamic: Vec<Chunk>,
}

impl Shared {
    /// `variables` are this host thread's copy of a library's thread-local variables. `array` is
    /// the one among them for dynamic shared memory, and may be empty.
    pub fn new(variables: Range<usize>, array: Range<usize>, dynamic_bytes: usize) -> Self {
        let (mut own, first_variable) = (Vec::new(), variables.start);
        let windows = if array.is_empty() {
            own.reserve_exact((dynamic_bytes + MARGIN).div_ceil(size_of::<Chunk>()));
            let start = own.as_mut_ptr() as usize;
            vec![start..start + dynamic_bytes, variables]
        } else {
            let dynamic = array.start..array.start + dynamic_bytes;
            vec![dynamic, variables.start..array.start, array.end..variables.end]
        };
        Self { windows, first_variable, _dynamic: own }
    }

    pub fn dynamic(&self) -> Range<usize> {
        self.windows[0].clone()
    }

    /// The size of the windows laid end to end, each from a multiple of 16.
    pub fn bytes(&self) -> usize {
        self.windows.iter().map(|window| window.len().next_multiple_of(16)).sum()
    }

    /// Where an access falls in those bytes, and its window, if it is wholly in shared memory.
    #[inline(always)]
    pub fn locate(&self, address: usize, size: usize) -> Option<(usize, Range<usize>)> {
        let mut before = 0;
        for window in &self.windows {
            if contains(window, address, size) {
                return Some((before + address - window.start, window.clone()));
            }
            before += window.len().next_multiple_of(16);
        }
        None
    }

    /// Describes an access that just misses shared memory.
    pub fn near_miss(&self, address: usize) -> Option<String> {
        let near = |window: &&Range<usize>| (window.start..window.end + MARGIN).contains(&address);
        let window = self.windows.iter().find(near)?;
        let kind = if *window == self.windows[0] { "dynamic" } else { "static" };
        let (offset, size) = (address - window.start, window.len());
        Some(format!("offset {offset} is past the {size} bytes of {kind} shared memory"))
    }

    pub fn poison(&mut self) {
        for window in &self.windows {
            // SAFETY: the windows are this thread's, and no fiber is running.
            unsafe { (window.start as *mut u8).write_bytes(POISON, window.len()) };
        }
    }

    pub fn save(&self, saved: &mut Vec<MaybeUninit<u8>>) {
        saved.clear();
        for window in &self.windows {
            // SAFETY: the windows are this thread's, and no fiber is running.
            saved.extend_from_slice(unsafe {
                std::slice::from_raw_parts(window.start as *const _, window.len())
            });
        }
    }

    pub fn restore(&mut self, mut saved: &[MaybeUninit<u8>]) {
        for window in &self.windows {
            let part = saved.split_off(..window.len()).expect("it was saved from these windows");
            // SAFETY: the windows are this thread's, and no fiber is running.
            unsafe { ptr::copy_nonoverlapping(part.as_ptr(), window.start as *mut _, part.len()) };
        }
    }
}

#[inline(always)]
pub(super) fn contains(range: &Range<usize>, address: usize, size: usize) -> bool {
    range.contains(&address) && size <= range.end - address
}
