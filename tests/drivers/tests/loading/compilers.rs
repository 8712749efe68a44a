//! Which compiler is chosen, and what it is asked to make.

use std::fs;

use rstest::rstest;

use crate::machine::{CUDA, HIP, Machine, Stubs, expect};

#[rstest]
fn a_missing_or_incomplete_compiler_is_refused_by_name(#[values(CUDA, HIP)] stubs: Stubs) {
    let ([variable, file, bindings], target) = (stubs.compiler, stubs.target);
    let missing = if stubs.backend == "cuda" { "nvrtcGetCUBIN" } else { "hiprtcGetCode" };
    let machine = Machine::new(stubs);
    machine.expect(&["identity", target], &["Unavailable", variable, "has no lib", "Install"]);
    machine.library(file, bindings, "", missing);
    machine.expect(&["identity", target], &["Unavailable", missing]);
}

#[rstest]
#[case(CUDA, "libnvrtc.so.13", "is version 13, and this device and driver need version 12")]
#[case(HIP, "libhiprtc.so.7", "is version 7, and this device and driver need version 6")]
fn a_compiler_is_no_newer_than_the_driver(
    #[case] stubs: Stubs,
    #[case] newer: &str,
    #[case] refusal: &str,
) {
    let (older, target) = (stubs.compiler[1], stubs.target);
    let machine = Machine::new(stubs);
    machine.working_driver();
    machine.compiler(newer, &[target]);
    machine.expect(&["compile"], &["Unavailable", refusal]);
    machine.compiler(older, &[target]);
    machine.expect(&["compile"], &["Ok", older]);
    machine.expect(&["identity", target], &["Ok", newer]);
}

/// Whether a probe of `machine` would find an NVRTC that is none of the test's.
fn has_nvrtc(machine: &Machine) -> bool {
    let output = machine.command(&["identity", "sm_90"]).env_remove("ANYWARP_NVRTC").output();
    let has_one = output.unwrap().stdout.starts_with(b"Ok");
    if has_one {
        anywarp_driver_tests::skip("the system's own NVRTC would be found too");
    }
    has_one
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
    if has_nvrtc(&machine) {
        return;
    }
    machine.compiler(&format!("./{lib}/libnvrtc.so.12"), &["sm_90"]);
    let mut probe = machine.command(&["identity", "sm_90"]);
    probe.env_remove("ANYWARP_NVRTC").env(variable, machine.0.path().join(at));
    expect(&mut probe, &["Ok", "libnvrtc.so.12"]);
    expect(probe.env("ANYWARP_NVRTC", machine.0.path().join("bin")), &["Unavailable"]);
}

#[test]
fn a_new_chip_gets_a_compatible_target_then_another_compiler_then_ptx() {
    let machine = Machine::new(CUDA);
    if has_nvrtc(&machine) {
        return;
    }
    machine.driver(13000, 1, "");
    let toolkit = machine.compiler("toolkit/lib64/libnvrtc.so.12", &["sm_80", "sm_90", "sm_100"]);
    machine.compiler("pip/nvidia/cu13/lib/libnvrtc.so.13", &["sm_80", "sm_103", "sm_120"]);
    let on = |chip: &str, step: &[&str], phrases: &[&str]| {
        let (mut probe, root) = (machine.command(step), machine.0.path());
        probe.env("CUDA_HOME", root.join("toolkit")).env("PYTHONPATH", root.join("pip"));
        expect(probe.env_remove("ANYWARP_NVRTC").env("CHIP", chip), phrases);
    };
    on("sm_90", &["compile"], &["cubin sm_90", "so.12"]);
    on("sm_103", &["compile"], &["cubin sm_100", "so.12"]);
    on("sm_120", &["compile"], &["cubin sm_120", "so.13"]);
    on("sm_130", &["compile"], &["PTX compute_80", "so.12"]);
    // A bundle holds only machine code.
    on("", &["identity", "sm_120"], &["Ok", "so.13"]);
    on("", &["identity", "sm_130"], &["Unavailable", "so.12 does not know", "so.13 does not know"]);

    fs::write(toolkit, "not a library").unwrap();
    on("sm_80", &["compile"], &["cubin sm_80", "so.13"]);
}

/// hipRTC would crash on such a target.
#[rstest]
#[case(CUDA, "sm_75")]
#[case(HIP, "gfx950")]
fn a_gpu_that_no_compiler_knows_does_not_open(#[case] stubs: Stubs, #[case] chip: &str) {
    let (file, target) = (stubs.compiler[1], stubs.target);
    let machine = Machine::new(stubs);
    machine.working_driver();
    machine.compiler(file, &[target]);
    let reason = format!("does not know the target `{chip}`, only {target}");
    expect(machine.command(&["best"]).env("CHIP", chip), &["Ok: cpu", &reason, "Install"]);
}

#[test]
fn options_from_the_environment_are_part_of_a_compilers_identity() {
    let machine = Machine::new(HIP);
    machine.compiler(HIP.compiler[1], &[HIP.target]);
    let mut probe = machine.command(&["identity", HIP.target]);
    let phrases = ["-ffast-math", "-mcode-object-version=5"];
    expect(probe.env("HIPRTC_COMPILE_OPTIONS_APPEND", "-ffast-math"), &phrases);
}
