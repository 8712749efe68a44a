//! Keeping calls for later replay.
//!
//! While a thread captures, all its calls on the device go to one private stream, whichever stream
//! they name. The graph keeps the memory and scratch of those calls, and a replay is one ordinary
//! call that touches it all.
#![allow(unsafe_code)] // Drives the backend's capture, and replays onto memory that it keeps.

use std::{
    panic::Location,
    sync::Arc,
    thread::{self, ThreadId},
};

use anywarp_core::{Graph, Memory, RawStream};

use super::{
    Allocation, Call, Context, Effect, Fault, Launcher, Region, call::Work, context::State,
    launcher::Statuses, reactor, verdict::Sites,
};
use crate::{Error, Result, Stream};

const WORD: usize = size_of::<u32>();

/// A capture under way.
pub(crate) struct Capture {
    pub(super) thread: ThreadId,
    raw: RawStream,
    /// Cleared by the graph itself, so that the launch numbers frozen in it are new each time.
    pub(super) statuses: Statuses,
    kept: Kept,
    /// The first call that could not be captured. It voids the graph, even if it was ignored.
    pub(super) failure: Option<Error>,
}

/// What replays use.
struct Kept {
    touches: Vec<(Region, Effect)>,
    scratch: Vec<Arc<Allocation>>,
    /// All the calls report here, and each replay copies it out.
    word: Arc<Allocation>,
    sites: Sites,
}

impl Capture {
    pub(super) fn fault(&mut self, site: Option<&'static Location<'static>>) -> Fault {
        self.kept.sites.push(site);
        Fault { word: self.kept.word.address, site: self.kept.sites.len() as u32 - 1 }
    }

    /// Captures the calls that `calls` makes on this thread.
    pub fn run<R>(
        context: &'static Context,
        calls: impl FnOnce() -> Result<R>,
    ) -> Result<(Recording, R)> {
        /// Ends the capture if `calls` panics.
        struct Guard(&'static Context);
        impl Drop for Guard {
            fn drop(&mut self) {
                drop(Capture::end(self.0));
            }
        }

        Self::begin(context)?;
        let guard = Guard(context);
        let results = calls();
        std::mem::forget(guard);
        let recording = Self::end(context);
        results.and_then(|results| Ok((recording?, results)))
    }

    fn begin(context: &'static Context) -> Result<()> {
        context.state().refuse_in_capture("another capture")?;
        let backend = context.backend();
        let word = context.allocate(Memory::Device, WORD, None)?;
        let raw = backend.create_stream()?;
        // SAFETY: the stream is new and ours.
        unsafe { backend.begin_capture(raw).inspect_err(|_| backend.destroy_stream(raw))? };
        let (touches, scratch, sites, statuses) = Default::default();
        let kept = Kept { touches, scratch, word, sites };
        // SAFETY: the graph keeps the word.
        let failure = unsafe { backend.clear(raw, kept.word.address, WORD) }.err();
        let thread = thread::current().id();
        context.state().captures.push(Self { thread, raw, statuses, kept, failure });
        Ok(())
    }

    fn end(context: &'static Context) -> Result<Recording> {
        let mut state = context.state();
        let thread = thread::current().id();
        let index = state.captures.iter().position(|capture| capture.thread == thread);
        let capture = state.captures.swap_remove(index.expect("this thread began a capture"));
        drop(state);
        // SAFETY: this thread began the capture, and nothing else knows the stream.
        let graph = unsafe {
            let graph = context.backend().end_capture(capture.raw);
            context.backend().destroy_stream(capture.raw);
            graph
        };
        capture.failure.map_or(Ok(()), Err)?;
        // Replays share the fault word and the scratch: writing a token keeps them in order.
        let token = Region { allocation: Allocation::empty(context), bytes: 0..0 };
        token.allocation.enter_graph();
        Ok(Recording { token, parts: Some((graph?, capture.kept)) })
    }
}

/// Adds a call to the calling thread's capture.
pub(super) fn add(call: &Call, state: &mut State, work: &mut Work<'_>) -> Result<()> {
    let raw = state.capture().expect("the caller found it").raw;
    let mut gpu = Launcher::in_capture(call.context, state, raw);
    let outcome = work(&mut gpu);
    let (_, scratch) = gpu.finish();
    let capture = state.capture().expect("the caller found it");
    capture.kept.scratch.extend(scratch);
    for (region, effect) in &call.touches {
        region.allocation.enter_graph();
        // What the graph has already overwritten is no input of it.
        let is_inside = |(earlier, effect): &(Region, Effect)| {
            *effect == Effect::Overwrite
                && Arc::ptr_eq(&earlier.allocation, &region.allocation)
                && earlier.bytes.start <= region.bytes.start
                && region.bytes.end <= earlier.bytes.end
        };
        if !capture.kept.touches.iter().any(is_inside) {
            capture.kept.touches.push((region.clone(), *effect));
        }
    }
    capture.failure = capture.failure.take().or(outcome.clone().err());
    outcome
}

/// A finished capture.
pub(crate) struct Recording {
    token: Region,
    /// Taken on drop.
    parts: Option<(Box<dyn Graph>, Kept)>,
}

impl Recording {
    pub fn replay(&self, stream: &Stream) -> Result<()> {
        let mut call = Call::new(stream);
        call.touch(self.token.clone(), Effect::Overwrite)?;
        call.context.state().refuse_in_capture("the launch of a graph")?;
        let (graph, kept) = self.parts.as_ref().expect("not dropped");
        call.touches.extend(kept.touches.iter().cloned());
        call.sites.clone_from(&kept.sites);
        let word = if kept.sites.is_empty() { None } else { Some(call.fault_word()?) };
        call.enqueue(&mut |gpu| {
            // SAFETY: the stream is live, and `Drop` keeps the rest until the token is free.
            unsafe { graph.launch(gpu.begin())? };
            word.map_or(Ok(()), |word| gpu.copy(word, kept.word.address, WORD))
        })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let (token, parts) = (&self.token.allocation, self.parts.take());
        reactor::after(token.context, token.predecessors(Effect::Overwrite), move || drop(parts));
    }
}
