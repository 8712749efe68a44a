//! Source text, and what is wanted of it.

use std::{fmt::Write, path::PathBuf};

use anywarp_compile::{Request, add_from_folders, is_plain};

use super::{Kernel, Module, variable::make_visible};
use crate::{
    Device, ErrorKind, Result,
    runtime::invalid,
    runtime::profile::{self, Phase},
    store,
};

/// C++17 source text, with the kernels to take from it.
///
/// It may use the built-in names of CUDA and HIP, and include anywarp's headers, such as
/// `"block/scan.h"`, and the usual ones of CUDA, HIP and the standard library. Give your own to
/// [`Program::header`], or their folder to [`Program::include_folder`]. Compiled code is cached on
/// disk, recorded and bundled like the library's own.
///
/// ```
/// use anywarp::{kernel::Program, prelude::*};
///
/// let source = r#"
/// #include "block/scan.h"
/// using Scan = anywarp::BlockScan<int, THREADS>;
/// __global__ void nothing() {}"#;
///
/// let program = Program::new("example.cu", source).define("THREADS=128");
/// let module = program.kernel("nothing").layout("Scan::Storage").compile(&Device::from_env()?)?;
/// assert!(module.layout("Scan::Storage")?.size() >= size_of::<i32>());
/// # Ok::<(), anywarp::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    request: Request,
    types: Vec<String>,
    folders: Vec<PathBuf>,
}

impl Program {
    /// A program of `source`, which errors call `name`.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        let request = Request { name: name.into(), source: source.into(), ..Request::default() };
        Self { request, types: Vec::new(), folders: Vec::new() }
    }

    /// Lets the source `#include` `text` as `name`. It replaces an earlier header of that name.
    pub fn header(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        let name = name.into().replace('\\', "/");
        self.request.headers.retain(|(earlier, _)| *earlier != name);
        self.request.headers.push((name, text.into()));
        self
    }

    /// Lets the source `#include` the files under `folder`, as a compiler's `-I` does. Headers given
    /// to [`Program::header`] come first, then the folders in order.
    ///
    /// Each compile reads the files that it reaches. Their text is in the cache's key and in a
    /// recording, so an edit is never missed; and a program that runs from a bundle still needs them.
    /// anywarp's stand-ins for the headers of CUDA and HIP are used even if a folder has the real ones.
    #[doc(alias = "include_dir", alias = "include_path")]
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.folders.push(folder.into());
        self
    }

    /// Defines a macro: `NAME` or `NAME=value`.
    pub fn define(mut self, definition: impl Into<String>) -> Self {
        self.request.defines.push(definition.into());
        self
    }

    /// Asks for a kernel by its C++ name, such as `add`, `blas::gemm` or `scale<float, 4>`.
    /// A template is instantiated.
    #[doc(alias = "name_expression", alias = "instantiate")]
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        push_new(&mut self.request.instantiate, name.into());
        self
    }

    /// Asks for a `__constant__` or `__device__` variable by its C++ name: see [`Module::variable`].
    pub fn variable(mut self, name: impl Into<String>) -> Self {
        push_new(&mut self.request.instantiate, format!("&{}", name.into()));
        self
    }

    /// Asks for the size and alignment that a C++ type has on the device: see [`Module::layout`].
    #[doc(alias = "sizeof", alias = "alignof")]
    pub fn layout(mut self, type_name: impl Into<String>) -> Self {
        push_new(&mut self.types, type_name.into());
        self
    }

    /// Compiles it for `device` and loads it.
    ///
    /// # Errors
    /// [`Compile`](ErrorKind::Compile), with the compiler's messages, which name the
    /// source's own file and line. Loading runs none of the program's code, so a variable outside
    /// the functions needs a constant initialiser. [`Unavailable`](ErrorKind::Unavailable) if there
    /// is no compiler. [`File`](ErrorKind::File) if a header in a folder cannot be read.
    #[anywarp_macros::call]
    pub fn compile(&self, device: &Device) -> Result<Module> {
        let context = device.context();
        self.check(&context.defines)?;
        let request = self.request(&context.defines)?;
        let compiled = profile::time(Phase::Compile, || {
            store::compiled(context.backend(), &request, &context.defines)
        });
        // One faulty source in a recording would keep all of it from being bundled.
        let is_faulty =
            compiled.as_ref().is_err_and(|error| error.kind() != ErrorKind::Unavailable);
        if store::is_recording() && !is_faulty {
            store::record(&request)?;
        }
        Module::from_program(device, compiled?, &request.instantiate, &self.types)
    }

    /// Compiles it for the sake of the one kernel `name`.
    #[anywarp_macros::call]
    pub fn compile_kernel(&self, device: &Device, name: &str) -> Result<Kernel> {
        self.clone().kernel(name).compile(device)?.kernel(name)
    }

    /// What the compiler sees: the dialect, the source from its first line, then the queries.
    fn request(&self, device_defines: &[String]) -> Result<Request> {
        let mut request = self.request.clone();
        let defines = [&request.defines, device_defines].concat();
        add_from_folders(&mut request, &defines, &self.folders)?;
        let variables = || self.request.instantiate.iter().filter_map(|it| it.strip_prefix('&'));
        for name in variables() {
            let headers = request.headers.iter_mut().map(|(_, text)| text);
            headers.chain([&mut request.source]).for_each(|text| make_visible(text, name));
        }
        let name = request.name.replace('\\', "\\\\").replace('"', "\\\"");
        let text = request.source.trim_start_matches('\u{feff}');
        let mut source = format!("{}#line 1 \"{name}\"\n{text}\n\n", Request::PROGRAM_START);
        for (i, name) in self.types.iter().enumerate() {
            let _ = writeln!(
                source,
                "#line 1 \"type name\"\n\
                 AW_EXPORT_CONSTANT({}) = {{sizeof({name}), alignof({name})}};",
                layout_symbol(i)
            );
        }
        for name in variables() {
            let _ = writeln!(
                source,
                "#line 1 \"variable name\"\n\
                 static_assert(!anywarp::is_same<decltype({name}), const decltype({name})>, \
                 \"Program::variable takes a variable that is not const\");"
            );
        }
        // Each compiler reads its file under a name of its own, which may not suit a user's.
        (request.source, request.name) = (source, file_name(&request.name));
        Ok(request)
    }

    fn check(&self, device_defines: &[String]) -> Result<()> {
        let Request { name, headers, defines, instantiate, .. } = &self.request;
        let headers = || headers.iter().map(|(name, _)| name);
        let defines = defines.iter().chain(device_defines);
        let mut lines =
            headers().chain([name]).chain(defines).chain(instantiate).chain(&self.types);
        if let Some(line) =
            lines.find(|line| line.trim().is_empty() || line.contains(['\n', '\r', '\0']))
        {
            return Err(invalid(format!(
                "{line:?} cannot name a file, macro, kernel, variable or type; give one line that is not empty"
            )));
        }
        match headers().find(|name| !is_plain(name) || *name == "dialect.h") {
            Some(name) => Err(invalid(format!(
                "a header cannot be named {name:?}; use a relative path with no `.` or `..` part, \
                 and not anywarp's \"dialect.h\""
            ))),
            None => Ok(()),
        }
    }
}

/// The constant that holds the size and alignment of the type asked for at `index`.
pub(super) fn layout_symbol(index: usize) -> String {
    format!("anywarp_layout_{index}")
}

/// The last part of `path`, in characters that every file system takes.
fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
    if name.starts_with(char::is_alphanumeric) { name } else { format!("_{name}") }
}

fn push_new(names: &mut Vec<String>, name: String) {
    if !names.contains(&name) {
        names.push(name);
    }
}
