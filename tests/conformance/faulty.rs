//! A backend that fails on request, holds up its compiler, and notes the memory and the kernels that
//! pass through.
#![allow(unsafe_code)] // Passes the backend's calls on.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant, SystemTime},
};

use anywarp::{Device, Error, ErrorKind, Result};
use anywarp_core::{
    Address, Arg, Backend, Compiled, Compiler, Graph, HostTask, Launch, Memory, Module, Properties,
    RawEvent, RawKernel, RawStream, Unit,
};

/// A kind of request that can be made to fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Allocate,
    Compile,
    Load,
    /// Anything that queues work: a kernel, a host task, a copy or a clear.
    Launch,
}

/// The words of every error that was asked for.
pub const PLANTED: &str = "a planted failure";

#[derive(Default)]
struct State {
    /// The step that fails, after this many more have passed.
    plan: Option<(Step, usize)>,
    has_failed: bool,
    held: usize,
    tiles: BTreeSet<usize>,
    /// The names of the units whose compiles have begun.
    compiled: Vec<String>,
    /// What a compile does before its work, or `None` to wait.
    verdict: Option<Result<()>>,
}

/// The controls of one faulty device.
#[derive(Clone, Default)]
pub struct Faults(Arc<Mutex<State>>);

impl Faults {
    /// A private instance of the device `name`, and its controls.
    pub fn open(name: &str) -> Result<(Device, Self)> {
        Self::open_with(name, None)
    }

    /// The same with a compiler whose code no cache has.
    pub fn open_cold(name: &str) -> Result<(Device, Self)> {
        let unique = (std::process::id(), thread::current().id(), SystemTime::now());
        Self::open_with(name, Some(format!("{unique:?}")))
    }

    fn open_with(name: &str, identity: Option<String>) -> Result<(Device, Self)> {
        let faults = Self::default();
        faults.release_compiles(Ok(()));
        let wrap = |inner| Box::new(Faulty { inner, faults: faults.clone(), identity }) as _;
        // SAFETY: the wrapper owns the backend, and passes each call on to it.
        Ok((unsafe { crate::support::options(name).open_wrapped(name, wrap)? }, faults))
    }

    /// The units that a cold device has begun to compile since this was last asked.
    pub fn compiled(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap().compiled)
    }

    /// Has a cold device's compiles wait for [`Self::release_compiles`].
    pub fn hold_compiles(&self) {
        self.compiled();
        self.0.lock().unwrap().verdict = None;
    }

    pub fn await_held_compiles(&self, count: usize) {
        self.poll(|state| (state.compiled.len() == count).then_some(()));
    }

    /// Lets every compile go on, or fail.
    pub fn release_compiles(&self, verdict: Result<()>) {
        self.0.lock().unwrap().verdict = Some(verdict);
    }

    fn poll<T>(&self, ready: impl Fn(&State) -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            if let Some(found) = ready(&self.0.lock().unwrap()) {
                return found;
            }
            assert!(Instant::now() < deadline, "a compile was held for good, or never began");
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Runs `work`, in which `step` passes `allowed` times and fails ever after. Says if it did.
    pub fn during<R>(&self, step: Step, allowed: usize, work: impl FnOnce() -> R) -> (R, bool) {
        self.0.lock().unwrap().plan = Some((step, allowed));
        let outcome = work();
        let mut state = self.0.lock().unwrap();
        state.plan = None;
        (outcome, std::mem::take(&mut state.has_failed))
    }

    /// The bytes, pinned ones too, that `device` keeps once its work is done and its pool trimmed.
    /// Another thread frees a dropped graph, so more than `expected` gets some time to go.
    pub fn kept(&self, device: &Device, expected: usize) -> Result<usize> {
        let deadline = Instant::now() + Duration::from_secs(10);
        loop {
            device.wait()?;
            device.trim()?;
            let held = self.0.lock().unwrap().held;
            if held <= expected || Instant::now() > deadline {
                return Ok(held);
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// The items in a tile of each kernel that has been loaded.
    pub fn tiles(&self) -> BTreeSet<usize> {
        self.0.lock().unwrap().tiles.clone()
    }

    fn check(&self, step: Step, kind: ErrorKind) -> Result<()> {
        let mut state = self.0.lock().unwrap();
        match &mut state.plan {
            Some((planned, 0)) if *planned == step => {
                state.has_failed = true;
                return Err(Error::new(kind, PLANTED));
            }
            Some((planned, allowed)) if *planned == step => *allowed -= 1,
            _ => {}
        }
        Ok(())
    }
}

struct Faulty {
    inner: Box<dyn Backend>,
    faults: Faults,
    /// That of a cold device's compiler.
    identity: Option<String>,
}

// SAFETY: the code is the real compiler's, and no other has this identity.
unsafe impl Compiler for Faulty {
    fn identity(&self) -> &str {
        self.identity.as_deref().expect("only a cold device is its own compiler")
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        self.faults.0.lock().unwrap().compiled.push(unit.name.to_owned());
        self.faults.poll(|state| state.verdict.clone())?;
        self.inner.compiler()?.compile(unit, target)
    }
}

/// Methods that call the inner backend's, after the check of a step if they name one.
macro_rules! pass_on {
    ($($(#[$step:ident])? $($word:ident)+($($name:ident: $T:ty),*) $(-> $Out:ty)?;)+) => {
        $(pass_on!(@one [$($step)?] $($word)+($($name: $T),*) $(-> $Out)?);)+
    };
    (@one [] fn $method:ident($($name:ident: $T:ty),*) -> $Out:ty) => {
        fn $method(&self, $($name: $T),*) -> $Out {
            self.inner.$method($($name),*)
        }
    };
    (@one [$($step:ident)?] unsafe fn $method:ident($($name:ident: $T:ty),*) $(-> $Out:ty)?) => {
        unsafe fn $method(&self, $($name: $T),*) $(-> $Out)? {
            $(self.faults.check(Step::$step, ErrorKind::Device)?;)?
            // SAFETY: the inner method has the same contract.
            unsafe { self.inner.$method($($name),*) }
        }
    };
}

// SAFETY: each call goes to the real backend, or fails without doing anything.
unsafe impl Backend for Faulty {
    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Address> {
        self.faults.check(Step::Allocate, ErrorKind::OutOfMemory)?;
        self.inner.allocate(memory, bytes).inspect(|_| self.faults.0.lock().unwrap().held += bytes)
    }

    unsafe fn free(&self, memory: Memory, address: Address, bytes: usize) {
        self.faults.0.lock().unwrap().held -= bytes;
        // SAFETY: the inner method has the same contract.
        unsafe { self.inner.free(memory, address, bytes) }
    }

    fn compiler(&self) -> Result<&dyn Compiler> {
        self.faults.check(Step::Compile, ErrorKind::Compile)?;
        if self.identity.is_some() { Ok(self) } else { self.inner.compiler() }
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Box<dyn Module>> {
        self.faults.check(Step::Load, ErrorKind::Device)?;
        // SAFETY: the inner method has the same contract.
        let inner = unsafe { self.inner.load(image)? };
        Ok(Box::new(Watched { inner, faults: self.faults.clone() }))
    }

    pass_on! {
        fn properties() -> &Properties;
        fn create_stream() -> Result<RawStream>;
        fn inline_stream() -> Option<RawStream>;
        fn create_event(timed: bool) -> Result<RawEvent>;
        unsafe fn destroy_stream(stream: RawStream);
        unsafe fn wait_for_word(stream: RawStream, word: Address) -> Result<()>;
        unsafe fn destroy_event(event: RawEvent);
        unsafe fn record(stream: RawStream, event: RawEvent) -> Result<()>;
        unsafe fn queue_wait(stream: RawStream, event: RawEvent) -> Result<()>;
        unsafe fn is_done(event: RawEvent) -> Result<bool>;
        unsafe fn wait(event: RawEvent) -> Result<()>;
        unsafe fn elapsed(start: RawEvent, end: RawEvent) -> Result<Duration>;
        unsafe fn begin_capture(stream: RawStream) -> Result<()>;
        unsafe fn end_capture(stream: RawStream) -> Result<Box<dyn Graph>>;
        #[Launch]
        unsafe fn copy(stream: RawStream, to: Address, from: Address, bytes: usize) -> Result<()>;
        #[Launch]
        unsafe fn clear(stream: RawStream, address: Address, bytes: usize) -> Result<()>;
        #[Launch]
        unsafe fn run_on_host(stream: RawStream, task: HostTask) -> Result<()>;
        #[Launch]
        unsafe fn launch(on: RawStream, kernel: RawKernel, shape: &Launch, args: &[Arg<'_>])
            -> Result<()>;
    }
}

struct Watched {
    inner: Box<dyn Module>,
    faults: Faults,
}

// SAFETY: each call goes to the real module.
unsafe impl Module for Watched {
    fn read_constant(&self, symbol: &str, out: &mut [u32]) -> Result<()> {
        self.inner.read_constant(symbol, out)?;
        if let (true, &[_threads, tile, ..]) = (symbol.ends_with("_shape"), &*out) {
            self.faults.0.lock().unwrap().tiles.insert(tile as usize);
        }
        Ok(())
    }

    pass_on! {
        fn kernel(symbol: &str) -> Result<RawKernel>;
        fn variable(symbol: &str) -> Result<(Address, usize)>;
        fn limits(kernel: RawKernel) -> Result<(u32, u32)>;
        fn parameter_sizes(kernel: RawKernel) -> Option<Vec<usize>>;
    }
}
