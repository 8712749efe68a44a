//! `probe cuda|hip STEP` tries one step in a fresh process, since a backend loads its libraries
//! once, and prints what came of it.
#![allow(unsafe_code)] // Calls the backend, whose driver is a stub that touches no memory.

use std::{cell::RefCell, env, sync::Arc};

use anywarp_core::{Address, Arg, Backend, Launch, Memory, RawKernel, RawStream, Result};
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
        ["best"] => {
            let device = anywarp::Device::from_env()?;
            format!("{device} after {:?}", device.passed_over())
        }
        ["identity", target] => (vendor.compiler)(target)?.identity().to_owned(),
        ["compile"] => {
            let gpu = (vendor.open)(0)?;
            let (compiler, target) = (gpu.compiler()?, &gpu.properties().target);
            let image = vendor.compile(compiler, target, "", &[])?.image;
            format!("{} from {}", String::from_utf8_lossy(&image), compiler.identity())
        }
        ["event"] => {
            let gpu = (vendor.open)(0)?;
            let event = gpu.create_event(true)?;
            // SAFETY: the event is live.
            let answers =
                unsafe { (gpu.is_done(event)?, gpu.wait(event)?, gpu.elapsed(event, event)?) };
            format!("{answers:?}")
        }
        ["absent-kernel"] => {
            let gpu = (vendor.open)(0)?;
            // SAFETY: the stub reads no image.
            format!("{:?}", unsafe { gpu.load(b"image")? }.kernel("absent")?)
        }
        ["launch-in-capture"] => {
            let (gpu, stream) = ((vendor.open)(0)?, RawStream(8));
            let shape = Launch { grid: [1; 3], block: [1; 3], shared_bytes: 0 };
            // SAFETY: the stub follows no handle.
            unsafe {
                gpu.begin_capture(stream)?;
                gpu.launch(stream, RawKernel(8), &shape, &[Arg::new(&0)])?;
            }
            "launched".to_owned()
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
