//! Tells a forked child from its parent.
//!
//! A child has copies of the parent's locks and queues, but none of the threads that serve them, and
//! no GPU driver survives a fork. So whatever owns those notes the [`Process`] that made it.
#![allow(unsafe_code)] // Declares `pthread_atfork`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The forks between the first process to call [`Process::current`] and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// A process, among its ancestors and descendants. Checking one costs no system call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The calling process.
    pub fn current() -> Self {
        #[cfg(unix)]
        {
            type Handler = Option<extern "C" fn()>;
            unsafe extern "C" {
                safe fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> i32;
            }
            extern "C" fn count() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCHING: std::sync::Once = std::sync::Once::new();
            WATCHING.call_once(|| _ = pthread_atfork(None, None, Some(count)));
        }
        Self(FORKS.load(Relaxed))
    }

    /// Whether this is the calling process, and not an ancestor.
    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }

    /// Whether it was forked from a process that had used the library.
    pub fn is_forked(self) -> bool {
        self.0 > 0
    }
}
