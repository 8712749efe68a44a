//! Points in streams.

use std::{fmt, sync::Arc, time::Duration};

use crate::{
    Result,
    runtime::{Mark, invalid},
};

/// A point in a stream, from [`Stream::record`](crate::Stream::record), or several joined.
///
/// ```
/// use anywarp::prelude::*;
///
/// let stream = Device::from_env()?.create_stream()?;
/// let start = stream.record()?;
/// let ones = stream.filled(1000, 1u32)?;
/// let end = stream.record()?;
/// println!("filled {} items in {:?}", ones.len(), end.duration_since(&start)?);
/// assert!(end.is_done());
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    marks: Vec<Arc<Mark>>,
}

impl Event {
    /// One event that is reached when all of `events` are. They may be of different devices.
    #[doc(alias = "when_all")]
    pub fn join<'a>(events: impl IntoIterator<Item = &'a Self>) -> Self {
        Self { marks: events.into_iter().flat_map(|event| event.marks.iter().cloned()).collect() }
    }

    /// Whether it has been reached. Never blocks.
    #[doc(alias = "query")]
    pub fn is_done(&self) -> bool {
        self.marks.iter().all(|mark| mark.context.is_done(mark.point))
    }

    /// Blocks until it has been reached.
    #[doc(alias = "synchronize")]
    #[anywarp_macros::call]
    pub fn wait(&self) -> Result<()> {
        self.marks.iter().try_for_each(|mark| {
            mark.context.outside_capture("waiting for an event").map(drop)?;
            mark.context.wait_for_mark(mark)
        })
    }

    /// Waits for both events, and returns the device's time from `earlier` to this one, or zero if
    /// that came later. Both are of one device. A joined event counts as its last part.
    #[doc(alias = "elapsed")]
    #[anywarp_macros::call]
    pub fn duration_since(&self, earlier: &Self) -> Result<Duration> {
        let context = match (self.marks.first(), earlier.marks.first()) {
            (Some(mark), Some(_)) => mark.context,
            _ => return Err(invalid("a join of no events has no time")),
        };
        if !self.marks.iter().chain(&earlier.marks).all(|mark| std::ptr::eq(mark.context, context))
        {
            return Err(invalid("events of different devices have no common clock"));
        }
        earlier.wait()?;
        self.wait()?;
        let since_earlier = |end: &Mark| {
            earlier
                .marks
                .iter()
                .try_fold(Duration::MAX, |least, start| Ok(least.min(end.since(start)?)))
        };
        self.marks.iter().try_fold(Duration::ZERO, |most, end| Ok(most.max(since_earlier(end)?)))
    }

    pub(super) fn new(mark: Arc<Mark>) -> Self {
        Self { marks: vec![mark] }
    }

    pub(crate) fn marks(&self) -> &[Arc<Mark>] {
        &self.marks
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("is_done", &self.is_done()).finish()
    }
}
