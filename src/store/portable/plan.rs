//! From a request and a target to all that a compiler will see, and the key that stands for it.

use std::{borrow::Cow, collections::BTreeMap};

use anywarp_core::{Compiled, Compiler, Error, ErrorKind, Header, Result, Unit};

use super::{LIBRARY, binary::Writer, request::Request, target, text};

/// One of the library's headers.
pub struct LibraryHeader {
    pub text: Cow<'static, str>,
    pub digest: u128,
    pub includes: Vec<String>,
}

impl LibraryHeader {
    pub fn from_text(text: String) -> Self {
        let includes = text::includes(&text).map(str::to_owned).collect();
        Self { digest: text::digest(text.as_bytes()), includes, text: text.into() }
    }
}

/// Where the library's headers come from.
pub trait Library {
    /// The header included as `name`, which is at the first of `paths` that exists.
    fn find(&self, name: &str, paths: &[String]) -> Result<Option<LibraryHeader>>;
}

/// A request made ready for one target.
pub struct Plan<'a> {
    pub request: &'a Request,
    pub target: &'a str,
    /// A digest of everything but the compiler that decides the code.
    pub key: u128,
    defines: Vec<String>,
    headers: BTreeMap<String, LibraryHeader>,
}

impl<'a> Plan<'a> {
    pub fn new(
        request: &'a Request,
        target: &'a str,
        more_defines: &[String],
        library: &dyn Library,
    ) -> Result<Self> {
        let headers = reachable_headers(request, target, library)?;
        let defines = [&request.defines, more_defines].concat();

        let mut all = Writer::default();
        all.texts([LIBRARY, target, &request.name, &request.source]);
        all.texts(request.headers.iter().flat_map(|(name, text)| [name, text]));
        all.texts(&defines);
        all.texts(&request.instantiate);
        for (name, header) in &headers {
            all.bytes(name.as_bytes());
            all.digest(header.digest);
        }
        Ok(Self { request, target, key: text::digest(&all.finish()), defines, headers })
    }

    /// A digest of everything that decides what `compiler` makes of this.
    pub fn key_with(&self, compiler: &dyn Compiler) -> u128 {
        text::digest(&[&self.key.to_le_bytes(), compiler.identity().as_bytes()].concat())
    }

    pub fn compile(&self, compiler: &dyn Compiler) -> Result<Compiled> {
        let Request { name, source, headers, instantiate, .. } = self.request;
        let own = headers.iter().map(|(name, text)| Header { name, text });
        let library = self.headers.iter().map(|(name, header)| Header { name, text: &header.text });
        let headers: Vec<_> = own.chain(library).collect();
        let unit = Unit { name, source, headers: &headers, defines: &self.defines, instantiate };
        compiler.compile(&unit, self.target).map_err(|error| {
            let (request, target) = (self.request, self.target);
            Error::new(error.kind(), format!("cannot compile {request} for {target}: {error}"))
        })
    }
}

/// The library's headers that `request` includes, directly or not. A name that is nobody's is left
/// to the compiler, which may know it.
fn reachable_headers(
    request: &Request,
    target: &str,
    library: &dyn Library,
) -> Result<BTreeMap<String, LibraryHeader>> {
    let backend = target::backend_of(target)?;
    let is_own = |name: &str| request.headers.iter().any(|(own, _)| own == name);
    let own_texts = request.headers.iter().map(|(_, text)| text).chain([&request.source]);
    let mut wanted: Vec<String> = own_texts
        .flat_map(|text| text::includes(text))
        .filter(|name| !is_own(name))
        .map(str::to_owned)
        .collect();

    let mut headers = BTreeMap::new();
    while let Some(name) = wanted.pop() {
        if headers.contains_key(&name) {
            continue;
        }
        let Some(header) = library.find(&name, &target::header_paths(backend, &name))? else {
            continue;
        };
        if let Some(clash) = header.includes.iter().find(|included| is_own(included)) {
            let message = format!(
                "the header \"{clash}\" of {} hides anywarp's own, which \"{name}\" includes: \
                 give it another name",
                request.name
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        wanted.extend(header.includes.iter().cloned());
        headers.insert(name, header);
    }
    Ok(headers)
}
