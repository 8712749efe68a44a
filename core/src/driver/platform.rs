//! A driver that is loaded and started, and the devices that it lists.
#![allow(unsafe_code)] // Loads the driver.

use super::{
    api::{self, Driver, Limit, Status},
    backend::DriverBackend,
    context::{Context, cleared, describe},
    loader::Library,
};
use crate::{Backend, Error, Properties, Result, error::unavailable, fork::Process};

/// A vendor's driver, ready for use.
pub struct Platform<D> {
    driver: D,
    /// The driver's major version. It cannot load code from a newer compiler.
    major: u32,
    devices: u32,
    process: Process,
}

impl<D: Driver> Platform<D> {
    /// Finds, checks and starts the driver. An error if it has no device.
    pub fn load() -> Result<Self> {
        if usize::BITS != 64 {
            return Err(unavailable("a GPU needs a 64-bit program"));
        }
        let mut reasons = Vec::new();
        // SAFETY: a library of this name is the vendor's, or the user has vouched for it.
        for library in unsafe { D::SEARCH.libraries() } {
            let reason = match library {
                Err(unloadable) => unloadable.to_string(),
                // A real driver ends the search even if it fails: a second could not run beside it.
                Ok(library) => match Self::start(&library)? {
                    Some(platform) => return Ok(platform),
                    None => format!(
                        "{} is the toolkit's stub, which is only for linking: take its folder off \
                         the library path",
                        library.file(D::VERSION_CALL).display()
                    ),
                },
            };
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        Err(D::SEARCH.none_fits(&reasons))
    }

    /// `None` if `library` is a stub.
    fn start(library: &Library) -> Result<Option<Self>> {
        let unfit = |cause: Error| D::SEARCH.error(&cause.to_string());
        let (call, mut number) = (D::VERSION_CALL, 0);
        let file = library.file(call);
        // SAFETY: in every version of both drivers the call has this type, and writes one value.
        let status = unsafe {
            let call =
                library.get::<unsafe extern "C" fn(*mut u32) -> Status>(call.to_bytes_with_nul());
            call.map_err(unfit)?(&mut number)
        };
        let (file, (major, minor), oldest) = (file.display(), D::version(number), D::SEARCH.oldest);
        match status {
            api::STUB => return Ok(None),
            0 if major >= oldest => {}
            0 => {
                return Err(D::SEARCH.error(&format!(
                    "{file} is version {major}.{minor}, and {oldest}.0 is the oldest that works"
                )));
            }
            _ => {
                return Err(
                    D::SEARCH.error(&format!("{call:?} of {file} fails with error {status}"))
                );
            }
        }
        // SAFETY: the library is the vendor's, in a version that the bindings fit.
        let driver = unsafe { D::bind(library.clone()) }.map_err(unfit)?;

        let mut devices = 0;
        // SAFETY: writes one value.
        let status = unsafe {
            match driver.init() {
                0 => driver.device_count(&mut devices),
                failure => failure,
            }
        };
        let cause = match cleared(&driver, status) {
            api::STUB => return Ok(None),
            0 if devices > 0 => {
                crate::exit::watch();
                let process = Process::current();
                return Ok(Some(Self { driver, major, devices: devices as u32, process }));
            }
            0 | api::NO_DEVICE => "finds no device".to_owned(),
            _ => format!("cannot start: {}", describe(&driver, status)),
        };
        let (what, kind) = (D::SEARCH.what, D::KIND.name().to_uppercase());
        Err(unavailable(format!(
            "{what} {cause}. Check that a GPU is installed, that this user or container may \
                 open it, and that {kind}_VISIBLE_DEVICES does not hide it"
        )))
    }

    /// The number of devices: at least one.
    pub fn device_count(&self) -> u32 {
        self.devices
    }

    /// Describes a device without creating a context on it.
    pub fn properties(&self, ordinal: u32) -> Result<Properties> {
        if !self.process.is_current() {
            let message = "a GPU's driver does not survive a fork; start the child by spawning, or \
                           fork before the first device is opened or listed";
            return Err(unavailable(message));
        }
        let (driver, kind, last) = (&self.driver, D::KIND, self.devices - 1);
        if ordinal > last {
            let valid = if last == 0 { String::new() } else { format!(" to {kind}:{last}") };
            return Err(unavailable(format!(
                "there is no device {kind}:{ordinal}; this machine has {kind}:0{valid}"
            )));
        }
        let check = |status: Status| match cleared(driver, status) {
            0 => Ok(()),
            _ => Err(unavailable(format!(
                "cannot describe {kind}:{ordinal}: {}",
                describe(driver, status)
            ))),
        };
        let limit = |limit| {
            let mut value = 0;
            // SAFETY: writes one value.
            check(unsafe { driver.limit(ordinal as i32, limit, &mut value) }).map(|()| value as u32)
        };
        let axes = |of: fn(u32) -> Limit| Ok([limit(of(0))?, limit(of(1))?, limit(of(2))?]);

        let (mut name, mut target, mut memory) = (String::new(), String::new(), 0);
        // SAFETY: these write only their outputs.
        unsafe {
            check(driver.names(ordinal as i32, &mut name, &mut target))?;
            check(driver.memory(ordinal as i32, &mut memory))?;
        }
        Ok(Properties {
            backend: kind,
            ordinal,
            name,
            target,
            is_integrated: limit(Limit::Integrated)? != 0,
            memory: memory as u64,
            processors: limit(Limit::Processors)?,
            warp_size: limit(Limit::WarpSize)?,
            shared_memory_per_block: limit(Limit::SharedMemory)?,
            max_block_threads: limit(Limit::BlockThreads)?,
            max_block: axes(Limit::Block)?,
            max_grid: axes(Limit::Grid)?,
            max_axis_threads: D::AXIS_THREADS,
        })
    }

    /// Opens a device, in the context that it shares with the rest of the process.
    pub fn open(&'static self, ordinal: u32) -> Result<Box<dyn Backend>> {
        let properties = self.properties(ordinal)?;
        let newest_compiler = D::newest_compiler(&properties.target)?.min(self.major);
        let context = Context::new(&self.driver, properties)?;
        Ok(Box::new(DriverBackend::new(context, newest_compiler)))
    }
}
