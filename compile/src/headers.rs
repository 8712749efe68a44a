//! The library's headers, read from its source tree.

use std::{collections::BTreeMap, fs, io, path::Path};

use crate::{Library, LibraryHeader};

pub const FOLDERS: [&str; 4] = ["kernels", "kernels-cu", "kernels-hip", "kernels-sim"];

/// The text of each header, by its path from the package's root, with forward slashes.
pub type Headers = BTreeMap<String, String>;

impl Library for Headers {
    fn find(&self, _: &str, paths: &[String]) -> anywarp_core::Result<Option<LibraryHeader>> {
        Ok(paths.iter().find_map(|path| self.get(path)).cloned().map(LibraryHeader::from_text))
    }
}

pub fn read_all(root: &Path) -> Result<Headers, String> {
    let mut headers = Headers::new();
    for folder in FOLDERS {
        read_folder(root, folder, &mut headers)
            .map_err(|error| format!("cannot read the headers in {folder}: {error}"))?;
    }
    Ok(headers)
}

fn read_folder(root: &Path, folder: &str, headers: &mut Headers) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = format!("{folder}/{name}");
        if entry.path().is_dir() {
            read_folder(root, &path, headers)?;
        } else if [".h", ".cuh", ".hpp"].iter().any(|it| name.ends_with(it))
            && !name.starts_with('.')
        {
            // A checkout with Windows line ends must give the same keys as any other.
            headers.insert(path, fs::read_to_string(entry.path())?.replace("\r\n", "\n"));
        }
    }
    Ok(())
}
