//! Streams, and gates that hold them.
#![allow(unsafe_code)] // Destroys the streams that it created, and queues host tasks on them.

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use anywarp_core::RawStream;

use super::{Device, Event};
use crate::{
    Result,
    runtime::{Context, StreamId, invalid, reactor},
};

/// A queue of work that runs in order, beside the work of other streams.
///
/// A call runs on the stream of its first data, unless `on` names another. A buffer that is used on
/// several streams is ordered automatically. Dropping a stream does not wait, and its work still
/// runs.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// let side = device.create_stream()?;
/// let mut x = device.upload(&[1u32, 2, 3])?;
/// x.on(&side).fill(5)?;
/// assert_eq!(x.iter().sum().wait()?, 15); // On the default stream, after the fill.
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream {
    context: &'static Context,
    id: StreamId,
    /// `None` for a default stream, which lives for ever.
    _owner: Option<Arc<Owner>>,
}

struct Owner {
    context: &'static Context,
    id: StreamId,
    release: Option<Box<dyn FnOnce(RawStream) + Send + Sync>>,
}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some((raw, release)) = self.context.retire_stream(self.id).zip(self.release.take()) {
            release(raw);
        }
    }
}

impl Stream {
    /// The device that it belongs to.
    pub fn device(&self) -> Device {
        Device::new(self.context)
    }

    /// An event that stands for all the work queued here so far, and knows when that finished.
    pub fn record(&self) -> Result<Event> {
        let mut state = self.context.state();
        state.refuse_in_capture("recording an event")?;
        let timeline = &mut state.timelines[self.id];
        // The event is work of its own: it has not been reached just because all before it has.
        timeline.advance();
        timeline.mark(true).map(Event::new)
    }

    /// Runs later work on this stream only after `event`, which may be of another device. It does
    /// not block, except on `cpu`'s default stream.
    #[doc(alias = "wait_event")]
    pub fn run_after(&self, event: &Event) -> Result<()> {
        self.context.state().refuse_in_capture("waiting for an event")?;
        if self.context.is_inline(self.id) {
            return event.wait();
        }
        for mark in event.marks() {
            if std::ptr::eq(mark.context, self.context) {
                self.context.state().order_after(self.id, mark.point)?;
            } else {
                let gate = self.gate()?;
                reactor::relay(mark.context, [mark.point][..].into(), || gate.open());
            }
        }
        Ok(())
    }

    /// Blocks until all the work queued here so far has finished. Faults are not reported here:
    /// they stick to their results.
    #[doc(alias = "synchronize")]
    pub fn wait(&self) -> Result<()> {
        let mut state = self.context.state();
        state.refuse_in_capture("waiting for a stream")?;
        // The application may have queued work of its own on the raw handle.
        let tail = state.timelines[self.id].advance();
        drop(state);
        self.context.wait(tail)
    }

    /// Holds later work on this stream until the gate is opened or dropped.
    ///
    /// On a GPU the first call of a kernel, and [`Device::trim`], can wait for every stream, and
    /// meanwhile block the calls of all threads. So no thread should do those while a gate is closed,
    /// unless the gate's owner needs no call before it opens it. A GPU's driver may also serve gates
    /// one at a time, so that a closed one holds up later gates of other streams: open them in the
    /// order they were made.
    ///
    /// `cpu`'s default stream runs in the caller, and cannot be held.
    pub fn gate(&self) -> Result<Gate> {
        if self.context.is_inline(self.id) {
            return Err(invalid("cpu's default stream cannot be held; use `create_stream`"));
        }
        let gate = Gate(Arc::default());
        let opened = gate.0.clone();
        let mut state = self.context.state();
        state.refuse_in_capture("a gate")?;
        let timeline = &mut state.timelines[self.id];
        timeline.seal()?;
        let hold = Arc::new(move || *opened.wait());
        // SAFETY: the stream is live, and the task touches no memory of the device.
        unsafe { self.context.backend().run_on_host(timeline.raw(), hold)? };
        timeline.advance();
        Ok(gate)
    }

    pub(super) fn default_of(context: &'static Context) -> Self {
        Self { context, id: Context::DEFAULT_STREAM, _owner: None }
    }

    pub(super) fn create(context: &'static Context) -> Result<Self> {
        // SAFETY: the stream is ours, and this is its last use.
        let destroy = |raw| unsafe { context.backend().destroy_stream(raw) };
        Ok(Self::adopt(context, context.backend().create_stream()?, destroy))
    }

    /// Wraps `raw`, which stays live until `release` is called: after our last use of the handle,
    /// when work may still be queued on it.
    pub(crate) fn adopt(
        context: &'static Context,
        raw: RawStream,
        release: impl FnOnce(RawStream) + Send + Sync + 'static,
    ) -> Self {
        let id = context.adopt_stream(raw);
        let owner = Owner { context, id, release: Some(Box::new(release)) };
        Self { context, id, _owner: Some(Arc::new(owner)) }
    }

    pub(crate) fn context(&self) -> &'static Context {
        self.context
    }

    pub(crate) fn id(&self) -> StreamId {
        self.id
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.context, other.context) && self.id == other.id
    }
}

impl Eq for Stream {}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({} of {})", self.id, self.device())
    }
}

/// Holds a stream until it is opened or dropped. See [`Stream::gate`].
#[derive(Debug)]
#[must_use = "a dropped gate is open"]
pub struct Gate(Arc<OnceLock<()>>);

impl Gate {
    /// Lets the stream go on.
    pub fn open(self) {}
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.0.get_or_init(|| ());
    }
}
