//! Compiling before first use.

use anywarp_compile::parallel;

use super::Recording;
use crate::{
    BackendKind, Device, Result,
    store::{Request, Store, Use},
};

impl Device {
    /// Gets the code of every recipe in `recording` ready, compiling on all cores, so that a first
    /// call only has to load it. In strict mode this checks that the bundles have them all.
    ///
    /// It blocks, and other threads may use the device meanwhile. On `cpu` it does nothing.
    ///
    /// ```
    /// use anywarp::{deploy::Recording, prelude::*};
    ///
    /// let work = |device: &Device, len: u32| device.range(0..len).sum().wait();
    /// Recording::start();
    /// work(&Device::open("cpu")?, 1)?;
    ///
    /// let device = Device::from_env()?;
    /// device.warm_up(&Recording::so_far())?;
    /// assert_eq!(work(&device, 101)?, 5050);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "precompile")]
    pub fn warm_up(&self, recording: &Recording) -> Result<()> {
        if self.backend() == BackendKind::Cpu {
            return Ok(());
        }
        let (store, context) = (Store::global()?, self.context());
        let (backend, defines) = (context.backend(), &context.defines);
        let target = &backend.properties().target;
        let warm = |request: &Request| {
            store.obtain(request, target, defines, || backend.compiler(), Use::Later).map(drop)
        };
        let requests: Vec<_> = recording.requests.iter().collect();
        parallel::try_map(&requests, warm).map(drop).map_err(|error| recording.with_age(error))
    }
}
