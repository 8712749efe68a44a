//! Adds two vectors with a kernel of its own, and times that with events beside a loop on the host.
#![allow(unsafe_code)] // Launches a C++ kernel.

#[macro_use]
mod common;

use std::{hint::black_box, time::Instant};

use anywarp::{kernel::Program, prelude::*};

const THREADS: usize = 256;

fn main() -> anywarp::Result<()> {
    let device = Device::from_env()?;
    let count: usize = if device.backend().is_gpu() { 16_000_000 } else { 250_000 };
    println!("adding {count} pairs of floats on {device}");

    let program = Program::new("vector_add.cu", include_str!("kernels/vector_add.cu"));
    let kernel = program.compile_kernel(&device, "vector_add")?;
    let host_a: Vec<f32> = (0..count).map(|i| i as f32 * 0.5).collect();
    let host_b: Vec<f32> = (0..count).map(|i| (i % 1000) as f32).collect();
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    let mut sum = device.filled(count, 0.0f32)?;

    let mut add = || {
        let launch = kernel.launch(count.div_ceil(THREADS), THREADS);
        // SAFETY: the arguments have the kernel's types, and each vector holds `count` items.
        unsafe { launch.arg(&a).arg(&b).arg(&mut sum).arg(count as u64).run() }
    };
    add()?; // The first launch also pays for warming up.
    let start = device.default_stream().record()?;
    add()?;
    let end = device.default_stream().record()?;
    end.wait()?;
    println!("kernel:          {:.2?}", end.duration_since(&start)?);

    let mut expected = black_box(vec![1.0; count]);
    let start = Instant::now();
    for (sum, (a, b)) in expected.iter_mut().zip(host_a.iter().zip(&host_b)) {
        *sum = a + b;
    }
    println!("one host thread: {:.2?}", start.elapsed());

    assert!(sum.to_vec()? == expected, "the kernel and the host disagree");
    println!("the results agree");
    Ok(())
}
