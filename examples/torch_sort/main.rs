//! A shared library through which Python sorts tensors in place, and gets new ones, by DLPack.
//! `check.py`, beside this file, calls it with PyTorch's.
#![allow(unsafe_code)] // A C interface.

use std::{
    ffi::{CStr, c_char, c_void},
    ptr::NonNull,
};

use anywarp::{Result, interop::Dlpack, prelude::*};

/// The stream that DLPack calls `stream`, on the device named `device`.
unsafe fn open(device: *const c_char, stream: isize) -> Result<Stream> {
    // SAFETY: the caller's promise. PyTorch never destroys a stream.
    unsafe {
        let device = Device::open(&CStr::from_ptr(device).to_string_lossy())?;
        Stream::from_dlpack_number(&device, Some(stream))
    }
}

/// Sorts a tensor of `float32` or `int64` on `stream`, without waiting. Returns 0 if it did, 1 if
/// it took the tensor and failed, and 2 if the tensor is still the caller's.
///
/// # Safety
/// `device` is a C string, and `stream` is that device's. `tensor` is a `DLManagedTensorVersioned`
/// that is ready there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sort(device: *const c_char, stream: isize, tensor: NonNull<c_void>) -> u8 {
    let tensor = Dlpack::Versioned(tensor);
    // SAFETY: the caller's promise. A tensor that is refused can be tried as another type.
    let taken = unsafe {
        open(device, stream).and_then(|stream| {
            (DeviceVec::<f32>::from_dlpack(&stream, tensor).map(|mut keys| keys.sort()))
                .or_else(|_| DeviceVec::<i64>::from_dlpack(&stream, tensor).map(|mut it| it.sort()))
        })
    };
    let (status, why) = match taken {
        Ok(Ok(())) => return 0,
        Ok(Err(why)) => (1, why),
        Err(why) => (2, why),
    };
    eprintln!("anywarp: {why}");
    status
}

/// The first `len` triangular numbers, as a `DLManagedTensorVersioned` that is ready on `stream`,
/// or null.
///
/// # Safety
/// `device` is a C string, and `stream` is that device's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn triangular(
    device: *const c_char,
    stream: isize,
    len: i64,
) -> Option<NonNull<c_void>> {
    // SAFETY: the caller's promise.
    let tensor = unsafe { open(device, stream) }.and_then(|consumer| {
        consumer.device().range(0..len).inclusive_scan(Sum).collect()?.into_dlpack(&consumer)
    });
    tensor.inspect_err(|why| eprintln!("anywarp: {why}")).ok()
}
