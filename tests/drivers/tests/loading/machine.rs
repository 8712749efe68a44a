//! Stubs of the vendors' libraries, and a probe that sees no others.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

/// What a vendor's stubs are made from.
pub struct Stubs {
    pub backend: &'static str,
    /// For the driver and for the compiler: its variable, file and bindings.
    pub driver: [&'static str; 3],
    pub compiler: [&'static str; 3],
    /// The calls that report the version, count devices, allocate and free.
    calls: [&'static str; 4],
    /// A current version and one that is too old, as the driver encodes them, and the latter in words.
    pub versions: (u32, u32, &'static str),
    /// What else a driver needs for a device to open. `CHIP` in the environment sets its target,
    /// and device 1 has the most memory and is integrated.
    more: &'static str,
    /// The device's target without `CHIP`.
    pub target: &'static str,
}

pub const CUDA: Stubs = Stubs {
    backend: "cuda",
    driver: [
        "ANYWARP_CUDA_DRIVER",
        "libcuda.so.1",
        include_str!("../../../../backend-cuda/src/sys/driver.rs"),
    ],
    compiler: [
        "ANYWARP_NVRTC",
        "libnvrtc.so.12",
        include_str!("../../../../backend-cuda/src/sys/compiler.rs"),
    ],
    calls: ["cuDriverGetVersion", "cuDeviceGetCount", "cuMemAlloc_v2", "cuMemFree_v2"],
    versions: (12020, 11080, "11.8"),
    more: r#"
        int cuDeviceGet(int* device, int ordinal) { *device = ordinal; return 0; }
        int cuDeviceTotalMem_v2(long* bytes, int device) { *bytes = 1L << 30 + device; return 0; }
        int cuDeviceGetAttribute(int* value, int which, int device) {
          const int chip = getenv("CHIP") ? atoi(getenv("CHIP") + 3) : 90;
          *value = which == 75 ? chip / 10 : which == 76 ? chip % 10 : which == 18 ? device : 8;
          return 0;
        }"#,
    target: "sm_90",
};

pub const HIP: Stubs = Stubs {
    backend: "hip",
    driver: [
        "ANYWARP_HIP_RUNTIME",
        "libamdhip64.so.6",
        include_str!("../../../../backend-hip/src/sys/driver.rs"),
    ],
    compiler: [
        "ANYWARP_HIPRTC",
        "libhiprtc.so.6",
        include_str!("../../../../backend-hip/src/sys/compiler.rs"),
    ],
    calls: ["hipRuntimeGetVersion", "hipGetDeviceCount", "hipMalloc", "hipFree"],
    versions: (60342134, 50221153, "5.2"),
    more: r#"
        int hipDeviceTotalMem(long* bytes, int device) { *bytes = 1L << 30 + device; return 0; }
        int hipGetDevicePropertiesR0600(char* all) {
          strcpy(all + 1160, getenv("CHIP") ? getenv("CHIP") : "gfx942:xnack-");
          return 0;
        }
        int hipDeviceGetAttribute(int* value, int which, int device) {
          *value = which == 16 ? device : 8;
          return 0;
        }"#,
    target: "gfx942",
};

/// A folder that is the only place where a probe looks for libraries.
pub struct Machine(pub TempDir, Stubs);

impl Machine {
    pub fn new(stubs: Stubs) -> Self {
        Self(TempDir::new().unwrap(), stubs)
    }

    /// Builds `file` from `source`. Each other call in `bindings`, bar `missing`, returns zero.
    pub fn library(&self, file: &str, bindings: &str, source: &str, missing: &str) -> PathBuf {
        let bound = bindings.split("b\"").skip(1).filter_map(|rest| rest.split('\\').next());
        let rest: String = bound
            .filter(|name| *name != missing && !source.contains(&format!(" {name}(")))
            .map(|name| format!("long {name}() {{ return 0; }}\n"))
            .collect();
        let (text, library) = (self.0.path().join("stub.cpp"), self.0.path().join(file));
        fs::create_dir_all(library.parent().unwrap()).unwrap();
        let includes = "#include <stdlib.h>\n#include <string.h>\n#include <unistd.h>";
        fs::write(&text, format!("{includes}\nextern \"C\" {{\n{source}\n{rest}}}")).unwrap();
        let mut build = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
        let status = build.args(["-shared", "-fPIC", "-o"]).args([&library, &text]).status();
        assert!(status.expect("these tests need a C++ compiler: set CXX").success());
        library
    }

    /// A driver with two devices and little memory, which is slow to free and to shut down, and
    /// crashes after that.
    pub fn driver(&self, version: u32, devices: u32, missing: &str) -> PathBuf {
        self.driver_with(version, devices, missing, "")
    }

    /// A working driver in which `source` defines some more of the calls.
    pub fn driver_that(&self, source: &str) -> PathBuf {
        self.driver_with(self.1.versions.0, 2, "", source)
    }

    fn driver_with(&self, version: u32, devices: u32, missing: &str, source: &str) -> PathBuf {
        let Stubs {
            driver: [_, file, bindings], calls: [get, count, allocate, free], more, ..
        } = self.1;
        let source = format!(
            "static volatile bool gone;
             static struct Exit {{ ~Exit() {{ usleep(10000); gone = true; usleep(30000); }} }} last;
             int {get}(int* version) {{ *version = {version}; return 0; }}
             int {count}(int* count) {{ *count = {devices}; return 0; }}
             int {allocate}(long* at, long bytes) {{ *at = 256; return bytes > 1000 ? 2 : 0; }}
             int {free}() {{ usleep(30000); if (gone) abort(); return 0; }}
             {more} {source}"
        );
        self.library(file, bindings, &source, missing)
    }

    pub fn working_driver(&self) -> PathBuf {
        self.driver_that("")
    }

    /// A compiler in `file` that knows `targets`. NVRTC's image is the
    /// kind of code and the target that it was asked for.
    pub fn compiler(&self, file: &str, targets: &[&str]) -> PathBuf {
        let (bindings, count) = (self.1.compiler[2], targets.len());
        if self.1.backend == "hip" {
            let names: String =
                targets.iter().map(|it| format!("\"amdgcn-amd-amdhsa--{it}\",")).collect();
            let comgr = format!(
                "static const char* names[] = {{{names}}};
                 int amd_comgr_get_isa_count(long* count) {{ *count = {count}; return 0; }}
                 int amd_comgr_get_isa_name(long i, const char** name) {{ *name = names[i]; return 0; }}"
            );
            let beside = Path::new(file).with_file_name("libamd_comgr.so.3");
            self.library(beside.to_str().unwrap(), "", &comgr, "");
            return self.library(file, bindings, "", "");
        }
        let numbers = targets.join(",").replace("sm_", "");
        let source = format!(
            r#"static int known[] = {{{numbers}}};
               static char target[32];
               int nvrtcGetNumSupportedArchs(int* count) {{ *count = {count}; return 0; }}
               int nvrtcGetSupportedArchs(int* out) {{ memcpy(out, known, sizeof known); return 0; }}
               int nvrtcCompileProgram(void*, int count, const char** options) {{
                 while (count--) if (strstr(options[count], "--gpu-arch")) strcpy(target, options[count] + 19);
                 return 0;
               }}
               int nvrtcGetCUBINSize(void*, long* bytes) {{ *bytes = 6 + strlen(target); return 0; }}
               int nvrtcGetCUBIN(void*, char* out) {{ strcat(strcpy(out, "cubin "), target); return 0; }}
               int nvrtcGetPTXSize(void*, long* bytes) {{ *bytes = 4 + strlen(target); return 0; }}
               int nvrtcGetPTX(void*, char* out) {{ strcat(strcpy(out, "PTX "), target); return 0; }}"#
        );
        self.library(file, bindings, &source, "")
    }

    pub fn command(&self, step: &[&str]) -> Command {
        let mut probe = Command::new(env!("CARGO_BIN_EXE_probe"));
        probe.arg(self.1.backend).args(step).env_clear();
        for variable in [CUDA, HIP].into_iter().flat_map(|it| [it.driver[0], it.compiler[0]]) {
            probe.env(variable, self.0.path());
        }
        probe
    }

    #[track_caller]
    pub fn expect(&self, step: &[&str], phrases: &[&str]) {
        expect(&mut self.command(step), phrases);
    }
}

#[track_caller]
pub fn expect(probe: &mut Command, phrases: &[&str]) {
    let output = probe.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let said = String::from_utf8_lossy(&output.stdout);
    for phrase in phrases {
        assert!(said.contains(phrase), "no {phrase:?} in: {said}");
    }
}
