//! Devices, and the streams, events and graphs that order their work.

mod event;
mod graph;
mod info;
mod open;
mod stream;
mod warm_up;

use std::{fmt, sync::Arc};

pub use event::Event;
pub use graph::Graph;
pub use info::DeviceInfo;
pub use open::OpenOptions;

use crate::{
    BackendKind, Error, Result,
    runtime::{Allocator, Context, MemoryUse, Stream},
};

/// A GPU, the CPU or the simulator. A cheap handle: clones, and later opens of the same name, share
/// its memory, its default stream and its loaded kernels.
///
/// ```
/// use anywarp::prelude::*;
///
/// let device = Device::from_env()?;
/// println!("running on {device}");
/// assert_eq!(device.range(1u32..101).sum().wait()?, 5050);
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone)]
pub struct Device {
    stream: Stream,
    passed_over: Option<Arc<[Error]>>,
}

impl Device {
    /// The device that `ANYWARP_BACKEND` names; without that, the usable GPU with the most memory,
    /// where integrated ones come last; without one, the CPU. Only the unnamed choice falls back,
    /// and [`Self::passed_over`] says why.
    pub fn from_env() -> Result<Self> {
        OpenOptions::new().open_from_env()
    }

    /// Opens `cuda`, `hip`, `cpu`, `sim32` or `sim64`, with an optional device number as in
    /// `cuda:1`. Case and spaces do not matter.
    pub fn open(name: &str) -> Result<Self> {
        OpenOptions::new().open(name)
    }

    /// Every device that the compiled-in backends find, GPUs first. Opens none of them.
    pub fn list() -> Vec<DeviceInfo> {
        open::BACKENDS.into_iter().flat_map(Self::list_backend).flatten().collect()
    }

    /// The devices of one backend, or why there are none and the cure.
    pub fn list_backend(backend: BackendKind) -> Result<Vec<DeviceInfo>> {
        open::list(backend)
    }

    /// Why [`Self::from_env`] did not take each GPU or GPU backend that it tried first.
    pub fn passed_over(&self) -> &[Error] {
        self.passed_over.as_deref().unwrap_or_default()
    }

    /// Its name and limits.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::new(self.context().backend().properties().clone())
    }

    /// The backend that drives it.
    pub fn backend(&self) -> BackendKind {
        self.context().backend().properties().backend
    }

    /// The stream of the buffers that this device makes. On `cpu` its work runs in the caller.
    pub fn default_stream(&self) -> &Stream {
        &self.stream
    }

    /// A new stream, whose work runs beside that of the others.
    pub fn create_stream(&self) -> Result<Stream> {
        Stream::create(self.context())
    }

    /// Blocks until all the work queued so far, on all its streams, has finished. It reports the
    /// faults that [`Stream::wait`] does.
    #[doc(alias = "synchronize")]
    #[anywarp_macros::call]
    pub fn wait(&self) -> Result<()> {
        self.context().wait_for_all()
    }

    /// How much memory its pool holds.
    pub fn memory_use(&self) -> MemoryUse {
        self.context().memory_use()
    }

    /// Caps its pool. A call that would need more fails with
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory); what is in use already stays.
    pub fn set_memory_limit(&self, bytes: usize) {
        self.context().set_memory_limit(bytes);
    }

    /// Frees the pool's idle memory, once the work that last used it has finished, and returns how
    /// many bytes that was.
    #[anywarp_macros::call]
    pub fn trim(&self) -> Result<usize> {
        self.context().trim()
    }

    /// Draws all later buffers and scratch from `allocator` in place of the driver. Dropped memory
    /// still rests in the pool until [`Self::trim`], or a limit, sends it back.
    pub fn set_allocator(&self, allocator: impl Allocator) -> Result<()> {
        self.context().set_allocator(Arc::new(allocator))
    }

    pub(crate) fn new(context: &'static Context) -> Self {
        Self { stream: Stream::default_of(context), passed_over: None }
    }

    pub(crate) fn context(&self) -> &'static Context {
        self.stream.context()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.stream == other.stream
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
