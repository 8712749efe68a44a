//! The memory of a host backend.
#![allow(unsafe_code)] // Calls the allocator.

use std::{
    alloc::{self, Layout},
    collections::BTreeMap,
    fs,
    ops::Range,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use anywarp_core::{Address, Error, ErrorKind, Memory, Result, lock};

use super::{mode::Mode, written::Written};

/// Fills the simulator's fresh memory: huge as an integer or a float, and no type's extreme.
pub(crate) const POISON: u8 = 0x7b;

const ALIGN: usize = 256;

/// One of the simulators' allocations.
pub(crate) type Buffer = (Range<Address>, Arc<Written>);

/// Each, by its start.
static CHECKED: Mutex<BTreeMap<Address, Buffer>> = Mutex::new(BTreeMap::new());

/// The last that starts at or before `address`.
pub(crate) fn buffer_before(address: Address) -> Option<Buffer> {
    lock(&CHECKED).range(..=address).next_back().map(|(_, buffer)| buffer.clone())
}

/// Keeps other threads from the list of them, until the result is dropped.
#[allow(dead_code)] // Unused where the simulator is not compiled in.
pub(crate) fn lock_buffers() -> impl Sized {
    lock(&CHECKED)
}

pub(crate) struct Heap {
    mode: Mode,
    capacity: u64,
    used: AtomicU64,
}

impl Heap {
    pub fn new(mode: Mode) -> Self {
        // Poisoning commits every page, so the simulator allows only half of the memory.
        let capacity =
            physical_memory().min(container_limit()) / if mode.is_checked() { 2 } else { 1 };
        Self { mode, capacity, used: AtomicU64::new(0) }
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// With room to align by hand: `alloc_zeroed` writes every page if given a large alignment.
    /// The simulator leaves a gap after each buffer, so that an overrun lands in no other.
    fn layout(&self, bytes: usize) -> Option<Layout> {
        let gap = if self.mode.is_checked() { 4096 } else { 0 };
        Layout::from_size_align(bytes.checked_add(ALIGN + gap)?, align_of::<usize>()).ok()
    }

    pub fn allocate(&self, memory: Memory, bytes: usize) -> Result<Address> {
        let refused = || {
            let (used, capacity) = (self.used.load(Relaxed), self.capacity);
            let message = format!(
                "out of memory: cannot allocate {bytes} bytes with {used} of {capacity} in use; \
                 drop some buffers or work in smaller pieces"
            );
            Error::new(ErrorKind::OutOfMemory, message)
        };
        let layout = self.layout(bytes).ok_or_else(refused)?;
        let reserve = |used: u64| used.checked_add(bytes as u64).filter(|&n| n <= self.capacity);
        self.used.fetch_update(Relaxed, Relaxed, reserve).map_err(|_| refused())?;
        // SAFETY: the layout is not empty.
        let base = unsafe { alloc::alloc_zeroed(layout) };
        if base.is_null() {
            self.used.fetch_sub(bytes as u64, Relaxed);
            return Err(refused());
        }
        // SAFETY: `start` is a word to `ALIGN` bytes past `base`, which leaves room for a pointer
        // before it and for `bytes` after it.
        let address = unsafe {
            let start = base.add(ALIGN - base.addr() % ALIGN);
            start.cast::<*mut u8>().sub(1).write(base);
            if self.mode.is_checked() {
                start.write_bytes(POISON, bytes);
            }
            start as Address
        };
        if self.mode.is_checked() {
            // The host's writes to pinned memory go unseen, so all of that counts as written.
            let written = Written::nothing(if memory == Memory::Device { bytes } else { 0 });
            lock(&CHECKED).insert(address, (address..address + bytes, written.into()));
        }
        Ok(address)
    }

    /// # Safety
    /// `address` came from `allocate` with `bytes` on this heap, and is no longer used.
    pub unsafe fn free(&self, address: Address, bytes: usize) {
        if self.mode.is_checked() {
            lock(&CHECKED).remove(&address);
        }
        let layout = self.layout(bytes).expect("it was allocated with this layout");
        // SAFETY: `allocate` left the allocator's pointer just before `address`.
        unsafe { alloc::dealloc((address as *const *mut u8).sub(1).read(), layout) };
        self.used.fetch_sub(bytes as u64, Relaxed);
    }

    /// On the simulator, refuses a range that starts in a buffer and ends outside it. Returns the
    /// buffer.
    pub fn check_range(&self, address: Address, bytes: usize) -> Result<Option<Buffer>> {
        let buffer = self.mode.is_checked().then(|| buffer_before(address)).flatten();
        match buffer.filter(|(buffer, _)| address <= buffer.end) {
            Some((buffer, _)) if bytes > buffer.end - address => {
                let (offset, size) = (address - buffer.start, buffer.len());
                let message = format!(
                    "a transfer of {bytes} bytes at offset {offset} is past a buffer of {size} bytes"
                );
                Err(Error::new(ErrorKind::Device, message))
            }
            buffer => Ok(buffer),
        }
    }

    /// The same for a range to write. Returns what to call when that is done.
    pub fn check_write(&self, address: Address, bytes: usize) -> Result<impl Fn() + use<>> {
        let buffer = self.check_range(address, bytes)?;
        Ok(move || {
            if let Some((buffer, written)) = &buffer {
                written.mark(address - buffer.start..address - buffer.start + bytes);
            }
        })
    }
}

/// The least memory that this process's control group, or one above it, allows.
fn container_limit() -> u64 {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    least_limit(&groups, Path::new("/sys/fs/cgroup"))
}

/// `groups` has a line `number:controllers:path` for each hierarchy that is mounted under `root`.
fn least_limit(groups: &str, root: &Path) -> u64 {
    let files =
        groups.lines().filter_map(|line| match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", path] => Some((root.to_owned(), path, "memory.max")),
            [_, "memory", path] => Some((root.join("memory"), path, "memory.limit_in_bytes")),
            _ => None,
        });
    let limits = files.flat_map(|(mount, path, name)| {
        let folders = Path::new(path.trim_start_matches('/')).ancestors();
        folders.filter_map(move |group| {
            fs::read_to_string(mount.join(group).join(name)).ok()?.trim().parse().ok()
        })
    });
    limits.min().unwrap_or(u64::MAX)
}

#[test]
fn a_container_has_the_least_limit_above_it() {
    let root = tempfile::tempdir().unwrap();
    for (file, limit) in [
        ("a/memory.max", "5000\n"),
        ("a/b/memory.max", "max\n"),
        ("memory/memory.limit_in_bytes", "7000\n"),
    ] {
        let file = root.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, limit).unwrap();
    }
    assert_eq!(least_limit("0::/a/b\n", root.path()), 5000);
    assert_eq!(least_limit("3:cpu:/a\n4:memory:/docker/1f\n", root.path()), 7000);
    assert_eq!(least_limit("0::/\n", root.path()), u64::MAX);
}

#[cfg(unix)]
fn physical_memory() -> u64 {
    // SAFETY: `sysconf` has no precondition.
    let [pages, size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|n| unsafe { libc::sysconf(n) });
    u64::try_from(pages).map_or(u64::MAX, |pages| pages * size as u64)
}

#[cfg(windows)]
fn physical_memory() -> u64 {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GlobalMemoryStatusEx(status: *mut [u64; 8]) -> i32;
    }
    // A `MEMORYSTATUSEX`: its own size comes first, and the physical total in the second word.
    let mut status = [64, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: `status` has that struct's size and alignment.
    if unsafe { GlobalMemoryStatusEx(&mut status) } == 0 { u64::MAX } else { status[1] }
}

#[cfg(not(any(unix, windows)))]
fn physical_memory() -> u64 {
    usize::MAX as u64
}
