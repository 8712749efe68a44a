//! Missing, old and incomplete libraries, played by stubs that have only the calls that we bind.
#![cfg(target_os = "linux")]

mod compilers;
mod machine;
mod refusals;

use std::{env, fs};

use machine::{CUDA, HIP, Machine, Stubs, expect};
use rstest::rstest;

#[rstest]
fn no_driver_lists_what_was_tried(#[values(CUDA, HIP)] stubs: Stubs) {
    let [variable, file, _] = stubs.driver;
    let machine = Machine::new(stubs);
    let folder = machine.0.path().to_str().unwrap();
    machine.expect(
        &["open", "0"],
        &["Unavailable", variable, file.trim_end_matches(".6"), folder, "Install"],
    );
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
#[case("int cuDriverGetVersion() { return 34; }")]
#[case("int cuDriverGetVersion(int* at) { *at = 13000; return 0; } int cuInit() { return 34; }")]
fn the_toolkits_stub_is_named_or_passed_over(#[case] source: &str) {
    let machine = Machine::new(CUDA);
    let stub = machine.library("stubs/libcuda.so.1", CUDA.driver[2], source, "");
    let (stubs, words) =
        (stub.parent().unwrap(), format!("{} is the toolkit's stub", stub.display()));
    let mut probe = machine.command(&["open", "0"]);
    expect(probe.env("ANYWARP_CUDA_DRIVER", stubs), &["Unavailable", &words]);

    probe.env_remove("ANYWARP_CUDA_DRIVER").env("LD_LIBRARY_PATH", stubs);
    if probe.output().unwrap().stdout.starts_with(b"Ok") {
        anywarp_driver_tests::skip("a stub with no driver behind it, as this machine has one");
    } else {
        expect(&mut probe, &["Unavailable", &words]);
    }
    machine.working_driver();
    let both = env::join_paths([stubs, machine.0.path()]).unwrap();
    expect(probe.env("LD_LIBRARY_PATH", both), &["Ok", "processors: 8"]);
}

#[test]
fn a_runtime_only_rocm_is_found_and_an_old_one_does_not_hide_it() {
    let machine = Machine::new(HIP);
    let mut probe = machine.command(&["compile"]);
    probe.env_remove("ANYWARP_HIP_RUNTIME").env_remove("ANYWARP_HIPRTC");
    if !String::from_utf8_lossy(&probe.output().unwrap().stdout).contains("there is no libamdhip") {
        return anywarp_driver_tests::skip("the system's own ROCm would be found first");
    }
    let root = machine.0.path();
    machine.compiler("core-7.15/lib/libhiprtc.so.7", &["gfx1250-strict"]);
    for (version, file) in [
        (50221153, "lib/libamdhip64.so.5"),
        (50221153, "core-7.9/lib/libamdhip64.so.7"),
        (71500000, "core-7.15/lib/libamdhip64.so.7"),
    ] {
        fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
        fs::rename(machine.driver(version, 1, ""), root.join(file)).unwrap();
    }
    expect(probe.env("ROCM_PATH", root).env("CHIP", "gfx1250-strict"), &["Ok", "libhiprtc.so.7"]);
}

#[rstest]
fn an_integrated_gpu_comes_last_whatever_its_memory(#[values(CUDA, HIP)] stubs: Stubs) {
    let (name, file, target) = (stubs.backend, stubs.compiler[1], stubs.target);
    let machine = Machine::new(stubs);
    machine.working_driver();
    machine.compiler(file, &[target]);
    machine.expect(&["open", "1"], &["is_integrated: true", "memory: 2147483648"]);
    machine.expect(&["best"], &[&format!("Ok: {name}:0")]);
}

#[test]
fn an_integrated_chip_is_known_where_rocm_does_not_say() {
    let machine = Machine::new(HIP);
    machine.working_driver();
    machine.expect(&["open", "0"], &["is_integrated: false"]);
    expect(machine.command(&["open", "0"]).env("CHIP", "gfx1036"), &["is_integrated: true"]);
}
