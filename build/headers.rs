//! Finds the kernel headers and writes the table that `src/store/library.rs` includes.

use std::{collections::BTreeMap, fs, path::Path};

use crate::{
    Result,
    portable::{digest::digest, include::includes},
};

const FOLDERS: [&str; 4] = ["kernels", "kernels-cu", "kernels-hip", "kernels-sim"];

/// The text of each header, by its path from the package's root, with forward slashes.
pub type Headers = BTreeMap<String, String>;

pub fn read_all(root: &Path) -> Result<Headers> {
    let mut headers = Headers::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        read_folder(root, folder, &mut headers)
            .map_err(|error| format!("cannot read the headers in {folder}: {error}"))?;
    }
    Ok(headers)
}

fn read_folder(root: &Path, folder: &str, headers: &mut Headers) -> Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = format!("{folder}/{name}");
        if entry.path().is_dir() {
            read_folder(root, &path, headers)?;
        } else if name.ends_with(".h") && !name.starts_with('.') {
            // A checkout with Windows line ends must give the same keys as any other.
            headers.insert(path, fs::read_to_string(entry.path())?.replace("\r\n", "\n"));
        }
    }
    Ok(())
}

/// A Rust expression: a slice of `Embedded`, sorted by path.
pub fn table(headers: &Headers) -> String {
    let row = |(path, text): (&String, &String)| {
        let digest = digest(text.as_bytes());
        let includes: Vec<_> = includes(text).collect();
        format!(
            "Embedded {{ path: {path:?}, text: {text:?}, digest: {digest}, \
             includes: &{includes:?} }},\n"
        )
    };
    format!("&[\n{}]", headers.iter().map(row).collect::<String>())
}
