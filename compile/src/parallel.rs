//! Runs compiles side by side.

use std::{
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
};

/// The result of `work` for each job, in order, or an error, after which no job is begun.
///
/// It makes its own threads, since a compile would hold one of rayon's for seconds.
pub fn try_map<Job: Sync, T: Send, E: Send>(
    jobs: &[Job],
    work: impl Fn(&Job) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(job) = jobs.get(index) else { return results };
            results.push((index, work(job).inspect_err(|_| next.store(jobs.len(), Relaxed))));
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let mut results: Vec<_> = thread::scope(|scope| {
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, worker);
        let workers: Vec<_> = (0..threads).flat_map(spawn).collect();
        if workers.is_empty() {
            return worker();
        }
        let join = |it: thread::ScopedJoinHandle<_>| it.join().unwrap_or_else(|p| resume_unwind(p));
        workers.into_iter().flat_map(join).collect()
    });
    results.sort_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
