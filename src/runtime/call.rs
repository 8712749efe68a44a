//! One call: the memory that it touches, and its way to a stream.
#![allow(unsafe_code)] // Hands raw work to the backend, having kept its memory alive and ordered.

use std::{panic::Location, sync::Arc};

use anywarp_core::{Address, Memory, RawStream};
use smallvec::SmallVec;

use super::{
    Context, Fault, Launcher, Region, StreamId,
    allocation::Verdicts,
    context::State,
    invalid,
    verdict::{FaultWord, Sites, Verdict},
};
use crate::{BackendKind, Result, Stream, source::Source};

/// An algorithm with its arguments bound. Its type stands for its recipe.
pub(crate) trait Job: Copy + Send + Sync + 'static {
    /// Describes its kernels.
    fn recipe(source: &mut Source);

    /// Launches them. It takes all its scratch before the first launch.
    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()>;

    /// The bytes of scratch that `run_on_host` needs.
    fn host_scratch(&self) -> usize {
        0
    }

    /// Does the same work on `cpu`.
    ///
    /// # Safety
    /// The call that bound it is running, and `scratch` is as large as was asked.
    unsafe fn run_on_host(self, scratch: Address);
}

/// Queues a call's work. It may run again after it has failed without beginning.
pub(crate) type Work<'a> = dyn FnMut(&mut Launcher<'_>) -> Result<()> + 'a;

/// What a call does to a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Read,
    /// Writes, and the result depends on what was there.
    Update,
    /// Writes, and what was there no longer matters.
    Overwrite,
}

/// One call being put together. Binding an argument enters its memory here.
pub struct Call {
    pub(super) context: &'static Context,
    stream: StreamId,
    /// Keeps a created stream alive.
    _owner: Option<Stream>,
    pub(super) touches: SmallVec<[(Region, Effect); 4]>,
    word: Option<FaultWord>,
    pub(super) sites: Sites,
    /// False if arguments are bound only to learn their lengths.
    pub(crate) reads_items: bool,
}

impl Call {
    pub(crate) fn new(stream: &Stream) -> Self {
        Self { _owner: Some(stream.clone()), ..Self::on(stream.context(), stream.id()) }
    }

    /// A call that will not run: arguments are bound to it only to learn their lengths.
    pub(crate) fn rehearsal(stream: &Stream) -> Self {
        Self { reads_items: false, ..Self::on(stream.context(), stream.id()) }
    }

    /// A call on a stream that the caller keeps alive.
    pub(super) fn on(context: &'static Context, stream: StreamId) -> Self {
        let (touches, sites) = Default::default();
        Self { context, stream, _owner: None, touches, word: None, sites, reads_items: true }
    }

    /// Enters `region`, and returns its address.
    pub(crate) fn touch(&mut self, region: Region, effect: Effect) -> Result<Address> {
        self.check_device(region.allocation.context)?;
        let address = region.address();
        self.touches.push((region, effect));
        Ok(address)
    }

    pub(crate) fn check_device(&self, other: &Context) -> Result<()> {
        if std::ptr::eq(self.context, other) {
            return Ok(());
        }
        let [ours, theirs] = [self.context, other].map(|context| context.backend().properties());
        Err(invalid(format!(
            "this call runs on {}:{} but was given data of another device ({}:{}); \
             copy it over first, with `to_device`",
            ours.backend, ours.ordinal, theirs.backend, theirs.ordinal
        )))
    }

    /// Somewhere to report a fault, of the closure written at `site` or of the algorithm.
    #[doc(hidden)]
    pub(crate) fn fault(&mut self, site: Option<&'static Location<'static>>) -> Result<Fault> {
        let captured = self.context.state().capture().map(|capture| capture.fault(site));
        if let Some(fault) = captured {
            return Ok(fault);
        }
        self.sites.push(site);
        Ok(Fault { word: self.fault_word()?, site: self.sites.len() as u32 - 1 })
    }

    /// A `Fault` if the device has a check to make, else one that is never raised.
    pub(crate) fn fault_if(&mut self, needed: bool) -> Result<Fault> {
        if needed { self.fault(None) } else { Ok(Fault::NEVER) }
    }

    /// Scratch that is all zeros when the call's work starts.
    pub(crate) fn zeroed(&mut self, bytes: usize) -> Result<Address> {
        let allocation = self.context.allocate(Memory::Device, bytes, Some(self.stream))?;
        let region = Region { allocation, bytes: 0..bytes };
        let mut clearing = Self::on(self.context, self.stream);
        let address = clearing.touch(region.clone(), Effect::Overwrite)?;
        clearing.enqueue(&mut |gpu| gpu.clear(address, bytes))?;
        self.touch(region, Effect::Update)
    }

    /// The backend that the call runs on.
    pub(crate) fn backend(&self) -> BackendKind {
        self.context.backend().properties().backend
    }

    pub(super) fn fault_word(&mut self) -> Result<Address> {
        let word = self.word.take().map_or_else(|| FaultWord::new(self.context), Ok)?;
        Ok(self.word.insert(word).address)
    }

    /// Queues `job`: as kernels, or on `cpu` as Rust.
    pub(crate) fn run<J: Job>(self, job: J) -> Result<()> {
        #[cfg(feature = "tracing")]
        let _span = self.span(std::any::type_name::<J>().split('<').next().unwrap_or_default());
        let context = self.context;
        let program = context.programs.get(context, std::any::TypeId::of::<J>(), J::recipe)?;
        #[cfg(feature = "cpu")]
        if program.is_none() {
            // SAFETY: `run_on_cpu` keeps the job's memory alive and ordered while it runs.
            let work = move |scratch| unsafe { job.run_on_host(scratch) };
            return self.run_on_cpu(job.host_scratch(), Box::new(work));
        }
        self.enqueue(&mut |gpu| {
            gpu.program = program;
            job.launch(gpu)
        })
    }

    /// The span in which the host queues `kernel`.
    #[cfg(feature = "tracing")]
    pub(crate) fn span(&self, kernel: &str) -> tracing::span::EnteredSpan {
        let kernel = kernel.trim_start_matches("anywarp::algorithm::");
        tracing::debug_span!("launch", kernel, backend = %self.backend(), stream = self.stream)
            .entered()
    }

    #[cfg(feature = "cpu")]
    fn run_on_cpu(mut self, bytes: usize, work: Box<dyn Fn(Address) + Send + Sync>) -> Result<()> {
        let mut scratch = 0;
        if bytes > 0 {
            let allocation = self.context.allocate(Memory::Device, bytes, Some(self.stream))?;
            scratch = self.touch(Region { allocation, bytes: 0..bytes }, Effect::Overwrite)?;
        }
        let task: anywarp_core::HostTask = Arc::new(move || work(scratch));
        let backend = self.context.backend();
        // SAFETY: the stream is live, and the task's memory was entered in this call.
        self.enqueue(&mut |gpu| unsafe { backend.run_on_host(gpu.begin(), task.clone()) })
    }

    /// Orders the call after the work that it conflicts with, lets `work` queue it, and records
    /// it. If `work` fails after it has begun, what the call writes is void.
    pub(crate) fn enqueue(mut self, work: &mut Work<'_>) -> Result<()> {
        let context = self.context;
        self.with_loans(|call| context.retry_after_trim(|| call.attempt(work))?)
    }

    /// The outer error is that of a call that has not begun.
    fn attempt(&mut self, work: &mut Work<'_>) -> Result<Result<()>> {
        let context = self.context;
        let mut state = context.state();
        if state.capture().is_some() {
            return Ok(super::capture::add(&*self, &mut state, work));
        }
        if !context.is_inline(self.stream) {
            return self.submit(&mut state, work);
        }
        let raw = state.timelines[self.stream].raw();
        drop(state);
        if self.touches.iter().any(|(region, _)| region.allocation.is_in_graph()) {
            // Borrows do not keep a replay away, so this call has to be tracked like any other.
            let side = context.side_stream()?;
            self.stream = side;
            let outcome = self.attempt(work)?;
            let tail = context.state().timelines[side].tail();
            return Ok(outcome.and(context.wait(tail)));
        }
        self.run_inline(raw, work)
    }

    fn submit(&mut self, state: &mut State, work: &mut Work<'_>) -> Result<Result<()>> {
        for (region, effect) in &self.touches {
            for point in region.allocation.predecessors(*effect) {
                state.order_after(self.stream, point)?;
            }
        }
        let mut gpu = Launcher::on_stream(self.context, state, self.stream);
        let outcome = work(&mut gpu);
        let (begun, scratch) = gpu.finish();
        let timeline = &mut state.timelines[self.stream];
        let point = timeline.advance();
        scratch.iter().for_each(|scratch| scratch.note_access(Effect::Overwrite, point));
        if !begun {
            outcome.clone()?;
        }
        for (region, effect) in &self.touches {
            region.allocation.note_access(*effect, point);
        }
        let verdict = self.verdict();
        self.pass_on(verdict.as_ref(), &outcome);
        verdict.into_iter().for_each(|verdict| timeline.settle_later(verdict));
        Ok(outcome)
    }

    /// The work ends before the caller's borrows do, so no later call needs to know of it.
    fn run_inline(&mut self, raw: RawStream, work: &mut Work<'_>) -> Result<Result<()>> {
        self.touches.iter().try_for_each(|(region, effect)| region.allocation.wait(*effect))?;
        let mut gpu = Launcher::inline(self.context, raw);
        let outcome = work(&mut gpu);
        if !gpu.finish().0 {
            outcome.clone()?;
        }
        let verdict = self.verdict().filter(|verdict| verdict.settle().is_some());
        self.pass_on(verdict.as_ref(), &outcome);
        Ok(outcome)
    }

    /// What decides whether the results are valid, or `None` if they are.
    fn verdict(&mut self) -> Option<Arc<Verdict>> {
        let mut inputs = Verdicts::new();
        for (region, effect) in &self.touches {
            if *effect != Effect::Overwrite {
                region.collect_doubts(&mut inputs);
            }
        }
        if self.word.is_none() && inputs.len() <= 1 {
            return inputs.pop();
        }
        Some(Verdict::new(self.word.take(), std::mem::take(&mut self.sites), inputs))
    }

    fn pass_on(&self, verdict: Option<&Arc<Verdict>>, outcome: &Result<()>) {
        let failed = outcome.clone().err().map(Verdict::failed);
        for (region, effect) in &self.touches {
            if *effect != Effect::Read {
                region.set_doubt(failed.as_ref().or(verdict));
            }
        }
    }
}
