//! The card's address space: host memory, with a record of the ranges that kernels may touch.

// Kernels address memory by number.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::sync::{RwLock, RwLockReadGuard};

use crate::Fault;

/// The card's memory size.
pub const CAPACITY: usize = 4 << 30;
pub const PAGE: usize = 4096;

/// Garbage goes only this far into an allocation, so that a huge one costs nothing until used.
const GARBAGE_LIMIT: usize = 4 << 20;

/// Every range that kernels may touch, by start. Pinned ranges may overlap, even at one start.
type Ranges = BTreeMap<u64, Vec<u64>>;
static RANGES: RwLock<Ranges> = RwLock::new(BTreeMap::new());

/// Lets kernels touch a range until this is dropped.
pub struct Mapping(Range<u64>);

impl Mapping {
    /// # Safety
    /// The range must be valid for reads and writes while the result lives.
    pub unsafe fn new(start: u64, len: usize) -> Self {
        let end = start + len as u64;
        RANGES.write().unwrap().entry(start).or_default().push(end);
        Mapping(start..end)
    }

    pub fn range(&self) -> Range<u64> {
        self.0.clone()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let mut ranges = RANGES.write().unwrap();
        let ends = ranges.get_mut(&self.0.start).unwrap();
        ends.swap_remove(ends.iter().position(|&end| end == self.0.end).unwrap());
        if ends.is_empty() {
            ranges.remove(&self.0.start);
        }
    }
}

/// Mapped memory that starts out as garbage.
pub struct Allocation {
    mapping: Option<Mapping>,
    layout: Layout,
}

impl Allocation {
    /// Returns `None` if the card or the host has no room.
    pub fn new(len: usize) -> Option<Self> {
        if len > CAPACITY {
            return None;
        }
        // The unmapped tail keeps an overrun from landing in the next allocation.
        let layout = Layout::from_size_align(len + PAGE, PAGE).ok()?;
        // SAFETY: the layout is not empty. The first `len` bytes are ours until `drop` unmaps them.
        let mapping = unsafe {
            let start = std::ptr::NonNull::new(alloc::alloc(layout))?.as_ptr();
            start.write_bytes(0xcd, len.min(GARBAGE_LIMIT));
            Mapping::new(start as u64, len)
        };
        Some(Allocation { mapping: Some(mapping), layout })
    }

    /// Memory for the card's own use, which starts as a copy of `bytes`.
    pub fn holding(bytes: &[u8]) -> Self {
        let allocation = Allocation::new(bytes.len()).expect("out of memory");
        Span { start: allocation.start() as _, len: bytes.len(), owner: PhantomData }.write(bytes);
        allocation
    }

    pub fn range(&self) -> Range<u64> {
        self.mapping.as_ref().unwrap().range()
    }

    pub fn start(&self) -> u64 {
        self.range().start
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let start = self.start();
        self.mapping = None;
        // SAFETY: `new` allocated this with this layout, and no view can reach it any more.
        unsafe { alloc::dealloc(start as _, self.layout) }
    }
}

/// Access to all mapped memory. Nothing is mapped or unmapped while a view exists.
pub struct View {
    ranges: RwLockReadGuard<'static, Ranges>,
    /// The range that was hit last, which the next lane nearly always wants too.
    recent: Range<u64>,
}

impl View {
    pub fn new() -> Self {
        View { ranges: RANGES.read().unwrap(), recent: 0..0 }
    }

    #[inline]
    pub fn span(&mut self, address: u64, len: usize) -> Result<Span<'_>, Fault> {
        let end = address.saturating_add(len as u64);
        if address < self.recent.start || end > self.recent.end {
            self.recent = self.find(address..end)?;
        }
        Ok(Span { start: address as _, len, owner: PhantomData })
    }

    pub fn copy(&mut self, to: u64, from: u64, len: usize) -> Result<(), Fault> {
        let (to, from) = (self.span(to, len)?.start, self.span(from, len)?.start);
        // SAFETY: both ranges are mapped, and stay so while this view exists.
        unsafe { to.copy_from(from, len) };
        Ok(())
    }

    /// The bytes from `address` to the end of its range.
    pub fn bytes_from(&self, address: u64) -> Result<u64, Fault> {
        Ok(self.find(address..address.saturating_add(1))?.end - address)
    }

    fn find(&self, wanted: Range<u64>) -> Result<Range<u64>, Fault> {
        let below = || {
            let starts = self.ranges.range(..=wanted.start).rev();
            starts.flat_map(|(&start, ends)| ends.iter().map(move |&end| start..end))
        };
        below().find(|range| wanted.end <= range.end).ok_or_else(|| {
            let nearest = below().next().unwrap_or(0..0);
            format!("{wanted:#x?} is outside every allocation (the nearest below is {nearest:#x?})")
        })
    }
}

/// Bytes that the host and other queues may be using too, so no reference to them is ever made.
pub struct Span<'a> {
    start: *mut u8,
    len: usize,
    owner: PhantomData<&'a mut [u8]>,
}

impl<'a> From<&'a mut [u8]> for Span<'a> {
    fn from(bytes: &'a mut [u8]) -> Self {
        Span { start: bytes.as_mut_ptr(), len: bytes.len(), owner: PhantomData }
    }
}

impl Span<'_> {
    #[inline]
    pub fn read(&self, bytes: &mut [u8]) {
        assert_eq!(bytes.len(), self.len);
        // SAFETY: a span is valid for its length while it lives.
        unsafe { self.start.copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) }
    }

    #[inline]
    pub fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.len);
        // SAFETY: a span is valid for its length while it lives.
        unsafe { self.start.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }

    /// Atomically changes a span of 4 or 8 bytes, and returns what it held.
    pub fn update(&self, change: impl Fn(u64) -> u64) -> Result<u64, Fault> {
        if !self.start.addr().is_multiple_of(self.len) {
            return Err(format!("an atomic of {} bytes is misaligned", self.len));
        }
        Ok(match self.len {
            // SAFETY: the span is valid, aligned, and as wide as the atomic.
            4 => unsafe { AtomicU32::from_ptr(self.start.cast()) }
                .update(SeqCst, SeqCst, |old| change(old.into()) as u32)
                .into(),
            // SAFETY: as above.
            8 => unsafe { AtomicU64::from_ptr(self.start.cast()) }.update(SeqCst, SeqCst, change),
            len => unreachable!("no atomic has {len} bytes"),
        })
    }
}
