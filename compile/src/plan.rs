//! From a request and a target to all that a compiler will see, and the key that stands for it.

use anywarp_core::{Compiled, Compiler, Error, Header, Result, Unit};

use crate::{Files, LIBRARY, Library, Request, Writer, digest, lacking, target};

/// A request made ready for one target.
pub struct Plan<'a> {
    pub request: &'a Request,
    pub target: &'a str,
    /// A digest of everything but the compiler that decides the code.
    pub key: u128,
    defines: Vec<String>,
    files: Files<'a>,
}

impl<'a> Plan<'a> {
    /// The library's own kernels get only the tuning among `more_defines`.
    pub fn new(
        request: &'a Request,
        target: &'a str,
        more_defines: &[String],
        library: &dyn Library,
    ) -> Result<Self> {
        let more = more_defines.iter().filter(|define| request.is_program() || is_tuning(define));
        let defines: Vec<_> = request.defines.iter().chain(more).cloned().collect();
        let files = Files::new(request, &defines, target::backend_of(target)?, library)?;

        let mut all = Writer::default();
        all.texts([LIBRARY, target, &request.name, &request.source]);
        all.texts(request.headers.iter().flat_map(|(name, text)| [name, text]));
        all.texts(&defines);
        all.texts(&request.instantiate);
        for (name, &digest) in &files.library {
            all.bytes(name.as_bytes());
            all.digest(digest);
        }
        Ok(Self { request, target, key: digest(&all.finish()), defines, files })
    }

    /// A digest of everything that decides what `compiler` makes of this.
    pub fn key_with(&self, compiler: &dyn Compiler) -> u128 {
        digest(&[&self.key.to_le_bytes(), compiler.identity().as_bytes()].concat())
    }

    pub fn compile(&self, compiler: &dyn Compiler) -> Result<Compiled> {
        let (Request { name, instantiate, .. }, source) = (self.request, &self.files.source);
        let headers = self.files.headers.iter().map(|(name, text)| Header {
            name,
            text,
            is_users: !self.files.library.contains_key(name),
        });
        let headers: Vec<_> = headers.collect();
        let unit = Unit { name, source, headers: &headers, defines: &self.defines, instantiate };
        compiler.compile(&unit, self.target).map_err(|error| {
            let (request, target) = (self.request, self.target);
            let log = error.to_string();
            let notes =
                if request.is_program() { lacking::notes(&log, request) } else { String::new() };
            Error::new(error.kind(), format!("cannot compile {request} for {target}: {log}{notes}"))
        })
    }
}

/// Whether `define` is a name that starts with `AW_`, alone or with a list of numbers. Any other
/// could paste code into kernels that safe calls launch.
fn is_tuning(define: &str) -> bool {
    let is_made_of = |text: &str, allowed: fn(&u8) -> bool| {
        !text.is_empty() && text.as_bytes().iter().all(allowed)
    };
    let (name, numbers) = define.split_once('=').unwrap_or((define, "1"));
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    name.strip_prefix("AW_").is_some_and(|rest| is_made_of(rest, is_in_name))
        && numbers.split(',').all(|number| is_made_of(number.trim_matches(' '), u8::is_ascii_digit))
}
