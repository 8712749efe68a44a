//! The line of the application for which a thread is working.
//!
//! Each public function that queues work, compiles or waits has the attribute
//! `#[anywarp_macros::call]`, which makes it [`enter`](Site::enter) its caller's site. The outermost
//! wins, so a call that is made of other calls is one site, and nothing below passes it along.

use std::{cell::Cell, fmt, future::poll_fn, panic::Location, pin::pin};

use super::profile::{self, OpenCall};

/// A call in the application's source.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The function that is called.
    pub name: &'static str,
    pub location: &'static Location<'static>,
}

thread_local! {
    static CURRENT: Cell<Option<Site>> = const { Cell::new(None) };
}

/// Gives the thread its earlier site back when it is dropped.
pub(crate) struct InSite {
    earlier: Option<Site>,
    call: Option<Box<OpenCall>>,
}

impl Drop for InSite {
    fn drop(&mut self) {
        CURRENT.set(self.earlier);
        if let Some(call) = self.call.take() {
            call.close();
        }
    }
}

impl Site {
    #[inline(always)]
    #[track_caller]
    pub fn of_caller(name: &'static str) -> Self {
        Self { name, location: Location::caller() }
    }

    pub fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// Begins a call, unless the thread is inside one.
    pub fn enter(self) -> Option<InSite> {
        match CURRENT.get() {
            Some(_) => None,
            None => {
                CURRENT.set(Some(self));
                Some(InSite { earlier: None, call: profile::open_call(self) })
            }
        }
    }

    /// Goes on with a call that began earlier, or on another thread.
    pub fn resume(site: Option<Self>) -> InSite {
        InSite { earlier: CURRENT.replace(site), call: None }
    }

    /// Leaves the current call for a while. A thread of rayon's that waits runs other tasks meanwhile,
    /// which may make calls of their own.
    pub fn suspend() -> InSite {
        Self::resume(None)
    }

    /// `future`, as one call however often it is polled.
    pub async fn around<F: Future>(self, future: F) -> F::Output {
        let (mut future, mut is_first) = (pin!(future), true);
        poll_fn(|task| {
            let is_first = std::mem::take(&mut is_first);
            let _in_call = if is_first { self.enter() } else { Some(Self::resume(Some(self))) };
            future.as_mut().poll(task)
        })
        .await
    }

    /// `message`, after the call that it is about.
    pub fn prefixed(site: Option<Self>, message: impl fmt::Display) -> String {
        site.map_or_else(|| message.to_string(), |site| format!("{site}: {message}"))
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` at {}:{}", self.name, self.location.file(), self.location.line())
    }
}
