//! Threads that act when work has finished: they wake futures, release foreign memory, and let
//! streams of other devices go on.
//!
//! A driver's callbacks will not do: they may not call the driver, and never fire after an error.
//! Waiting on an event will not either, since drivers spin there. So a thread polls, sleeping
//! longer the longer it has found nothing, and ends once it has had nothing to watch for a while.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, Once, PoisonError},
    time::Duration,
};

use anywarp_core::exit;

use super::{Context, allocation::Points, lock};

/// Runs `action` on another thread once all the `points` have been reached. Takes no lock of the
/// context, so it may be called under one.
pub(crate) fn after(
    context: &'static Context,
    points: Points,
    action: impl FnOnce() + Send + 'static,
) {
    static SHARED: Reactor = Reactor::new();
    SHARED.add(Watch { context, points, action: Box::new(action), is_relay: false });
}

/// [`after`], for an action that never blocks, and that another device is waiting for. Its thread
/// watches only `context`: a call on that other device, such as a release, could wait for it.
pub(crate) fn relay(
    context: &'static Context,
    points: Points,
    action: impl FnOnce() + Send + 'static,
) {
    context.relay.add(Watch { context, points, action: Box::new(action), is_relay: true });
}

struct Watch {
    context: &'static Context,
    points: Points,
    action: Box<dyn FnOnce() + Send>,
    is_relay: bool,
}

impl Watch {
    fn is_due(&mut self) -> bool {
        self.points.iter().all(|&at| self.context.is_done(at))
    }

    fn act(self) {
        // An application's waker or deleter that panics must not stop the others.
        let _ = catch_unwind(AssertUnwindSafe(self.action));
    }

    /// At the exit nothing is released, and no driver is left waiting.
    fn abandon(self) {
        if self.is_relay { self.act() } else { std::mem::forget(self) }
    }
}

pub(super) struct Reactor {
    /// What its thread has yet to see, if it has a thread.
    new: Mutex<Option<Vec<Watch>>>,
    arrived: Condvar,
}

impl Reactor {
    pub const fn new() -> Self {
        Self { new: Mutex::new(None), arrived: Condvar::new() }
    }

    fn add(&'static self, watch: Watch) {
        // By now the driver, and any tool inside it, may have registered more exit handlers.
        static WATCHING: Once = Once::new();
        WATCHING.call_once(exit::watch);
        let start = || {
            let thread = std::thread::Builder::new().name("anywarp-reactor".into());
            thread.spawn(|| self.run()).expect("the system lets us start a thread");
            Vec::new()
        };
        lock(&self.new).get_or_insert_with(start).push(watch);
        self.arrived.notify_one();
    }

    fn run(&self) {
        const SHORTEST: Duration = Duration::from_micros(10);
        const LONGEST: Duration = Duration::from_millis(1);
        const IDLE: Duration = Duration::from_secs(1);
        let mut watches: Vec<Watch> = Vec::new();
        let mut sleep = SHORTEST;
        loop {
            let timeout = if watches.is_empty() { IDLE } else { sleep };
            let has_none = |new: &mut Option<Vec<Watch>>| new.as_ref().is_none_or(Vec::is_empty);
            let arrival = self.arrived.wait_timeout_while(lock(&self.new), timeout, has_none);
            let (mut new, _) = arrival.unwrap_or_else(PoisonError::into_inner);
            sleep = if has_none(&mut new) { (sleep + sleep / 4).min(LONGEST) } else { SHORTEST };
            watches.append(new.get_or_insert_default());
            if watches.is_empty() {
                *new = None;
                return;
            }
            drop(new);

            let act = || watches.extract_if(.., Watch::is_due).for_each(Watch::act);
            if exit::unless_exiting(act).is_none() {
                watches.drain(..).for_each(Watch::abandon);
            }
        }
    }
}
