//! `probe cuda|hip STEP` tries one step in a fresh process, since a backend loads its libraries
//! once, and prints what came of it.
#![allow(unsafe_code)] // Frees through the backend.

use std::{cell::RefCell, env, fs, sync::Arc};

use anywarp_core::{Address, Backend, Memory, Result};
use anywarp_driver_tests::{CUDA, HIP, Vendor};

struct Buffer(Arc<dyn Backend>, Address);

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: allocated below, and never used.
        unsafe { self.0.free(Memory::Device, self.1, 1) };
    }
}

thread_local!(static KEPT: RefCell<Option<Buffer>> = const { RefCell::new(None) });

/// Returns from `main` with one buffer in a thread-local, and a thread that keeps freeing others.
fn exit_with_buffers(backend: Arc<dyn Backend>) -> Result<String> {
    let buffer = || Ok(Buffer(backend.clone(), backend.allocate(Memory::Device, 1)?));
    KEPT.set(Some(buffer()?));
    let many: Vec<_> = (0..100).map(|_| buffer()).collect::<Result<_>>()?;
    std::thread::spawn(move || drop(many));
    // The thread's frees are then out of step with the one that comes at the exit.
    std::thread::sleep(std::time::Duration::from_millis(5));
    Ok("leaving".to_owned())
}

fn run(vendor: &Vendor, step: &[&str]) -> Result<String> {
    Ok(match step {
        ["open", ordinal] => {
            let backend = (vendor.open)(ordinal.parse().expect("a device's number"))?;
            format!("{:?}", backend.properties())
        }
        ["allocate"] => format!("{}", (vendor.open)(0)?.allocate(Memory::Device, 1 << 40)?),
        ["exit"] => exit_with_buffers((vendor.open)(0)?.into())?,
        ["device-compiler"] => (vendor.open)(0)?.compiler()?.identity().to_owned(),
        ["identity"] => {
            let identity = (vendor.compiler)()?.identity();
            let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
            format!("{identity}, mapped: {}", maps.contains("rtc.so"))
        }
        ["compile", target] => {
            let compiled = vendor.compile((vendor.compiler)()?, target, "", &[])?;
            format!("{} bytes", compiled.image.len())
        }
        _ => panic!("unknown step {step:?}"),
    })
}

fn main() {
    let args: Vec<_> = env::args().skip(1).collect();
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    let vendor = if args[0] == HIP.name { HIP } else { CUDA };
    match run(&vendor, &args[1..]) {
        Ok(text) => println!("Ok: {text}"),
        Err(error) => println!("{error:?}"),
    }
}
