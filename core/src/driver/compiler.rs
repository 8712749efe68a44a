//! The `Compiler` trait on NVRTC or hipRTC.
#![allow(unsafe_code)] // Calls the compiler.

use std::{
    env,
    ffi::{CString, c_char},
    io,
    panic::resume_unwind,
    path::{Path, PathBuf},
    ptr, thread,
};

use super::{
    api::{Handle, Rtc, Status, text},
    loader::Library,
};
use crate::{Compiled, Compiler, Error, ErrorKind, Header, Result, Unit, invalid, runnable_on};

/// A compiler recurses over templates, and the caller's stack may be small.
const STACK_BYTES: usize = 32 << 20;

/// An installed compiler that has been loaded.
pub struct RuntimeCompiler<R> {
    rtc: R,
    file: PathBuf,
    identity: String,
    targets: Vec<String>,
    /// Whether its code goes straight to a driver, which can finish portable code for any chip.
    has_driver: bool,
}

impl<R: Rtc> RuntimeCompiler<R> {
    /// The first that makes machine code which runs on `target`.
    pub fn for_target(target: &str) -> Result<Self> {
        Self::choose(target, u32::MAX, false)
    }

    /// Like `for_target`, among major versions up to `newest`. Failing that, the first whose
    /// portable code the device's driver can translate.
    pub(super) fn for_device(target: &str, newest: u32) -> Result<Self> {
        Self::choose(target, newest, true)
    }

    fn choose(target: &str, newest: u32, has_driver: bool) -> Result<Self> {
        let (mut reasons, mut portable) = (Vec::new(), None);
        for (file, major) in R::SEARCH.files() {
            match Self::load(file, major, newest).map(|it| Self { has_driver, ..it }) {
                Err(reason) => reasons.push(reason),
                Ok(compiler) if compiler.machine_target(target).is_some() => return Ok(compiler),
                Ok(compiler) => {
                    reasons.push(compiler.why_not(target));
                    portable = portable.or(compiler.output_for(target).map(|_| compiler));
                }
            }
        }
        portable.ok_or_else(|| R::SEARCH.none_fits(&reasons))
    }

    /// The compiler in `file`, whose name shows the version `major`, or why it will not do.
    fn load(file: PathBuf, major: u32, newest: u32) -> Result<Self, String> {
        let (name, oldest) = (file.display(), R::SEARCH.oldest);
        if major > newest {
            return Err(format!(
                "{name} is version {major}, and this device and driver need version {newest} or older"
            ));
        }
        if (1..oldest).contains(&major) {
            return Err(format!(
                "{name} is version {major}, and {oldest} is the oldest that works"
            ));
        }
        let identity = identity::<R>(&file).map_err(|error| format!("{name}: {error}"))?;
        // SAFETY: a library of this name is the vendor's, or the user has vouched for it.
        let (targets, rtc) = unsafe {
            let rtc = Library::new(&file).and_then(|library| R::bind(library));
            rtc.map(|rtc| (rtc.targets(), rtc)).map_err(|cause| cause.to_string())?
        };
        Ok(Self { rtc, file, identity, targets, has_driver: false })
    }

    /// What it compiles for, for a device of `target`.
    fn output_for(&self, target: &str) -> Option<String> {
        let portable = || R::portable_target(target, &self.targets).filter(|_| self.has_driver);
        self.machine_target(target).or_else(|| portable().map(str::to_owned))
    }

    fn machine_target(&self, target: &str) -> Option<String> {
        runnable_on(target).into_iter().find(|it| self.targets.contains(it))
    }

    fn why_not(&self, target: &str) -> String {
        let (file, targets) = (self.file.display(), self.targets.join(", "));
        format!("{file} does not know the target `{target}`, only {targets}")
    }
}

/// Not every package has the full version in the file's name, so the size is included.
fn identity<R: Rtc>(file: &Path) -> io::Result<String> {
    let real = file.canonicalize()?;
    let (name, bytes) = (real.file_name().unwrap_or_default().display(), real.metadata()?.len());
    let mut identity =
        format!("{} ({name}, {bytes} bytes) {}", R::SEARCH.what, R::OPTIONS.join(" "));
    identity.extend(R::MENDS.iter().map(|fault| format!(" mending {fault}")));
    for name in R::VARIABLES {
        identity.extend(env::var_os(name).map(|value| format!(" {name}={value:?}")));
    }
    Ok(identity)
}

// SAFETY: the image is the vendor's compiler's, checked to have no initialiser, and the identity
// names that file and its options.
unsafe impl<R: Rtc> Compiler for RuntimeCompiler<R> {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        // hipRTC crashes the process on a target that it does not know.
        let target =
            &self.output_for(target).ok_or_else(|| R::SEARCH.error(&self.why_not(target)))?;
        let is_portable = !self.targets.contains(target);
        let options = (R::OPTIONS.iter().map(|option| (*option).to_owned()))
            .chain([format!("{}{target}", R::TARGET_OPTION)])
            .chain(unit.defines.iter().map(|define| format!("-D{define}")));
        let options = c_strings(options)?;
        let compile = |unit: &Unit<'_>| {
            Program::new(&self.rtc, unit)?.build(unit, &options, target, is_portable)
        };
        let probe = |source: &str| {
            Ok(compile(&Unit { source, headers: &[], instantiate: &[], ..*unit })?.image)
        };
        let build = || {
            let mut compiled = compile(unit)?;
            R::mend(&mut compiled.image, target, &probe)?;
            Ok(compiled)
        };
        thread::scope(|scope| {
            match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, build) {
                Ok(worker) => worker.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => build(),
            }
        })
    }
}

struct Program<'a, R: Rtc> {
    rtc: &'a R,
    handle: Handle,
}

impl<'a, R: Rtc> Program<'a, R> {
    fn new(rtc: &'a R, unit: &Unit<'_>) -> Result<Self> {
        let main = c_strings([unit.source, unit.name])?;
        // hipRTC refuses an empty header.
        let text = |header: &Header<'_>| {
            if header.text.is_empty() { "\n" } else { header.text }.to_owned()
        };
        let texts = c_strings(unit.headers.iter().map(text))?;
        let names = c_strings(unit.headers.iter().map(|header| header.name))?;
        let mut program = Self { rtc, handle: 0 };
        let (mut texts, mut names) = (pointers(&texts), pointers(&names));
        // SAFETY: the strings outlive the call, which copies them.
        let status =
            unsafe { rtc.create(&mut program.handle, &main[0], &main[1], &mut texts, &mut names) };
        program.check(status)?;
        Ok(program)
    }

    fn build(
        &self,
        unit: &Unit<'_>,
        options: &[CString],
        target: &str,
        is_portable: bool,
    ) -> Result<Compiled> {
        let (rtc, handle) = (self.rtc, self.handle);
        let names = c_strings(unit.instantiate)?;
        for name in &names {
            // SAFETY: the program is live, and not yet compiled.
            self.check(unsafe { rtc.instantiate(handle, name) })?;
        }
        // SAFETY: the options outlive the call.
        let status = unsafe { rtc.compile(handle, &mut pointers(options)) };
        if status != 0 {
            let log = self.read(R::log_size, R::log).unwrap_or_default();
            let log = String::from_utf8_lossy(&log);
            let (what, name, cause) = (R::SEARCH.what, unit.name, self.describe(status));
            let log = log.trim_end_matches(['\0', '\n']);
            let message = format!("{what} cannot compile {name} for {target} ({cause}):\n{log}");
            return Err(Error::new(ErrorKind::Compile, message));
        }
        let symbol = |name: &CString| {
            let mut symbol = ptr::null();
            // SAFETY: the name was given before the compile, and the program owns the answer.
            unsafe {
                self.check(rtc.symbol(handle, name, &mut symbol))?;
                Ok(text(symbol).unwrap_or_default())
            }
        };
        let symbols = names.iter().map(symbol).collect::<Result<_>>()?;
        let image = match is_portable {
            true => self.read(R::portable_size, R::portable)?,
            false => self.read(R::image_size, R::image)?,
        };
        if R::runs_at_load(&image) {
            let message = format!(
                "{} does not compile for {target}: dynamic initialisation is not supported. Mark no \
                 function to run at loading",
                unit.name
            );
            return Err(Error::new(ErrorKind::Compile, message));
        }
        Ok(Compiled { image, symbols })
    }

    fn read(
        &self,
        size: unsafe fn(&R, Handle, &mut usize) -> Status,
        contents: unsafe fn(&R, Handle, *mut c_char) -> Status,
    ) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the program is live.
        self.check(unsafe { size(self.rtc, self.handle, &mut length) })?;
        let mut bytes = vec![0u8; length + 1];
        // SAFETY: there is room for what was announced, and for a zero that may not have counted.
        self.check(unsafe { contents(self.rtc, self.handle, bytes.as_mut_ptr().cast()) })?;
        bytes.truncate(length);
        Ok(bytes)
    }

    fn check(&self, status: Status) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        let message = format!("{} failed: {}", R::SEARCH.what, self.describe(status));
        Err(Error::new(ErrorKind::Compile, message))
    }

    fn describe(&self, status: Status) -> String {
        // SAFETY: the status is this compiler's own.
        unsafe { self.rtc.explain(status) }.unwrap_or_else(|| format!("error {status}"))
    }
}

impl<R: Rtc> Drop for Program<'_, R> {
    fn drop(&mut self) {
        if self.handle != 0 {
            // SAFETY: the program is ours, and nothing borrows from it.
            unsafe { self.rtc.destroy(&mut self.handle) };
        }
    }
}

fn c_strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Vec<CString>> {
    let refuse = |_| invalid("C++ text cannot contain a zero byte");
    texts.into_iter().map(|text| CString::new(text.as_ref()).map_err(refuse)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}
