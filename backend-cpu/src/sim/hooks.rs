//! The functions that a kernel calls: the other side of `kernels-sim/machine.h`.
//!
//! All of them run on a fiber, which is the precondition of each unsafe call here.
#![allow(unsafe_code)] // Called from C++, with its addresses.

use std::{
    ffi::{CStr, c_char},
    ptr,
    sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst, fence},
};

use super::{
    fiber::{Stop, monitor, stop, thread},
    machine::{Place, STACK_BYTES, Site},
    races::Access,
    warp::{Call, Collective},
};

/// Mirrors `anywarp::sim::Host`.
#[repr(C)]
pub(super) struct Hooks {
    place: unsafe extern "C" fn() -> *const Place,
    read: unsafe extern "C" fn(usize, usize, usize),
    write: unsafe extern "C" fn(usize, usize, usize),
    poll: unsafe extern "C" fn(),
    copy: unsafe extern "C" fn(usize, usize, usize) -> usize,
    fill: unsafe extern "C" fn(usize, i32, usize) -> usize,
    atomic: unsafe extern "C" fn(usize, usize, Atomic, u64, u64) -> u64,
    meet: unsafe extern "C" fn(Collective, u64, u32, i32, Site) -> u64,
    pause: unsafe extern "C" fn(Site),
    fence: extern "C" fn(),
    fail: unsafe extern "C" fn(*const c_char, Site) -> !,
}

pub(super) const HOOKS: Hooks =
    Hooks { place, read, write, poll, copy, fill, atomic, meet, pause, fence: full_fence, fail };

/// Mirrors `anywarp::sim::Atomic`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "made in C++")]
enum Atomic {
    Load,
    Swap,
    CompareSwap,
    Add,
    AddFloat,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    And,
    Or,
    Xor,
}

impl Atomic {
    /// What replaces `old`, a word of `size` bytes.
    fn apply(self, size: usize, old: u64, value: u64, expected: u64) -> u64 {
        let signed = |word: &u64| (word << (64 - 8 * size)) as i64;
        let float = |word: u64| f32::from_bits(word as u32);
        match self {
            Self::Load => old,
            Self::CompareSwap if old != expected => old,
            Self::Swap | Self::CompareSwap => value,
            Self::Add => old.wrapping_add(value),
            Self::AddFloat if size == 4 => (float(old) + float(value)).to_bits().into(),
            Self::AddFloat => (f64::from_bits(old) + f64::from_bits(value)).to_bits(),
            Self::Min => old.min(value),
            Self::Max => old.max(value),
            Self::MinSigned => std::cmp::min_by_key(old, value, signed),
            Self::MaxSigned => std::cmp::max_by_key(old, value, signed),
            Self::And => old & value,
            Self::Or => old | value,
            Self::Xor => old ^ value,
        }
    }
}

#[cold]
unsafe fn refuse(what: String) -> ! {
    // SAFETY: on a fiber.
    unsafe {
        monitor().violation = what;
        stop(Stop::Violation);
    }
    unreachable!("a faulty thread is never resumed")
}

#[cold]
unsafe fn refuse_misaligned(size: usize, align: usize, access: Access) -> ! {
    let access = access.name();
    // SAFETY: on a fiber.
    unsafe {
        refuse(format!(
            "misaligned {access}: {size} bytes at an address that is no multiple of {align}"
        ))
    }
}

/// Returns only if the access is allowed.
#[inline(always)]
unsafe fn check(address: usize, size: usize, align: usize, access: Access) {
    // SAFETY: on a fiber.
    unsafe {
        let (monitor, thread) = (monitor(), thread());
        // A `Thread` sits at the top of its stack, above all of the kernel's frames.
        let local = ptr::from_ref(thread).addr().wrapping_sub(address) < STACK_BYTES;
        if !monitor.checked || size == 0 || local {
            return;
        }
        if address & (align - 1) != 0 {
            refuse_misaligned(size, align, access);
        }
        if !monitor.permits(thread.place.flat_thread as usize, address, size, access) {
            stop(Stop::Violation);
        }
    }
}

unsafe extern "C" fn place() -> *const Place {
    // SAFETY: on a fiber.
    unsafe { &thread().place }
}

unsafe extern "C" fn read(address: usize, size: usize, align: usize) {
    // SAFETY: on a fiber.
    unsafe { check(address, size, align, Access::Read) }
}

unsafe extern "C" fn write(address: usize, size: usize, align: usize) {
    // SAFETY: on a fiber.
    unsafe { check(address, size, align, Access::Write) }
}

/// Comes before each access by which threads may communicate, and yields at random.
unsafe extern "C" fn poll() {
    // SAFETY: on a fiber.
    unsafe {
        let monitor = monitor();
        monitor.idle_polls += 1;
        if monitor.random.one_in(if monitor.checked { 4 } else { 256 }) {
            stop(Stop::Yield);
        }
    }
}

unsafe extern "C" fn copy(to: usize, from: usize, size: usize) -> usize {
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        read(from, size, 1);
        write(to, size, 1);
        ptr::copy(from as *const u8, to as *mut u8, size);
    }
    to
}

unsafe extern "C" fn fill(to: usize, byte: i32, size: usize) -> usize {
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        write(to, size, 1);
        (to as *mut u8).write_bytes(byte as u8, size);
    }
    to
}

unsafe extern "C" fn atomic(at: usize, size: usize, op: Atomic, value: u64, expected: u64) -> u64 {
    let new = |old| Some(op.apply(size, old, value, expected)).filter(|&new| new != old);
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        poll();
        check(at, size, size, if op == Atomic::Load { Access::AtomicRead } else { Access::Atomic });
        let outcome = if size == 8 {
            AtomicU64::from_ptr(at as _).fetch_update(SeqCst, SeqCst, new)
        } else {
            let new = |old: u32| new(old.into()).map(|new| new as u32);
            let outcome = AtomicU32::from_ptr(at as _).fetch_update(SeqCst, SeqCst, new);
            outcome.map(u64::from).map_err(u64::from)
        };
        if outcome.is_ok() {
            monitor().idle_polls = 0;
        }
        outcome.unwrap_or_else(|unchanged| unchanged)
    }
}

unsafe extern "C" fn meet(
    kind: Collective,
    members: u64,
    value: u32,
    from: i32,
    site: Site,
) -> u64 {
    // SAFETY: on a fiber.
    unsafe {
        monitor().call.write(Call { kind, members, value, from, site });
        stop(match kind {
            Collective::SyncBlock => Stop::Barrier,
            Collective::Converge => Stop::Converge,
            _ => Stop::Collective,
        })
    }
}

unsafe extern "C" fn pause(site: Site) {
    // SAFETY: on a fiber.
    unsafe {
        let monitor = monitor();
        monitor.idle_polls += 1;
        monitor.paused_at = site;
        stop(Stop::Pause);
    }
}

extern "C" fn full_fence() {
    fence(SeqCst);
}

unsafe extern "C" fn fail(what: *const c_char, site: Site) -> ! {
    // SAFETY: on a fiber, and `what` is a literal.
    unsafe {
        let what = format!("{} at {site}", CStr::from_ptr(what).to_string_lossy());
        refuse(what)
    }
}
