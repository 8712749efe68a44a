//! Shares numbered tasks between the caller and rayon's threads.
//!
//! Tasks are claimed in order from one counter, and the caller claims them too. It then waits for
//! the tasks that others claimed, never for a helper that has yet to start. So a call finishes even
//! when every thread of the pool is blocked on it, which a rayon scope would not.
#![allow(unsafe_code)] // Lends a borrowed closure to jobs that may start after the borrow ends.

use std::any::Any;
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};

use anywarp_core::lock;

/// A chunk of items stays in the second-level cache between two passes over it.
const CHUNK_BYTES: usize = 64 << 10;

/// How often a thread looks for a change before it gives up its core.
pub(super) const SPINS: u32 = 1 << 10;

/// `0..len`, cut into equal chunks and a shorter last one.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    len: usize,
    chunk_len: usize,
}

impl Chunks {
    /// For work on items of `item_bytes` each. Narrow items count as four bytes, since they are
    /// often made from wider ones.
    #[inline]
    pub fn new(len: usize, item_bytes: usize) -> Self {
        Self::of_len(len, (CHUNK_BYTES / item_bytes.max(4)).max(1))
    }

    /// With chunks twice as long. Each turn of a chain passes from core to core, and on many cores a
    /// cheap scan would mostly wait for that.
    #[inline]
    pub fn doubled(self) -> Self {
        Self::of_len(self.len, 2 * self.chunk_len)
    }

    #[inline]
    pub fn of_len(len: usize, chunk_len: usize) -> Self {
        Self { len, chunk_len }
    }

    #[inline]
    pub fn count(self) -> usize {
        self.len.div_ceil(self.chunk_len)
    }

    #[inline]
    pub fn range(self, chunk: usize) -> Range<usize> {
        let start = chunk * self.chunk_len;
        start..start + self.chunk_len.min(self.len - start)
    }

    /// The length of the longest chunk.
    #[inline]
    pub fn longest(self) -> usize {
        self.chunk_len.min(self.len)
    }

    /// The threads worth using: waking one takes about as long as two cheap chunks.
    pub fn threads(self) -> usize {
        threads_for(self.count().div_ceil(2))
    }

    /// Calls `body` with each chunk's number and range.
    pub fn for_each(self, body: &(dyn Fn(usize, Range<usize>) + Sync)) {
        share(self.count(), self.threads(), &|chunk| body(chunk, self.range(chunk)));
    }

    /// Calls `worker` once for each thread, with the chunks that the thread is to claim.
    pub fn for_each_worker(self, worker: &(dyn Fn(Claims<'_>) + Sync)) {
        let claimed = AtomicUsize::new(0);
        for_each_task(self.threads(), &|_| worker(Claims { chunks: self, claimed: &claimed }));
    }
}

/// Yields the number and range of the first chunk that no thread has claimed.
pub(super) struct Claims<'a> {
    chunks: Chunks,
    claimed: &'a AtomicUsize,
}

impl Iterator for Claims<'_> {
    type Item = (usize, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.claimed.fetch_add(1, Ordering::Relaxed);
        (chunk < self.chunks.count()).then(|| (chunk, self.chunks.range(chunk)))
    }
}

/// Small calls must not start rayon's pool, which asking for its size would.
fn threads_for(most: usize) -> usize {
    if most > 1 { most.min(super::threads::count()) } else { 1 }
}

/// Calls `task` once with each of `0..count`, in parallel. For tasks that are each worth a thread.
pub fn for_each_task(count: usize, task: &(dyn Fn(usize) + Sync)) {
    share(count, threads_for(count), task);
}

type Task<'a> = dyn Fn(usize) + Sync + 'a;

thread_local! {
    /// Whether this thread is inside a shared task.
    static WORKING: Cell<bool> = const { Cell::new(false) };
    static SUMMONS: Arc<Summons> = Arc::default();
}

/// One caller's standing request for help. While the pool is busy its job is not run, and a job for
/// each call would pile up. So the one job serves whichever call is running when it starts.
#[derive(Default)]
struct Summons {
    work: Mutex<Option<Arc<Work>>>,
    is_queued: AtomicBool,
}

impl Summons {
    /// Asks for help with `work`, and returns what it was asking for before.
    fn post(self: &Arc<Self>, work: Option<Arc<Work>>) -> Option<Arc<Work>> {
        let is_wanted = work.is_some();
        let earlier = std::mem::replace(&mut *lock(&self.work), work);
        if is_wanted && !self.is_queued.swap(true, Ordering::Relaxed) {
            let summons = Arc::clone(self);
            super::threads::spawn(move || {
                summons.is_queued.store(false, Ordering::Relaxed);
                let work = lock(&summons.work).clone();
                work.into_iter().for_each(|work| work.help(1));
            });
        }
        earlier
    }
}

fn share(count: usize, threads: usize, task: &Task<'_>) {
    if threads == 1 {
        return (0..count).for_each(task);
    }
    let work = Arc::new(Work {
        // SAFETY: only the lifetime changes; see `Work::task`.
        task: unsafe { std::mem::transmute::<*const Task<'_>, *const Task<'static>>(task) },
        count,
        helpers: threads - 1,
        claimed: AtomicUsize::new(0),
        finished: AtomicUsize::new(0),
        caller: thread::current(),
        panic: Mutex::new(None),
    });
    // A thread that is ending has no summons, and works alone.
    let outer = SUMMONS.try_with(|summons| summons.post(Some(work.clone())));
    work.take_part();
    _ = outer.and_then(|outer| SUMMONS.try_with(|summons| summons.post(outer)));
    work.wait();
}

struct Work {
    /// Valid until `finished` reaches `count`, so valid for whoever holds an unfinished task.
    task: *const Task<'static>,
    count: usize,
    helpers: usize,
    claimed: AtomicUsize,
    finished: AtomicUsize,
    caller: Thread,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: `task` is a shared reference to a `Sync` closure, and the other fields are thread-safe.
unsafe impl Send for Work {}
// SAFETY: as for `Send`.
unsafe impl Sync for Work {}

impl Work {
    /// Helpers wake each other as a binary tree, so that the caller pays for one wake-up.
    fn help(self: &Arc<Self>, helper: usize) {
        for next in (2 * helper..=self.helpers).take(2) {
            if self.claimed.load(Ordering::Relaxed) < self.count {
                let work = Arc::clone(self);
                super::threads::spawn(move || work.help(next));
            }
        }
        // A task that calls rayon may be handed this job. Later tasks may wait for that one, so they
        // must not run on top of it.
        if !WORKING.get() {
            self.take_part();
        }
    }

    fn take_part(&self) {
        let was_working = WORKING.replace(true);
        let mut done = 0;
        loop {
            let index = self.claimed.fetch_add(1, Ordering::Relaxed);
            if index >= self.count {
                break;
            }
            // SAFETY: this thread holds an unfinished task.
            let task = unsafe { &*self.task };
            if let Err(payload) = catch_unwind(AssertUnwindSafe(|| task(index))) {
                lock(&self.panic).get_or_insert(payload);
            }
            done += 1;
        }
        WORKING.set(was_working);
        // Release: the caller sees what these tasks wrote.
        if done > 0 && self.finished.fetch_add(done, Ordering::Release) + done == self.count {
            self.caller.unpark();
        }
    }

    fn wait(&self) {
        let mut spins = 0;
        while self.finished.load(Ordering::Acquire) < self.count {
            if spins < SPINS {
                spins += 1;
                std::hint::spin_loop();
            } else {
                thread::park();
            }
        }
        let panic = lock(&self.panic).take();
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
    }
}
