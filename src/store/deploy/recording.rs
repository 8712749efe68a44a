//! Making, saving and merging recordings.

use std::{fmt, path::Path};

use anywarp_compile::{
    LIBRARY,
    recording::{MAX_BYTES, Requests},
};
use anywarp_core::{Error, Result};

use crate::store::{files, recorder};

/// The source of the kernels that some calls need, whatever their lengths, captured values and
/// backend.
///
/// ```
/// use anywarp::{deploy::Recording, prelude::*};
///
/// Recording::start();
/// let device = Device::open("cpu")?;
/// device.range(0u32..10).sum().wait()?;
/// let recording = Recording::so_far();
/// assert!(!recording.is_empty());
/// assert_eq!(Recording::from_bytes(&recording.to_bytes())?, recording);
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Recording {
    pub(in crate::store) requests: Requests,
}

impl Recording {
    /// Records the calls of every thread, from now until the process ends. Start before the first
    /// call: a device does not ask again for a kernel that it has already used.
    pub fn start() {
        recorder::start();
    }

    /// What has been recorded since [`Recording::start`].
    pub fn so_far() -> Self {
        Self { requests: recorder::so_far() }
    }

    /// The common item types with the built-in operators: what `embed-cuda` and `embed-hip` embed.
    pub fn stock() -> Result<Self> {
        Self::from_bytes(include_bytes!("../stock.recording"))
    }

    /// Reads a file made with `ANYWARP_RECORD` or [`Recording::save`].
    ///
    /// # Errors
    /// [`File`](anywarp_core::ErrorKind::File) if it is unreadable, truncated, damaged or over 64 MiB.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            files::read_ours(path, MAX_BYTES).map_err(|why| files::error("read", path, &why))?;
        Self::parse(&bytes, path.display())
    }

    /// Like [`Recording::open`], from a file's contents.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::parse(bytes, "the data")
    }

    fn parse(bytes: &[u8], subject: impl fmt::Display) -> Result<Self> {
        let requests = Requests::parse(bytes).map_err(|flaw| files::flawed(subject, &flaw))?;
        Ok(Self { requests })
    }

    /// The contents of its file: text that depends only on what was recorded, not on the order.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.requests.to_text().into_bytes()
    }

    /// Writes it to a file, which is replaced whole or not at all. A link is followed, and the file
    /// keeps its permissions.
    ///
    /// # Errors
    /// [`File`](anywarp_core::ErrorKind::File) if the path is no regular file that can be written, or the
    /// recording is more than [`Recording::open`] would read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let text = self.requests.to_readable_text();
        let text = text.map_err(|flaw| files::flawed("the recording", &flaw))?;
        files::save(path, text.as_bytes()).map_err(|why| files::error("write", path, &why))
    }

    /// Adds what `other` has.
    pub fn merge(&mut self, other: &Self) {
        if self.requests.library == LIBRARY {
            self.requests.library.clone_from(&other.requests.library);
        }
        other.requests.iter().for_each(|request| _ = self.requests.insert(&request));
    }

    /// The number of recipes: one for each combination of algorithm, types and closures.
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    /// Whether it has no recipe.
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty()
    }

    /// A line for each recipe: its name, and where its closures are.
    pub fn descriptions(&self) -> impl Iterator<Item = String> {
        self.requests.iter().map(|request| request.to_string())
    }

    /// The version of anywarp that recorded it. After a merge, one that is not this version, if any.
    pub fn library_version(&self) -> &str {
        &self.requests.library
    }

    /// Adds the likely cause to the error of a recipe that another version recorded.
    pub(in crate::store) fn with_age(&self, error: Error) -> Error {
        match self.library_version() {
            LIBRARY => error,
            other => Error::new(
                error.kind(),
                format!(
                    "{error}\nanywarp {other} recorded it, and this is {LIBRARY}: record again"
                ),
            ),
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.descriptions()).finish()
    }
}
