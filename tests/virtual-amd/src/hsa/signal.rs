//! Signals: counters that the host, the queues and the copies wait on. Nothing here polls.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::sync::{Condvar, LazyLock, Mutex, mpsc};
use std::time::Duration;

use super::{Handle, Out, SUCCESS, Status, ticks};

type Job = Box<dyn FnOnce() + Send>;

/// A test of a signal's value: a comparison in `hsa_signal_condition_t`'s numbering, and a bound.
#[derive(Clone, Copy)]
pub struct Condition(pub u32, pub i64);

impl Condition {
    pub const COMPLETE: Condition = Condition(2, 1);

    pub fn holds(self, value: i64) -> bool {
        match self {
            Condition(0, bound) => value == bound,
            Condition(1, bound) => value != bound,
            Condition(2, bound) => value < bound,
            Condition(_, bound) => value >= bound,
        }
    }
}

/// Starts like `amd_signal_t`, which HIP reads directly. Never freed, because the host may destroy
/// a signal while the thread that completed it is still waking others.
#[repr(C, align(64))]
#[derive(Default)]
pub struct Signal {
    kind: i64,
    value: AtomicI64,
    event: [u64; 2],
    times: [AtomicU64; 2],
    reserved: [u64; 2],
    watchers: Mutex<Vec<(Condition, Job)>>,
    changed: Condvar,
}

impl Signal {
    pub fn new(value: i64) -> &'static Signal {
        Box::leak(Box::new(Signal { kind: 1, value: value.into(), ..Signal::default() }))
    }

    /// Waits until `ready` accepts the value or the time is up, and returns the value.
    pub fn wait(&self, limit: Duration, ready: impl Fn(i64) -> bool) -> i64 {
        let mut value = 0;
        drop(self.changed.wait_timeout_while(self.watchers.lock().unwrap(), limit, |_| {
            value = self.value.load(SeqCst);
            !ready(value)
        }));
        value
    }

    /// Reports that work which began at `start` has ended.
    pub fn complete(&self, start: u64) {
        self.times[0].store(start, SeqCst);
        self.times[1].store(ticks(), SeqCst);
        self.change(|value| value - 1);
    }

    /// Runs `job` on whichever thread completes the last of `signals`.
    pub fn after_all(mut signals: Vec<&'static Signal>, job: impl FnOnce() + Send + 'static) {
        match signals.pop() {
            Some(last) => {
                last.watch(Condition::COMPLETE, Box::new(|| Signal::after_all(signals, job)))
            }
            None => job(),
        }
    }

    fn watch(&self, condition: Condition, job: Job) {
        self.watchers.lock().unwrap().push((condition, job));
        self.change(|value| value);
    }

    fn change(&self, change: impl Fn(i64) -> i64) {
        let mut watchers = self.watchers.lock().unwrap();
        let value = change(self.value.update(SeqCst, SeqCst, &change));
        let due: Vec<_> =
            watchers.extract_if(.., |(condition, _)| condition.holds(value)).collect();
        drop(watchers);
        self.changed.notify_all();
        due.into_iter().for_each(|(_, job)| job());
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_create(value: i64, _: u32, _: *const Handle, out: Out) -> Status {
    out.put(Signal::new(value))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_create(value: i64, _: u32, _: usize, _: u64, out: Out) -> Status {
    out.put(Signal::new(value))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_load_relaxed(signal: &Signal) -> i64 {
    signal.value.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_silent_store_relaxed(signal: &Signal, value: i64) {
    signal.value.store(value, SeqCst);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_relaxed(signal: &Signal, value: i64) {
    signal.change(|_| value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_store_screlease(signal: &Signal, value: i64) {
    signal.change(|_| value);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_add_relaxed(signal: &Signal, amount: i64) {
    signal.change(|value| value + amount);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_subtract_relaxed(signal: &Signal, amount: i64) {
    signal.change(|value| value - amount);
}

#[unsafe(no_mangle)]
extern "C" fn hsa_signal_wait_scacquire(signal: &Signal, test: u32, bound: i64, limit: u64) -> i64 {
    signal.wait(Duration::from_nanos(limit), |value| Condition(test, bound).holds(value))
}

/// As in the real runtime, all handlers share one thread. A handler returns true to stay.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_signal_async_handler(
    signal: &'static Signal,
    test: u32,
    bound: i64,
    handler: extern "C" fn(i64, usize) -> bool,
    data: usize,
) -> Status {
    static HANDLERS: LazyLock<mpsc::Sender<Job>> = LazyLock::new(|| {
        let (sender, jobs) = mpsc::channel::<Job>();
        std::thread::spawn(|| jobs.into_iter().for_each(|job| job()));
        sender
    });
    let call = move || {
        if handler(signal.value.load(SeqCst), data) {
            hsa_amd_signal_async_handler(signal, test, bound, handler, data);
        }
    };
    signal.watch(Condition(test, bound), Box::new(move || HANDLERS.send(Box::new(call)).unwrap()));
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_async_copy_time(signal: &Signal, out: Out) -> Status {
    out.put(signal.times.each_ref().map(|time| time.load(SeqCst)))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_profiling_get_dispatch_time(_: Handle, signal: &Signal, out: Out) -> Status {
    hsa_amd_profiling_get_async_copy_time(signal, out)
}
