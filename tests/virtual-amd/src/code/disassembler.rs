//! LLVM's disassembler. Working from its text lets one interpreter serve both encodings.

// Calls LLVM's C interface.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::null;
use std::sync::{LazyLock, Mutex};

use libloading::Library;

use crate::chip::CHIP;
use crate::fatal;

const LLVM: &str = "libLLVM.so.22.1";

type Opaque = *const c_void;
type Create =
    unsafe extern "C" fn(*const c_char, *const c_char, Opaque, c_int, Opaque, Opaque) -> usize;
type Print = unsafe extern "C" fn(usize, *const u8, u64, u64, *mut u8, usize) -> usize;

struct Disassembler {
    context: usize,
    print: Print,
    _library: Library,
}

static DISASSEMBLER: LazyLock<Mutex<Disassembler>> = LazyLock::new(|| {
    Mutex::new(open().unwrap_or_else(|error| fatal(format!("{error}: run `.ci/install clang`"))))
});

fn open() -> Result<Disassembler, libloading::Error> {
    let chip = CString::new(CHIP.name()).unwrap();
    // SAFETY: the signatures are those in llvm-c/Target.h and llvm-c/Disassembler.h.
    unsafe {
        let library = Library::new(LLVM)?;
        for part in ["TargetInfo", "TargetMC", "Disassembler"] {
            let name = format!("LLVMInitializeAMDGPU{part}");
            library.get::<unsafe extern "C" fn()>(name.as_bytes())?();
        }
        let create = library.get::<Create>(b"LLVMCreateDisasmCPU")?;
        let context =
            create(c"amdgcn-amd-amdhsa".as_ptr(), chip.as_ptr(), null(), 0, null(), null());
        assert_ne!(context, 0, "{LLVM} has no disassembler for {chip:?}");
        let print = *library.get(b"LLVMDisasmInstruction")?;
        Ok(Disassembler { context, print, _library: library })
    }
}

/// The text and the size of the instruction that `code` starts with.
pub fn disassemble(code: &[u8]) -> Option<(String, usize)> {
    let llvm = DISASSEMBLER.lock().unwrap();
    let mut text = [0; 256];
    // SAFETY: the lock makes the context ours, and each buffer goes with its length.
    let len = unsafe {
        (llvm.print)(llvm.context, code.as_ptr(), code.len() as _, 0, text.as_mut_ptr(), text.len())
    };
    let text = CStr::from_bytes_until_nul(&text).ok()?.to_str().ok()?;
    (len != 0).then(|| (text.trim().to_owned(), len))
}
