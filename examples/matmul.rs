//! Multiplies two integer matrices with a templated kernel on a 2-D grid.
#![allow(unsafe_code)] // Launches a C++ kernel.

#[macro_use]
mod common;

use anywarp::{kernel::Program, prelude::*};

const TILE: u32 = 16;

fn main() -> anywarp::Result<()> {
    let device = Device::from_env()?;
    let [m, n, k]: [u32; 3] = [123, 77, 201];
    println!("multiplying {m} by {n} with {n} by {k} on {device}");

    let program = Program::new("matmul.cu", include_str!("kernels/matmul.cu"));
    let kernel = program.compile_kernel(&device, &format!("matmul<int, {TILE}>"))?;
    let host_a: Vec<i32> = (0..m * n).map(|i| (i * 7 % 23) as i32 - 11).collect();
    let host_b: Vec<i32> = (0..n * k).map(|i| (i * 5 % 19) as i32 - 9).collect();
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    let mut c = device.filled((m * k) as usize, 0i32)?;

    let launch = kernel.launch([k.div_ceil(TILE), m.div_ceil(TILE)], [TILE, TILE]);
    // SAFETY: the arguments have the kernel's types, and the matrices have those sizes.
    unsafe { launch.arg(&a).arg(&b).arg(&mut c).arg(m).arg(n).arg(k).run()? };

    let term = |row, i, column| host_a[(row * n + i) as usize] * host_b[(i * k + column) as usize];
    let expected: Vec<i32> =
        (0..m * k).map(|at| (0..n).map(|i| term(at / k, i, at % k)).sum()).collect();
    assert!(c.to_vec()? == expected, "the kernel and the host disagree");
    println!("all {} entries agree with the host's", m * k);
    Ok(())
}
