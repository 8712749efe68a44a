//! A cudarc program sorts its own buffer, on its own stream, through anywarp.
//!
//!     CUDARC_CUDA_VERSION=12000 cargo run --features cudarc --example cudarc_sort

#[macro_use]
mod common;

use anywarp::{interop::BorrowedMut, prelude::*};
use cudarc::driver::CudaContext;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::open("cuda")?;
    let mut expected: Vec<u32> = (0..1u32 << 22).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();

    let theirs = CudaContext::new(0)?.new_stream()?;
    let mut keys = theirs.clone_htod(&expected)?;

    let stream = Stream::from_cudarc(&device, &theirs)?;
    BorrowedMut::from_cudarc(&stream, &mut keys)?.sort()?;

    expected.sort();
    assert!(theirs.clone_dtoh(&keys)? == expected, "the keys are not sorted");
    println!("sorted {} of cudarc's keys on its stream, on {device}", keys.len());
    Ok(())
}
