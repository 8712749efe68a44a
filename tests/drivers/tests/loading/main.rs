//! Missing, old and incomplete libraries, played by stubs that have only the calls that we bind.
#![cfg(target_os = "linux")]

use std::{env, fs, path::PathBuf, process::Command};

use rstest::rstest;
use tempfile::TempDir;

/// What a vendor's stubs are made from.
struct Stubs {
    backend: &'static str,
    /// For the driver and for the compiler: its variable, file and bindings.
    driver: [&'static str; 3],
    compiler: [&'static str; 3],
    /// The calls that report the version, count devices, allocate and free.
    calls: [&'static str; 4],
    /// A current version and one that is too old, as the driver encodes them, and the latter in words.
    versions: (u32, u32, &'static str),
    /// What else a driver needs for a device to open.
    more: &'static str,
}

const CUDA: Stubs = Stubs {
    backend: "cuda",
    driver: [
        "ANYWARP_CUDA_DRIVER",
        "libcuda.so.1",
        include_str!("../../../backend-cuda/src/sys/driver.rs"),
    ],
    compiler: [
        "ANYWARP_NVRTC",
        "libnvrtc.so.13",
        include_str!("../../../backend-cuda/src/sys/compiler.rs"),
    ],
    calls: ["cuDriverGetVersion", "cuDeviceGetCount", "cuMemAlloc_v2", "cuMemFree_v2"],
    versions: (12020, 11080, "11.8"),
    more: "int cuDeviceGetAttribute(int* value) { *value = 8; return 0; }",
};

const HIP: Stubs = Stubs {
    backend: "hip",
    driver: [
        "ANYWARP_HIP_RUNTIME",
        "libamdhip64.so.6",
        include_str!("../../../backend-hip/src/sys/driver.rs"),
    ],
    compiler: [
        "ANYWARP_HIPRTC",
        "libhiprtc.so.7",
        include_str!("../../../backend-hip/src/sys/compiler.rs"),
    ],
    calls: ["hipRuntimeGetVersion", "hipGetDeviceCount", "hipMalloc", "hipFree"],
    versions: (60342134, 50221153, "5.2"),
    more: "int hipDeviceGetAttribute(int* value) { *value = 8; return 0; }",
};

/// A folder that is the only place where a probe looks for libraries.
struct Machine(TempDir, Stubs);

impl Machine {
    fn new(stubs: Stubs) -> Self {
        Self(TempDir::new().unwrap(), stubs)
    }

    /// Builds `file` from `source`. Each other call in `bindings`, bar `missing`, returns zero.
    fn library(&self, file: &str, bindings: &str, source: &str, missing: &str) -> PathBuf {
        let bound = bindings.split("b\"").skip(1).filter_map(|rest| rest.split('\\').next());
        let rest: String = bound
            .filter(|name| *name != missing && !source.contains(&format!(" {name}(")))
            .map(|name| format!("long {name}() {{ return 0; }}\n"))
            .collect();
        let (text, library) = (self.0.path().join("stub.cpp"), self.0.path().join(file));
        let includes = "#include <stdlib.h>\n#include <unistd.h>";
        fs::write(&text, format!("{includes}\nextern \"C\" {{\n{source}\n{rest}}}")).unwrap();
        let mut build = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
        let status = build.args(["-shared", "-fPIC", "-o"]).args([&library, &text]).status();
        assert!(status.expect("these tests need a C++ compiler: set CXX").success());
        library
    }

    /// A driver with two devices and little memory, which is slow to free and to shut down, and
    /// crashes after that.
    fn driver(&self, version: u32, devices: u32, missing: &str) -> PathBuf {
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
             {more}"
        );
        self.library(file, bindings, &source, missing)
    }

    fn working_driver(&self) -> PathBuf {
        self.driver(self.1.versions.0, 2, "")
    }

    fn command(&self, step: &[&str]) -> Command {
        let mut probe = Command::new(env!("CARGO_BIN_EXE_probe"));
        probe.arg(self.1.backend).args(step).env_clear();
        probe.env(self.1.driver[0], self.0.path()).env(self.1.compiler[0], self.0.path());
        probe
    }

    #[track_caller]
    fn expect(&self, step: &[&str], phrases: &[&str]) {
        expect(&mut self.command(step), phrases);
    }
}

#[track_caller]
fn expect(probe: &mut Command, phrases: &[&str]) {
    let output = probe.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let said = String::from_utf8_lossy(&output.stdout);
    for phrase in phrases {
        assert!(said.contains(phrase), "no {phrase:?} in: {said}");
    }
}

#[rstest]
fn no_driver_lists_what_was_tried(#[values(CUDA, HIP)] stubs: Stubs) {
    let [variable, file, _] = stubs.driver;
    let machine = Machine::new(stubs);
    let folder = machine.0.path().to_str().unwrap();
    machine.expect(&["open", "0"], &["Unavailable", variable, file, folder, "Install"]);
    let absent = machine.0.path().join("absent");
    expect(machine.command(&["open", "0"]).env(variable, absent), &["absent, which is no file"]);
    fs::write(machine.0.path().join(file), "not a library").unwrap();
    machine.expect(&["open", "0"], &["Unavailable", "cannot load", file]);
}

#[rstest]
fn a_driver_with_only_our_calls_works(#[values(CUDA, HIP)] stubs: Stubs) {
    let (variable, name) = (stubs.driver[0], stubs.backend);
    let machine = Machine::new(stubs);
    let file = machine.working_driver();
    machine.expect(&["open", "1"], &["Ok", "ordinal: 1", "processors: 8"]);
    expect(machine.command(&["open", "0"]).env(variable, file), &["Ok"]);
    let mut by_system = machine.command(&["open", "0"]);
    expect(by_system.env_remove(variable).env("LD_LIBRARY_PATH", machine.0.path()), &["Ok"]);

    let valid = format!("no device {name}:2; this machine has {name}:0 to {name}:1");
    machine.expect(&["open", "2"], &["Unavailable", &valid]);
    machine.expect(&["open", "4294967295"], &["no device"]);
    machine.expect(&["allocate"], &["OutOfMemory", "1099511627776 bytes", "Drop some buffers"]);
    machine.expect(&["exit"], &["Ok: leaving"]);
}

#[rstest]
fn an_unfit_driver_is_refused_by_name(#[values(CUDA, HIP)] stubs: Stubs) {
    let (current, old, in_words) = stubs.versions;
    let missing = if stubs.backend == "cuda" { "cuGraphLaunch" } else { "hipGraphLaunch" };
    let machine = Machine::new(stubs);
    machine.driver(current, 1, missing);
    machine.expect(&["open", "0"], &["Unavailable", missing, "Install"]);
    machine.driver(old, 1, missing);
    machine.expect(&["open", "0"], &["Unavailable", &format!("is version {in_words}"), "Install"]);
    machine.driver(current, 0, "");
    machine.expect(&["open", "0"], &["Unavailable", "finds no device", "_VISIBLE_DEVICES"]);
}

#[rstest]
fn a_compiler_is_found_without_being_loaded(#[values(CUDA, HIP)] stubs: Stubs) {
    let [variable, file, bindings] = stubs.compiler;
    let missing = if stubs.backend == "cuda" { "nvrtcGetCUBIN" } else { "hiprtcGetCode" };
    let machine = Machine::new(stubs);
    machine.expect(&["identity"], &["Unavailable", variable, file, "Install"]);
    machine.library(file, bindings, "", missing);
    machine.expect(&["identity"], &["Ok", file, "mapped: false"]);
    machine.expect(&["compile", "any"], &["Unavailable", missing]);
}

#[rstest]
#[case(CUDA, "libnvrtc.so.12", "is version 13, and this device and driver need version 12")]
#[case(HIP, "libhiprtc.so.6", "is version 7, and this device and driver need version 6")]
fn a_compiler_is_no_newer_than_the_driver(
    #[case] stubs: Stubs,
    #[case] older: &str,
    #[case] refusal: &str,
) {
    let newer = stubs.compiler[1];
    let machine = Machine::new(stubs);
    machine.working_driver();
    fs::write(machine.0.path().join(newer), "").unwrap();
    machine.expect(&["device-compiler"], &["Unavailable", refusal]);
    fs::write(machine.0.path().join(older), "").unwrap();
    machine.expect(&["device-compiler"], &["Ok", older]);
    machine.expect(&["identity"], &["Ok", newer]);
}

#[rstest]
#[case("CUDA_HOME", "", "lib64")]
#[case("CUDA_PATH", "", "lib")]
#[case("CONDA_PREFIX", "", "lib")]
#[case("LD_LIBRARY_PATH", "", "")]
#[case("VIRTUAL_ENV", "", "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib")]
#[case("HOME", "", ".local/lib/python3.9/site-packages/nvidia/cu13/lib")]
#[case("PATH", "bin", "lib/python3/dist-packages/torch/lib")]
fn nvrtc_is_found_where_users_have_it(#[case] variable: &str, #[case] at: &str, #[case] lib: &str) {
    let machine = Machine::new(CUDA);
    let mut probe = machine.command(&["identity"]);
    if probe.env_remove("ANYWARP_NVRTC").output().unwrap().stdout.starts_with(b"Ok") {
        return anywarp_driver_tests::skip("the system's own NVRTC would be found first");
    }
    let folder = machine.0.path().join(lib);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("libnvrtc.so.12"), "12345").unwrap();
    expect(probe.env(variable, machine.0.path().join(at)), &["libnvrtc.so.12, 5 bytes"]);
    expect(probe.env("ANYWARP_NVRTC", machine.0.path().join("bin")), &["Unavailable"]);
}

#[test]
fn hiprtc_never_sees_a_target_that_would_crash_it() {
    let machine = Machine::new(HIP);
    let [_, file, bindings] = HIP.compiler;
    machine.library(file, bindings, "int hiprtcCompileProgram() { abort(); }", "");
    let comgr = "int amd_comgr_get_isa_count(long* count) { *count = 1; return 0; }
        int amd_comgr_get_isa_name(long, const char** name) {
          *name = \"amdgcn-amd-amdhsa--gfx90a\"; return 0; }";
    machine.library("libamd_comgr.so.3", "", comgr, "");
    machine.expect(&["compile", "gfx950"], &["Unavailable", "`gfx950`, only gfx90a", "Install"]);
}
