//! Keeps work that no caller is waiting for away from a driver that is shutting down.
//!
//! When the process exits, a late destructor, a detached thread or one of the library's own may be
//! about to release something, or be in the middle of it. The driver would crash under them.
#![allow(unsafe_code)] // Declares `atexit`.

use std::{
    ffi::c_int,
    sync::{
        OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

static EXITING: AtomicBool = AtomicBool::new(false);
static RUNNING: AtomicUsize = AtomicUsize::new(0);
static FIRST: OnceLock<fn()> = OnceLock::new();

/// Has the handler of [`watch`] begin with `hook`, while the drivers still work. There is one hook.
pub fn first(hook: fn()) {
    FIRST.get_or_init(|| hook);
}

/// Runs `work`, unless the process has begun to exit. An exit that begins meanwhile waits for it.
pub fn unless_exiting<R>(work: impl FnOnce() -> R) -> Option<R> {
    struct Running;
    impl Drop for Running {
        fn drop(&mut self) {
            RUNNING.fetch_sub(1, SeqCst);
        }
    }
    // Counted before `EXITING` is read: either the handler sees the count, or this sees the flag.
    RUNNING.fetch_add(1, SeqCst);
    let _running = Running;
    (!EXITING.load(SeqCst)).then(work)
}

/// Registers the exit handler that [`unless_exiting`] relies on. Handlers run in reverse order, so
/// call this after a driver has registered its own.
pub fn watch() {
    /// A release can wait for a kernel that never ends.
    const TIMEOUT: Duration = Duration::from_secs(2);
    extern "C" fn exiting() {
        if let Some(hook) = FIRST.get().filter(|_| !EXITING.load(SeqCst)) {
            hook();
        }
        let began = Instant::now();
        let is_first = !EXITING.swap(true, SeqCst);
        while is_first && RUNNING.load(SeqCst) > 0 && began.elapsed() < TIMEOUT {
            thread::sleep(Duration::from_micros(100));
        }
    }
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }
    atexit(exiting);
}
