//! A GPU thread as a fiber.
#![allow(unsafe_code)] // Maps stacks, and switches between them.

use std::{cell::Cell, io, ptr, sync::Mutex};

use anywarp_core::{Error, ErrorKind, Result, lock};
use corosensei::{Coroutine, CoroutineResult, Yielder, stack::StackPointer};

use super::{
    machine::{Body, Place, STACK_BYTES},
    monitor::Monitor,
};

/// Why a fiber stopped. What goes with each reason is in the [`Monitor`].
#[derive(Clone, Copy)]
#[repr(u64)] // A narrower value makes each switch wait for a store.
pub(super) enum Stop {
    Barrier,
    Collective,
    /// It waits for its active mask.
    Converge,
    /// It lets other threads and blocks go first.
    Yield,
    /// It waits for a write of another thread.
    Pause,
    Violation,
    Exit,
}

/// The running fiber.
pub(super) struct Thread {
    pub place: Place,
    /// Whose accesses it is making: see `anywarp::sim::Author`.
    pub author: Cell<u32>,
    /// The address and size of the number that it is updating: see `anywarp::sim::Narrow`.
    pub narrow: Cell<(usize, usize)>,
    yielder: *const Yielder<u64, Stop>,
}

thread_local! {
    static THREAD: Cell<*const Thread> = const { Cell::new(ptr::null()) };
    static MONITOR: Cell<*mut Monitor> = const { Cell::new(ptr::null_mut()) };
}

/// # Safety
/// The caller runs on a fiber.
pub(super) unsafe fn thread<'a>() -> &'a Thread {
    // SAFETY: a fiber points `THREAD` at its own stack whenever it starts or resumes.
    unsafe { &*THREAD.get() }
}

/// # Safety
/// The caller runs on a fiber, and does not use the result after a [`stop`] or a second call.
pub(super) unsafe fn monitor<'a>() -> &'a mut Monitor {
    // SAFETY: `Fiber::resume` lends its `Monitor` until the fiber stops.
    unsafe { &mut *MONITOR.get() }
}

/// Goes back to the scheduler, and returns its answer.
///
/// # Safety
/// The caller runs on a fiber. It may never be resumed, so it should own nothing that needs a drop.
#[inline(always)]
pub(super) unsafe fn stop(why: Stop) -> u64 {
    // SAFETY: the yielder lives as long as its fiber.
    unsafe {
        let thread = thread();
        let answer = (*thread.yielder).suspend(why);
        THREAD.set(thread);
        answer
    }
}

pub(super) struct Fiber(Coroutine<u64, Stop, (), Stack>);

impl Fiber {
    /// # Safety
    /// `args` suits `body`, and both outlive the fiber, which has `stack` to itself.
    pub unsafe fn new(stack: Stack, body: Body, args: *const usize, place: Place) -> Self {
        Self(Coroutine::with_stack(stack, move |yielder, _| {
            let thread = Thread { place, author: Cell::new(0), narrow: Cell::default(), yielder };
            THREAD.set(&thread);
            // SAFETY: the caller's promise.
            unsafe { body(args) }
        }))
    }

    #[inline(always)]
    pub fn resume(&mut self, answer: u64, monitor: &mut Monitor) -> Stop {
        MONITOR.set(monitor);
        match self.0.resume(answer) {
            CoroutineResult::Yield(why) => why,
            CoroutineResult::Return(()) => Stop::Exit,
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: an unfinished fiber holds only kernel frames, which nothing else refers to.
        unsafe { self.0.force_reset() }
    }
}

/// A fiber's stack, by its top. Stacks have no guard pages, since thousands of them would use up
/// the process's mappings; the [`Monitor`] notices an overflow.
#[derive(Clone, Copy)]
pub(super) struct Stack(usize);

// SAFETY: the range is mapped and aligned. Overflow is the kernel's fault, and kernels are unsafe.
unsafe impl corosensei::stack::Stack for Stack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.0).expect("stacks are mapped")
    }

    fn limit(&self) -> StackPointer {
        StackPointer::new(self.0 - STACK_BYTES).expect("stacks are mapped")
    }
}

static SPARE: Mutex<Vec<Stack>> = Mutex::new(Vec::new());

/// Keeps other threads from the pool, until the result is dropped.
pub(super) fn lock_stacks() -> impl Sized {
    lock(&SPARE)
}

/// Stacks on loan from the process's pool.
pub(super) struct Stacks(pub Vec<Stack>);

impl Stacks {
    pub fn take(count: usize) -> Result<Self> {
        let mut spare = lock(&SPARE);
        while spare.len() < count {
            spare.extend(map_stacks()?);
        }
        let rest = spare.len() - count;
        Ok(Self(spare.split_off(rest)))
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        lock(&SPARE).append(&mut self.0);
    }
}

/// Address space for more stacks. Pages are committed when first touched, and never given back.
fn map_stacks() -> Result<impl Iterator<Item = Stack>> {
    const COUNT: usize = 64;
    // The extra page and 7 cache lines spread the stacks' tops over the sets of the TLB and cache.
    const STRIDE: usize = STACK_BYTES + 4096 + 7 * 64;
    // A margin at each end keeps other memory from passing for a stack.
    let bytes = (COUNT + 2) * STRIDE;
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    let protection = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: a fresh anonymous mapping disturbs nothing.
    let start = unsafe { libc::mmap(ptr::null_mut(), bytes, protection, flags, -1, 0) };
    if start == libc::MAP_FAILED {
        let cause = io::Error::last_os_error();
        let message = format!("cannot map stacks for a kernel's threads: {cause}");
        return Err(Error::new(ErrorKind::OutOfMemory, message));
    }
    // SAFETY: the range was just mapped. Huge pages would commit every stack whole.
    unsafe { libc::madvise(start, bytes, libc::MADV_NOHUGEPAGE) };
    let start = start as usize;
    Ok((2..COUNT + 2).map(move |i| Stack(start + i * STRIDE)))
}
