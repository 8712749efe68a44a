//! The `Compiler` trait on NVRTC or hipRTC.
#![allow(unsafe_code)] // Calls the compiler.

use std::{
    ffi::{CString, c_char},
    panic::resume_unwind,
    path::PathBuf,
    ptr,
    sync::OnceLock,
    thread,
};

use super::{
    api::{Handle, Rtc, Status, text},
    loader::Library,
};
use crate::{Compiled, Compiler, Error, ErrorKind, Header, Result, Unit};

/// A compiler recurses over templates, and the caller's stack may be small.
const STACK_BYTES: usize = 32 << 20;

/// A compiler that has been found. It is loaded only when something has to be compiled: that takes
/// tens of milliseconds and 100 MB, which a program with all its kernels at hand never pays.
pub struct RuntimeCompiler<R> {
    file: PathBuf,
    identity: String,
    loaded: OnceLock<Result<R>>,
}

impl<R: Rtc> RuntimeCompiler<R> {
    /// Finds one of major version `newest` or older.
    pub fn find(newest: u32) -> Result<Self> {
        let file = R::SEARCH.find(newest)?;
        let unreadable = |error| R::SEARCH.error(&format!("{}: {error}", file.display()));
        let real = file.canonicalize().map_err(unreadable)?;
        // Some packages keep the full version in the file's name. For the rest, size tells.
        let identity = format!(
            "{} ({}, {} bytes) {}",
            R::SEARCH.what,
            real.file_name().unwrap_or_default().display(),
            real.metadata().map_err(unreadable)?.len(),
            R::OPTIONS.join(" ")
        );
        Ok(Self { file, identity, loaded: OnceLock::new() })
    }

    fn load(&self) -> Result<&R> {
        // SAFETY: a library of this name is the vendor's, or the user has vouched for it.
        let load = || unsafe { R::bind(Library::new(&self.file)?) };
        let loaded = self.loaded.get_or_init(load).as_ref();
        loaded.map_err(|cause| R::SEARCH.error(&cause.to_string()))
    }
}

// SAFETY: the image is the vendor's compiler's, checked to have no initialiser, and the identity
// names that file and its options.
unsafe impl<R: Rtc> Compiler for RuntimeCompiler<R> {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn compile(&self, unit: &Unit<'_>, target: &str) -> Result<Compiled> {
        let rtc = self.load()?;
        // hipRTC crashes the process on a target that it does not know.
        // SAFETY: only reads a list.
        let targets = unsafe { rtc.targets() };
        if !targets.iter().any(|known| known == target) {
            let (file, targets) = (self.file.display(), targets.join(", "));
            return Err(R::SEARCH
                .error(&format!("{file} does not know the target `{target}`, only {targets}")));
        }
        let options = (R::OPTIONS.iter().map(|option| (*option).to_owned()))
            .chain([format!("{}{target}", R::TARGET_OPTION)])
            .chain(unit.defines.iter().map(|define| format!("-D{define}")));
        let options = c_strings(options)?;
        let build = || Program::new(rtc, unit)?.build(unit, &options, target);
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

    fn build(&self, unit: &Unit<'_>, options: &[CString], target: &str) -> Result<Compiled> {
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
        let image = self.read(R::image_size, R::image)?;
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
    let refuse = |_| Error::new(ErrorKind::InvalidArgument, "C++ text cannot contain a zero byte");
    texts.into_iter().map(|text| CString::new(text.as_ref()).map_err(refuse)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}
