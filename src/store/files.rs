//! Reading and writing whole files.

use std::{
    fs::{self, File},
    hash::{BuildHasher, RandomState},
    io::{self, Read},
    path::Path,
};

use anywarp_core::{Error, ErrorKind};

/// Ends the name of a file that is still being written.
pub(super) const UNFINISHED: &str = ".unfinished";

/// The contents of a file of at most `limit` bytes. A larger one is refused unread.
pub(super) fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let too_large = || {
        let message = format!("it is larger than the limit of {} MiB", limit >> 20);
        io::Error::new(io::ErrorKind::FileTooLarge, message)
    };
    let file = File::open(path)?;
    let stated = file.metadata()?.len();
    if stated > limit as u64 {
        return Err(too_large());
    }
    // A pipe states no size.
    let mut bytes = Vec::with_capacity(stated as usize);
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large()) } else { Ok(bytes) }
}

/// Replaces a file in one step, so that a reader finds the old contents or the new.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Process numbers would not do: containers that share a folder repeat them.
    let unique = RandomState::new().hash_one(path);
    let mut unfinished = path.as_os_str().to_owned();
    unfinished.push(format!(".{unique:016x}{UNFINISHED}"));
    fs::write(&unfinished, bytes)
        .and_then(|()| fs::rename(&unfinished, path))
        .inspect_err(|_| _ = fs::remove_file(&unfinished))
}

pub(super) fn error(action: &str, path: &Path, cause: &io::Error) -> Error {
    Error::new(ErrorKind::File, format!("cannot {action} {}: {cause}", path.display()))
}

/// The error for a file, or bytes, that `subject` names and that a parser refused.
pub(super) fn flawed(subject: impl std::fmt::Display, flaw: &str) -> Error {
    Error::new(ErrorKind::File, format!("{subject} {flaw}"))
}
