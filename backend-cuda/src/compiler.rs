//! NVRTC's calls.
#![allow(unsafe_code)]
// Calls the compiler.
// The unsafe methods pass their own contract on to the calls that they make.
#![allow(unsafe_op_in_unsafe_fn)]

use std::ffi::{CStr, c_char};

use anywarp_core::{
    Result,
    driver::{Handle, Pattern, Rtc, Search, Status, loader::Library, out, text},
};

use crate::sys::compiler as sys;

pub struct Nvrtc {
    calls: sys::Compiler,
}

// SAFETY: each method forwards to the vendor's call, through bindings made from its header.
unsafe impl Rtc for Nvrtc {
    const SEARCH: Search = Search {
        what: "NVRTC",
        cure: "Install the CUDA toolkit, or NVRTC alone (`pip install nvidia-cuda-nvrtc` for CUDA \
               13, `nvidia-cuda-nvrtc-cu12` for 12)",
        variable: "ANYWARP_NVRTC",
        linux: &[Pattern::new("libnvrtc.so.*")],
        windows: &[Pattern::undotted("nvrtc64_*_0.dll", 1)],
        oldest: 12,
        system: &[],
        neighbours: &["libcudart.so"],
        root_variables: &["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"],
        roots: &["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"],
        inner_roots: &[],
        packages: if cfg!(windows) {
            &["nvidia/cu13/bin/x86_64", "nvidia/cuda_nvrtc/bin", "torch/lib"]
        } else {
            &["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib", "torch/lib"]
        },
    };
    // `-default-device` lets kernels call `constexpr` functions, as clang does. NVRTC has 128-bit
    // integers on Linux only. Without `--no-source-include` it seeks headers in the working folder.
    const OPTIONS: &[&str] = if cfg!(target_os = "linux") {
        &[
            "--std=c++17",
            "--fmad=false",
            "-default-device",
            "--no-source-include",
            "--device-int128",
        ]
    } else {
        &["--std=c++17", "--fmad=false", "-default-device", "--no-source-include"]
    };
    const TARGET_OPTION: &str = "--gpu-architecture=";

    unsafe fn bind(library: Library) -> Result<Self> {
        let calls = sys::Compiler::from_library(library.clone())?;
        let (mut major, mut minor) = (0, 0);
        calls.nvrtcVersion(&mut major, &mut minor);
        // NVRTC asks the system for this by name, and the system does not look beside NVRTC.
        library.neighbour(&if cfg!(windows) {
            format!("nvrtc-builtins64_{major}{minor}.dll")
        } else {
            format!("libnvrtc-builtins.so.{major}.{minor}")
        });
        Ok(Self { calls })
    }
    unsafe fn targets(&self) -> Vec<String> {
        let mut count = 0;
        self.calls.nvrtcGetNumSupportedArchs(&mut count);
        let mut numbers = vec![0; count as usize];
        self.calls.nvrtcGetSupportedArchs(numbers.as_mut_ptr());
        numbers.iter().map(|number| format!("sm_{number}")).collect()
    }
    fn portable_target(target: &str, known: &[String]) -> Option<&'static str> {
        let version = |target: &str| target.strip_prefix("sm_")?.parse::<u32>().ok();
        // Kernels compiled for sm_90 or sm_100 assume 227 KiB of shared memory, which a newer chip
        // may lack. Those compiled for sm_80 fit every later chip.
        (version(target)? > 80 && known.iter().any(|it| it == "sm_80")).then_some("compute_80")
    }
    unsafe fn explain(&self, status: Status) -> Option<String> {
        text(self.calls.nvrtcGetErrorString(status))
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
        self.calls.nvrtcCreateProgram(
            out(program),
            source.as_ptr(),
            name.as_ptr(),
            count,
            texts,
            names,
        )
    }
    unsafe fn destroy(&self, program: &mut Handle) -> Status {
        self.calls.nvrtcDestroyProgram(out(program))
    }
    unsafe fn instantiate(&self, program: Handle, name: &CStr) -> Status {
        self.calls.nvrtcAddNameExpression(program as _, name.as_ptr())
    }
    unsafe fn compile(&self, program: Handle, options: &mut [*const c_char]) -> Status {
        self.calls.nvrtcCompileProgram(program as _, options.len() as i32, options.as_mut_ptr())
    }
    unsafe fn symbol(&self, program: Handle, name: &CStr, symbol: &mut *const c_char) -> Status {
        self.calls.nvrtcGetLoweredName(program as _, name.as_ptr(), symbol)
    }
    unsafe fn log_size(&self, program: Handle, bytes: &mut usize) -> Status {
        self.calls.nvrtcGetProgramLogSize(program as _, bytes)
    }
    unsafe fn log(&self, program: Handle, log: *mut c_char) -> Status {
        self.calls.nvrtcGetProgramLog(program as _, log)
    }
    unsafe fn image_size(&self, program: Handle, bytes: &mut usize) -> Status {
        self.calls.nvrtcGetCUBINSize(program as _, bytes)
    }
    unsafe fn image(&self, program: Handle, image: *mut c_char) -> Status {
        self.calls.nvrtcGetCUBIN(program as _, image)
    }
    unsafe fn portable_size(&self, program: Handle, bytes: &mut usize) -> Status {
        self.calls.nvrtcGetPTXSize(program as _, bytes)
    }
    unsafe fn portable(&self, program: Handle, image: *mut c_char) -> Status {
        self.calls.nvrtcGetPTX(program as _, image)
    }
}
