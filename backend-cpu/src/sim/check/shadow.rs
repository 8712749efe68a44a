//! The last accesses to each byte of a buffer, or of a block's shared memory.

use std::iter;

use super::symbols::Code;

/// What an access does. All but the first four are *strong*: threads may communicate by them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    #[default]
    Read,
    Write,
    /// A write of the value that an unordered write had put there.
    SameWrite,
    /// A write whose address is computed from what earlier readers of it have read.
    DependentWrite,
    /// A volatile read, or a closure's read of an item that it may write.
    Load,
    /// The write that goes with `Load`.
    Store,
    AtomicRead,
    Atomic,
}

impl Access {
    const ALL: [Self; 8] = {
        use Access::*;
        [Read, Write, SameWrite, DependentWrite, Load, Store, AtomicRead, Atomic]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Read | Self::Load => "read",
            Self::Write | Self::SameWrite | Self::DependentWrite | Self::Store => "write",
            Self::AtomicRead => "atomic read",
            Self::Atomic => "atomic update",
        }
    }

    pub fn writes(self) -> bool {
        !matches!(self, Self::Read | Self::Load | Self::AtomicRead)
    }

    pub fn is_strong(self) -> bool {
        matches!(self, Self::Load | Self::Store | Self::AtomicRead | Self::Atomic)
    }
}

/// An access that was made. The default is none.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    /// Its time, kind and thread, from the high bits to the low.
    packed: u64,
    /// Blocks count from one, in the order in which they start.
    pub block: u32,
    pub code: Code,
}

impl Stamp {
    pub fn new(time: u64, access: Access, block: u32, thread: usize, code: Code) -> Self {
        Self { packed: time << 13 | (access as u64) << 10 | thread as u64, block, code }
    }

    pub fn time(self) -> u64 {
        self.packed >> 13
    }

    #[inline(always)]
    pub fn access(self) -> Access {
        Access::ALL[(self.packed >> 10 & 7) as usize]
    }

    pub fn is(self, access: Access) -> bool {
        self.packed >> 10 & 7 == access as u64
    }

    pub fn thread(self) -> usize {
        (self.packed & 1023) as usize
    }

    pub fn has_thread_of(self, other: Self) -> bool {
        self.block == other.block && self.thread() == other.thread()
    }

    pub fn with(self, access: Access) -> Self {
        Self::new(self.time(), access, self.block, self.thread(), self.code)
    }
}

/// The accesses that a byte remembers.
#[derive(Clone, Copy)]
pub enum Last {
    PlainWrite,
    StrongWrite,
    Read,
    /// An earlier read that is not ordered before the last.
    OtherRead,
}

const PAGE_BYTES: usize = 1024;

/// Most memory is only read or only written, in accesses of one size. So a page has an array for
/// each kind of [`Last`] that it has needed, with a stamp for each *cell* of as many bytes as its
/// narrowest access.
struct Page {
    /// The base-2 logarithm of a cell's size.
    shift: u32,
    stamps: [Box<[Stamp]>; 4],
}

impl Page {
    #[cold]
    fn narrow(&mut self, shift: u32) {
        let parts = 1 << (self.shift - shift);
        for stamps in &mut self.stamps {
            *stamps = stamps.iter().flat_map(|&stamp| iter::repeat_n(stamp, parts)).collect();
        }
        self.shift = shift;
    }
}

#[cold]
fn blank(cells: usize) -> Box<[Stamp]> {
    vec![Stamp::default(); cells].into()
}

/// What one cell remembers.
pub struct Cell<'a> {
    page: &'a mut Page,
    index: usize,
}

impl Cell<'_> {
    #[inline(always)]
    pub fn get(&self, last: Last) -> Option<Stamp> {
        let stamp = *self.page.stamps[last as usize].get(self.index)?;
        if stamp.block == 0 { None } else { Some(stamp) }
    }

    #[inline(always)]
    pub fn set(&mut self, last: Last, stamp: Stamp) {
        let stamps = &mut self.page.stamps[last as usize];
        if stamps.is_empty() {
            *stamps = blank(PAGE_BYTES >> self.page.shift);
        }
        stamps[self.index] = stamp;
    }
}

#[derive(Default)]
pub struct Shadow {
    pages: Vec<Option<Box<Page>>>,
    /// The cells of all its pages.
    pub cells: usize,
}

impl Shadow {
    /// Calls `visit` with each cell of `size` bytes from `offset` on, until it fails.
    #[inline(always)]
    pub fn try_each<E>(
        &mut self,
        mut offset: usize,
        size: usize,
        mut visit: impl FnMut(Cell<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (end, shift) = (offset + size, (offset | size | 16).trailing_zeros());
        while offset < end {
            let page = match self.pages.get_mut(offset / PAGE_BYTES) {
                Some(Some(page)) if page.shift <= shift => page,
                _ => self.prepare(offset / PAGE_BYTES, shift),
            };
            let (index, bytes) = ((offset % PAGE_BYTES) >> page.shift, 1 << page.shift);
            visit(Cell { page, index })?;
            offset += bytes;
        }
        Ok(())
    }

    #[cold]
    fn prepare(&mut self, index: usize, shift: u32) -> &mut Page {
        if index >= self.pages.len() {
            self.pages.resize_with(index + 1, || None);
        }
        let page = &mut self.pages[index];
        self.cells += PAGE_BYTES >> shift;
        self.cells -= page.as_ref().map_or(0, |page| PAGE_BYTES >> page.shift);
        let page = page.get_or_insert_with(|| Box::new(Page { shift, stamps: Default::default() }));
        page.narrow(shift);
        page
    }
}
