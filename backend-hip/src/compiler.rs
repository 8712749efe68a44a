//! hipRTC's calls.
#![allow(unsafe_code)]
// Calls the compiler.
// The unsafe methods pass their own contract on to the calls that they make.
#![allow(unsafe_op_in_unsafe_fn)]

use std::{
    ffi::{CStr, c_char},
    ptr,
};

use anywarp_core::{
    Result,
    driver::{Handle, Pattern, Rtc, Search, Status, loader::Library, out, text},
};

use crate::search;
use crate::sys::{compiler as sys, targets::Targets};

pub struct Hiprtc {
    calls: sys::Compiler,
    /// The library that compiles on hipRTC's behalf, and alone can say which targets it knows.
    comgr: Targets,
}

/// Loads the comgr that `hiprtc` will use, from beside it if it is there.
unsafe fn comgr_of(hiprtc: &Library) -> Result<Library> {
    if cfg!(windows) {
        // The toolkit's own copy is named after the release, as hipRTC is. Others have a number of
        // their own, or none.
        let name = hiprtc.path().file_name().unwrap_or_default().to_string_lossy();
        let of_release = name.replace("hiprtc", "amd_comgr");
        let names = [&of_release, "amd_comgr_3.dll", "amd_comgr_2.dll", "amd_comgr.dll"];
        return (hiprtc.neighbour(&of_release))
            .or_else(|| hiprtc.neighbour_like(Pattern::new("amd_comgr_*.dll")))
            .or_else(|| hiprtc.neighbour("amd_comgr.dll"))
            .or_else(|| names.into_iter().find_map(|name| Library::new(name).ok()))
            .map_or_else(|| Library::new("amd_comgr.dll"), Ok);
    }
    let beside = hiprtc.neighbour_like(Pattern::new("libamd_comgr.so.*"));
    let Some(beside) = beside.or_else(|| hiprtc.neighbour("libamd_comgr.so")) else {
        let older = |why| Library::new("libamd_comgr.so.2").map_err(|_| why);
        return Library::new("libamd_comgr.so.3").or_else(older);
    };
    // hipRTC loads comgr by name, and so gets the first of that name in the process: another
    // ROCm's, if the search tried one earlier. Loading by name here finds the same one.
    let name = beside.path().file_name().unwrap_or_default().to_string_lossy();
    let name: Vec<_> = name.split('.').take(3).collect();
    Ok(Library::new(name.join(".")).unwrap_or(beside))
}

// SAFETY: each method forwards to the vendor's call, through bindings made from its header.
unsafe impl Rtc for Hiprtc {
    const SEARCH: Search = search::COMPILER;
    // A bundle may go to an older ROCm than made it, and 6.0 to 6.2 load no code object after 5.
    const OPTIONS: &[&str] = &["-std=c++17", "-O3", "-ffp-contract=off", "-mcode-object-version=5"];
    const VARIABLES: &[&str] = &[
        "HIPRTC_COMPILE_OPTIONS_APPEND",
        "HIPRTC_LINK_OPTIONS_APPEND",
        "AMD_COMGR_DRIVER_OPTIONS_APPEND",
        "GPU_ENABLE_WGP_MODE",
    ];
    const TARGET_OPTION: &str = "--offload-arch=";
    const MENDS: &[&str] = &["v_cmpx"];

    unsafe fn bind(library: Library) -> Result<Self> {
        let calls = sys::Compiler::from_library(library.clone())?;
        Ok(Self { calls, comgr: Targets::from_library(comgr_of(&library)?)? })
    }
    unsafe fn targets(&self) -> Vec<String> {
        let mut count = 0;
        self.comgr.amd_comgr_get_isa_count(&mut count);
        let target = |index| {
            let mut name = ptr::null();
            self.comgr.amd_comgr_get_isa_name(index, &mut name);
            Some(text(name)?.split_once("--")?.1.to_owned())
        };
        // ROCm 6 lists the generic targets, and cannot build or load them.
        (0..count).filter_map(target).filter(|name| !name.ends_with("generic")).collect()
    }
    fn runs_at_load(image: &[u8]) -> bool {
        // The kernels in which the compiler gathers a unit's constructors and destructors.
        let mut names = image.split(|&byte| byte == 0);
        names.any(|name| matches!(name, b"amdgcn.device.init.kd" | b"amdgcn.device.fini.kd"))
    }
    fn mend(
        image: &mut [u8],
        target: &str,
        compile: &dyn Fn(&str) -> Result<Vec<u8>>,
    ) -> Result<()> {
        anywarp_core::mend_amd_image(image, target, compile)
    }
    unsafe fn explain(&self, status: Status) -> Option<String> {
        text(self.calls.hiprtcGetErrorString(status))
    }

    unsafe fn create(
        &self,
        program: &mut Handle,
        source: &CStr,
        name: &CStr,
        texts: &mut [*const c_char],
        names: &mut [*const c_char],
    ) -> Status {
        let (count, texts, names) = (texts.len() as i32, texts.as_mut_ptr(), names.as_mut_ptr());
        self.calls.hiprtcCreateProgram(
            out(program),
            source.as_ptr(),
            name.as_ptr(),
            count,
            texts,
            names,
        )
    }
    unsafe fn destroy(&self, program: &mut Handle) -> Status {
        self.calls.hiprtcDestroyProgram(out(program))
    }
    unsafe fn instantiate(&self, program: Handle, name: &CStr) -> Status {
        self.calls.hiprtcAddNameExpression(program as _, name.as_ptr())
    }
    unsafe fn compile(&self, program: Handle, options: &mut [*const c_char]) -> Status {
        self.calls.hiprtcCompileProgram(program as _, options.len() as i32, options.as_mut_ptr())
    }
    unsafe fn symbol(&self, program: Handle, name: &CStr, symbol: &mut *const c_char) -> Status {
        self.calls.hiprtcGetLoweredName(program as _, name.as_ptr(), symbol)
    }
    unsafe fn log_size(&self, program: Handle, bytes: &mut usize) -> Status {
        self.calls.hiprtcGetProgramLogSize(program as _, bytes)
    }
    unsafe fn log(&self, program: Handle, log: *mut c_char) -> Status {
        self.calls.hiprtcGetProgramLog(program as _, log)
    }
    unsafe fn image_size(&self, program: Handle, bytes: &mut usize) -> Status {
        self.calls.hiprtcGetCodeSize(program as _, bytes)
    }
    unsafe fn image(&self, program: Handle, image: *mut c_char) -> Status {
        self.calls.hiprtcGetCode(program as _, image)
    }
}
