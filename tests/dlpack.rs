//! DLPack tensors, on `cpu` or on the device that `ANYWARP_BACKEND` names.
#![allow(unsafe_code)] // Each test owns the tensors that it passes.
#![allow(clippy::undocumented_unsafe_blocks)]

use std::{ptr::NonNull, sync::mpsc, time::Duration};

use anywarp::{
    BackendKind, Result,
    interop::{Borrowed, Dlpack},
    prelude::*,
};
use dlpark::{
    DlpackFlags,
    ffi::{DLDataTypeCode, DLDeviceType, DLManagedTensorVersioned as Managed},
};
use rstest::rstest;

fn device() -> Result<Device> {
    Device::open(std::env::var("ANYWARP_BACKEND").as_deref().unwrap_or("cpu"))
}

/// The items 0 to 11, and a copy of their tensor that has no deleter, to be altered.
fn twelve(device: &Device) -> Result<Managed> {
    let items: Vec<u32> = (0..12).collect();
    let exported = device.upload(&items)?.into_dlpack(device.default_stream())?;
    Ok(Managed { deleter: None, ..unsafe { exported.cast().read() } })
}

fn versioned(tensor: &mut Managed) -> Dlpack {
    Dlpack::Versioned(NonNull::from(tensor).cast())
}

#[test]
fn both_layouts_make_a_round_trip_in_place() -> Result<()> {
    let device = device()?;
    let stream = device.create_stream()?;
    for items in [&[1.5f32, -2.0][..], &[]] {
        let x = device.upload(items)?;
        let start = x.as_slice().lease(&stream)?.as_ptr();
        let x =
            unsafe { DeviceVec::from_dlpack(&stream, Dlpack::Versioned(x.into_dlpack(&stream)?))? };
        let legacy = Dlpack::Legacy(DeviceVec::<f32>::into_legacy_dlpack(x, &stream)?);
        let x = unsafe { DeviceVec::<f32>::from_dlpack(&stream, legacy)? };
        assert_eq!(x.to_vec()?, items);
        assert!(items.is_empty() || x.as_slice().lease(&stream)?.as_ptr() == start);
    }
    Ok(())
}

#[test]
fn an_export_describes_itself_and_its_deleter_frees_it() -> Result<()> {
    let device = unsafe { anywarp::OpenOptions::new().open_wrapped("cpu", |backend| backend)? };
    let exported = device.upload(&[true; 5])?.into_dlpack(device.default_stream())?;
    let Managed { version, deleter, dl_tensor: tensor, .. } = unsafe { exported.cast().read() };
    assert_eq!((version.major, tensor.device.device_type), (1, DLDeviceType::CPU));
    assert_eq!((tensor.dtype.code, tensor.dtype.bits), (DLDataTypeCode::BOOL, 8));
    assert_eq!(unsafe { (tensor.ndim, *tensor.shape, *tensor.strides) }, (1, 5, 1));
    assert_ne!(device.memory_use().in_use, 0);
    unsafe { deleter.unwrap()(exported.cast().as_ptr()) };
    assert_eq!(device.memory_use().in_use, 0);
    Ok(())
}

#[rstest]
#[case(&[3, 4], None, 0, Some(0..12))]
#[case(&[2, 1, 5], Some([5, 99, 1]), 8, Some(2..12))]
#[case(&[], None, 44, Some(11..12))]
#[case(&[4, 0, 3], Some([7, 7, 7]), 0, Some(0..0))]
#[case(&[3, 4], Some([1, 3, 0]), 0, None)]
#[case(&[6], Some([2, 0, 0]), 0, None)]
#[case(&[3], Some([-1, 0, 0]), 8, None)]
#[case(&[3], Some([0, 0, 0]), 0, None)]
#[case(&[-1, 0], None, 0, None)]
#[case(&[1 << 40, 1 << 40], None, 0, None)]
fn only_dense_rows_are_taken(
    #[case] shape: &[i64],
    #[case] mut strides: Option<[i64; 3]>,
    #[case] byte_offset: u64,
    #[case] expected: Option<std::ops::Range<u32>>,
) -> Result<()> {
    let device = device()?;
    let managed = Box::leak(Box::new(twelve(&device)?));
    let tensor = &mut managed.dl_tensor;
    (tensor.ndim, tensor.shape) = (shape.len() as i32, shape.as_ptr().cast_mut());
    tensor.strides = strides.as_mut().map_or(std::ptr::null_mut(), |it| it.as_mut_ptr());
    tensor.byte_offset = byte_offset;
    match unsafe { DeviceVec::<u32>::from_dlpack(device.default_stream(), versioned(managed)) } {
        Ok(x) => assert_eq!(Some(x.to_vec()?), expected.map(Vec::from_iter)),
        Err(why) => assert!(expected.is_none() && why.to_string().contains("contiguous"), "{why}"),
    }
    Ok(())
}

#[test]
fn a_refused_tensor_stays_the_callers_and_a_taken_one_is_deleted_once() -> Result<()> {
    unsafe extern "C" fn report(tensor: *mut Managed) {
        unsafe { &*(*tensor).manager_ctx.cast::<mpsc::Sender<()>>() }.send(()).unwrap();
    }
    let (device, (sender, deletions)) = (device()?, mpsc::channel::<()>());
    let (stream, manager_ctx) = (device.default_stream(), Box::into_raw(Box::new(sender)).cast());
    let good = Managed { deleter: Some(report), manager_ctx, ..twelve(&device)? };
    let refuse = |words: &str, alter: fn(&mut Managed)| {
        let mut tensor = good;
        alter(&mut tensor);
        let why = unsafe { DeviceVec::<u32>::from_dlpack(stream, versioned(&mut tensor)) };
        let why = why.unwrap_err().to_string();
        assert!(why.contains(words), "{why}");
    };
    refuse("DLPack 2.0", |it| it.version.major = 2);
    refuse("read-only", |it| it.flags = DlpackFlags::READ_ONLY);
    refuse("is a copy", |it| it.flags = DlpackFlags::IS_COPIED);
    refuse("holds float32, not u32", |it| it.dl_tensor.dtype.code = DLDataTypeCode::FLOAT);
    refuse("uint32x4", |it| it.dl_tensor.dtype.lanes = 4);
    refuse("device type 8", |it| it.dl_tensor.device.device_type = DLDeviceType::METAL);
    refuse("no shape", |it| it.dl_tensor.ndim = -1);
    refuse("multiple of 4", |it| it.dl_tensor.byte_offset = 2);

    let mut read_only = Managed { flags: DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED, ..good };
    let x = unsafe { Borrowed::<u32>::from_dlpack(stream, versioned(&mut read_only))? };
    assert_eq!(x.get(11)?, 11);
    assert!(deletions.try_recv().is_err());
    drop(x);
    deletions.recv_timeout(Duration::from_secs(60)).unwrap();
    assert!(deletions.recv_timeout(Duration::from_millis(20)).is_err());
    Ok(())
}

/// Real managed memory can hang a card, so an ordinary allocation plays it.
#[rstest]
#[case(DLDeviceType::CUDAHOST, BackendKind::Cuda, "CUDA's pinned host memory")]
#[case(DLDeviceType::CUDAMANAGED, BackendKind::Cuda, "CUDA's managed memory")]
#[case(DLDeviceType::ROCMHOST, BackendKind::Hip, "ROCm's pinned host memory")]
fn shared_memory_is_taken_where_the_device_can_reach_it(
    #[case] label: DLDeviceType,
    #[case] vendor: BackendKind,
    #[case] name: &str,
) -> Result<()> {
    let device = device()?;
    let take = |data: Option<*mut u32>| {
        let managed = Box::leak(Box::new(twelve(&device)?));
        managed.dl_tensor.device.device_type = label;
        managed.dl_tensor.data = data.map_or(managed.dl_tensor.data, |data| data.cast());
        unsafe { DeviceVec::<u32>::from_dlpack(device.default_stream(), versioned(managed)) }
    };
    let mut pinned = device.pinned(12, 1u32)?;
    let pinned = pinned.as_mut_slice()?;
    let (is_managed, is_gpu) = (label == DLDeviceType::CUDAMANAGED, device.backend().is_gpu());
    match take((!is_managed).then_some(pinned.as_mut_ptr())) {
        Ok(mut x) if !is_gpu || device.backend() == vendor => {
            x.inclusive_scan_in_place(Sum)?;
            assert_eq!(x.get(11)?, if is_managed { 66 } else { 12 });
            assert_eq!(pinned[11], if is_managed { 1 } else { 12 });
        }
        other => {
            let why = other.unwrap_err().to_string();
            assert!(is_gpu && device.backend() != vendor && why.contains(name), "{why}");
        }
    }
    if is_gpu {
        let why = take(Some([0; 12].as_mut_ptr())).unwrap_err().to_string();
        assert!(why.contains(name), "{why}");
    }
    Ok(())
}

#[test]
fn a_consumers_stream_is_named_by_dlpacks_numbers() -> Result<()> {
    let device = device()?;
    let from = |number| unsafe { Stream::from_dlpack_number(&device, number) };
    let created = device.create_stream()?;
    let own = created.dlpack_number().map(|number| number as isize);
    for number in [None, Some(-1), Some(0), Some(1), Some(2), own] {
        let stream = from(number)?;
        let tensor = Dlpack::Versioned(device.range(0u32..3).collect()?.into_dlpack(&stream)?);
        assert_eq!(unsafe { DeviceVec::<u32>::from_dlpack(&stream, tensor)? }.to_vec()?, [0, 1, 2]);
    }
    assert_eq!(from(Some(-1))?, *device.default_stream());
    assert_eq!(from(Some(2))?.as_raw(), from(None)?.as_raw());
    assert_eq!(from(own)?.dlpack_number(), created.dlpack_number());
    assert!(from(Some(-2)).is_err());
    // The handle of `created` is in use until all the tensors have been deleted.
    std::mem::forget(created);
    Ok(())
}
