//! Notes down what the process asks to have compiled.

use std::{
    io,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex, OnceLock},
};

use anywarp_compile::{
    LIBRARY,
    recording::{self, Requests},
};
use anywarp_core::{Result, lock};

use super::{Request, files, settings};

/// Made absolute, since the process may change its folder.
static FILE: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    settings::recording_file().map(|path| std::path::absolute(&path).unwrap_or(path))
});

static IN_MEMORY: OnceLock<Mutex<Requests>> = OnceLock::new();

/// A recording's bytes as this process last saw them, and what they say. Parsing them again for each
/// kernel would take most of the time of a program that has hundreds.
static LATEST: Mutex<Option<(Vec<u8>, Requests)>> = Mutex::new(None);

pub(super) fn start() {
    IN_MEMORY.get_or_init(Mutex::default);
}

pub(super) fn so_far() -> Requests {
    IN_MEMORY.get().map(|requests| lock(requests).clone()).unwrap_or_default()
}

/// Whether [`record`] must be given each request.
pub(crate) fn is_recording() -> bool {
    FILE.is_some() || IN_MEMORY.get().is_some()
}

/// Adds `request` to the recording, if one is being made.
pub(crate) fn record(request: &Request) -> Result<()> {
    if let Some(requests) = IN_MEMORY.get() {
        lock(requests).insert(request);
    }
    FILE.as_ref().map_or(Ok(()), |path| add_to_file(path, request))
}

/// Writes at once, since a process may never exit in good order, and under a lock, since a test
/// suite is many processes.
pub(super) fn add_to_file(path: &Path, request: &Request) -> Result<()> {
    let failed = |error| files::error("record to", path, &error);
    // Processes that reach one recording through different links must share its lock.
    let real = files::destination(path).map_err(failed)?;
    // The recording itself is replaced at each write, so it cannot hold the lock.
    let lock_path = real.with_added_extension("lock");
    let locked = files::open_lock(&lock_path).and_then(|file| file.lock().map(|()| file));
    let _lock = locked.map_err(|error| files::error("lock", &lock_path, &error))?;

    let mut bytes = match files::read_ours(&real, recording::MAX_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.map_err(failed)?,
    };
    let latest = lock(&LATEST).take();
    let mut requests = match latest {
        Some((seen, requests)) if seen == bytes => requests,
        _ if bytes.is_empty() => Requests::default(),
        _ => Requests::parse(&bytes).map_err(|flaw| {
            files::flawed(format_args!("ANYWARP_RECORD names {}, which", path.display()), &flaw)
        })?,
    };
    if requests.library != LIBRARY {
        let flaw = format!(
            "was recorded by anywarp {}, and this is {LIBRARY}: remove it, or record to a new file",
            requests.library
        );
        return Err(files::flawed(path.display(), &flaw));
    }
    if requests.insert(request) {
        let text = requests.to_readable_text();
        bytes = text.map_err(|flaw| files::flawed(path.display(), &flaw))?.into_bytes();
        files::save(&real, &bytes).map_err(failed)?;
    }
    *lock(&LATEST) = Some((bytes, requests));
    Ok(())
}
