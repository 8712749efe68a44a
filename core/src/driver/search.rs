//! Finds a vendor's library among the files, without loading it.
//!
//! The order is: the library's own environment variable, which ends the search; a copy that the
//! process has loaded already; the toolkit's variables; the system loader's folders; the toolkit's
//! usual places; Python's environments. Each place is read only if those before it had nothing.
#![allow(unsafe_code)] // Loads what it finds.

use std::{
    collections::HashSet,
    env, fs, iter,
    path::{Path, PathBuf},
};

use super::{Pattern, loader::Library};
use crate::{Error, Result, error::unavailable, variable};

/// Where a library may be, and what to say if it is not.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// What messages call it.
    pub what: &'static str,
    /// How to get it.
    pub cure: &'static str,
    /// The environment variable that names its file or folder.
    pub variable: &'static str,
    /// Its file names on Linux, best first.
    pub linux: &'static [Pattern],
    /// Its file names on Windows, best first.
    pub windows: &'static [Pattern],
    /// The oldest major version that works. A file whose name shows an older one comes last.
    pub oldest: u32,
    /// The names to ask the system's loader for.
    pub system: &'static [&'static str],
    /// How the names of libraries start that are installed beside it.
    pub neighbours: &'static [&'static str],
    /// The environment variables that name a toolkit's root.
    pub root_variables: &'static [&'static str],
    /// Where toolkits are usually installed. The last part of each is a [`Pattern`].
    pub roots: &'static [&'static str],
    /// The folders in a toolkit's root that are roots themselves.
    pub inner_roots: &'static [Pattern],
    /// The folders that may hold it, under Python's `site-packages`.
    pub packages: &'static [&'static str],
}

/// The folders that hold libraries, under the root of a toolkit or a conda environment.
const LIBRARY_FOLDERS: &[&str] =
    if cfg!(windows) { &["bin/x64", "bin", "Library/bin"] } else { &["lib64", "lib"] };

impl Search {
    fn names(&self) -> &'static [Pattern] {
        if cfg!(windows) { self.windows } else { self.linux }
    }

    /// Each file that is found, best first, with the major version in its name, or 0.
    pub(super) fn files(&self) -> impl Iterator<Item = (PathBuf, u32)> + '_ {
        let is_old = |(_, major): &(PathBuf, u32)| (1..self.oldest).contains(major);
        let old = lazily(|| self.files_in_order()).filter(is_old);
        self.files_in_order().filter(move |file| !is_old(file)).chain(old)
    }

    /// Loads, one at a time, the library that the process already has, the system's, and each file.
    ///
    /// # Safety
    /// The initialisers of each library, which this runs, must be sound.
    pub(super) unsafe fn libraries(&self) -> impl Iterator<Item = Result<Library>> + '_ {
        // SAFETY: the caller's promise.
        let load = |path: PathBuf| unsafe { Library::new(path) };
        // Two copies of a runtime would not know each other's pointers and streams.
        let in_use = lazily(loaded_files).filter(|file| self.major(file).is_some());
        let at_hand = in_use.chain(self.system.iter().map(PathBuf::from));
        let at_hand = self.named().is_none().then_some(at_hand).into_iter().flatten();
        let files = lazily(|| self.files()).map(move |(file, _)| load(file));
        at_hand.map(load).filter(Result::is_ok).chain(files)
    }

    /// An error that gives `cause`, and then the cure.
    pub fn error(&self, cause: &str) -> Error {
        let Self { what, cure, variable, .. } = self;
        unavailable(format!(
            "{what} is unavailable: {cause}. {cure}, or set {variable} to its file or folder"
        ))
    }

    /// An error that says why each file that was found will not do, or else where none was.
    pub(super) fn none_fits(&self, reasons: &[String]) -> Error {
        if !reasons.is_empty() {
            return self.error(&reasons.join("; "));
        }
        let names: Vec<_> = self.names().iter().map(|name| name.text()).collect();
        let names = names.join(" or ");
        self.error(&match self.named() {
            Some(path) if path.is_dir() => {
                format!("{} names {}, which has no {names}", self.variable, path.display())
            }
            Some(path) => format!("{} names {}, which is no file", self.variable, path.display()),
            None => {
                let variables = self.root_variables.iter().map(|name| format!("${name}"));
                let places: Vec<_> = iter::once("the system's library folders".to_owned())
                    .chain(variables)
                    .chain(self.roots.iter().map(|root| (*root).to_owned()))
                    .chain((!self.packages.is_empty()).then(|| "Python's packages".to_owned()))
                    .collect();
                format!("there is no {names} in {}", places.join(", "))
            }
        })
    }

    fn named(&self) -> Option<PathBuf> {
        let path = PathBuf::from(variable(self.variable)?);
        Some(std::path::absolute(&path).unwrap_or(path))
    }

    /// The version in the name of `file`, or 0, if that is one of this library's names.
    fn major(&self, file: &Path) -> Option<u32> {
        self.names().iter().find_map(|name| name.major(file))
    }

    fn files_in_order(&self) -> impl Iterator<Item = (PathBuf, u32)> + '_ {
        let files_in =
            |folder: PathBuf| self.names().iter().flat_map(move |it| it.matches_in(&folder));
        let files: Box<dyn Iterator<Item = PathBuf>> = match self.named() {
            Some(file) if file.is_file() => Box::new(iter::once(file)),
            Some(folder) => Box::new(files_in(folder)),
            None => Box::new(self.folders().flat_map(files_in)),
        };
        // Most names are links, several to one file, and some have no version where the file has.
        let mut seen = HashSet::new();
        files.filter_map(move |file| {
            let real = file.canonicalize().ok().filter(|real| real.is_file())?;
            let major = self.major(&file).max(self.major(&real)).unwrap_or(0);
            seen.insert(real).then_some((file, major))
        })
    }

    fn folders(&self) -> impl Iterator<Item = PathBuf> + '_ {
        let ours = |file: &PathBuf| self.major(file).is_some();
        let beside = move |file: &PathBuf| {
            ours(file) || self.neighbours.iter().any(|name| is_named(file, name))
        };
        let parent = |file: PathBuf| file.parent().map(Path::to_owned);
        let libraries = |root: PathBuf| {
            let inner: Vec<_> =
                self.inner_roots.iter().flat_map(|it| it.matches_in(&root)).collect();
            let roots = iter::once(root).chain(inner);
            roots.flat_map(|root| LIBRARY_FOLDERS.iter().map(move |sub| root.join(sub)))
        };
        let packages = |site: PathBuf| self.packages.iter().map(move |sub| site.join(sub));

        let in_use = loaded_files().filter(beside).filter_map(parent);
        let named = self.root_variables.iter().filter_map(|name| variable(name)).map(PathBuf::from);
        let system =
            lazily(|| variable_list(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" }))
                .chain(lazily(|| env::current_exe().ok()).filter_map(parent))
                .chain(lazily(cached_files).filter(ours).filter_map(parent));
        let usual = self.roots.iter().filter(|root| Path::new(root).is_absolute());
        let usual = usual.filter_map(|root| root.rsplit_once('/'));
        let usual = usual.flat_map(|(parent, name)| Pattern::new(name).matches_in(parent.as_ref()));
        let python = (!self.packages.is_empty()).then(|| lazily(site_packages).flat_map(packages));
        in_use
            .chain(named.flat_map(libraries))
            .chain(system)
            .chain(usual.flat_map(libraries))
            .chain(python.into_iter().flatten())
    }
}

fn is_named(file: &Path, start: &str) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The items of `make()`, which is called only when the first is needed.
fn lazily<I: IntoIterator>(make: impl FnOnce() -> I) -> impl Iterator<Item = I::Item> {
    iter::once_with(make).flatten()
}

/// An empty entry would mean the working directory, which is no place to load code from.
fn variable_list(name: &str) -> Vec<PathBuf> {
    let list = env::var_os(name).unwrap_or_default();
    let entries = env::split_paths(&list);
    entries.filter_map(|entry| std::path::absolute(entry).ok()).collect()
}

/// The absolute paths in a file of Linux's whose records end in `separator`.
fn paths_in(file: &str, separator: u8) -> Vec<PathBuf> {
    let bytes = if cfg!(target_os = "linux") { fs::read(file).ok() } else { None };
    let path = |record: &[u8]| {
        let start = record.iter().position(|&byte| byte == b'/')?;
        str::from_utf8(&record[start..]).ok().map(PathBuf::from)
    };
    let mut paths: Vec<_> =
        bytes.unwrap_or_default().split(|&byte| byte == separator).filter_map(path).collect();
    paths.dedup();
    paths
}

fn loaded_files() -> impl Iterator<Item = PathBuf> {
    paths_in("/proc/self/maps", b'\n').into_iter()
}

fn cached_files() -> Vec<PathBuf> {
    paths_in("/etc/ld.so.cache", 0)
}

/// The package folders of the Python that runs this process, and of those that the user could run.
fn site_packages() -> impl Iterator<Item = PathBuf> {
    let mut running: Vec<_> = loaded_files()
        .filter_map(|file| {
            let is_site =
                |folder: &&Path| PACKAGE_FOLDERS.iter().any(|name| folder.ends_with(name));
            file.ancestors().find(is_site).map(Path::to_owned)
        })
        .collect();
    running.dedup();
    let on_path = variable_list("PATH")
        .into_iter()
        .filter_map(|bin| if cfg!(windows) { Some(bin) } else { bin.parent().map(Path::to_owned) });
    let named = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable).map(PathBuf::from);
    let prefixes =
        named.chain(variable("HOME").map(|home| Path::new(&home).join(".local"))).chain(on_path);
    running.into_iter().chain(variable_list("PYTHONPATH")).chain(prefixes.flat_map(sites_under))
}

const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];

fn sites_under(prefix: PathBuf) -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![prefix.join("Lib/site-packages")];
    }
    let entries = fs::read_dir(prefix.join("lib")).into_iter().flatten().flatten();
    let pythons = entries.map(|entry| entry.path()).filter(|path| is_named(path, "python3"));
    let mut sites: Vec<_> =
        pythons.flat_map(|python| PACKAGE_FOLDERS.map(|name| python.join(name))).collect();
    sites.retain(|site| site.is_dir());
    sites.sort();
    sites
}
