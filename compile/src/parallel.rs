//! Runs compiles side by side.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::available_parallelism,
};

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuilder, prelude::*};

/// The result of `work` for each job, in order, or the earliest error, after which no job begins.
///
/// It has a pool of its own, since a compile would hold a thread of the global one for seconds. If
/// that pool cannot start, the caller does the work.
pub fn try_map<Job: Sync, T: Send, E: Send>(
    jobs: &[Job],
    work: impl Fn(&Job) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let failed = AtomicBool::new(false);
    let queue = || jobs.iter().enumerate().take_while(|_| !failed.load(Relaxed));
    let run = |(index, job)| (index, work(job).inspect_err(|_| failed.store(true, Relaxed)));
    // Unlike `par_iter`, a bridge starts the jobs in order, and never one inside another.
    let in_pool = |pool: &ThreadPool| pool.install(|| queue().par_bridge().map(run).collect());
    let threads = available_parallelism().map_or(1, usize::from).min(jobs.len()).max(1);
    let done =
        ThreadPoolBuilder::new().num_threads(threads).build_scoped(ThreadBuilder::run, in_pool);
    let done: BTreeMap<_, _> = done.unwrap_or_else(|_| queue().map(run).collect());
    done.into_values().collect()
}
