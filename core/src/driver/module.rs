//! Loaded code.
#![allow(unsafe_code)] // Calls the driver.

use std::{
    ffi::CString,
    sync::{Arc, Mutex},
};

use super::{
    api::{self, Driver, Handle, Status},
    context::Context,
};
use crate::{Address, Module, RawKernel, Result, invalid, lock};

pub(super) struct DriverModule<D: Driver> {
    context: Arc<Context<D>>,
    handle: Handle,
    /// The limits of each kernel handed out. No other handle is passed to the driver.
    kernels: Mutex<Vec<(RawKernel, (u32, u32))>>,
    /// HIP goes on reading the image after the call that loads it.
    _image: Box<[u8]>,
}

impl<D: Driver> DriverModule<D> {
    /// # Safety
    /// `image` is a compiler's whole output: the drivers do not check it against its length.
    pub unsafe fn load(context: Arc<Context<D>>, image: &[u8]) -> Result<Self> {
        // The driver takes whatever it does not recognise for text, and reads up to a zero.
        let image: Box<[u8]> = [image, &[0; 64]].concat().into();
        let action = format!("load code for {}", context.properties.target);
        // SAFETY: the caller's promise, and the image is kept.
        let handle = context.get(&action, |driver, out| unsafe { driver.load(out, &image) })?;
        Ok(Self { context, handle, kernels: Mutex::default(), _image: image })
    }

    fn global(&self, what: &str, symbol: &str) -> Result<(Address, usize)> {
        // SAFETY: the module is loaded.
        self.look_up(what, symbol, |driver, found, name| unsafe {
            driver.global(found, self.handle, name)
        })
    }

    fn look_up<T: Default>(
        &self,
        what: &str,
        symbol: &str,
        call: impl FnOnce(&D, &mut T, &CString) -> Status,
    ) -> Result<T> {
        let mut found = T::default();
        let status = CString::new(symbol).map_or(api::NOT_FOUND, |name| {
            self.context.relaxed_status(|driver| call(driver, &mut found, &name))
        });
        match status {
            0 => Ok(found),
            api::NOT_FOUND => Err(invalid(format!("the module has no {what} named `{symbol}`"))),
            _ => Err(self.context.error(&format!("load the {what} `{symbol}`"), status)),
        }
    }
}

// SAFETY: the driver looks each symbol up in the image that it loaded.
unsafe impl<D: Driver> Module for DriverModule<D> {
    fn kernel(&self, symbol: &str) -> Result<RawKernel> {
        let (context, action) = (&self.context, "prepare a kernel");
        // SAFETY: the module is loaded, and so the kernel is live.
        let (kernel, limits) = unsafe {
            let kernel =
                self.look_up("kernel", symbol, |d, out, name| d.kernel(out, self.handle, name))?;
            let threads = context.get(action, |d, out| d.kernel_threads(out, kernel))?;
            let fixed = context.get(action, |d, out| d.kernel_static_shared(out, kernel))?;
            let dynamic = context.properties.shared_memory_per_block.saturating_sub(fixed as u32);
            context.get(action, |d, ()| d.allow_dynamic_shared(kernel, dynamic as i32))?;
            (RawKernel(kernel), (threads as u32, dynamic))
        };
        let mut kernels = lock(&self.kernels);
        if !kernels.contains(&(kernel, limits)) {
            kernels.push((kernel, limits));
        }
        Ok(kernel)
    }

    fn limits(&self, kernel: RawKernel) -> Result<(u32, u32)> {
        let limits =
            lock(&self.kernels).iter().find(|known| known.0 == kernel).map(|known| known.1);
        limits.ok_or_else(|| invalid("the kernel belongs to another module"))
    }

    fn parameter_sizes(&self, kernel: RawKernel) -> Option<Vec<usize>> {
        self.limits(kernel).ok()?;
        let mut sizes = Vec::new();
        loop {
            let (mut size, mut answer) = (0, None);
            self.context.relaxed_status(|driver| {
                // SAFETY: the kernel is this module's.
                answer = unsafe { driver.parameter_size(&mut size, kernel.0, sizes.len()) };
                0
            });
            match answer? {
                0 => sizes.push(size),
                api::INVALID_VALUE => return Some(sizes),
                _ => return None,
            }
        }
    }

    fn variable(&self, symbol: &str) -> Result<(Address, usize)> {
        self.global("variable", symbol)
    }

    fn read_constant(&self, symbol: &str, out: &mut [u32]) -> Result<()> {
        let (address, bytes) = self.global("constant", symbol)?;
        let wanted = size_of_val(out);
        if bytes != wanted {
            return Err(invalid(format!(
                "the constant `{symbol}` has {bytes} bytes, not {wanted}"
            )));
        }
        // SAFETY: both ranges have `bytes`, and `on_spare` waits for the copy.
        self.context.on_spare("read a constant", |driver, stream| unsafe {
            driver.copy(stream, out.as_mut_ptr() as Handle, address, bytes)
        })
    }
}

impl<D: Driver> Drop for DriverModule<D> {
    fn drop(&mut self) {
        // SAFETY: a module is dropped only after its launches have finished.
        self.context.release(|driver| unsafe { driver.unload(self.handle) });
    }
}
