//! Passes a value from each chunk to the next, in order.
//!
//! A chunk does its own work, takes its turn, and then uses what it learnt while its items are
//! still in the cache. Chunks are claimed in order, so every chunk that one waits for is running.
#![allow(unsafe_code)] // Turns, not a lock, give access to the carried value.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::schedule::{Chunks, Claims, SPINS};

/// Calls `worker` on each thread, to claim chunks until there are none. Returns what the last
/// chunk passed on.
///
/// The link is only lent. Inside a closure it would expose all of that closure's captures, which
/// loops would then read again after each store, and never vectorise.
pub(super) fn chain<T: Send>(
    chunks: Chunks,
    first: T,
    worker: &(dyn Fn(&mut Link<'_, T>) + Sync),
) -> T {
    let carry = Carry(UnsafeCell::new(first));
    in_turns(chunks, &|turns| worker(&mut Link { turns, carry: &carry }));
    carry.0.into_inner()
}

struct Carry<T>(UnsafeCell<T>);

// SAFETY: only the chunk whose turn it is touches the value.
unsafe impl<T: Send> Sync for Carry<T> {}

/// One thread's hold on the chain. It calls `claim` and `pass` alternately.
pub(super) struct Link<'a, T> {
    turns: Turns<'a>,
    carry: &'a Carry<T>,
}

impl<T: Copy> Link<'_, T> {
    /// The next chunk, or an empty range if none is left.
    pub fn claim(&mut self) -> Range<usize> {
        self.turns.claim()
    }

    /// Waits for the value that the chunk before left, passes on `next` of it, and returns it.
    pub fn pass(&mut self, next: impl FnOnce(T) -> T) -> T {
        self.turns.wait();
        // SAFETY: it is this chunk's turn until `end`.
        let carry = unsafe { &mut *self.carry.0.get() };
        let received = *carry;
        *carry = next(received);
        self.turns.end();
        received
    }
}

/// Tells the other threads to stop, and is not the panic that reaches the caller.
struct Abandoned;

fn in_turns(chunks: Chunks, worker: &(dyn Fn(Turns<'_>) + Sync)) {
    let (current, broken) = (&AtomicUsize::new(0), &AtomicBool::new(false));
    chunks.for_each_worker(&|claims| {
        let turns = Turns { claims, held: None, current, broken };
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| worker(turns)))
            && !payload.is::<Abandoned>()
        {
            broken.store(true, Ordering::Relaxed);
            resume_unwind(payload);
        }
    });
}

struct Turns<'a> {
    claims: Claims<'a>,
    held: Option<usize>,
    current: &'a AtomicUsize,
    /// Whether a chunk has panicked, so that its turn will never end.
    broken: &'a AtomicBool,
}

impl Turns<'_> {
    fn claim(&mut self) -> Range<usize> {
        let (chunk, range) = self.claims.next().unzip();
        self.held = chunk;
        range.unwrap_or_default()
    }

    fn wait(&self) {
        let chunk = self.held.expect("a chunk is claimed before its turn");
        let mut spins = 0;
        // Acquire: the carry is visible, and every earlier chunk has read its input.
        while self.current.load(Ordering::Acquire) != chunk {
            if spins < SPINS {
                spins += 1;
                std::hint::spin_loop();
            } else if self.broken.load(Ordering::Relaxed) {
                resume_unwind(Box::new(Abandoned));
            } else {
                std::thread::yield_now();
            }
        }
    }

    fn end(&mut self) {
        let chunk = self.held.take().expect("a chunk is claimed before its turn");
        self.current.store(chunk + 1, Ordering::Release);
    }
}
