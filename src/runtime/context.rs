//! All that the library keeps for one device.
#![allow(unsafe_code)] // Owns the backend's streams and waits on its events.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use anywarp_core::{Backend, Memory, RawEvent, RawStream};

use super::{
    Allocation, Mark, Point, Region, StreamId,
    capture::Capture,
    invalid, lock,
    pool::Pool,
    program::Programs,
    reactor::Reactor,
    timeline::Timeline,
    verdict::{FaultWords, Verdict},
};
use crate::{ErrorKind, Result};

/// One open device. It is never dropped, so no destructor can run after the driver has shut down.
///
/// `state` is the outer lock. The others are taken last, and held briefly.
pub(crate) struct Context {
    backend: Box<dyn Backend>,
    /// Macros defined in every compile.
    pub defines: Vec<String>,
    pub programs: Programs,
    state: Mutex<State>,
    pub pool: Mutex<Pool>,
    pub fault_words: Mutex<FaultWords>,
    /// Events to record again: untimed, then timed.
    pub(super) spare_events: Mutex<[Vec<RawEvent>; 2]>,
    pub(super) relay: Reactor,
    side_stream: OnceLock<StreamId>,
    has_inline_stream: bool,
}

/// The streams. Its lock is held across all the launches of one call, and never across a wait.
pub(crate) struct State {
    pub timelines: Vec<Timeline>,
    pub captures: Vec<Capture>,
}

impl State {
    pub fn has_finished(&self, point: Point) -> bool {
        self.timelines[point.stream].has_finished(point.sequence)
    }

    /// Holds later work on `stream`, which is not inline, until `point` is reached.
    pub fn order_after(&mut self, stream: StreamId, point: Point) -> Result<()> {
        if self.timelines[stream].follows(point) {
            return Ok(());
        }
        let mark = self.timelines[point.stream].mark_covering(point.sequence)?;
        mark.map_or(Ok(()), |mark| self.timelines[stream].queue_wait(&mark))
    }

    /// The capture that the calling thread has under way.
    pub fn capture(&mut self) -> Option<&mut Capture> {
        self.captures.iter_mut().find(|capture| capture.thread == std::thread::current().id())
    }

    /// An error if the calling thread is capturing, since it is about to do `what`.
    pub fn refuse_in_capture(&mut self, what: &str) -> Result<()> {
        self.capture().map_or(Ok(()), |capture| {
            let error = invalid(format!("{what} cannot be captured in a graph; do it outside"));
            capture.failure.get_or_insert(error.clone());
            Err(error)
        })
    }
}

impl Context {
    /// The stream of a device's own calls.
    pub const DEFAULT_STREAM: StreamId = 0;

    pub fn new(backend: Box<dyn Backend>, defines: Vec<String>) -> Result<&'static Self> {
        let inline = backend.inline_stream();
        let default = inline.map_or_else(|| backend.create_stream(), Ok)?;
        let context: &'static Self = Box::leak(Box::new(Self {
            pool: Mutex::new(Pool::new(backend.properties())),
            backend,
            defines,
            programs: Programs::default(),
            state: Mutex::new(State { timelines: Vec::new(), captures: Vec::new() }),
            fault_words: Mutex::default(),
            spare_events: Mutex::default(),
            relay: Reactor::new(),
            side_stream: OnceLock::new(),
            has_inline_stream: inline.is_some(),
        }));
        context.adopt_stream(default);
        Ok(context)
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Whether work on `stream` runs in the calling thread.
    pub fn is_inline(&self, stream: StreamId) -> bool {
        self.has_inline_stream && stream == Self::DEFAULT_STREAM
    }

    /// Gives `raw`, which stays live until [`Self::retire_stream`], a timeline.
    pub fn adopt_stream(&'static self, raw: RawStream) -> StreamId {
        let timelines = &mut self.state().timelines;
        let idle = timelines.iter_mut().position(|timeline| {
            timeline.raw.is_none() && {
                timeline.poll();
                timeline.has_finished(timeline.tail().sequence)
            }
        });
        let id = idle.unwrap_or_else(|| {
            timelines.push(Timeline::new(self, timelines.len()));
            timelines.len() - 1
        });
        // What failed on the timeline's last stream is no concern of this one.
        let _ = timelines[id].take_failure();
        timelines[id].raw = Some(raw);
        id
    }

    /// Ends all use of a stream's handle, and returns it. Its queued work is still tracked.
    pub fn retire_stream(&self, stream: StreamId) -> Option<RawStream> {
        let timeline = &mut self.state().timelines[stream];
        // Without a last mark the stream's work could not be waited for, so it must stay.
        timeline.seal().ok()?;
        timeline.statuses = Default::default();
        timeline.raw.take()
    }

    /// A stream of the library's own, on which nothing is ever held up for long.
    pub fn side_stream(&'static self) -> Result<StreamId> {
        if let Some(&stream) = self.side_stream.get() {
            return Ok(stream);
        }
        let raw = self.backend.create_stream()?;
        Ok(*self.side_stream.get_or_init(|| self.adopt_stream(raw)))
    }

    /// Blocks until the work up to `point` has finished.
    pub fn wait(&self, point: Point) -> Result<()> {
        let mut state = self.state();
        let timeline = &mut state.timelines[point.stream];
        let Some(mark) = timeline.mark_covering(point.sequence)? else {
            return timeline.take_failure();
        };
        drop(state);
        self.wait_for_mark(&mark)
    }

    /// Blocks until `mark` is reached.
    pub fn wait_for_mark(&self, mark: &Mark) -> Result<()> {
        // SAFETY: the mark keeps its event.
        let outcome = unsafe { self.backend.wait(mark.event) };
        let timeline = &mut self.state().timelines[mark.point.stream];
        timeline.reached(mark.point.sequence);
        outcome.unwrap_or_else(|error| timeline.fail(error));
        timeline.take_failure()
    }

    /// Whether the work up to `point` has finished, well or badly.
    pub fn is_done(&self, point: Point) -> bool {
        let timeline = &mut self.state().timelines[point.stream];
        let can_be_polled = timeline.mark_covering(point.sequence).is_ok();
        timeline.poll();
        !can_be_polled || timeline.has_finished(point.sequence)
    }

    /// Memory for work on `stream`, or for the host if that is `None`.
    pub fn allocate(
        &'static self,
        memory: Memory,
        bytes: usize,
        stream: Option<StreamId>,
    ) -> Result<Arc<Allocation>> {
        self.retry_after_trim(|| {
            let mut state = self.state();
            if state.capture().is_none() {
                return Pool::allocate(self, &mut state, memory, bytes, stream);
            }
            let allocation = Pool::allocate(self, &mut state, memory, bytes, None)?;
            let unborn = invalid("this is the result of a graph that has not been launched yet");
            let region = Region { allocation, bytes: 0..bytes };
            region.set_doubt(Some(&Verdict::failed(unborn)));
            Ok(region.allocation)
        })
    }

    /// Frees the pool's idle memory, and says how many bytes that was.
    pub fn trim(&self) -> Result<usize> {
        Pool::trim(self)
    }

    /// Runs `attempt`, and once more if it ran out of memory while the pool had some idle.
    pub fn retry_after_trim<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::OutOfMemory && self.trim()? > 0 => attempt(),
            outcome => outcome,
        }
    }
}
