//! Shows `sim64` exposing a kernel that assumes 32 lanes, with no AMD card at hand.
#![allow(unsafe_code)] // Launches C++ kernels.

#[macro_use]
mod common;

use anywarp::{kernel::Program, prelude::*};

const KERNELS: [&str; 2] = ["assumes_32_lanes", "any_width"];
const BLOCKS: u32 = 40;
const THREADS: u32 = 256;

fn main() -> anywarp::Result<()> {
    let source = Program::new("warp_width.cu", include_str!("kernels/warp_width.cu"));
    let program = KERNELS.into_iter().fold(source, Program::kernel);
    let host_items: Vec<u32> = (0..BLOCKS * THREADS).map(|i| i * i / 1009).collect();
    let expected = host_items.iter().filter(|&item| item % 2 == 1).count() as u32;
    println!("{expected} of the items are odd");

    for device in [Device::from_env()?, Device::open("sim32")?, Device::open("sim64")?] {
        let (module, items) = (program.compile(&device)?, device.upload(&host_items)?);
        let lanes = device.info().warp_size();
        println!("on {device}, with {lanes} lanes:");
        for name in KERNELS {
            let (kernel, mut count) = (module.kernel(name)?, device.upload(&[0u32])?);
            // SAFETY: the arguments have the kernel's types, and there is an item for each thread.
            unsafe { kernel.launch(BLOCKS, THREADS).arg(&items).arg(&mut count).run()? };
            let count = count.to_vec()?[0];
            let is_right = count == expected;
            println!("  {name} counts {count}: {}", if is_right { "right" } else { "WRONG" });
            assert_eq!(is_right, lanes == 32 || name == "any_width");
        }
    }
    Ok(())
}
