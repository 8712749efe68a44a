//! The vendors' own streams and events.
#![allow(unsafe_code)] // Takes handles on trust.

use std::ffi::c_void;

use anywarp_core::{RawEvent, RawStream};

use crate::{Device, Event, Result, Stream, runtime::invalid};

/// The handle that means a different stream on each thread, in CUDA and in HIP.
const PER_THREAD: usize = 2;

impl Stream {
    /// Queues work on the application's `CUstream`, `cudaStream_t` or `hipStream_t`. Null is the
    /// legacy default stream.
    ///
    /// `release` is called when this stream, its clones and the buffers made on it are all dropped;
    /// work may still be queued then. Pass `|| ()` to borrow the handle, or destroy it there to
    /// give it away. After an error `release` is not called.
    ///
    /// # Errors
    /// For the per-thread default stream, since anywarp uses a stream from several threads.
    ///
    /// # Safety
    /// `handle` is a stream of `device`'s primary context, and stays live until `release` is
    /// called. No one captures it into a graph meanwhile.
    #[doc(alias = "ExternalStream")]
    pub unsafe fn from_raw(
        device: &Device,
        handle: *mut c_void,
        release: impl FnOnce() + Send + Sync + 'static,
    ) -> Result<Self> {
        let (context, raw) = (device.context(), RawStream(handle as usize));
        if device.backend().is_gpu() && raw.0 == PER_THREAD {
            return Err(invalid(
                "the per-thread default stream cannot be shared between threads; pass a stream \
                 that was created, or null for the legacy default stream",
            ));
        }
        if context.backend().inline_stream() == Some(raw) {
            release();
            return Ok(device.default_stream().clone());
        }
        Self::adopt(context, raw, |_| release())
    }

    /// Its `CUstream` or `hipStream_t`, live for as long as this stream or a clone is. To give it
    /// away, keep a clone with it. On the other backends only anywarp can use the handle.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw().map_or(std::ptr::null_mut(), |raw| raw.0 as _)
    }

    /// Runs later work on this stream only after what the application's `CUevent` or `hipEvent_t`
    /// now stands for. The event may then be recorded again or destroyed. To poll or await that
    /// point, follow this with [`Self::record`].
    ///
    /// # Safety
    /// `event` is a live event of this stream's backend.
    pub unsafe fn run_after_raw(&self, event: *mut c_void) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.run_after_event(RawEvent(event as usize)) }
    }
}

impl Event {
    /// Its `CUevent` or `hipEvent_t`, to wait on and not to record, live for as long as this event
    /// or a clone is. `None` for a [join](Self::join) of several or of none.
    pub fn as_raw(&self) -> Option<*mut c_void> {
        match self.marks() {
            [mark] => Some(mark.event.0 as _),
            _ => None,
        }
    }
}
