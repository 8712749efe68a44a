//! Shared libraries that stay loaded for good. The generated bindings use this module in place of
//! `libloading`, so that a missing symbol is an [`Error`] that names it on every system.
#![allow(unsafe_code)] // Loads foreign code.

use std::{
    ffi::{CStr, OsStr, c_int},
    path::{Path, PathBuf},
};

pub use crate::Error;
use crate::{ErrorKind, Result};

/// A vendor's library. It is never unloaded, since its threads and exit handlers outlive any use.
#[derive(Clone, Debug)]
pub struct Library {
    loaded: &'static libloading::Library,
    path: PathBuf,
}

impl Library {
    /// Loads a file, or a bare name from wherever the system finds it.
    ///
    /// # Safety
    /// The library's initialisers run.
    pub unsafe fn new(path: impl AsRef<OsStr>) -> Result<Self> {
        let path = PathBuf::from(path.as_ref());
        // SAFETY: the caller's promise.
        match unsafe { load(&path) } {
            Ok(loaded) => Ok(Self { loaded: Box::leak(Box::new(loaded)), path }),
            Err(error) => Err(Error::new(
                ErrorKind::Unavailable,
                format!("cannot load {}: {error}", path.display()),
            )),
        }
    }

    /// What [`Library::new`] was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Loads the library called `name` from this one's folder, if it is there.
    ///
    /// # Safety
    /// Its initialisers run.
    pub unsafe fn neighbour(&self, name: &str) -> Option<Self> {
        let real = self.path.canonicalize().ok();
        let files = [Some(&self.path), real.as_ref()].into_iter().flatten();
        // SAFETY: the caller's promise.
        files.map(|file| file.with_file_name(name)).find_map(|file| unsafe { Self::new(file) }.ok())
    }

    /// Calls the function named `symbol` for the number that it writes.
    ///
    /// # Safety
    /// The function takes a pointer to an `int`, and returns a status.
    pub unsafe fn number(&self, symbol: &CStr) -> Result<u32> {
        type Query = unsafe extern "C" fn(*mut c_int) -> u32;
        let mut number = 0;
        // SAFETY: the caller's promise.
        match unsafe { self.get::<Query>(symbol.to_bytes_with_nul())?(&mut number) } {
            0 => Ok(number as u32),
            status => Err(Error::new(
                ErrorKind::Unavailable,
                format!("{symbol:?} of {} fails with error {status}", self.path.display()),
            )),
        }
    }

    /// The function named `symbol`, which ends in a zero byte.
    ///
    /// # Safety
    /// `T` is the function's type.
    pub unsafe fn get<T>(&self, symbol: &[u8]) -> Result<libloading::Symbol<'static, T>> {
        // SAFETY: the caller's promise.
        unsafe { self.loaded.get(symbol) }.map_err(|_| {
            let symbol = String::from_utf8_lossy(symbol);
            let (path, symbol) = (self.path.display(), symbol.trim_end_matches('\0'));
            Error::new(ErrorKind::Unavailable, format!("{path} has no function `{symbol}`"))
        })
    }
}

unsafe fn load(path: &Path) -> Result<libloading::Library, libloading::Error> {
    // Windows looks for a library's dependencies beside it only on request.
    #[cfg(windows)]
    if path.is_absolute() {
        use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
        // SAFETY: the caller's promise.
        return unsafe { Library::load_with_flags(path, LOAD_WITH_ALTERED_SEARCH_PATH) }
            .map(Into::into);
    }
    // SAFETY: the caller's promise.
    unsafe { libloading::Library::new(path) }
}
