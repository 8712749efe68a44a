//! A device's two threads that act when work has finished.
//!
//! A driver's callbacks will not do: they may not call the driver, and never fire after an error.
//! Waiting on an event will not either, since drivers spin there. So one thread polls, sleeping
//! longer the longer it has found nothing. It wakes futures and opens gates, and never blocks. The
//! other releases things, which may wait for the device or for the application's locks. Each thread
//! ends once it has had nothing to do for a while.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Condvar, Mutex, Once, PoisonError},
    task::Waker,
    time::Duration,
};

use anywarp_core::exit;

use super::{Context, Gate, allocation::Points, lock};
use crate::{Error, ErrorKind, Result};

type Release = Box<dyn FnOnce() + Send>;

/// What to do when some work has finished.
pub(crate) enum Action {
    Wake(Waker),
    Open(Gate),
    Release(Release),
}

#[derive(Default)]
pub(super) struct Reactor {
    watches: Inbox<(Points, Action)>,
    releases: Inbox<Release>,
}

impl Context {
    /// Has `action` taken once all the `points` have been reached. Takes no lock of the context, so
    /// it may be called under one. After an error the action waits for a later call to succeed.
    pub(super) fn after(&'static self, points: Points, action: Action) -> Result<()> {
        // By now the driver, and any tool inside it, may have registered more exit handlers.
        static WATCHING: Once = Once::new();
        WATCHING.call_once(exit::watch);
        self.reactor.watches.send((points, action), "anywarp-reactor", || self.watch())
    }

    /// [`Self::after`], for a destructor.
    pub(super) fn release_after(&'static self, points: Points, release: Release) {
        _ = self.after(points, Action::Release(release));
    }

    fn watch(&'static self) {
        const SHORTEST: Duration = Duration::from_micros(10);
        const LONGEST: Duration = Duration::from_millis(1);
        let (mut watches, mut sleep) = (Vec::new(), SHORTEST);
        while let Some(new) = self.reactor.watches.receive((!watches.is_empty()).then_some(sleep)) {
            sleep = if new.is_empty() { (sleep + sleep / 4).min(LONGEST) } else { SHORTEST };
            watches.extend(new);
            let is_due = |(points, _): &mut (Points, _)| points.iter().all(|&at| self.is_done(at));
            let act = || watches.extract_if(.., is_due).for_each(|(_, action)| self.act(action));
            if exit::unless_exiting(act).is_none() {
                // At the exit nothing is woken or released, and no driver is left waiting.
                watches
                    .drain(..)
                    .filter(|(_, it)| !matches!(it, Action::Open(_)))
                    .for_each(std::mem::forget);
            }
        }
    }

    fn act(&'static self, action: Action) {
        match action {
            // An application's waker that panics must not stop the others.
            Action::Wake(waker) => _ = catch_unwind(|| waker.wake()),
            Action::Open(gate) => gate.open(),
            Action::Release(it) => {
                _ = self.reactor.releases.send(it, "anywarp-release", || self.release())
            }
        }
    }

    fn release(&self) {
        while let Some(releases) = self.reactor.releases.receive(None) {
            for release in releases {
                let mut release = std::mem::ManuallyDrop::new(Some(release));
                let run = || catch_unwind(AssertUnwindSafe(release.take().expect("run once")));
                // It may be the application's code, which must not keep a gate from closing.
                self.past_gates(Duration::MAX, || ());
                exit::unless_exiting(run);
            }
        }
    }
}

/// The messages for a thread that runs only while it has some.
struct Inbox<T> {
    /// The messages, and whether the thread is running.
    state: Mutex<(Vec<T>, bool)>,
    arrived: Condvar,
}

impl<T> Default for Inbox<T> {
    fn default() -> Self {
        Self { state: Mutex::default(), arrived: Condvar::new() }
    }
}

impl<T> Inbox<T> {
    /// Starts the thread with `serve` if it is not running.
    fn send(&self, message: T, name: &str, serve: impl FnOnce() + Send + 'static) -> Result<()> {
        let (messages, is_running) = &mut *lock(&self.state);
        messages.push(message);
        self.arrived.notify_one();
        if !*is_running {
            std::thread::Builder::new().name(name.into()).spawn(serve).map_err(|cause| {
                let message = format!("cannot start a thread: {cause}; raise the system's limit");
                Error::new(ErrorKind::OutOfMemory, message)
            })?;
            *is_running = true;
        }
        Ok(())
    }

    /// The messages that arrive within `timeout`. Without one it waits for some, and `None` tells the
    /// thread to end.
    fn receive(&self, timeout: Option<Duration>) -> Option<Vec<T>> {
        const IDLE: Duration = Duration::from_secs(1);
        let is_empty = |(messages, _): &mut (Vec<T>, bool)| messages.is_empty();
        let arrival =
            self.arrived.wait_timeout_while(lock(&self.state), timeout.unwrap_or(IDLE), is_empty);
        let (messages, is_running) = &mut *arrival.unwrap_or_else(PoisonError::into_inner).0;
        *is_running = timeout.is_some() || !messages.is_empty();
        is_running.then(|| std::mem::take(messages))
    }
}
