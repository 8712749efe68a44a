//! Calls on behalf of one device: its context is made current, and failures become errors.
#![allow(unsafe_code)] // Calls the driver.

use std::{
    sync::Mutex,
    thread,
    time::{Duration, Instant},
};

use super::api::{self, Driver, Handle, Status};
use crate::{Error, ErrorKind, Properties, Result, exit, lock};

/// A device's primary context. It is never released: other libraries in the process share it.
pub(super) struct Context<D: Driver> {
    pub driver: &'static D,
    pub properties: Properties,
    handle: Handle,
    /// Streams of our own that are idle, for reading constants.
    spare_streams: Mutex<Vec<Handle>>,
}

impl<D: Driver> Context<D> {
    pub fn new(driver: &'static D, properties: Properties) -> Result<Self> {
        let mut handle = 0;
        // SAFETY: writes one value.
        let status = unsafe { driver.retain_context(properties.ordinal as i32, &mut handle) };
        let context = Self { driver, properties, handle, spare_streams: Mutex::default() };
        context.check("open the device", cleared(driver, status))?;
        Ok(context)
    }

    /// Runs `call` with this context current, and then puts back the thread's own.
    #[inline]
    pub fn status(&self, call: impl FnOnce(&D) -> Status) -> Status {
        let mut previous = 0;
        // SAFETY: writes one value.
        let mut status = unsafe { self.driver.current_context(&mut previous) };
        let foreign = previous != self.handle;
        if status == 0 && foreign {
            // SAFETY: the context is retained for good.
            status = unsafe { self.driver.set_context(self.handle) };
        }
        if status != 0 {
            return cleared(self.driver, status);
        }
        let status = cleared(self.driver, call(self.driver));
        if foreign {
            // SAFETY: this thread had it current a moment ago.
            unsafe { self.driver.set_context(previous) };
        }
        status
    }

    /// Like `status`, in the relaxed capture mode. In the others the driver refuses calls such as
    /// an allocation while any thread of the process is capturing.
    pub fn relaxed_status(&self, call: impl FnOnce(&D) -> Status) -> Status {
        self.status(|driver| {
            let mut mode = api::RELAXED_CAPTURE;
            // SAFETY: exchanges one valid mode for another.
            let mut swap = || unsafe { driver.swap_capture_mode(&mut mode) };
            swap();
            let status = call(driver);
            swap();
            status
        })
    }

    /// Makes a call about queued work, and retries while the driver refuses it during a capture.
    ///
    /// ROCm 7.0 to 7.2.0 refuses such calls while any thread captures, even in the relaxed mode.
    pub fn despite_captures(&self, action: &str, mut call: impl FnMut(&D) -> Status) -> Result<()> {
        /// The capture may be the calling thread's own, and then it never ends.
        const TIMEOUT: Duration = Duration::from_secs(60);
        let mut first_refusal = None;
        loop {
            let status = self.relaxed_status(&mut call);
            if !api::CAPTURE_ERRORS.contains(&status) {
                return self.check(action, status);
            }
            if first_refusal.get_or_insert_with(Instant::now).elapsed() > TIMEOUT {
                let message = format!(
                    "{}:{} cannot tell whether its work has finished: {}. End the application's \
                     graph capture before waiting",
                    D::KIND,
                    self.properties.ordinal,
                    describe(self.driver, status)
                );
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
            thread::sleep(Duration::from_micros(200));
        }
    }

    /// Queues work. `action` completes "cannot ...".
    #[inline]
    pub fn queue(&self, action: &str, call: impl FnOnce(&D) -> Status) -> Result<()> {
        self.check(action, self.status(call))
    }

    /// Makes a call that is no part of any capture, for the value that it writes.
    pub fn get<T: Default>(
        &self,
        action: &str,
        call: impl FnOnce(&D, &mut T) -> Status,
    ) -> Result<T> {
        let mut value = T::default();
        self.check(action, self.relaxed_status(|driver| call(driver, &mut value)))?;
        Ok(value)
    }

    /// Frees a resource. A failure means that the context is lost, and the resource with it.
    pub fn release(&self, call: impl FnOnce(&D) -> Status) {
        exit::unless_exiting(|| self.relaxed_status(call));
    }

    pub fn create_stream(&self) -> Result<Handle> {
        // SAFETY: writes one value.
        self.get("create a stream", |driver, out| unsafe { driver.create_stream(out) })
    }

    /// Lends `work` an idle stream that no caller knows, and waits for what it queues there.
    pub fn on_spare(&self, action: &str, work: impl FnOnce(&D, Handle) -> Status) -> Result<()> {
        let spare = lock(&self.spare_streams).pop();
        let stream = spare.map_or_else(|| self.create_stream(), Ok)?;
        // SAFETY: the stream is live until this context is dropped.
        let wait = |driver: &D| unsafe { driver.wait_for_stream(stream) };
        let queued = self.get(action, |driver, ()| work(driver, stream));
        let outcome = queued.and_then(|()| self.despite_captures(action, wait));
        lock(&self.spare_streams).push(stream);
        outcome
    }

    #[inline]
    pub fn check(&self, action: &str, status: Status) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.error(action, status)) }
    }

    #[cold]
    pub fn error(&self, action: &str, status: Status) -> Error {
        let (kind, cure) = match status {
            api::OUT_OF_MEMORY => (
                ErrorKind::OutOfMemory,
                ". Drop some buffers, work in smaller pieces, or stop other programs on the device",
            ),
            api::CAPTURE_INVALIDATED => (
                ErrorKind::Device,
                ". A call that waits for the device was made during the capture, perhaps by another \
                 thread or library. On HIP any `hipMemcpy` or `hipMemset` is one. Use their `Async` \
                 forms, or capture again while no such call runs",
            ),
            _ if api::FATAL.contains(&status) => (
                ErrorKind::Device,
                ". Earlier work failed for good, and the device is lost until the process restarts",
            ),
            _ => (ErrorKind::Device, ""),
        };
        let (ordinal, cause) = (self.properties.ordinal, describe(self.driver, status));
        Error::new(kind, format!("{}:{ordinal} cannot {action}: {cause}{cure}", D::KIND))
    }
}

impl<D: Driver> Drop for Context<D> {
    fn drop(&mut self) {
        for &stream in lock(&self.spare_streams).iter() {
            // SAFETY: the stream is ours, and idle.
            self.release(|driver| unsafe { driver.destroy_stream(stream) });
        }
    }
}

/// Returns `status`, which one of our calls gave, and clears the thread's last error. From ROCm 7.0
/// that error is sticky, and the application's `hipGetLastError` would report it.
#[inline]
pub(super) fn cleared(driver: &impl Driver, status: Status) -> Status {
    // "Not ready" is not kept, so clearing after it would drop a failure of the application's.
    if status != 0 && status != api::NOT_READY {
        // SAFETY: it only resets a variable of this thread's.
        unsafe { driver.forget_failure() };
    }
    status
}

pub(super) fn describe(driver: &impl Driver, status: Status) -> String {
    // SAFETY: the drivers answer for any number.
    match unsafe { driver.explain(status) } {
        [Some(name), Some(meaning)] if name != meaning => format!("{meaning} ({name})"),
        [Some(name), _] => name,
        _ => format!("error {status}"),
    }
}
