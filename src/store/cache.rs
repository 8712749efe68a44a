//! The disk cache: one file for each compiled unit, named by its key.
//!
//! Processes share it. A file appears by a rename, and holds its key and a checksum,
//! so whatever else is found under that name is a miss. A hit renews the file's time, and a write
//! removes the files unused for longest until the rest fit. Reading takes no lock. A process that
//! compiles locks a file beside the entry, so that the others wait for its result.
//!
//! An entry is machine code, and anyone can compute its checksum. So one that another user could
//! have written is a miss too.

use std::{
    fs::{self, DirBuilder, File, Metadata, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant, SystemTime},
};

use anywarp_compile::{MAX_FILE_BYTES, Reader, Writer, digest};
use anywarp_core::{Compiled, Result};

use super::files;

const EXTENSION: &str = ".kernel";

/// The folder in which kernels compiled at run time are kept for later processes.
///
/// It is the user's own unless `ANYWARP_CACHE_DIR` names another, and holds at most
/// `ANYWARP_CACHE_MIB` mebibytes (512). On Unix an entry is used only if it and the folder belong to
/// this user or to root, and nobody else can write them.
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
    /// The number of files: one for each kernel, target and compiler.
    pub entries: usize,
    /// Their total size.
    pub bytes: u64,
}

struct Entry {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

/// The right to compile one entry.
struct Claim {
    file: File,
    path: PathBuf,
}

impl Drop for Claim {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.path);
        // Closing the file would leave it locked if a forked child has it too.
        _ = self.file.unlock();
    }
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

    /// An error if other users can write the folder, so that nothing in it is used.
    pub fn check_private(&self) -> Result<()> {
        if fs::metadata(&self.folder).is_ok_and(|folder| !is_private(&folder)) {
            let flaw = "is not used, since another user could put code there: take it over and \
                        `chmod go-w` it, or name another folder in ANYWARP_CACHE_DIR";
            return Err(files::flawed(format_args!("the cache {}", self.folder.display()), flaw));
        }
        Ok(())
    }

    /// Removes every entry, and no other file. Running programs are not disturbed.
    pub fn clear(&self) -> Result<()> {
        self.shrink_to(0).map_err(|error| files::error("clear", &self.folder, &error))
    }

    /// Whether it keeps anything.
    pub(super) fn is_in_use(&self) -> bool {
        self.limit > 0 && self.check_private().is_ok()
    }

    /// The entry for `key`, from `compile` unless it is there or another process is making it.
    pub(super) fn get_or_put(
        &self,
        key: u128,
        compile: impl FnOnce() -> Result<Compiled>,
    ) -> Result<Compiled> {
        if let Some(compiled) = self.get(key) {
            return Ok(compiled);
        }
        let _claim = self.claim(key);
        match self.get(key) {
            Some(compiled) => Ok(compiled),
            None => compile().inspect(|compiled| self.put(key, compiled)),
        }
    }

    /// Waits until no other process is compiling `key`. `None` only costs the time to compile twice.
    fn claim(&self, key: u128) -> Option<Claim> {
        /// The holder may have been stopped. The lock of one that has ended is free at once.
        const PATIENCE: Duration = Duration::from_secs(60);
        self.is_in_use().then(|| self.make_folder().ok())??;
        let path = self.path(key).with_added_extension(format!("lock{}", files::UNFINISHED));
        let (file, began) = (files::open_lock(&path).ok()?, Instant::now());
        loop {
            match file.try_lock() {
                Ok(()) => return Some(Claim { file, path }),
                Err(TryLockError::WouldBlock) if began.elapsed() < PATIENCE => {
                    thread::sleep(Duration::from_millis(5));
                }
                Err(_) => return None,
            }
        }
    }

    pub(super) fn get(&self, key: u128) -> Option<Compiled> {
        self.check_private().ok()?;
        let path = self.path(key);
        // Opening a pipe would block, and a link could lead to another folder.
        fs::symlink_metadata(&path).ok().filter(Metadata::is_file)?;
        let file = File::open(&path).ok()?;
        file.metadata().ok().filter(is_private)?;
        let bytes = files::read(&file, self.largest_entry()).ok()?;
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
        if bytes.len() <= self.largest_entry() {
            _ = self
                .make_folder()
                .and_then(|()| files::replace(&self.path(key), 0o644, |it| it.write_all(&bytes)))
                .and_then(|()| self.shrink_to(self.limit));
        }
    }

    fn largest_entry(&self) -> usize {
        self.limit.min(MAX_FILE_BYTES as u64) as usize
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

/// Whether only this user and root can change a file or folder.
#[cfg(unix)]
fn is_private(file: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let user = rustix::process::geteuid().as_raw();
    [user, 0].contains(&file.uid()) && file.mode() & 0o022 == 0
}

/// Windows has no such bits, and keeps the default folder private itself.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
