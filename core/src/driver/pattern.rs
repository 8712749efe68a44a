//! Names of files and folders that have a version in them.

use std::{
    cmp::Reverse,
    fs,
    path::{Path, PathBuf},
};

/// A name in which `*` stands for a version: digits, and dots between them.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    text: &'static str,
    /// How many digits at the end of the version's first number are not its major version.
    minor_digits: u32,
}

impl Pattern {
    /// A name such as `libhiprtc.so.*`, or one with no `*`.
    pub const fn new(text: &'static str) -> Self {
        Self { text, minor_digits: 0 }
    }

    /// A name whose version has no dot, as in `hiprtc0715.dll`, which is 7.15.
    pub const fn undotted(text: &'static str, minor_digits: u32) -> Self {
        Self { text, minor_digits }
    }

    pub(super) fn text(self) -> &'static str {
        self.text
    }

    /// The files or folders in `folder` that match, newest first.
    pub(super) fn matches_in(self, folder: &Path) -> Vec<PathBuf> {
        let Some((before, after)) = self.text.split_once('*') else {
            return Vec::from_iter(Some(folder.join(self.text)).filter(|path| path.exists()));
        };
        let versioned = |entry: fs::DirEntry| {
            let name = entry.file_name();
            let version = name.to_str()?.strip_prefix(before)?.strip_suffix(after)?;
            let numbers = version.split('.').map(|number| number.parse().ok());
            Some((Reverse(numbers.collect::<Option<Vec<u32>>>()?), entry.path()))
        };
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut found: Vec<_> = entries.filter_map(versioned).collect();
        found.sort();
        found.into_iter().map(|(_, path)| path).collect()
    }

    /// The major version in the name of `file`, or 0 if the pattern has none. `None` unless the name
    /// starts like the pattern: the file behind a link often has a longer one.
    pub(super) fn major(self, file: &Path) -> Option<u32> {
        let name = file.file_name()?.to_str()?;
        let Some((before, _)) = self.text.split_once('*') else {
            return name.starts_with(self.text).then_some(0);
        };
        let number = name.strip_prefix(before)?.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(number.parse::<u32>().ok()? / 10u32.pow(self.minor_digits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_match_comes_first_and_knows_its_major_version() {
        let folder = tempfile::tempdir().unwrap();
        let names = "hiprtc0604.dll hiprtc0715.dll hiprtc-builtins0715.dll hiprtc0715.pdb core-7.9 \
                     core-7.10 core-10.0 core-old";
        names.split(' ').for_each(|name| fs::write(folder.path().join(name), "").unwrap());
        let found = |pattern: Pattern| {
            let describe = |file: PathBuf| {
                format!(
                    "{} is {}",
                    file.file_name().unwrap().display(),
                    pattern.major(&file).unwrap()
                )
            };
            pattern.matches_in(folder.path()).into_iter().map(describe).collect::<Vec<_>>()
        };
        assert_eq!(
            found(Pattern::undotted("hiprtc*.dll", 2)),
            ["hiprtc0715.dll is 7", "hiprtc0604.dll is 6"]
        );
        assert_eq!(
            found(Pattern::new("core-*")),
            ["core-10.0 is 10", "core-7.10 is 7", "core-7.9 is 7"]
        );
        assert_eq!(found(Pattern::new("core-old")), ["core-old is 0"]);
    }
}
