//! How far each stream has come.
#![allow(unsafe_code)] // Owns the backend's streams and events.

use std::{collections::VecDeque, sync::Arc};

use anywarp_core::{RawEvent, RawStream};

use super::{Context, launcher::Statuses, lock, verdict::Verdict};
use crate::{Error, Result};

/// A stream's place in its context's list of timelines.
pub(crate) type StreamId = usize;

/// The end of one piece of work: the `sequence`th on its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Point {
    pub stream: StreamId,
    pub sequence: u64,
}

/// A recorded event, and the point that it stands for.
pub(crate) struct Mark {
    pub context: &'static Context,
    pub event: RawEvent,
    pub point: Point,
    pub timed: bool,
}

impl Drop for Mark {
    fn drop(&mut self) {
        lock(&self.context.spare_events)[usize::from(self.timed)].push(self.event);
    }
}

/// The record of one stream. It outlives the stream, and passes to a later one when it is idle,
/// so that a `Point` stays meaningful for ever.
pub(crate) struct Timeline {
    context: &'static Context,
    id: StreamId,
    /// `None` once the stream is gone; a mark then covers all its work.
    pub raw: Option<RawStream>,
    issued: u64,
    finished: u64,
    marks: VecDeque<Arc<Mark>>,
    /// For each other stream, the last of its work that this one is already ordered after.
    awaited: Vec<u64>,
    /// Calls that may have faulted, oldest first.
    unsettled: VecDeque<(u64, Arc<Verdict>)>,
    /// A failure that polling met, for the next wait to report.
    failure: Option<Error>,
    pub statuses: Statuses,
}

impl Timeline {
    pub fn new(context: &'static Context, id: StreamId) -> Self {
        Self {
            context,
            id,
            raw: None,
            issued: 0,
            finished: 0,
            marks: VecDeque::new(),
            awaited: Vec::new(),
            unsettled: VecDeque::new(),
            failure: None,
            statuses: Statuses::default(),
        }
    }

    pub fn raw(&self) -> RawStream {
        self.raw.expect("work is queued through a live `Stream`")
    }

    /// The end of all the work queued so far.
    pub fn tail(&self) -> Point {
        Point { stream: self.id, sequence: self.issued }
    }

    /// Counts one more piece of work.
    pub fn advance(&mut self) -> Point {
        self.issued += 1;
        self.tail()
    }

    /// Whether the work up to `sequence` is known to have finished. Asks the backend nothing.
    pub fn has_finished(&self, sequence: u64) -> bool {
        sequence <= self.finished
    }

    /// Records an event after all the work queued so far.
    pub fn mark(&mut self, timed: bool) -> Result<Arc<Mark>> {
        /// Unread marks at which the oldest are polled, so that the list stays short.
        const BACKLOG: usize = 64;
        if self.marks.len() >= BACKLOG {
            self.poll();
        }
        let backend = self.context.backend();
        let spare = lock(&self.context.spare_events)[usize::from(timed)].pop();
        let event = spare.map_or_else(|| backend.create_event(timed), Ok)?;
        let mark = Arc::new(Mark { context: self.context, event, point: self.tail(), timed });
        // SAFETY: the stream is live, and the event is ours alone.
        unsafe { backend.record(self.raw(), event)? };
        self.marks.push_back(mark.clone());
        Ok(mark)
    }

    /// The earliest mark at or after `sequence`, or `None` if that work is known to have finished.
    pub fn mark_covering(&mut self, sequence: u64) -> Result<Option<Arc<Mark>>> {
        if self.has_finished(sequence) {
            return Ok(None);
        }
        match self.marks.iter().find(|mark| mark.point.sequence >= sequence) {
            Some(mark) => Ok(Some(mark.clone())),
            None => self.mark(false).map(Some),
        }
    }

    /// Marks the work queued so far, so that waiting for it never waits for what follows.
    pub fn seal(&mut self) -> Result<()> {
        self.mark_covering(self.issued).map(drop)
    }

    /// Whether later work here already runs after `point`.
    pub fn follows(&self, point: Point) -> bool {
        point.stream == self.id
            || self.awaited.get(point.stream).is_some_and(|&seen| seen >= point.sequence)
    }

    /// Holds later work here until `mark`, of another stream, is reached.
    pub fn queue_wait(&mut self, mark: &Mark) -> Result<()> {
        self.seal()?;
        // SAFETY: the stream is live, and `mark` keeps its event.
        unsafe { self.context.backend().queue_wait(self.raw(), mark.event)? };
        self.advance();
        if self.awaited.len() <= mark.point.stream {
            self.awaited.resize(mark.point.stream + 1, 0);
        }
        let awaited = &mut self.awaited[mark.point.stream];
        *awaited = mark.point.sequence.max(*awaited);
        Ok(())
    }

    /// Learns what has finished, without waiting.
    pub fn poll(&mut self) {
        while let Some(mark) = self.marks.front() {
            let sequence = mark.point.sequence;
            // SAFETY: the mark keeps its event.
            match unsafe { self.context.backend().is_done(mark.event) } {
                Ok(false) => break,
                Ok(true) => {}
                Err(error) => self.fail(error),
            }
            self.reached(sequence);
        }
    }

    /// Like [`Self::poll`], and sees to it that a later poll can learn of all the work queued.
    pub fn refresh(&mut self) {
        // A stream that cannot record has failed, which the next call or wait reports.
        let _ = self.seal();
        self.poll();
    }

    /// Notes that the work up to `sequence` has finished.
    pub fn reached(&mut self, sequence: u64) {
        self.finished = self.finished.max(sequence);
        while self.marks.pop_front_if(|mark| mark.point.sequence <= sequence).is_some() {}
        while let Some((_, verdict)) = self.unsettled.pop_front_if(|(at, _)| *at <= sequence) {
            verdict.settle();
        }
    }

    /// Settles `verdict` once the work queued so far has finished.
    pub(super) fn settle_later(&mut self, verdict: Arc<Verdict>) {
        /// Calls between looks at the stream's progress.
        const BATCH: usize = 256;
        self.unsettled.push_back((self.issued, verdict));
        if self.unsettled.len().is_multiple_of(BATCH) {
            self.refresh();
        }
    }

    /// Keeps `error` for the next wait.
    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        // A kernel that was cut short may have left a ticket drawn.
        self.statuses = Statuses::default();
    }

    pub fn take_failure(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }
}
