//! The functions that a kernel calls: the other side of `kernels-sim/machine.h`.
//!
//! All of them run on a fiber, which is the precondition of each unsafe call here.
#![allow(unsafe_code)] // Called from C++, with its addresses.

use std::{
    ffi::{CStr, c_char},
    ptr,
    sync::atomic::{self, AtomicU32, AtomicU64, Ordering::SeqCst},
};

use super::{
    check::{order::Scope, shadow::Access, symbols::Code},
    fiber::{Stop, monitor, stop, thread},
    machine::{Frame, Place, STACK_BYTES, Site},
    monitor::Request,
    warp::{Call, Collective, FROM_OUTSIDE},
};

/// Announces an access by its address, size and alignment.
type Watch = unsafe extern "C" fn(usize, usize, usize, Frame);

/// Mirrors `anywarp::sim::Host`.
#[repr(C)]
pub(super) struct Hooks {
    place: unsafe extern "C" fn() -> *const Place,
    read: Watch,
    write: Watch,
    volatile_read: Watch,
    volatile_write: Watch,
    copy: unsafe extern "C" fn(usize, usize, usize, Frame) -> usize,
    fill: unsafe extern "C" fn(usize, i32, usize, Frame) -> usize,
    atomic: unsafe extern "C" fn(usize, usize, Atomic, u64, u64, Frame) -> u64,
    meet: unsafe extern "C" fn(Collective, u64, u32, i32, Site, Frame) -> u64,
    pause: unsafe extern "C" fn(Site),
    fence: unsafe extern "C" fn(Scope),
    swap_author: unsafe extern "C" fn(u32) -> u32,
    narrow: unsafe extern "C" fn(usize, usize),
    fail: unsafe extern "C" fn(*const c_char, Site) -> !,
}

pub(super) const HOOKS: Hooks = Hooks {
    place,
    read,
    write,
    volatile_read,
    volatile_write,
    copy,
    fill,
    atomic,
    meet,
    pause,
    fence,
    swap_author,
    narrow,
    fail,
};

/// The authors of `anywarp::sim::Author` that are no closures.
const NO_AUTHOR: u32 = 0;
const IN_PLACE: u32 = u32::MAX - 1;
const SCATTER: u32 = u32::MAX;

fn is_closure(author: u32) -> bool {
    !matches!(author, NO_AUTHOR | IN_PLACE | SCATTER)
}

/// So many plain reads in a row of one address count as a poll, or a wait for a flag that is not
/// volatile would never let its writer run.
const REREADS: u32 = 256;

/// Mirrors `anywarp::sim::Atomic`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[expect(dead_code, reason = "made in C++")]
enum Atomic {
    Load,
    Store,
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
            Self::Store | Self::Swap | Self::CompareSwap => value,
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

/// The running thread's request for an access, unless that needs no check.
#[inline(always)]
unsafe fn request(address: usize, size: usize, access: Access, frame: Frame) -> Option<Request> {
    // SAFETY: on a fiber.
    let (monitor, thread) = unsafe { (monitor(), thread()) };
    // A `Thread` sits at the top of its stack, above all of the kernel's frames.
    let local = ptr::from_ref(thread).addr().wrapping_sub(address) < STACK_BYTES;
    if !monitor.checked || size == 0 || local {
        return None;
    }
    let (access, closure) = match (thread.author.get(), access) {
        (SCATTER, Access::Write) => (Access::Store, None),
        (IN_PLACE, Access::Write) => (Access::DependentWrite, None),
        (author, _) => (access, is_closure(author).then(|| Code::of_closure(author))),
    };
    let (thread, reads) = (thread.place.flat_thread as usize, !access.writes());
    Some(Request { thread, address, size, access, frame, closure, reads, tests_a_guess: false })
}

/// Returns only if the access is allowed.
#[inline(always)]
unsafe fn check(request: Option<Request>, align: usize) {
    let Some(request) = &request else { return };
    // SAFETY: on a fiber.
    unsafe {
        if request.address & (align - 1) != 0 {
            refuse(monitor().describe_misaligned(*request, align));
        }
        if !monitor().permits(request) {
            stop(Stop::Violation);
        }
    }
}

unsafe extern "C" fn place() -> *const Place {
    // SAFETY: on a fiber.
    unsafe { &thread().place }
}

unsafe extern "C" fn read(address: usize, size: usize, align: usize, frame: Frame) {
    // SAFETY: on a fiber.
    unsafe {
        let monitor = monitor();
        let (last, count) = monitor.reread;
        monitor.reread = (address, if last == address { (count + 1) % REREADS } else { 1 });
        if monitor.reread.1 == 0 && monitor.checks_global {
            poll();
        }
        check(request(address, size, Access::Read, frame), align)
    }
}

unsafe extern "C" fn write(address: usize, size: usize, align: usize, frame: Frame) {
    // SAFETY: on a fiber.
    unsafe { check(request(address, size, Access::Write, frame), align) }
}

unsafe extern "C" fn volatile_read(address: usize, size: usize, align: usize, frame: Frame) {
    // SAFETY: on a fiber.
    unsafe {
        poll();
        check(request(address, size, Access::Load, frame), align)
    }
}

unsafe extern "C" fn volatile_write(address: usize, size: usize, align: usize, frame: Frame) {
    // SAFETY: on a fiber.
    unsafe { check(request(address, size, Access::Store, frame), align) }
}

/// Comes before each access by which threads may communicate, and yields at random.
unsafe fn poll() {
    // SAFETY: on a fiber.
    unsafe {
        let monitor = monitor();
        monitor.idle_polls += 1;
        if monitor.random.one_in(if monitor.checked { 4 } else { 256 }) {
            stop(Stop::Yield);
        }
    }
}

unsafe extern "C" fn copy(to: usize, from: usize, size: usize, frame: Frame) -> usize {
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        write(to, size, 1, frame);
        check(request(from, size, Access::Read, frame), 1);
        ptr::copy(from as *const u8, to as *mut u8, size);
    }
    to
}

unsafe extern "C" fn fill(to: usize, byte: i32, size: usize, frame: Frame) -> usize {
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        write(to, size, 1, frame);
        (to as *mut u8).write_bytes(byte as u8, size);
    }
    to
}

unsafe extern "C" fn atomic(
    at: usize,
    size: usize,
    op: Atomic,
    value: u64,
    expected: u64,
    frame: Frame,
) -> u64 {
    let new = |old| Some(op.apply(size, old, value, expected)).filter(|&new| new != old);
    // SAFETY: on a fiber, and the kernel answers for its addresses.
    unsafe {
        // A closure's loads and stores are made of atomics, but mean what volatile ones do.
        let in_closure = is_closure(thread().author.get());
        if !(in_closure && op == Atomic::Store) {
            poll();
        }
        let part = Some(thread().narrow.get()).filter(|&(part, _)| part & !3 == at && at != 0);
        let (address, bytes) = part.unwrap_or((at, size));
        if let Some(request) = request(address, bytes, Access::Atomic, frame) {
            let access = match op {
                Atomic::Load if in_closure => Access::Load,
                Atomic::Store if in_closure => Access::Store,
                Atomic::Load => Access::AtomicRead,
                _ => Access::Atomic,
            };
            let reads = !matches!(op, Atomic::Store | Atomic::Swap);
            let tests_a_guess = !matches!(op, Atomic::Add | Atomic::AddFloat | Atomic::Xor);
            check(Some(Request { access, reads, tests_a_guess, ..request }), bytes);
        }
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
    frame: Frame,
) -> u64 {
    // SAFETY: on a fiber.
    unsafe {
        let call = Call { kind, members, value, from, site };
        monitor().call.write(call);
        let answer = stop(match kind {
            Collective::SyncBlock => Stop::Barrier,
            Collective::Converge => Stop::Converge,
            _ => Stop::Collective,
        });
        let is_outside = kind == Collective::Shuffle && answer & FROM_OUTSIDE != 0;
        let thread = || thread().place.flat_thread as usize;
        if is_outside && monitor().shuffle_from_outside(thread(), frame, &call) {
            0
        } else {
            answer
        }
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

unsafe extern "C" fn fence(scope: Scope) {
    atomic::fence(SeqCst);
    // SAFETY: on a fiber.
    let (monitor, thread) = unsafe { (monitor(), thread()) };
    if monitor.checked && monitor.library.symbols.is_some() {
        monitor.history.order.fence(thread.place.flat_thread as usize, scope);
    }
}

unsafe extern "C" fn swap_author(author: u32) -> u32 {
    // SAFETY: on a fiber.
    let (monitor, thread) = unsafe { (monitor(), thread()) };
    if monitor.checked && is_closure(author) && !is_closure(thread.author.get()) {
        monitor.history.order.enter_closure(thread.place.flat_thread as usize);
    }
    thread.author.replace(author)
}

unsafe extern "C" fn narrow(address: usize, size: usize) {
    // SAFETY: on a fiber.
    unsafe { thread().narrow.set((address, size)) }
}

unsafe extern "C" fn fail(what: *const c_char, site: Site) -> ! {
    // SAFETY: on a fiber, and `what` is a literal.
    unsafe {
        let what = format!("{} at {site}", CStr::from_ptr(what).to_string_lossy());
        refuse(what)
    }
}
