//! Passes a value from each chunk to the next, in order.
//!
//! A chunk does its own work, takes its turn, and then uses what it learnt while its items are
//! still in the cache. Chunks are claimed in order, so every chunk that one waits for is running.
#![allow(unsafe_code)] // Turns, not a lock, give access to the carried value.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::schedule::{Chunks, SPINS};

/// Stands for the next turn once a chunk has panicked.
const BROKEN: usize = usize::MAX;

/// Calls `body` for each chunk, which must take its turn. Returns what the last one left.
pub(super) fn chain<T: Send>(
    chunks: Chunks,
    first: T,
    body: &(dyn Fn(Range<usize>, Link<'_, T>) + Sync),
) -> T {
    let carry = Carry(UnsafeCell::new(first));
    in_turns(chunks, &|range, turn| body(range, Link { turn, carry: &carry }));
    carry.0.into_inner()
}

struct Carry<T>(UnsafeCell<T>);

// SAFETY: only the chunk whose turn it is touches the value.
unsafe impl<T: Send> Sync for Carry<T> {}

/// One chunk's place in the chain.
pub(super) struct Link<'a, T> {
    turn: Turn<'a>,
    carry: &'a Carry<T>,
}

impl<T: Copy> Link<'_, T> {
    /// Waits for the value that the chunk before left, passes on `next` of it, and returns it.
    pub fn pass(self, next: impl FnOnce(T) -> T) -> T {
        self.turn.wait();
        // SAFETY: it is this chunk's turn until `end`.
        let carry = unsafe { &mut *self.carry.0.get() };
        let received = *carry;
        *carry = next(received);
        self.turn.end();
        received
    }
}

fn in_turns(chunks: Chunks, body: &(dyn Fn(Range<usize>, Turn<'_>) + Sync)) {
    let current = AtomicUsize::new(0);
    chunks.for_each(&|chunk, range| body(range, Turn { chunk, current: &current }));
}

struct Turn<'a> {
    chunk: usize,
    current: &'a AtomicUsize,
}

impl Turn<'_> {
    fn wait(&self) {
        let mut spins = 0;
        loop {
            // Acquire: the carry is visible, and every earlier chunk has read its input.
            match self.current.load(Ordering::Acquire) {
                current if current == self.chunk => return,
                BROKEN => std::panic::resume_unwind(Box::new("another chunk panicked")),
                _ if spins < SPINS => {
                    spins += 1;
                    std::hint::spin_loop();
                }
                _ => std::thread::yield_now(),
            }
        }
    }

    fn end(self) {
        self.current.store(self.chunk + 1, Ordering::Release);
        std::mem::forget(self);
    }
}

impl Drop for Turn<'_> {
    /// Frees the later chunks when this one unwinds. The earlier ones finish first, so that the
    /// panic which reaches the caller is a real one.
    fn drop(&mut self) {
        while self.current.load(Ordering::Relaxed) < self.chunk {
            std::thread::yield_now();
        }
        self.current.store(BROKEN, Ordering::Relaxed);
    }
}
