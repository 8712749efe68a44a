//! How a kernel reports what only it can see: by writing a word of pinned memory.
#![allow(unsafe_code)] // A fault is reported, and read, through a raw pointer.

use std::{
    panic::Location,
    sync::atomic::{AtomicU32, Ordering},
};

use anywarp_core::{Address, Memory};
use smallvec::SmallVec;

use super::{Context, lock};
use crate::{Error, ErrorKind, Result, codegen::Source, item::Param};

macro_rules! fault_kinds {
    ($($Kind:ident: $message:literal,)+) => {
        /// What went wrong. `kernels/device/kernel.h` has the same list, as a test checks.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum FaultKind {
            $(#[doc = $message] $Kind,)+
        }

        impl FaultKind {
            /// Each kind's name and message, in order.
            const ALL: &[(&str, &str)] = &[$((stringify!($Kind), $message)),+];
        }
    };
}

fault_kinds! {
    IndexOutOfRange: "index out of range",
    DivisionByZero: "division by zero",
    DivisionOverflow: "division overflow (MIN divided by -1)",
    BadArgument: "an argument on which Rust's own method would panic",
    BadOffsets: "bad segment offsets: they must not decrease, be negative or pass the end",
    OutputTooShort: "the output is too short for the results; pass a longer one",
    LengthsDiffer: "lengths that live on the device differ where they must be equal",
    BadEdges: "the edges of a histogram's bins decrease, or one is NaN; sort them",
    RaggedRows: "the items do not make whole rows of this width; slice them, or give offsets",
    NegativeCount: "a count or a length is negative",
    TooManyCopies: "the counts add up to more copies than there is room for",
    RunTooLong: "a run is too long for the type of its length; ask for a wider type",
    Unsorted: "an input of a merge or a set operation is not sorted by its comparator; sort it",
}

/// Where a kernel or a host algorithm reports a fault: `Fault` in `kernels/device/kernel.h`.
///
/// A report has the site above its low byte, and one more than the kind in that byte.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fault {
    pub(super) word: Address,
    pub(super) site: u32,
}

// SAFETY: the C++ struct has the same members.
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
        word.store(self.site << 8 | (kind as u32 + 1), Ordering::Relaxed);
    }
}

/// For each site that a report can name, where its closure was written, if it is a closure.
pub(super) type Sites = SmallVec<[Option<&'static Location<'static>>; 2]>;

/// Words of pinned memory that hold zero.
#[derive(Default)]
pub(crate) struct PinnedWords(Vec<Address>);

/// A word of pinned memory, dropped only when no queued work can use it.
pub(super) struct PinnedWord {
    pub context: &'static Context,
    pub address: Address,
}

impl PinnedWord {
    pub fn new(context: &'static Context) -> Result<Self> {
        const PAGE: usize = 4096;
        if let Some(address) = lock(&context.pinned_words).0.pop() {
            return Ok(Self { context, address });
        }
        let page = context.retry_after_trim(|| context.backend().allocate(Memory::Pinned, PAGE))?;
        // SAFETY: the page is new, and the host can write pinned memory.
        unsafe { (page as *mut u8).write_bytes(0, PAGE) };
        lock(&context.pinned_words).0.extend((page..page + PAGE).step_by(size_of::<u32>()).skip(1));
        Ok(Self { context, address: page })
    }

    pub fn cell(&self) -> &AtomicU32 {
        // SAFETY: the pages are never freed, and the host's accesses are all atomic.
        unsafe { AtomicU32::from_ptr(self.address as *mut u32) }
    }

    /// What was reported in it, if anything.
    pub fn error(&self, sites: &Sites) -> Option<Error> {
        let report = self.cell().load(Ordering::Relaxed);
        let &(_, cause) = FaultKind::ALL.get(usize::from(report as u8).checked_sub(1)?)?;
        let message = match sites.get(report as usize >> 8).copied().flatten() {
            Some(site) => format!("{cause} in the closure at {}:{}", site.file(), site.line()),
            None => cause.to_owned(),
        };
        Some(Error::new(ErrorKind::Fault, message))
    }
}

impl Drop for PinnedWord {
    fn drop(&mut self) {
        self.cell().store(0, Ordering::Relaxed);
        lock(&self.context.pinned_words).0.push(self.address);
    }
}

#[test]
fn kernels_number_the_kinds_alike() {
    let header = include_str!("../../kernels/device/kernel.h");
    let list =
        header.split("enum class FaultKind : u32 {").nth(1).unwrap().split('}').next().unwrap();
    let names = list
        .split_terminator(',')
        .map(|name| name.trim().trim_end_matches(" = 1").replace('_', ""));
    let ours = FaultKind::ALL.iter().map(|(name, _)| name.to_lowercase());
    assert!(names.filter(|name| !name.is_empty()).eq(ours), "{list}");
}
