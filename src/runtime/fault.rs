//! How a kernel reports what only it can see: by writing a word of pinned memory.
#![allow(unsafe_code)] // A fault is reported, and read, through a raw pointer.

use std::{
    collections::BTreeSet,
    num::NonZeroU32,
    panic::Location,
    sync::{
        Mutex,
        atomic::{AtomicU32, Ordering},
    },
};

use anywarp_core::{Address, Memory};
use smallvec::SmallVec;

use super::{Context, Site, lock};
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
    InvalidItem: "a reference to an item whose `bool` or enum tag has no valid value",
}

/// A `FaultKind`, counted from one, or else the hash of a panic's message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause(NonZeroU32);

const CAUSE_BITS: u32 = 20;

/// The site of a fault that is muted. The one before it is that of all that have no number of their own.
pub(super) const MUTED_SITE: u32 = u32::MAX >> CAUSE_BITS;

/// The message of each panic that has been bound to a call.
static MESSAGES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

impl From<FaultKind> for Cause {
    #[inline]
    fn from(kind: FaultKind) -> Self {
        Self(NonZeroU32::MIN.saturating_add(kind as u32))
    }
}

impl Cause {
    /// That of a panic. It is the same in every process, since a kernel's text has it.
    pub const fn of_message(message: &str) -> Self {
        const KINDS: u32 = 256;
        Self(
            NonZeroU32::MIN.saturating_add(KINDS + hash(message) % ((1 << CAUSE_BITS) - 1 - KINDS)),
        )
    }

    /// Keeps `message` for errors, and returns its code.
    pub(crate) fn register(message: &'static str) -> u32 {
        lock(&MESSAGES).insert(message);
        Self::of_message(message).0.get()
    }

    fn text(self) -> String {
        let Some((_, text)) = FaultKind::ALL.get(self.0.get() as usize - 1) else {
            let messages = lock(&MESSAGES);
            let alike = messages.iter().filter(|message| Self::of_message(message) == self);
            return format!(
                "Rust would panic with \"{}\"",
                Vec::from_iter(alike.copied()).join("\" or \"")
            );
        };
        (*text).to_owned()
    }
}

/// FNV-1a, which a constant can compute.
pub(super) const fn hash(text: &str) -> u32 {
    let (mut hash, mut bytes) = (0x811c_9dc5_u32, text.as_bytes());
    while let [first, rest @ ..] = bytes {
        (hash, bytes) = ((hash ^ *first as u32).wrapping_mul(0x0100_0193), rest);
    }
    hash
}

/// Where a kernel or a host algorithm reports a fault: `Fault` in `kernels/device/kernel.h`.
///
/// A report has the site above the [`Cause`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fault {
    pub(super) word: Address,
    pub(super) site: u32,
    /// The number by which the simulator names the closure that has this fault, or zero.
    pub(super) closure: u32,
}

// SAFETY: the C++ struct has the same members.
unsafe impl Param for Fault {
    fn declare(_: &mut Source) -> String {
        "Fault".to_owned()
    }
}

impl Fault {
    /// For a check that the host has shown to pass. It must not be raised.
    pub const NEVER: Self = Self { word: 0, site: 0, closure: 0 };

    /// The fault of the last of `sites`.
    pub(super) fn of_last(word: Address, sites: &Sites) -> Self {
        Self { word, site: (sites.len() as u32 - 1).min(MUTED_SITE - 1), closure: 0 }
    }

    pub(crate) fn of_closure(self, closure: u32) -> Self {
        Self { closure, ..self }
    }

    /// Whether it has somewhere to report.
    pub fn can_be_raised(self) -> bool {
        self.word != 0
    }

    /// Voids the results of the call.
    ///
    /// # Safety
    /// The call that made it is running on the host.
    #[cold]
    pub unsafe fn raise(self, cause: Cause) {
        // SAFETY: a running call keeps its fault word alive, and all access to it is atomic.
        let word = unsafe { AtomicU32::from_ptr(self.word as *mut u32) };
        word.store(self.site << CAUSE_BITS | cause.0.get(), Ordering::Relaxed);
    }
}

/// Where in the application a fault comes from.
#[derive(Clone, Copy, Default)]
pub(super) struct Origin {
    pub call: Option<Site>,
    /// Where the closure was written, if it is a closure's.
    pub closure: Option<&'static Location<'static>>,
}

/// The origin of each site that a report can name.
pub(super) type Sites = SmallVec<[Origin; 2]>;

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
        // The word, and after it the address of the log for a call that prints.
        const ROOM: usize = 2 * size_of::<Address>();
        if let Some(address) = lock(&context.pinned_words).0.pop() {
            return Ok(Self { context, address });
        }
        let page = context.retry_after_trim(|| context.backend().allocate(Memory::Pinned, PAGE))?;
        // SAFETY: the page is new, and the host can write pinned memory.
        unsafe { (page as *mut u8).write_bytes(0, PAGE) };
        lock(&context.pinned_words).0.extend((page..page + PAGE).step_by(ROOM).skip(1));
        Ok(Self { context, address: page })
    }

    pub fn cell(&self) -> &AtomicU32 {
        // SAFETY: the pages are never freed, and the host's accesses are all atomic.
        unsafe { AtomicU32::from_ptr(self.address as *mut u32) }
    }

    /// What was reported in it, if anything.
    pub fn error(&self, sites: &Sites) -> Option<Error> {
        self.context.log.drain();
        let report = self.cell().load(Ordering::Relaxed);
        let (cause, site) =
            (Cause(NonZeroU32::new(report % (1 << CAUSE_BITS))?).text(), report >> CAUSE_BITS);
        let origin = sites.get(site as usize).filter(|_| site < MUTED_SITE - 1);
        let Origin { call, closure } = origin.copied().unwrap_or_default();
        let message = match closure {
            Some(at) => format!("{cause} in the closure at {}:{}", at.file(), at.line()),
            None => cause,
        };
        Some(Error::new(ErrorKind::Fault, Site::prefixed(call, message)))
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
