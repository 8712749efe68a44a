//! Shared libraries that stay loaded for good. The generated bindings use this module in place of
//! `libloading`, so that a missing symbol is an [`Error`] that names it on every system.
#![allow(unsafe_code)] // Loads foreign code.

use std::{
    ffi::{CStr, OsStr},
    path::{Path, PathBuf},
};

use super::Pattern;
pub use crate::Error;
use crate::{Result, error::unavailable};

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
    /// The library's initialisers, which this runs, must be sound.
    pub unsafe fn new(path: impl AsRef<OsStr>) -> Result<Self> {
        let path = PathBuf::from(path.as_ref());
        // SAFETY: the caller's promise.
        match unsafe { load(&path) } {
            Ok(loaded) => Ok(Self { loaded: Box::leak(Box::new(loaded)), path }),
            Err(error) => Err(unavailable(format!("cannot load {}: {error}", path.display()))),
        }
    }

    /// What [`Library::new`] was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file in which the system found this library, which has the function `symbol`.
    pub(super) fn file(&self, #[cfg_attr(not(unix), allow(unused))] symbol: &CStr) -> PathBuf {
        #[cfg(unix)]
        // SAFETY: only the function's address is used, and the loader keeps the name that it gives.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            if let Ok(address) = self.get::<*const libc::c_void>(symbol.to_bytes_with_nul())
                && libc::dladdr(*address, &mut info) != 0
                && let Some(file) = super::text(info.dli_fname)
            {
                return file.into();
            }
        }
        self.path.clone()
    }

    /// Loads the library called `name` from this one's folder, if it is there.
    ///
    /// # Safety
    /// That library's initialisers, which this runs, must be sound.
    pub unsafe fn neighbour(&self, name: &str) -> Option<Self> {
        // SAFETY: the caller's promise.
        self.folders().find_map(|folder| unsafe { Self::new(folder.join(name)) }.ok())
    }

    /// Loads the newest library in this one's folder that matches `pattern`.
    ///
    /// # Safety
    /// That library's initialisers, which this runs, must be sound.
    pub unsafe fn neighbour_like(&self, pattern: Pattern) -> Option<Self> {
        let mut files = self.folders().flat_map(|folder| pattern.matches_in(&folder));
        // SAFETY: the caller's promise.
        files.find_map(|file| unsafe { Self::new(file) }.ok())
    }

    /// The folder of its path, and that of the file to which the path may be a link.
    fn folders(&self) -> impl Iterator<Item = PathBuf> {
        let files = [Some(self.path.clone()), self.path.canonicalize().ok()];
        files.into_iter().filter_map(|file| Some(file?.parent()?.to_owned()))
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
            unavailable(format!("{path} has no function `{symbol}`"))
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
