//! The library's headers: those that `build.rs` embedded, and a developer's replacements.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use anywarp_compile::{Library, LibraryHeader, MAX_FILE_BYTES};
use anywarp_core::Result;

use super::files;

struct Embedded {
    path: &'static str,
    text: &'static str,
    digest: u128,
    includes: &'static [&'static str],
}

static EMBEDDED: &[Embedded] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// The embedded headers, behind any of the same name in `overrides`.
#[derive(Default)]
pub(super) struct Headers {
    pub overrides: Vec<PathBuf>,
}

impl Library for Headers {
    fn find(&self, name: &str, paths: &[String]) -> Result<Option<LibraryHeader>> {
        for path in self.overrides.iter().map(|folder| folder.join(name)) {
            match read_text(&path) {
                Ok(text) => return Ok(Some(LibraryHeader::from_text(text))),
                Err(_) if !path.is_file() => {}
                Err(error) => return Err(files::error("read", &path, &error)),
            }
        }
        let at = |path: &String| EMBEDDED.binary_search_by_key(&path.as_str(), |it| it.path).ok();
        Ok(paths.iter().find_map(at).map(|index| {
            let Embedded { text, digest, includes, .. } = EMBEDDED[index];
            LibraryHeader { text: text.into(), digest, includes: Some(includes) }
        }))
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    String::from_utf8(files::read(&File::open(path)?, MAX_FILE_BYTES)?).map_err(io::Error::other)
}
