//! Timing work on a device, by an event before it and one after. Neither is waited for.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Records, profiler};
use crate::{
    Result,
    runtime::{Context, Mark, Site, Stream, lock, timeline::Timeline},
};

/// Which way a step's bytes go.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Traffic {
    #[default]
    OnDevice,
    Upload,
    Download,
}

/// What is queued in one piece: the kernels of a job, a copy, or a graph.
#[derive(Clone, Copy)]
pub(in crate::runtime) struct Step {
    pub site: Option<Site>,
    pub traffic: Traffic,
    pub bytes: usize,
}

impl Step {
    /// A step of the current call, if anything is watching.
    #[inline]
    pub fn watched(traffic: Traffic, bytes: impl FnOnce() -> usize) -> Option<Self> {
        profiler().map(|_| Self { site: Site::current(), traffic, bytes: bytes() })
    }

    /// Runs `work`, which does the step in this thread, on `cpu`.
    #[inline]
    pub fn run_inline<R>(step: Option<Self>, work: impl FnOnce() -> R) -> R {
        let (step, _suspended) = (step.map(|step| (step, Instant::now())), Site::suspend());
        let result = work();
        if let Some((step, began)) = step {
            step.report(None, began, began.elapsed());
        }
        result
    }

    fn report(self, stream: Option<&Mark>, began: Instant, took: Duration) {
        let Some(profiler) = profiler() else { return };
        let Records { table, trace, .. } = &mut *lock(&profiler.records);
        table.iter_mut().for_each(|table| table.add_step(self, took));
        trace.iter_mut().for_each(|trace| trace.add_step(self, stream, began, took));
    }
}

/// A step on a stream. A stream that cannot record has failed, which its next wait reports.
pub(in crate::runtime) struct TimedStep {
    step: Step,
    start: Arc<Mark>,
    pub end: Arc<Mark>,
}

impl TimedStep {
    /// Marks the start of `step`, which is queued next.
    pub fn begin(step: Step, timeline: &mut Timeline) -> Option<Self> {
        let start = timeline.mark(true).ok()?;
        Some(Self { step, end: start.clone(), start })
    }

    /// Marks its end, and leaves it to `timeline` until that is reached.
    pub fn end(self, timeline: &mut Timeline) {
        if let Ok(end) = timeline.mark(true) {
            timeline.timed.push_back(Self { end, ..self });
        }
    }

    /// It has finished.
    pub fn report(self) {
        let Self { step, start, end } = self;
        let Some(Epoch(mark, instant)) = start.context.epoch.get() else { return };
        if let (Ok(offset), Ok(took)) = (start.since(mark), end.since(&start)) {
            step.report(Some(&start), *instant + offset, took);
        }
    }
}

/// One moment, on a device's clock and on the host's.
pub(in crate::runtime) struct Epoch(Arc<Mark>, Instant);

impl Epoch {
    pub(super) fn of(context: &'static Context) -> Result<Self> {
        let mark = Stream::default_of(context).mark()?;
        context.wait_for_mark(&mark)?;
        Ok(Self(mark, Instant::now()))
    }
}
