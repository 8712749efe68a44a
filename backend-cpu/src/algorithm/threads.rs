//! The threads that help a caller: those of the application's own rayon pool where there is one.

use std::error::Error;
use std::sync::{Arc, Mutex, OnceLock};

use anywarp_core::fork::Process;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// How many threads [`count`] is expected to give. It starts none, so the application can still set
/// rayon up.
pub(crate) fn expected() -> usize {
    if rayon::current_thread_index().is_some() || GLOBAL_STARTED.get() == Some(&true) {
        return rayon::current_num_threads();
    }
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    asked
        .filter(|&asked| asked > 0)
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

/// How many threads can share a call. It is one if the system refuses to start any.
pub(super) fn count() -> usize {
    if Process::current().is_forked() {
        return pool_of_child().map_or(1, |pool| pool.current_num_threads());
    }
    let has_pool =
        rayon::current_thread_index().is_some() || *GLOBAL_STARTED.get_or_init(start_global);
    if has_pool { rayon::current_num_threads() } else { 1 }
}

/// Has another thread run `job`, some time. There is more than one thread.
pub(super) fn spawn(job: impl FnOnce() + Send + 'static) {
    if !Process::current().is_forked() {
        rayon::spawn(job);
    } else if let Some(pool) = pool_of_child() {
        pool.spawn(job);
    }
}

static GLOBAL_STARTED: OnceLock<bool> = OnceLock::new();

/// Left to start its global pool by itself, rayon panics if it cannot. An error with no cause says that
/// the application has started it, or has tried.
fn start_global() -> bool {
    match ThreadPoolBuilder::new().build_global() {
        Ok(()) => true,
        Err(error) => {
            error.source().is_none() && std::panic::catch_unwind(rayon::current_num_threads).is_ok()
        }
    }
}

/// The threads of rayon's global pool do not survive a fork, so a child has a pool of its own.
fn pool_of_child() -> Option<Arc<ThreadPool>> {
    static POOL: Mutex<Option<(Process, Option<Arc<ThreadPool>>)>> = Mutex::new(None);
    // In a child's child the lock may be held for good. Meanwhile the caller can work alone.
    let mut pool =
        (0..1000).find_map(|_| POOL.try_lock().inspect_err(|_| std::thread::yield_now()).ok())?;
    if !pool.as_ref().is_some_and(|(process, _)| process.is_current()) {
        let new = ThreadPoolBuilder::new().build().ok().map(Arc::new);
        std::mem::forget(pool.replace((Process::current(), new)));
    }
    pool.as_ref()?.1.clone()
}
