//! Makes the files that a program reaches in its include folders into headers of its own.
//!
//! From then on the request holds all of its text, as keys and recordings need. No path of this
//! machine is in it, so a bundle serves wherever the folders are.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use anywarp_core::{Error, ErrorKind, Result, invalid};

use super::{
    directives::{Mention, Purpose, Spelling, replace},
    is_plain,
    macros::Macros,
    normal, stand_ins,
};
use crate::{Request, recording::MAX_BYTES};

/// Adds each file that `request` reaches in `folders` to its headers, and makes its includes name
/// them. `defines` are all of its macros.
pub fn add_from_folders(
    request: &mut Request,
    defines: &[String],
    folders: &[PathBuf],
) -> Result<()> {
    if let Some(folder) = folders.iter().find(|folder| !folder.is_dir()) {
        let (name, folder) = (&request.name, folder.display());
        return Err(invalid(format!("the include folder {folder} of {name} is no folder")));
    }
    if folders.is_empty() {
        return Ok(());
    }
    let given = request.headers.len();
    let main = (String::new(), request.source.clone());
    let files = request.headers.iter().cloned().chain([main]);
    let files = files.map(|(name, text)| Text { name, text, folder: None }).collect();
    let mut reader = Reader { folders, given, files, names: HashMap::new() };
    // A file that one round finds may define a macro by which another names a file.
    let rewritten = loop {
        let files = reader.files.clone();
        let directives = Macros::directives(defines);
        let macros = Macros::of(files.iter().map(|file| &*file.text).chain([&*directives]));
        let (mut rewritten, mut is_computed) = (Vec::new(), false);
        while let Some(file) = reader.files.get(rewritten.len()).cloned() {
            let text = replace(&file.text, |mention| {
                is_computed |= Spelling::of(&mention.name).is_none();
                reader.follow(&file, mention, &macros)
            })?;
            rewritten.push((file.name.clone(), text.unwrap_or(file.text)));
        }
        if !is_computed || rewritten.len() == files.len() {
            break rewritten;
        }
    };
    request.headers = rewritten;
    request.source = request.headers.remove(given).1;
    Ok(())
}

#[derive(Clone)]
struct Text {
    name: String,
    text: String,
    /// Where it was read from.
    folder: Option<PathBuf>,
}

struct Reader<'a> {
    folders: &'a [PathBuf],
    /// How many of `files` the program gave as headers. Its source comes next.
    given: usize,
    files: Vec<Text>,
    /// The name of each file that has been read, by its real path.
    names: HashMap<PathBuf, String>,
}

impl Reader<'_> {
    /// Reads what `mention` names, and returns the text that replaces it, unless it can stay.
    fn follow(
        &mut self,
        from: &Text,
        mention: &Mention<'_>,
        macros: &Macros<'_>,
    ) -> Result<Option<String>> {
        let spellings = macros.spellings_of(mention);
        for spelling in spellings.iter().filter(|_| mention.purpose != Purpose::Unsupported) {
            let Some(name) = self.find(from, spelling)? else { continue };
            if spellings.len() == 1 {
                let is_test = mention.purpose == Purpose::Test;
                return Ok(Some(if is_test { "1".into() } else { format!("#include <{name}>") }));
            }
            // Only the compiler knows which name it is, so each must lead to its file.
            if is_plain(&spelling.name) && !self.is_taken(&spelling.name) {
                let text = format!("#include <{name}>\n");
                self.files.push(Text { name: spelling.name.clone(), text, folder: None });
            }
        }
        Ok(None)
    }

    /// The name of the file that `spelling` means in `from`, if that is one on the disk.
    fn find(&mut self, from: &Text, spelling: &Spelling) -> Result<Option<String>> {
        let Spelling { name, is_quoted } = spelling;
        let here = from.name.rsplit_once('/').filter(|_| *is_quoted).map_or("", |(it, _)| it);
        let is_given = |folder| {
            let given = &self.files[..self.given];
            normal(folder, name).is_some_and(|name| given.iter().any(|file| file.name == name))
        };
        // A toolkit's headers are for its own compiler, but "math.h" may well be the project's.
        let stand_in =
            if *is_quoted { stand_ins::find_vendors(name) } else { stand_ins::find(name) };
        let relative = name.replace('\\', "/");
        if stand_in.is_some() || is_given(here) || is_given("") || Path::new(&relative).has_root() {
            return Ok(None);
        }
        let beside = from.folder.iter().filter(|_| *is_quoted).map(|folder| (folder, here));
        let mut places = beside.chain(self.folders.iter().map(|folder| (folder, "")));
        match places.find(|(folder, _)| folder.join(&relative).is_file()) {
            Some((folder, within)) => {
                self.add(&folder.join(&relative), within, &relative).map(Some)
            }
            None => Ok(None),
        }
    }

    /// Adds the file at `path`, which was reached as `relative` from the folder named `within`.
    fn add(&mut self, path: &Path, within: &str, relative: &str) -> Result<String> {
        let refuse =
            |cause| Error::new(ErrorKind::File, format!("cannot read {}: {cause}", path.display()));
        let real = fs::canonicalize(path).map_err(refuse)?;
        if let Some(name) = self.names.get(&real) {
            return Ok(name.clone());
        }
        let outside =
            || normal("", &relative.replace("..", ".").replace(':', "_")).unwrap_or_default();
        let mut name = normal(within, relative).unwrap_or_else(outside);
        while self.is_taken(&name) || stand_ins::find(&name).is_some() || name == "dialect.h" {
            name.insert_str(0, "other/");
        }
        let (text, folder) =
            (read_source(path).map_err(refuse)?, path.parent().map(Path::to_owned));
        self.files.push(Text { name: name.clone(), text, folder });
        self.names.insert(real, name.clone());
        Ok(name)
    }

    fn is_taken(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.name == name)
    }
}

/// The text of a file, however an editor saved it. What is not UTF-8 can only be in a comment or a
/// string, and is replaced.
fn read_source(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    if bytes.contains(&0) {
        return Err(io::Error::other("it has zero bytes, as UTF-16 does: save it as UTF-8"));
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}
