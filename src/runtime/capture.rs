//! Keeping calls for later replay.
//!
//! While a thread captures, all its calls on the device go to one private stream, whichever stream
//! they name. The graph keeps the memory of those calls, and a replay is one ordinary call that
//! touches it all. The calls run one after another, so they share scratch and temporaries.
#![allow(unsafe_code)] // Drives the backend's capture, and replays onto memory that it keeps.

use std::{
    any::TypeId,
    collections::{BTreeMap, HashMap, VecDeque},
    ops::Range,
    sync::{Arc, atomic::Ordering::Relaxed},
    thread::{self, ThreadId},
};

use anywarp_core::{Graph, Memory, RawStream};

use super::{
    Allocation, Call, Context, DeviceLength, Effect, Fault, Kernel, Launcher, Region, Stream,
    call::{Touch, Touches, Work},
    context::State,
    fault::{Origin, Report, Sites},
    invalid,
    launcher::BoardMemory,
    validity::{FaultSources, Status, mark_outputs},
};
use crate::{BackendKind, Error, ErrorKind, Result, codegen::Source};

const REPORT: usize = size_of::<Report>();

/// A capture under way.
pub(crate) struct GraphCapture {
    pub(super) thread: ThreadId,
    raw: RawStream,
    /// Cleared by the graph itself, so that the launch numbers frozen in it are new each time.
    pub(super) board: BoardMemory,
    /// The kernel that clears memory, where the driver's own way cannot be captured.
    pub(super) clear: Option<Kernel>,
    replay: Replay,
    /// The place in `replay.memory` of each allocation, by its own address.
    places: HashMap<usize, usize>,
    /// By size, the places of the memory that was allocated in the capture. The latest comes last.
    allocated: BTreeMap<usize, VecDeque<usize>>,
    /// The first call that could not be captured. It voids the graph, even if it was ignored.
    pub(super) failure: Option<Error>,
}

/// What a graph's calls touch.
pub(super) struct Replay {
    /// The graph's only reference to each allocation.
    memory: Vec<GraphMemory>,
    calls: Vec<Vec<GraphTouch>>,
    /// All the calls report here, and each replay copies it out.
    word: Arc<Allocation>,
    sites: Sites,
    pub bytes_moved: usize,
}

struct GraphMemory {
    allocation: Arc<Allocation>,
    is_written: bool,
    /// Whether a call's length depends on it. It is read after the launch, so it is never reused.
    is_count: bool,
    /// Its size, if it was allocated in the capture. Every replay then starts it afresh.
    own_bytes: Option<usize>,
}

/// A [`Touch`] of the memory at `place`.
struct GraphTouch {
    place: usize,
    bytes: Range<usize>,
    effect: Effect,
    used: Option<DeviceLength>,
}

impl GraphCapture {
    pub(super) fn fault(&mut self, origin: Origin) -> Fault {
        self.replay.sites.push(origin);
        Fault::of_last(self.replay.word.address, &self.replay.sites)
    }

    /// Captures the calls that `calls` makes on this thread.
    pub fn run<R>(
        context: &'static Context,
        calls: impl FnOnce() -> Result<R>,
    ) -> Result<(CapturedGraph, R)> {
        /// Ends the capture if `calls` panics.
        struct Guard(&'static Context);
        impl Drop for Guard {
            fn drop(&mut self) {
                drop(GraphCapture::end(self.0));
            }
        }

        Self::begin(context)?;
        let guard = Guard(context);
        let results = calls();
        std::mem::forget(guard);
        let graph = Self::end(context);
        results.and_then(|results| Ok((graph?, results)))
    }

    fn begin(context: &'static Context) -> Result<()> {
        context.outside_capture("another capture").map(drop)?;
        let (backend, clear) = (context.backend(), Self::clearing_kernel(context)?);
        let word = context.allocate(Memory::Device, REPORT, None)?;
        let (address, raw) = (word.address, context.create_raw_stream()?);
        // SAFETY: the stream is new and ours.
        unsafe { backend.begin_capture(raw).inspect_err(|_| backend.destroy_stream(raw))? };
        let (memory, calls, sites, board, places, allocated, failure) = Default::default();
        let (thread, replay) =
            (thread::current().id(), Replay { memory, calls, word, sites, bytes_moved: 0 });
        let mut state = context.state()?;
        state.captures.push(Self { thread, raw, board, clear, replay, places, allocated, failure });
        let cleared = Launcher::in_capture(context, &mut state, raw).clear(address, REPORT);
        state.capture().expect("just begun").failure = cleared.err();
        Ok(())
    }

    /// ROCm 7.0 corrupts a captured memset when later kernels are launched.
    fn clearing_kernel(context: &'static Context) -> Result<Option<Kernel>> {
        fn recipe(source: &mut Source) {
            source.include("device/copy.h");
            source.kernel("Clear".to_owned());
        }
        let (programs, key) = (&context.programs, TypeId::of::<Self>());
        match context.backend().properties().backend {
            BackendKind::Hip | BackendKind::Sim64 => {
                let Some(program) = programs.get(context, key, recipe)? else { return Ok(None) };
                program.load(&|_| true).map(|()| program.kernel(0))
            }
            _ => programs.record(context, key, recipe).map(|()| None),
        }
    }

    fn end(context: &'static Context) -> Result<CapturedGraph> {
        let mut state = context.state()?;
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
        let mut graph = graph?;
        context.retry_after_trim(|| graph.instantiate())?;
        // Replays share the fault word and the scratch: writing a token keeps them in order.
        let token = Region { allocation: Allocation::empty(context), bytes: 0..0 };
        let replay = Arc::new(capture.replay);
        for allocation in replay.allocations().chain([&token.allocation]) {
            allocation.graphs.fetch_add(1, Relaxed);
        }
        Ok(CapturedGraph { token, parts: Some((graph, replay)) })
    }

    fn place_of(&mut self, allocation: &Arc<Allocation>) -> usize {
        let memory = &mut self.replay.memory;
        *self.places.entry(Arc::as_ptr(allocation).addr()).or_insert_with(|| {
            let allocation = allocation.clone();
            memory.push(GraphMemory {
                allocation,
                is_written: false,
                is_count: false,
                own_bytes: None,
            });
            memory.len() - 1
        })
    }

    /// Memory of the capture's own that has room for `bytes`, and that only the graph still has.
    pub(super) fn reuse(&mut self, bytes: usize) -> Option<Arc<Allocation>> {
        /// Temporaries are among the latest allocations, and a full search would be quadratic.
        const LATEST: usize = 32;
        let memory = &self.replay.memory;
        let is_free = |&place: &usize| {
            !memory[place].is_count && Arc::strong_count(&memory[place].allocation) == 1
        };
        self.allocated.range_mut(bytes..=bytes.saturating_mul(2)).find_map(|(_, places)| {
            let from_end = places.iter().rev().take(LATEST).position(is_free)?;
            let place = places.remove(places.len() - 1 - from_end)?;
            places.push_back(place);
            Some(memory[place].allocation.clone())
        })
    }

    /// Takes note of new memory. It is void until the graph is launched.
    pub(super) fn adopt(&mut self, region: Region) {
        let unborn = invalid("this is the result of a graph that has not been launched yet");
        region.set_status(Some(&Status::failed(unborn)));
        let (place, bytes) = (self.place_of(&region.allocation), region.bytes.len());
        self.replay.memory[place].own_bytes = Some(bytes);
        self.allocated.entry(bytes).or_default().push_back(place);
    }

    /// Whether `allocation` was made in this capture.
    pub fn owns(&self, allocation: &Arc<Allocation>) -> bool {
        let place = self.places.get(&Arc::as_ptr(allocation).addr());
        place.is_some_and(|&place| self.replay.memory[place].own_bytes.is_some())
    }
}

/// Adds a call to the calling thread's capture. The outer error is that of a call that has not
/// begun.
pub(super) fn add(call: &Call, state: &mut State, work: &mut Work<'_>) -> Result<Result<()>> {
    let raw = state.capture().expect("the caller found it").raw;
    let mut gpu = Launcher::in_capture(call.context(), state, raw);
    let outcome = work(&mut gpu);
    if let (Err(error), (false, _)) = (&outcome, gpu.finish())
        && error.kind() == ErrorKind::OutOfMemory
    {
        return Err(error.clone());
    }
    let capture = state.capture().expect("the caller found it");
    let touches = call.touches.iter().map(|Touch { region, effect, used }| {
        let place = capture.place_of(&region.allocation);
        capture.replay.memory[place].is_written |= *effect != Effect::Read;
        GraphTouch { place, bytes: region.bytes.clone(), effect: *effect, used: used.clone() }
    });
    let touches = touches.collect();
    capture.replay.calls.push(touches);
    capture.replay.bytes_moved += call.bytes_moved();
    for (_, count) in call.touches.iter().flat_map(|touch| touch.counts(&call.touches)) {
        let place = capture.place_of(count);
        capture.replay.memory[place].is_count = true;
    }
    capture.failure = capture.failure.take().or(outcome.clone().err());
    Ok(outcome)
}

impl Replay {
    fn allocations(&self) -> impl Iterator<Item = &Arc<Allocation>> {
        self.memory.iter().map(|memory| &memory.allocation)
    }

    pub fn advance_versions(&self) {
        let written = self.memory.iter().filter(|memory| memory.is_written);
        written.for_each(|memory| memory.allocation.advance_version());
    }

    /// Marks the outputs of each call in turn. `launch` is the status of the launch as a whole.
    pub fn mark_outputs(&self, launch: Option<Status>, settle: &mut dyn FnMut(Status)) {
        for GraphMemory { allocation, own_bytes, .. } in &self.memory {
            if let Some(bytes) = *own_bytes {
                Region { allocation: allocation.clone(), bytes: 0..bytes }.mark_valid();
            }
        }
        for call in &self.calls {
            let touches = call.iter().map(|GraphTouch { place, bytes, effect, used }| {
                let allocation = self.memory[*place].allocation.clone();
                let region = Region { allocation, bytes: bytes.clone() };
                Touch { region, effect: *effect, used: used.clone() }
            });
            let (touches, mut sources): (Touches, _) = (touches.collect(), FaultSources::default());
            launch.iter().for_each(|launch| sources.add(launch));
            sources.add_inputs(&touches);
            mark_outputs(&touches, sources.into_status(), &mut *settle);
        }
        launch.into_iter().for_each(settle);
    }
}

/// A finished capture.
pub(crate) struct CapturedGraph {
    token: Region,
    /// Taken on drop.
    parts: Option<(Box<dyn Graph>, Arc<Replay>)>,
}

impl CapturedGraph {
    pub fn launch(&self, stream: &Stream) -> Result<()> {
        let mut call = Call::new(stream);
        call.touch(self.token.clone(), Effect::Overwrite)?;
        call.context().outside_capture("the launch of a graph").map(drop)?;
        let (graph, replay) = self.parts.as_ref().expect("not dropped");
        for GraphMemory { allocation, is_written, .. } in &replay.memory {
            if allocation.is_abandoned.load(Relaxed) {
                return Err(invalid(
                    "a vector of this graph has moved, since `resize` or `extend` needed more room; \
                     capture the graph again",
                ));
            }
            let effect = if *is_written { Effect::Update } else { Effect::Read };
            call.touch(Region { allocation: allocation.clone(), bytes: 0..0 }, effect)?;
        }
        call.replay = Some(replay.clone());
        call.sites.clone_from(&replay.sites);
        let word = if replay.sites.is_empty() { None } else { Some(call.fault_word()?) };
        call.enqueue(&mut |gpu| {
            // SAFETY: the stream is live, and `Drop` keeps the rest until the token is free.
            gpu.queue(|_, raw| unsafe { graph.launch(raw) })?;
            word.map_or(Ok(()), |word| gpu.copy(word, replay.word.address, REPORT))
        })
    }
}

impl Drop for CapturedGraph {
    fn drop(&mut self) {
        let (token, parts) = (&self.token.allocation, self.parts.take().expect("dropped once"));
        if token.context.check_process().is_err() {
            return std::mem::forget(parts);
        }
        parts.1.allocations().for_each(|allocation| _ = allocation.graphs.fetch_sub(1, Relaxed));
        token
            .context
            .release_after(token.predecessors(Effect::Overwrite), Box::new(|| drop(parts)));
    }
}
