//! One thread that acts when work has finished: it wakes futures and releases foreign memory.
//!
//! A driver's callbacks will not do: they may not call the driver, and never fire after an error.
//! Waiting on an event will not either, since drivers spin there. So the thread polls, sleeping
//! longer the longer it has found nothing, and is parked while there is nothing to watch.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, Once, PoisonError},
    time::Duration,
};

use super::{Context, allocation::Points, lock};

struct Watch {
    context: &'static Context,
    points: Points,
    action: Box<dyn FnOnce() + Send>,
}

static NEW: Mutex<Vec<Watch>> = Mutex::new(Vec::new());
static ARRIVED: Condvar = Condvar::new();

/// Runs `action` on the reactor's thread once all the `points` have been reached. Takes no lock of
/// the context, so it may be called under one.
pub(crate) fn after(
    context: &'static Context,
    points: Points,
    action: impl FnOnce() + Send + 'static,
) {
    static START: Once = Once::new();
    lock(&NEW).push(Watch { context, points, action: Box::new(action) });
    START.call_once(|| {
        let thread = std::thread::Builder::new().name("anywarp-reactor".into());
        thread.spawn(run).expect("the system lets us start a thread");
    });
    ARRIVED.notify_one();
}

fn run() {
    const SHORTEST: Duration = Duration::from_micros(10);
    const LONGEST: Duration = Duration::from_millis(1);
    let mut watches: Vec<Watch> = Vec::new();
    let mut sleep = SHORTEST;
    loop {
        let timeout = if watches.is_empty() { Duration::from_secs(3600) } else { sleep };
        let arrival = ARRIVED.wait_timeout_while(lock(&NEW), timeout, |new| new.is_empty());
        let (mut new, _) = arrival.unwrap_or_else(PoisonError::into_inner);
        sleep = if new.is_empty() { (sleep + sleep / 4).min(LONGEST) } else { SHORTEST };
        watches.append(&mut new);
        drop(new);

        let is_due = |watch: &mut Watch| watch.points.iter().all(|&at| watch.context.is_done(at));
        for watch in watches.extract_if(.., is_due) {
            // An application's waker or deleter that panics must not stop the others.
            let _ = catch_unwind(AssertUnwindSafe(watch.action));
        }
    }
}
