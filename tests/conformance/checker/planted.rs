//! Each fault of `planted.cu` is caught on the first seed, and its sound twin passes.

use anywarp::{
    ErrorKind, Result,
    kernel::{Module, Program},
    prelude::*,
};

use super::{BLOCKS, THREADS, each_simulator, open};
use crate::support::{assert_fails, seed};

const SOURCE: &str = include_str!("planted.cu");

/// Each kernel's name, and all that its report must say.
fn planted() -> Vec<(&'static str, Vec<String>)> {
    let lines = Vec::from_iter(SOURCE.lines());
    let mut kernels = Vec::new();
    for (i, line) in lines.iter().enumerate() {
        if let Some((name, _)) = line.strip_prefix("PLANTED(").and_then(|it| it.split_once(')')) {
            kernels.push((name, vec![lines[i - 1].strip_prefix("// ").unwrap().to_owned()]));
        } else if line.ends_with("  // here") {
            kernels.last_mut().unwrap().1.push(format!("planted.cu:{}", i + 1));
        }
    }
    assert!(kernels.len() >= 20 && kernels.iter().all(|(_, words)| words.len() > 1));
    kernels
}

fn compile(device: &Device) -> Result<Module> {
    let twins = |(name, _)| [format!("{name}<false>"), format!("{name}<true>")];
    let names = planted().into_iter().flat_map(twins);
    names.fold(Program::new("planted.cu", SOURCE), Program::kernel).compile(device)
}

fn run(device: &Device, module: &Module, kernel: &str) -> Result<()> {
    let mut words = device.upload(&Vec::from_iter(0..2048u32))?;
    let (mut zeros, mut fresh) = (device.upload(&[0u32; 2048])?, device.unfilled::<u32>(2048)?);
    let kernel = module.kernel(kernel)?;
    let launch = kernel.launch(BLOCKS, THREADS).arg(&mut words).arg(&mut zeros).arg(&mut fresh);
    // SAFETY: no kernel leaves its buffers, and the simulator runs one thread at a time.
    unsafe { launch.run()? };
    device.wait()
}

#[test]
fn each_fault_is_reported_with_its_lines() {
    each_simulator(|name| {
        let device = open(name, seed())?;
        let module = compile(&device)?;
        for (kernel, report) in planted() {
            println!("{kernel}");
            let outcome = run(&device, &module, &format!("{kernel}<false>"));
            report.iter().for_each(|words| assert_fails(outcome.clone(), ErrorKind::Device, words));
        }
        Ok(())
    });
}

#[test]
fn each_sound_twin_passes() {
    each_simulator(|name| {
        let device = open(name, seed())?;
        let (module, kernels) = (compile(&device)?, planted());
        // Each launch has a schedule of its own.
        let mut rounds = kernels.iter().cycle().take(4 * kernels.len());
        rounds.try_for_each(|(kernel, _)| run(&device, &module, &format!("{kernel}<true>")))
    });
}

#[test]
fn a_report_names_the_users_header_and_not_anywarps() {
    each_simulator(|name| {
        let device = open(name, seed())?;
        let source = "#include \"lib/put.h\"\n__global__ void mix(int* at) {\n  atomicAdd(at, 1);\n  put(at);\n}";
        let program = Program::new("src/mix.cu", source)
            .header("lib/put.h", "\n__device__ void put(int* at) { *at = 5; }");
        let mut word = device.upload(&[0])?;
        // SAFETY: the simulator stops the kernel at its race.
        unsafe { program.compile_kernel(&device, "mix")?.launch(2, 1).arg(&mut word).run()? };
        let outcome = device.wait();
        for place in ["at src/mix.cu:3", "at lib/put.h:2"] {
            assert_fails(outcome.clone(), ErrorKind::Device, place);
        }
        Ok(())
    });
}
