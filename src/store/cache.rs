//! The disk cache: one file for each compiled unit, named by its key.
//!
//! Processes share it with no lock. A file appears by a rename, and holds its key and a checksum,
//! so whatever else is found under that name is a miss. A hit renews the file's time, and a write
//! removes the files unused for longest until the rest fit.

use std::{
    fs::{self, DirBuilder, File},
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anywarp_core::{Compiled, Result};

use super::{
    files,
    portable::{
        binary::{Reader, Writer},
        text::digest,
    },
};

const EXTENSION: &str = ".kernel";

/// The folder in which kernels compiled at run time are kept for later processes.
///
/// It is the user's own unless `ANYWARP_CACHE_DIR` names another, and holds at most
/// `ANYWARP_CACHE_MIB` mebibytes (512).
///
/// ```
/// if let Some(cache) = anywarp::deploy::Cache::from_env()? {
///     println!("{} bytes in {}", cache.disk_use()?.bytes, cache.folder().display());
/// }
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    limit: u64,
}

/// How much a [`Cache`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiskUse {
    /// The number of files: one for each recipe, target and compiler.
    pub entries: usize,
    /// Their total size.
    pub bytes: u64,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

impl Cache {
    /// The cache that this process's environment names. `None` if the user has no home folder
    /// and `ANYWARP_CACHE_DIR` is not set.
    pub fn from_env() -> Result<Option<Self>> {
        super::settings::cache()
    }

    pub(super) fn new(folder: PathBuf, limit: u64) -> Self {
        Self { folder, limit }
    }

    /// Where it is. The folder is made at the first write.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The most bytes that it keeps.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// How much it holds now.
    pub fn disk_use(&self) -> Result<DiskUse> {
        let entries = self.entries().map_err(|error| files::error("list", &self.folder, &error))?;
        Ok(DiskUse { entries: entries.len(), bytes: entries.iter().map(|it| it.bytes).sum() })
    }

    /// Removes every entry, and no other file. Running programs are not disturbed.
    pub fn clear(&self) -> Result<()> {
        self.shrink_to(0).map_err(|error| files::error("clear", &self.folder, &error))
    }

    pub(super) fn get(&self, key: u128) -> Option<Compiled> {
        let path = self.path(key);
        let bytes = files::read(&path, self.limit.try_into().unwrap_or(usize::MAX - 1)).ok()?;
        let mut entry = Reader(&bytes);
        if entry.digest()? != digest(entry.0) || entry.digest()? != key {
            return None;
        }
        _ = File::options()
            .write(true)
            .open(path)
            .and_then(|it| it.set_modified(SystemTime::now()));
        entry.compiled()
    }

    /// Keeps `compiled` if it can. A failure only costs a later process the time to compile.
    pub(super) fn put(&self, key: u128, compiled: &Compiled) {
        let mut entry = Writer::default();
        entry.digest(key);
        entry.compiled(compiled);
        let entry = entry.finish();
        let bytes = [&digest(&entry).to_le_bytes(), entry.as_slice()].concat();
        if bytes.len() as u64 <= self.limit {
            _ = self
                .make_folder()
                .and_then(|()| files::replace(&self.path(key), &bytes))
                .and_then(|()| self.shrink_to(self.limit));
        }
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}{EXTENSION}"))
    }

    fn make_folder(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.folder)
    }

    fn shrink_to(&self, limit: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.used));
        let mut total = 0;
        for entry in entries {
            // An empty file counts too, so that a limit of zero leaves nothing.
            total += entry.bytes.max(1);
            if total > limit {
                match fs::remove_file(&entry.path) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// The cache's own files, with those that a killed process left unfinished.
    fn entries(&self) -> io::Result<Vec<Entry>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let entry = |file: fs::DirEntry| {
            let name = file.file_name();
            let (key, rest) = name.to_str()?.split_at_checked(32)?;
            let rest = rest.strip_prefix(EXTENSION)?;
            let is_ours = key.bytes().all(|digit| digit.is_ascii_hexdigit())
                && (rest.is_empty() || rest.ends_with(files::UNFINISHED));
            let metadata = file.metadata().ok().filter(|it| is_ours && it.is_file())?;
            Some(Entry {
                path: file.path(),
                bytes: metadata.len(),
                used: metadata.modified().ok()?,
            })
        };
        Ok(listing.flatten().filter_map(entry).collect())
    }
}
