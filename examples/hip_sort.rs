//! A HIP application sorts its own memory, on its own stream, through anywarp.
//!
//!     cargo run --example hip_sort
//!     tests/virtual-amd/run gfx942 cargo run --example hip_sort
#![allow(unsafe_code)] // Calls HIP, as such an application would.

#[macro_use]
mod common;

use std::{error::Error, ffi::c_void, ptr};

use anywarp::{interop::BorrowedMut, prelude::*};
use libloading::Library;

type Handle = *mut c_void;

/// `hipMemcpyDefault`: the pointers tell the direction.
const ANY_DIRECTION: u32 = 4;

/// Calls a function of the HIP runtime, and returns from the caller if it fails.
macro_rules! call {
    ($hip:ident.$name:ident($($argument:expr => $Type:ty),*)) => {{
        let name = stringify!($name);
        match $hip.get::<unsafe extern "C" fn($($Type),*) -> u32>(name.as_bytes())?($($argument),*) {
            0 => {}
            status => return Err(format!("{name} failed with error {status}").into()),
        }
    }};
}

fn main() -> Result<(), Box<dyn Error>> {
    let device = Device::open("hip")?;
    let mut keys: Vec<u32> = (0..20_000u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    let (len, bytes) = (keys.len(), size_of_val(&keys[..]));
    let mut expected = keys.clone();
    expected.sort();

    // SAFETY: each call has its header's signature. The memory is used on one stream only, and
    // both outlive anywarp's handles to them.
    unsafe {
        let hip = Library::new("libamdhip64.so.7").or_else(|_| Library::new("libamdhip64.so.6"))?;
        let (mut memory, mut raw, host) =
            (ptr::null_mut(), ptr::null_mut(), keys.as_mut_ptr().cast());
        call!(hip.hipMalloc(&mut memory => *mut Handle, bytes => usize));
        call!(hip.hipStreamCreate(&mut raw => *mut Handle));
        call!(hip.hipMemcpyAsync(
            memory => Handle, host => Handle, bytes => usize, ANY_DIRECTION => u32, raw => Handle
        ));

        let stream = Stream::from_raw(&device, raw, || ())?;
        BorrowedMut::from_raw_parts(&stream, memory.cast::<u32>(), len)?.sort()?;
        drop(stream);

        call!(hip.hipMemcpyAsync(
            host => Handle, memory => Handle, bytes => usize, ANY_DIRECTION => u32, raw => Handle
        ));
        call!(hip.hipStreamSynchronize(raw => Handle));
        call!(hip.hipStreamDestroy(raw => Handle));
        call!(hip.hipFree(memory => Handle));
    }
    assert!(keys == expected, "the keys are not sorted");
    println!("sorted {len} keys from hipMalloc on the application's stream, on {device}");
    Ok(())
}
