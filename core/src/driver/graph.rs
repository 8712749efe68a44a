//! Captures, and who owns a host task: the driver until it has run, or else the graph that holds it.
#![allow(unsafe_code)] // Calls the driver, and is called by it.

use std::{
    collections::HashMap,
    ffi::c_void,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use super::{
    api::{self, Driver, Handle},
    context::{Context, lock},
};
use crate::{Graph, HostTask, RawStream, Result};

/// A task at a fixed address, which a thin pointer can name.
type Shared = Arc<HostTask>;

/// The streams that are being captured.
#[derive(Default)]
pub(super) struct Captures {
    /// The host tasks of each.
    tasks: Mutex<HashMap<RawStream, Vec<Shared>>>,
    /// How many there are, for launches to read with no lock.
    count: AtomicUsize,
}

/// The safety contract of each method is that of the `Backend` method that it implements.
impl Captures {
    pub unsafe fn begin<D: Driver>(&self, context: &Context<D>, stream: RawStream) -> Result<()> {
        // Stricter modes would refuse what other streams and libraries do meanwhile.
        // SAFETY: the stream is live.
        context.queue("begin a capture", |driver| unsafe {
            driver.begin_capture(stream.0, api::RELAXED_CAPTURE)
        })?;
        lock(&self.tasks).insert(stream, Vec::new());
        self.count.fetch_add(1, Relaxed);
        Ok(())
    }

    /// Refuses work for a stream whose capture has been spoilt. ROCm 6.0 and 6.1 would run it.
    #[inline]
    pub unsafe fn check<D: Driver>(&self, context: &Context<D>, stream: RawStream) -> Result<()> {
        if self.count.load(Relaxed) == 0 || !lock(&self.tasks).contains_key(&stream) {
            return Ok(());
        }
        let mut state = 0;
        // SAFETY: the stream is live.
        let status = context.status(|driver| unsafe { driver.capture_state(stream.0, &mut state) });
        let is_spoilt = state == api::STATE_INVALIDATED;
        context.check("add to a graph", if is_spoilt { api::CAPTURE_INVALIDATED } else { status })
    }

    pub unsafe fn end<D: Driver>(
        &self,
        context: &Arc<Context<D>>,
        stream: RawStream,
    ) -> Result<Box<dyn Graph>> {
        let tasks = lock(&self.tasks).remove(&stream);
        self.count.fetch_sub(tasks.is_some().into(), Relaxed);
        let tasks = tasks.unwrap_or_default();
        // SAFETY: the stream is live.
        let handle = context
            .get("end a capture", |driver, out| unsafe { driver.end_capture(stream.0, out) })?;
        let context = context.clone();
        Ok(Box::new(DriverGraph { context, handle, is_executable: false, _tasks: tasks }))
    }

    pub unsafe fn run_on_host<D: Driver>(
        &self,
        context: &Context<D>,
        stream: RawStream,
        task: HostTask,
    ) -> Result<()> {
        let (action, task, mut state) = ("queue a host task", Shared::new(task), 0);
        // SAFETY: the stream is live.
        context.queue(action, |driver| unsafe { driver.capture_state(stream.0, &mut state) })?;
        let owner = match lock(&self.tasks).get_mut(&stream) {
            Some(tasks) => {
                tasks.push(task.clone());
                Some(Arc::as_ptr(&task))
            }
            None => None,
        };
        // Someone else's graph may be replayed for ever, so a task captured there is never freed.
        let data = owner.unwrap_or_else(|| Arc::into_raw(task));
        let function = if owner.is_some() || state != 0 { run_borrowed } else { run_owned };
        // SAFETY: the stream is live, and `data` for as long as `function` may be called.
        let queued = context.queue(action, |driver| unsafe {
            driver.call_host(stream.0, function, data.cast_mut().cast())
        });
        if queued.is_err() && owner.is_none() {
            // SAFETY: the driver did not take it.
            drop(unsafe { Arc::from_raw(data) });
        }
        queued
    }
}

/// A panic, which its hook has reported, must not unwind into the driver.
unsafe extern "C" fn run_borrowed(data: *mut c_void) {
    // SAFETY: the graph that is running keeps the task.
    let task = unsafe { &*data.cast::<HostTask>() };
    let _ = catch_unwind(AssertUnwindSafe(|| task()));
}

unsafe extern "C" fn run_owned(data: *mut c_void) {
    // SAFETY: `data` is from `into_raw`, and outside a graph the driver calls once.
    let task = unsafe { Shared::from_raw(data.cast()) };
    let _ = catch_unwind(AssertUnwindSafe(move || task()));
}

struct DriverGraph<D: Driver> {
    context: Arc<Context<D>>,
    handle: Handle,
    is_executable: bool,
    _tasks: Vec<Shared>,
}

impl<D: Driver> Graph for DriverGraph<D> {
    fn instantiate(&mut self) -> Result<()> {
        let (context, graph) = (&self.context, self.handle);
        if !self.is_executable {
            // SAFETY: the graph is ours, and an executable one does not need what it was made from.
            unsafe {
                self.handle =
                    context.get("instantiate a graph", |d, out| d.instantiate(out, graph))?;
                context.release(|driver| driver.destroy_graph(graph));
            }
            self.is_executable = true;
        }
        Ok(())
    }

    unsafe fn launch(&self, stream: RawStream) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.queue("replay a graph", |d| unsafe { d.replay(stream.0, self.handle) })
    }
}

impl<D: Driver> Drop for DriverGraph<D> {
    fn drop(&mut self) {
        // SAFETY: a graph is dropped only after its replays have finished.
        self.context.release(|driver| unsafe {
            match self.is_executable {
                true => driver.destroy_executable(self.handle),
                false => driver.destroy_graph(self.handle),
            }
        });
    }
}
