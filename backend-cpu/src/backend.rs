//! The `Backend` of `cpu` and of the simulator: host memory, and a thread for each stream.
#![allow(unsafe_code)] // Handles and addresses cross the `Backend` trait as plain numbers.

use std::{
    mem::ManuallyDrop,
    sync::{Arc, Mutex},
    time::Duration,
};

use anywarp_core::{
    Address, Arg, Backend, BackendKind, Compiler, Error, ErrorKind, Graph, HostTask, Launch,
    Memory, Module, Properties, RawEvent, RawKernel, RawStream, Result, invalid, lock,
};

#[cfg(feature = "sim")]
use crate::host::mode::Check;
use crate::host::{
    memory::Heap,
    mode::Mode,
    stream::{self, Point, Stream, Task},
};
use crate::sim;

/// Opens the `cpu` backend.
pub fn open_cpu() -> Result<Box<dyn Backend>> {
    Ok(Box::new(Host::new(BackendKind::Cpu, Mode::Fast)))
}

/// Opens the simulator `Sim32` or `Sim64`. The same `seed` gives the same schedules.
#[cfg(feature = "sim")]
pub fn open_sim(kind: BackendKind, seed: u64) -> Result<Box<dyn Backend>> {
    if !matches!(kind, BackendKind::Sim32 | BackendKind::Sim64) {
        return Err(invalid(format!("{kind} is not a simulator; choose sim32 or sim64")));
    }
    sim::check_host()?;
    Ok(Box::new(Host::new(kind, Mode::Checked { seed, check: Check::from_env()? })))
}

/// The host's C++ compiler, for the targets `sim32` and `sim64`.
#[cfg(feature = "sim")]
pub fn compiler() -> Result<&'static dyn Compiler> {
    sim::compiler(Mode::Checked { seed: 0, check: Check::from_env()? })
}

struct Host {
    properties: Properties,
    mode: Mode,
    heap: Heap,
}

struct Event {
    timed: bool,
    point: Mutex<Point>,
}

struct HostGraph(Vec<Task>);

/// The stream that has no thread. Every other handle is a counted pointer to a `Stream`.
const INLINE: RawStream = RawStream(1);

impl Host {
    fn new(backend: BackendKind, mode: Mode) -> Self {
        let heap = Heap::new(mode);
        let (name, processors) = match mode {
            Mode::Fast => {
                (format!("{} CPU", std::env::consts::ARCH), crate::algorithm::threads::expected())
            }
            Mode::Checked { .. } => ("GPU simulator".into(), 4),
        };
        let mut properties = Properties {
            backend,
            ordinal: 0,
            name,
            target: "sim32".into(),
            is_integrated: false,
            memory: heap.capacity(),
            processors: processors as u32,
            warp_size: 32,
            shared_memory_per_block: 227 * 1024,
            max_block_threads: 1024,
            max_block: [1024, 1024, 64],
            max_grid: [i32::MAX as u32, 65535, 65535],
            max_axis_threads: i32::MAX as u64 * 1024,
        };
        if backend == BackendKind::Sim64 {
            properties = Properties {
                target: "sim64".into(),
                warp_size: 64,
                shared_memory_per_block: 64 * 1024,
                max_block: [1024; 3],
                max_axis_threads: u32::MAX.into(),
                ..properties
            };
        }
        Self { properties, mode, heap }
    }
}

/// # Safety
/// `stream` is live for as long as the result is used.
unsafe fn worker(stream: RawStream) -> Option<ManuallyDrop<Arc<Stream>>> {
    // SAFETY: the handle came from `Arc::into_raw`, and its count is only borrowed.
    (stream != INLINE).then(|| ManuallyDrop::new(unsafe { Arc::from_raw(stream.0 as *const _) }))
}

/// # Safety
/// `stream` is live.
unsafe fn submit(stream: RawStream, task: Task) -> Result<()> {
    // SAFETY: the caller's promise.
    let Some(worker) = (unsafe { worker(stream) }) else { return stream::run(&*task, 0) };
    worker.submit(task);
    Ok(())
}

/// Submits work that cannot fail, with no allocation on the inline stream.
///
/// # Safety
/// `stream` is live.
unsafe fn submit_fn(stream: RawStream, work: impl Fn() + Send + Sync + 'static) -> Result<()> {
    let task = move |_| {
        work();
        Ok(())
    };
    // SAFETY: the caller promises a live stream.
    if stream == INLINE { stream::run(&task, 0) } else { unsafe { submit(stream, Arc::new(task)) } }
}

/// # Safety
/// `event` is live.
unsafe fn point(event: RawEvent) -> Point {
    // SAFETY: the handle came from `Box::into_raw`.
    lock(&unsafe { &*(event.0 as *const Event) }.point).clone()
}

impl Graph for HostGraph {
    unsafe fn launch(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the caller promises a live stream.
        self.0.iter().try_for_each(|task| unsafe { submit(stream, Arc::clone(task)) })
    }
}

// SAFETY: addresses are the heap's live blocks, and a point is reached only after its work has run.
unsafe impl Backend for Host {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, memory: Memory, bytes: usize) -> Result<Address> {
        self.heap.allocate(memory, bytes)
    }

    unsafe fn free(&self, _: Memory, address: Address, bytes: usize) {
        // SAFETY: the trait's contract.
        unsafe { self.heap.free(address, bytes) }
    }

    unsafe fn copy(
        &self,
        stream: RawStream,
        to: Address,
        from: Address,
        bytes: usize,
    ) -> Result<()> {
        self.heap.check_range(from, bytes)?;
        let mark_written = self.heap.check_write(to, bytes)?;
        // SAFETY: by the trait's contract both ranges stay allocated, apart and undisturbed.
        unsafe {
            submit_fn(stream, move || {
                crate::algorithm::copy_bytes(from as _, to as _, bytes);
                mark_written();
            })
        }
    }

    unsafe fn clear(&self, stream: RawStream, address: Address, bytes: usize) -> Result<()> {
        let mark_written = self.heap.check_write(address, bytes)?;
        // SAFETY: by the trait's contract the range stays allocated and undisturbed.
        unsafe {
            submit_fn(stream, move || {
                (address as *mut u8).write_bytes(0, bytes);
                mark_written();
            })
        }
    }

    fn create_stream(&self) -> Result<RawStream> {
        Ok(RawStream(Arc::into_raw(Stream::spawn()?) as usize))
    }

    fn inline_stream(&self) -> Option<RawStream> {
        (!self.mode.is_checked()).then_some(INLINE)
    }

    unsafe fn destroy_stream(&self, stream: RawStream) {
        // SAFETY: the handle is live, and gives up its count here.
        if let Some(worker) = unsafe { worker(stream) } {
            ManuallyDrop::into_inner(worker).close();
        }
    }

    unsafe fn run_on_host(&self, stream: RawStream, task: HostTask) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { submit_fn(stream, move || task()) }
    }

    unsafe fn wait_for_word(&self, stream: RawStream, word: Address) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { submit_fn(stream, move || anywarp_core::poll_word(word)) }
    }

    fn create_event(&self, timed: bool) -> Result<RawEvent> {
        Ok(RawEvent(Box::into_raw(Box::new(Event { timed, point: Mutex::default() })) as usize))
    }

    unsafe fn destroy_event(&self, event: RawEvent) {
        // SAFETY: the handle came from `Box::into_raw`, and queued waits hold their own `Point`.
        drop(unsafe { Box::from_raw(event.0 as *mut Event) });
    }

    unsafe fn record(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        // SAFETY: both handles are live.
        let (worker, event) = unsafe { (worker(stream), &*(event.0 as *const Event)) };
        let end_of = if event.timed { Point::timed_end_of } else { Point::end_of };
        *lock(&event.point) = end_of(worker.as_deref());
        Ok(())
    }

    unsafe fn queue_wait(&self, stream: RawStream, event: RawEvent) -> Result<()> {
        // SAFETY: both handles are live.
        unsafe {
            let point = point(event);
            if point.is_reached() { Ok(()) } else { submit_fn(stream, move || point.block()) }
        }
    }

    unsafe fn is_done(&self, event: RawEvent) -> Result<bool> {
        // SAFETY: the handle is live.
        let point = unsafe { point(event) };
        if point.is_reached() { point.take_failure().map(|()| true) } else { Ok(false) }
    }

    unsafe fn wait(&self, event: RawEvent) -> Result<()> {
        // SAFETY: the handle is live.
        let point = unsafe { point(event) };
        point.block();
        point.take_failure()
    }

    unsafe fn elapsed(&self, start: RawEvent, end: RawEvent) -> Result<Duration> {
        // SAFETY: both handles are live.
        let times = unsafe { point(start).time().zip(point(end).time()) };
        times.map(|(start, end)| end.saturating_duration_since(start)).ok_or_else(|| {
            invalid("only timed events that have been reached have a time; wait for both")
        })
    }

    fn compiler(&self) -> Result<&dyn Compiler> {
        sim::compiler(self.mode)
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Box<dyn Module>> {
        // SAFETY: the caller trusts the image.
        unsafe { sim::load(image, &self.properties) }
    }

    unsafe fn launch(
        &self,
        stream: RawStream,
        kernel: RawKernel,
        shape: &Launch,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { submit(stream, sim::launch(kernel, shape, args, self.mode)?) }
    }

    unsafe fn begin_capture(&self, stream: RawStream) -> Result<()> {
        let message =
            "the default stream of cpu runs at once and cannot be captured; create a stream";
        // SAFETY: the handle is live.
        let worker = unsafe { worker(stream) };
        worker.ok_or_else(|| Error::new(ErrorKind::Unsupported, message))?.begin_capture()
    }

    unsafe fn end_capture(&self, stream: RawStream) -> Result<Box<dyn Graph>> {
        // SAFETY: the handle is live.
        match unsafe { worker(stream) }.and_then(|worker| worker.end_capture()) {
            Some(tasks) => Ok(Box::new(HostGraph(tasks))),
            None => Err(invalid("the stream is not being captured")),
        }
    }
}
