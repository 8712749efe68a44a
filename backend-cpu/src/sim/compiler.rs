//! The host's C++ compiler.

use std::{
    env,
    ffi::OsString,
    fmt::Write,
    fs, io,
    path::{self, Component, Path},
    process::Command,
    sync::OnceLock,
};

use anywarp_core::{Compiled, Compiler, Error, ErrorKind, Result, Unit};

use super::extern_shared;
use crate::host::Mode;

/// As under NVRTC there are no standard headers, and no library is linked: reading either takes
/// longer than compiling a kernel. The loader finds what a kernel needs of the C library.
const COMMON: &str = "-std=c++17 -shared -fPIC -pipe -w -nostdinc -nostdlib -fvisibility=hidden \
    -ffp-contract=off -fno-math-errno -fno-strict-aliasing -fno-exceptions -fno-rtti \
    -fno-threadsafe-statics -fno-stack-protector -fno-asynchronous-unwind-tables -fsigned-char";
const FAST: &str = "-O2";
const CHECKED_GCC: &str = "-O1 -DAW_SIM_CHECKED -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 \
    --param=tsan-distinguish-volatile=1";
const CHECKED_CLANG: &str = "-O1 -DAW_SIM_CHECKED -fsanitize=thread -mllvm -tsan-instrument-func-entry-exit=0 \
    -mllvm -tsan-distinguish-volatile=1";

struct HostCompiler {
    /// The program and the arguments that `CXX` gives it.
    command: Vec<OsString>,
    options: String,
    identity: String,
}

/// The compiler that `CXX` names, or else the first of the usual ones that runs.
pub(crate) fn compiler(mode: Mode) -> Result<&'static dyn Compiler> {
    static FOUND: OnceLock<Result<[HostCompiler; 2]>> = OnceLock::new();
    let both = FOUND.get_or_init(find).as_ref().map_err(Error::clone)?;
    Ok(&both[usize::from(mode.is_checked())])
}

fn find() -> Result<[HostCompiler; 2]> {
    let named = env::var_os("CXX").filter(|name| !name.to_string_lossy().trim().is_empty());
    let candidates =
        named.map_or(["c++", "g++", "clang++"].map(OsString::from).into(), |name| vec![name]);
    let mut tried = Vec::new();
    for candidate in candidates {
        match probe(&candidate) {
            Ok((command, version)) => {
                let checked = if version.contains("clang") { CHECKED_CLANG } else { CHECKED_GCC };
                return Ok([FAST, checked].map(|options| {
                    let options = format!("{COMMON} {options}");
                    let (arch, extra) = (env::consts::ARCH, &command[1..]);
                    let identity = format!("{version} for {arch} {extra:?} {options}");
                    HostCompiler { command: command.clone(), options, identity }
                }));
            }
            Err(cause) => tried.push(format!("`{}` ({cause})", candidate.display())),
        }
    }
    let message = format!(
        "running kernels on the host needs a C++ compiler, and none was found: tried {}; install \
         g++ or clang++, or name one in CXX",
        tried.join(", ")
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}

/// The command that `name` stands for, such as `ccache g++`, and its version.
fn probe(name: &OsString) -> io::Result<(Vec<OsString>, String)> {
    let mut command: Vec<OsString> = match name.to_str() {
        Some(words) if !Path::new(name).is_file() => {
            words.split_whitespace().map(Into::into).collect()
        }
        _ => vec![name.clone()],
    };
    // Compiles run in another folder.
    if Path::new(&command[0]).components().count() > 1 {
        command[0] = path::absolute(&command[0])?.into();
    }
    let output = Command::new(&command[0]).args(&command[1..]).arg("--version").output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    match text.lines().next() {
        Some(version) if output.status.success() => Ok((command, version.into())),
        _ => Err(io::Error::other("it reports no version")),
    }
}

impl Compiler for HostCompiler {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        let Some(width @ ("32" | "64")) = target.strip_prefix("sim") else {
            let message =
                format!("the host's compiler has no target `{target}`; use sim32 or sim64");
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        };
        let image = self.build(unit, width).map_err(|cause| {
            let message =
                format!("cannot run the C++ compiler in {}: {cause}", env::temp_dir().display());
            Error::new(ErrorKind::File, message)
        })??;
        Ok(Compiled {
            image,
            symbols: (0..unit.instantiate.len()).map(|i| i.to_string()).collect(),
        })
    }
}

impl HostCompiler {
    fn build(&self, unit: &Unit<'_>, width: &str) -> io::Result<Result<Vec<u8>>> {
        const MAIN: &str = "anywarp-unit.cpp";
        const IMAGE: &str = "anywarp-unit.so";
        let folder = tempfile::Builder::new().prefix("anywarp-").tempdir()?;
        let main = main_file(unit);
        let (mut uses_extern_shared, label) = (false, extern_shared::LABEL);
        for (name, text) in unit.headers.iter().map(|h| (h.name, h.text)).chain([(MAIN, &*main)]) {
            if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
                let message =
                    format!("`{name}` cannot name a header; use a relative path without `..`");
                return Ok(Err(Error::new(ErrorKind::InvalidArgument, message)));
            }
            let (path, text) = (folder.path().join(name), extern_shared::rewrite(text));
            uses_extern_shared |= text.contains(label);
            if let Some(parent) = path.parent().filter(|_| name.contains('/')) {
                fs::create_dir_all(parent)?;
            }
            fs::write(path, text.as_bytes())?;
        }

        let output = Command::new(&self.command[0])
            .args(&self.command[1..])
            .args(self.options.split_whitespace())
            .arg(format!("-DAW_SIM_WARP_SIZE={width}"))
            .args(uses_extern_shared.then_some("-DAW_SIM_EXTERN_SHARED"))
            .args(unit.defines.iter().map(|define| format!("-D{define}")))
            .args(["-I.", MAIN, "-o", IMAGE, "-lm", "-lgcc"])
            .current_dir(folder.path())
            .output()?;
        if !output.status.success() {
            let (name, log) = (unit.name, String::from_utf8_lossy(&output.stderr));
            let message =
                format!("{name} does not compile for sim{width} ({}):\n{log}", output.status);
            return Ok(Err(Error::new(ErrorKind::Compile, message.trim_end())));
        }
        fs::read(folder.path().join(IMAGE)).map(Ok)
    }
}

/// The unit's source under its own name, then an entry for each kernel to instantiate.
fn main_file(unit: &Unit<'_>) -> String {
    let mut text = format!("#line 1 {}\n{}\n\n", literal(unit.name), unit.source);
    for (i, name) in unit.instantiate.iter().enumerate() {
        let quoted = literal(name);
        let _ = writeln!(text, "#include \"target.h\"\n#line 1 \"kernel name\"");
        let _ = writeln!(text, "AW_SIM_INSTANTIATE({i}, {quoted}, {name});");
    }
    text
}

fn literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\0'..' ' => format!("\\{:03o}", c as u32),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
