//! Finds every header that a request can reach, and keeps the compiler from reading any other.
//!
//! A compiler left to itself would look on the disk, and what it read there would be in no key and
//! no recording. Compilers also differ: NVRTC finds a header only by its exact name. So each name is
//! resolved here. An `#include` is rewritten to the header's own name, or to an `#error` if there is
//! no such header, which does no harm in a branch that the compiler skips.

mod directives;
mod folders;
mod implied;
mod macros;
mod stand_ins;

use std::{
    borrow::Cow,
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
};

use anywarp_core::{BackendKind, Result};
use directives::{Mention, Purpose, Spelling, mentions, replace};
pub use folders::add_from_folders;
use macros::Macros;
pub use stand_ins::lists;

use crate::{Request, digest, target};

/// One of the library's headers.
pub struct LibraryHeader {
    pub text: Cow<'static, str>,
    pub digest: u128,
    /// What it includes, if it is known to name only library headers, each by its own name.
    pub includes: Option<&'static [&'static str]>,
}

impl LibraryHeader {
    pub fn from_text(text: String) -> Self {
        Self { digest: digest(text.as_bytes()), includes: None, text: text.into() }
    }
}

/// Where the library's headers come from.
pub trait Library {
    /// The header included as `name`, which is at the first of `paths` that exists.
    fn find(&self, name: &str, paths: &[String]) -> Result<Option<LibraryHeader>>;
}

/// The names that `text` includes without the help of macros.
pub fn includes(text: &str) -> impl Iterator<Item = String> {
    let includes = mentions(text).filter(|mention| mention.purpose == Purpose::Include);
    includes.filter_map(|mention| Some(Spelling::of(&mention.name)?.name))
}

/// All the text that a compiler gets.
#[derive(Default)]
pub struct Files<'a> {
    pub source: Cow<'a, str>,
    pub headers: BTreeMap<String, Cow<'a, str>>,
    /// The digest of each library header among them.
    pub library: BTreeMap<String, u128>,
}

impl<'a> Files<'a> {
    /// The files of `request`, as it is compiled with `defines` for `backend`.
    pub fn new(
        request: &'a Request,
        defines: &[String],
        backend: BackendKind,
        library: &dyn Library,
    ) -> Result<Self> {
        let defines = Macros::directives(defines);
        let own = request.headers.iter().map(|(_, text)| text);
        let texts = own.chain([&request.source, &defines]).map(String::as_str);
        let macros = LazyCell::new(|| Macros::of(texts.clone()));

        let mut search =
            Search { request, backend, library, files: Files::default(), unread: Vec::new() };
        let computed = |mention: &Mention<'_>| macros.spellings(&mention.name);
        search.files.source =
            search.rewrite(Some(""), request.source.as_str().into(), &computed)?;
        if request.is_program() {
            let names = request.instantiate.iter().map(String::as_str);
            search.imply(&implied::headers(texts.clone().chain(names)))?;
        }
        while let Some(Unread { name, own_name, text, includes }) = search.unread.pop() {
            let text = match includes {
                Some(names) => {
                    names.iter().try_for_each(|it| search.add_library(it).map(drop)).map(|()| text)
                }
                None => search.rewrite(own_name, text, &computed),
            };
            search.files.headers.insert(name, text?);
        }
        Ok(search.files)
    }
}

/// Says which names a mention that is made of macros can have.
type Computed<'f> = dyn Fn(&Mention<'_>) -> Option<BTreeSet<Spelling>> + 'f;

/// A header that has been reached, and whose own includes have not.
struct Unread<'a> {
    name: String,
    /// The name that the request has for it, unless it is the library's.
    own_name: Option<&'a str>,
    text: Cow<'a, str>,
    includes: Option<&'static [&'static str]>,
}

struct Search<'a, 'l> {
    request: &'a Request,
    backend: BackendKind,
    library: &'l dyn Library,
    files: Files<'a>,
    unread: Vec<Unread<'a>>,
}

impl<'a> Search<'a, '_> {
    fn find_library(&self, name: &str) -> Result<Option<LibraryHeader>> {
        self.library.find(name, &target::header_paths(self.backend, name))
    }

    fn add(&mut self, header: Unread<'a>) {
        // An empty entry marks the header as reached until its text is rewritten.
        self.files.headers.insert(header.name.clone(), Cow::default());
        self.unread.push(header);
    }

    /// Adds the library's header `name`, if it has one, and returns that name.
    fn add_library(&mut self, name: &str) -> Result<Option<String>> {
        if !self.files.library.contains_key(name) {
            let Some(LibraryHeader { text, digest, includes }) = self.find_library(name)? else {
                return Ok(None);
            };
            self.files.library.insert(name.to_owned(), digest);
            self.add(Unread { name: name.to_owned(), own_name: None, text, includes });
        }
        Ok(Some(name.to_owned()))
    }

    /// Adds the request's header `name`, if it has one, and returns the name that the compiler gets
    /// it under. That differs if the library has one of the same name, which it may need.
    fn add_own(&mut self, name: &str) -> Result<Option<String>> {
        let Some((own, text)) = self.request.headers.iter().find(|(own, _)| own == name) else {
            return Ok(None);
        };
        let mut name = own.clone();
        while self.find_library(&name)?.is_some() || name != *own && self.has_own(&name) {
            name.insert_str(0, "own/");
        }
        if !self.files.headers.contains_key(&name) {
            let (name, text) = (name.clone(), text.into());
            self.add(Unread { name, own_name: Some(own), text, includes: None });
        }
        Ok(Some(name))
    }

    fn has_own(&self, name: &str) -> bool {
        self.request.headers.iter().any(|(own, _)| own == name)
    }

    /// Includes these of the library's headers after the program's first line.
    fn imply(&mut self, headers: &[&str]) -> Result<()> {
        let mut lines = String::new();
        for header in headers {
            lines.extend(self.add_library(header)?.map(|name| format!("#include <{name}>\n")));
        }
        let source = self.files.source.to_mut();
        source.insert_str(source.find('\n').map_or(0, |end| end + 1), &lines);
        Ok(())
    }

    /// Adds the header that `spelling` means in the request's file `from`, or with `None` in one of
    /// the library's, which name each other from the root. Returns the name that the compiler gets.
    fn resolve(&mut self, from: Option<&str>, spelling: &Spelling) -> Result<Option<String>> {
        let beside = from.filter(|_| spelling.is_quoted).and_then(|from| from.rsplit_once('/'));
        let folders = beside.map(|(folder, _)| folder).into_iter().chain([""]);
        for name in folders.filter_map(|folder| normal(folder, &spelling.name)) {
            if from.is_some()
                && let Some(name) = self.add_own(&name)?
            {
                return Ok(Some(name));
            }
            let stand_in = stand_ins::find(&name).filter(|_| self.request.is_program());
            if let Some(name) = self.add_library(&stand_in.unwrap_or(name))? {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// The text of the file `from`, in which every name of a file has been resolved.
    fn rewrite(
        &mut self,
        from: Option<&str>,
        text: Cow<'a, str>,
        computed: &Computed<'_>,
    ) -> Result<Cow<'a, str>> {
        let new = replace(&text, |mention| {
            let literal = Spelling::of(&mention.name);
            let spellings = literal.map_or_else(|| computed(mention), |it| Some([it].into()));
            let mut meanings = Vec::new();
            for spelling in spellings.unwrap_or_default() {
                meanings.push((self.resolve(from, &spelling)?, spelling.name));
            }
            Ok(self.replacement(mention.purpose, &meanings))
        })?;
        Ok(new.map_or(text, Cow::Owned))
    }

    /// The text that replaces a mention, unless it can stay. `meanings` has each name that the
    /// mention can expand to, after the header that this name resolves to, if any.
    fn replacement(
        &mut self,
        purpose: Purpose,
        meanings: &[(Option<String>, String)],
    ) -> Option<String> {
        match (purpose, meanings) {
            (Purpose::Unsupported, _) => Some("#error \"only #include can read a file\"".into()),
            (Purpose::Test, [(found, _)]) => Some(u8::from(found.is_some()).to_string()),
            // In a macro's body the name may be a parameter. The compiler then answers.
            (Purpose::Test, _) => None,
            (Purpose::Include, []) => {
                Some("#error \"cannot tell which header this is: write its name in quotes\"".into())
            }
            (Purpose::Include, [(None, name)]) => Some(missing(name)),
            (Purpose::Include, [(Some(found), name)]) => {
                (found != name).then(|| format!("#include <{found}>"))
            }
            (Purpose::Include, _) => self.add_aliases(meanings),
        }
    }

    /// Adds a header under each name that the compiler may choose, so that it reads no disk.
    fn add_aliases(&mut self, meanings: &[(Option<String>, String)]) -> Option<String> {
        for (found, name) in meanings {
            let text = match found {
                // The other compilers get real folders, and follow `.` and `..` themselves.
                Some(found) if self.backend == BackendKind::Cuda || is_plain(name) => {
                    format!("#include <{found}>\n")
                }
                Some(_) => continue,
                None if is_plain(name) => missing(name) + "\n",
                None if normal("", name).is_some() => continue,
                None => return Some(missing(name)),
            };
            self.files.headers.entry(name.clone()).or_insert(text.into());
        }
        None
    }
}

fn missing(name: &str) -> String {
    format!(
        "#error \"anywarp has no header {name}: give its text to Program::header, or its folder to \
         Program::include_folder\""
    )
}

/// The path of `name` from the root, where it is written in `folder`. `None` if it leads outside.
fn normal(folder: &str, name: &str) -> Option<String> {
    if name.starts_with(['/', '\\']) || name.contains(':') {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    (!parts.is_empty()).then(|| parts.join("/"))
}

/// Whether `name` is a path from the root, with nothing to resolve.
pub fn is_plain(name: &str) -> bool {
    normal("", name).is_some_and(|normal| normal == name)
}
