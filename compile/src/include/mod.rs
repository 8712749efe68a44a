//! Finds every header that a request can reach, and keeps the compiler from reading any other.
//!
//! A compiler left to itself would look on the disk, and what it read there would be in no key and
//! no recording. Compilers also differ: NVRTC finds a header only by its exact name. So each name is
//! resolved here. An `#include` is rewritten to the header's own name, or to an `#error` if there is
//! no such header, which does no harm in a branch that the compiler skips.

mod directives;
mod macros;
mod stand_ins;

use std::{
    borrow::Cow,
    cell::LazyCell,
    collections::{BTreeMap, BTreeSet},
};

use anywarp_core::{BackendKind, Result, invalid};
use directives::{Mention, Purpose, Spelling, mentions};
use macros::Macros;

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
        let directive = |define: &String| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}\n")
        };
        let defines: String = defines.iter().map(directive).collect();
        let read_macros = || {
            let mut macros = Macros::default();
            let own = request.headers.iter().map(|(_, text)| text);
            own.chain([&request.source, &defines]).for_each(|text| macros.add_from(text));
            macros
        };
        let macros = LazyCell::new(read_macros);

        let mut search =
            Search { request, backend, library, files: Files::default(), unread: Vec::new() };
        let computed = |mention: &Mention<'_>| macros.spellings(&mention.name);
        search.files.source = search.rewrite("", request.source.as_str().into(), &computed)?;
        while let Some(Unread { name, text, includes }) = search.unread.pop() {
            let text = match includes {
                Some(names) => {
                    names.iter().try_for_each(|it| search.add_for(&name, it)).map(|()| text)
                }
                None => search.rewrite(&name, text, &computed),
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
    fn own(&self, name: &str) -> Option<&'a str> {
        self.request.headers.iter().find(|(own, _)| own == name).map(|(_, text)| text.as_str())
    }

    /// Adds the header `name`, the request's own before the library's. Says whether there is one.
    fn add(&mut self, name: &str) -> Result<bool> {
        let is_own = self.own(name).is_some();
        if self.files.library.contains_key(name) || is_own && self.files.headers.contains_key(name)
        {
            return Ok(true);
        }
        let (text, includes) = match self.own(name) {
            Some(text) => (text.into(), None),
            None => match self.library.find(name, &target::header_paths(self.backend, name))? {
                Some(LibraryHeader { text, digest, includes }) => {
                    self.files.library.insert(name.to_owned(), digest);
                    (text, includes)
                }
                None => return Ok(false),
            },
        };
        // An empty entry marks the header as reached until its text is rewritten.
        self.files.headers.insert(name.to_owned(), Cow::default());
        self.unread.push(Unread { name: name.to_owned(), text, includes });
        Ok(true)
    }

    /// Adds the library header `name`, which the library header `from` includes.
    fn add_for(&mut self, from: &str, name: &str) -> Result<()> {
        if self.own(name).is_some() {
            return Err(invalid(format!(
                "the header \"{name}\" of {} hides anywarp's own, which \"{from}\" includes: give \
                 it another name",
                self.request.name
            )));
        }
        self.add(name).map(drop)
    }

    /// Adds the header that `spelling` means in the file `from`, and returns its own name.
    fn resolve(&mut self, from: &str, spelling: &Spelling) -> Result<Option<String>> {
        // The library's headers name each other from the root.
        let is_relative = spelling.is_quoted && !self.files.library.contains_key(from);
        let beside = from.rsplit_once('/').filter(|_| is_relative).map(|(folder, _)| folder);
        for folder in beside.into_iter().chain([""]) {
            let Some(name) = normal(folder, &spelling.name) else { continue };
            let may_stand_in =
                folder.is_empty() && self.request.is_program() && self.own(&name).is_none();
            let stand_ins = stand_ins::candidates(&name).filter(|_| may_stand_in);
            for name in stand_ins.chain([name.clone()]) {
                if self.add(&name)? {
                    return Ok(Some(name));
                }
            }
        }
        Ok(None)
    }

    /// The text of the file `from`, in which every name of a file has been resolved.
    fn rewrite(
        &mut self,
        from: &str,
        text: Cow<'a, str>,
        computed: &Computed<'_>,
    ) -> Result<Cow<'a, str>> {
        let (mut new, mut copied) = (String::new(), 0);
        for mention in mentions(&text) {
            let literal = Spelling::of(&mention.name);
            let spellings = literal.map_or_else(|| computed(&mention), |it| Some([it].into()));
            let mut meanings = Vec::new();
            for spelling in spellings.unwrap_or_default() {
                meanings.push((self.resolve(from, &spelling)?, spelling.name));
            }
            let Some(replacement) = self.replacement(mention.purpose, &meanings) else { continue };
            // Joined lines keep the numbers of those that follow.
            let lines = "\\\n".repeat(text[mention.range.clone()].matches('\n').count());
            new.extend([&text[copied..mention.range.start], &lines, &replacement]);
            copied = mention.range.end;
        }
        Ok(if copied == 0 { text } else { (new + &text[copied..]).into() })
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
        "#error \"{name} is none of anywarp's headers, and no file is read from the disk: give its \
         text to Program::header\""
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
