//! DLPack tensors, in the versioned layout and in the legacy one.
#![allow(unsafe_code)] // Reads and writes DLPack's C structs.

use std::{any::type_name, ffi::c_void, ptr::NonNull, slice};

use dlpark::{
    DlpackFlags,
    ffi::{
        DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor,
        DLManagedTensorVersioned, DLPackVersion, DLTensor,
    },
};
use half::{bf16, f16};

use super::{
    Borrowed, Lease,
    handles::{LEGACY, PER_THREAD},
};
use crate::{
    BackendKind, Device, DeviceVec, Error, ErrorKind, Item, Result, Stream, runtime::invalid,
};

/// The version whose fields are read and written here.
const VERSION: DLPackVersion = DLPackVersion { major: 1, minor: 0 };

/// The address of a managed DLPack tensor, as a Python capsule holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dlpack {
    /// A `DLManagedTensorVersioned`, from a capsule named `dltensor_versioned`.
    Versioned(NonNull<c_void>),
    /// A `DLManagedTensor`, from a capsule named `dltensor`.
    Legacy(NonNull<c_void>),
}

/// An item that DLPack has a type for: an integer of 8 to 64 bits, a float, or `bool`.
pub trait DlpackItem: Item + sealed::Coded {}

mod sealed {
    pub trait Coded {
        const CODE: u8;
    }
}

macro_rules! codes {
    ($($code:ident: $($T:ty),+;)+) => {$($(
        impl DlpackItem for $T {}
        impl sealed::Coded for $T {
            const CODE: u8 = DLDataTypeCode::$code.0;
        }
    )+)+};
}
codes! {
    INT: i8, i16, i32, i64, isize;
    UINT: u8, u16, u32, u64, usize;
    FLOAT: f16, f32, f64;
    BFLOAT: bf16;
    BOOL: bool;
}

fn type_of<T: DlpackItem>() -> DLDataType {
    DLDataType { code: DLDataTypeCode(T::CODE), bits: 8 * size_of::<T>() as u8, lanes: 1 }
}

fn describe_type(DLDataType { code, bits, lanes }: DLDataType) -> String {
    let kinds = ["int", "uint", "float", "handle", "bfloat", "complex", "bool"];
    let kind = kinds.get(usize::from(code.0)).map_or(format!("code {}, ", code.0), |&it| it.into());
    if lanes == 1 { format!("{kind}{bits}") } else { format!("{kind}{bits}x{lanes}") }
}

fn device_of(stream: &Stream) -> Result<DLDevice> {
    let device = stream.device();
    let device_type = match device.backend() {
        BackendKind::Cpu => DLDeviceType::CPU,
        BackendKind::Cuda => DLDeviceType::CUDA,
        BackendKind::Hip => DLDeviceType::ROCM,
        other => {
            let message = format!("DLPack has no name for {other}; use `to_device` first");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
    };
    Ok(DLDevice { device_type, device_id: device.info().ordinal() as i32 })
}

fn describe_device(DLDevice { device_type, device_id }: DLDevice) -> String {
    match device_type {
        DLDeviceType::CPU => "cpu".to_owned(),
        DLDeviceType::CUDA => format!("cuda:{device_id}"),
        DLDeviceType::ROCM => format!("hip:{device_id}"),
        DLDeviceType::CUDAHOST => "CUDA's pinned host memory".to_owned(),
        DLDeviceType::ROCMHOST => "ROCm's pinned host memory".to_owned(),
        DLDeviceType::CUDAMANAGED => "CUDA's managed memory".to_owned(),
        other => format!("DLPack's device type {}", other.0),
    }
}

/// Whether `backend` shares memory of this kind with the host, or is the host.
fn shares(backend: BackendKind, memory: DLDeviceType) -> bool {
    match memory {
        DLDeviceType::CUDAHOST | DLDeviceType::CUDAMANAGED => backend != BackendKind::Hip,
        DLDeviceType::ROCMHOST => backend != BackendKind::Cuda,
        _ => false,
    }
}

/// The number of items, if they lie in row-major order with no gaps.
fn contiguous_len(shape: &[i64], strides: Option<&[i64]>) -> Option<usize> {
    if shape.iter().any(|&extent| extent < 0) {
        return None;
    }
    if shape.contains(&0) {
        return Some(0);
    }
    let len = shape.iter().enumerate().rev().try_fold(1i64, |inner, (axis, &extent)| {
        let is_dense = extent == 1 || strides.is_none_or(|strides| strides[axis] == inner);
        inner.checked_mul(extent).filter(|_| is_dense)
    });
    usize::try_from(len?).ok()
}

/// A tensor that is ours to delete, on any thread.
struct Owned(Dlpack);

// SAFETY: DLPack's deleters may be called from any thread.
unsafe impl Send for Owned {}

impl Owned {
    fn delete(self) {
        // SAFETY: the tensor is live, and no longer used.
        unsafe {
            match self.0 {
                Dlpack::Versioned(at) => {
                    let at = at.cast::<DLManagedTensorVersioned>().as_ptr();
                    (*at).deleter.into_iter().for_each(|deleter| deleter(at));
                }
                Dlpack::Legacy(at) => {
                    let at = at.cast::<DLManagedTensor>().as_ptr();
                    (*at).deleter.into_iter().for_each(|deleter| deleter(at));
                }
            }
        }
    }
}

impl Dlpack {
    /// The tensor and its flags.
    unsafe fn read(self) -> Result<(DLTensor, DlpackFlags)> {
        // SAFETY: the caller's promise. Every version starts with its number.
        unsafe {
            match self {
                Self::Legacy(at) => {
                    Ok((at.cast::<DLManagedTensor>().as_ref().dl_tensor, DlpackFlags::empty()))
                }
                Self::Versioned(at) => {
                    let DLPackVersion { major, minor } = at.cast().read();
                    if major != VERSION.major {
                        return Err(invalid(format!(
                            "the tensor is of DLPack {major}.{minor}; ask for `max_version=(1, 0)`"
                        )));
                    }
                    let managed = at.cast::<DLManagedTensorVersioned>().as_ref();
                    Ok((managed.dl_tensor, managed.flags))
                }
            }
        }
    }

    /// # Safety
    /// As for [`DeviceVec::from_dlpack`]. If the tensor is read-only, so is the result.
    unsafe fn import<T: DlpackItem>(self, tensor: DLTensor, on: &Stream) -> Result<DeviceVec<T>> {
        let (theirs, ours) = (|| describe_device(tensor.device), on.device());
        let is_shared = shares(ours.backend(), tensor.device.device_type);
        if tensor.device != device_of(on)? && !is_shared {
            let theirs = theirs();
            return Err(invalid(format!("the tensor is on {theirs}, and the stream is on {ours}")));
        }
        if tensor.dtype != type_of::<T>() {
            let (theirs, ours) = (describe_type(tensor.dtype), type_name::<T>());
            return Err(invalid(format!("the tensor holds {theirs}, not {ours}")));
        }
        let per_axis = |start: *mut i64| match usize::try_from(tensor.ndim) {
            Ok(0) => Some(&[][..]),
            // SAFETY: each array that is not null has one number for each axis.
            Ok(axes) if !start.is_null() => Some(unsafe { slice::from_raw_parts(start, axes) }),
            _ => None,
        };
        let shape = per_axis(tensor.shape).ok_or_else(|| invalid("the tensor has no shape"))?;
        let strides = per_axis(tensor.strides);
        let len = contiguous_len(shape, strides).ok_or_else(|| {
            invalid(format!(
                "a tensor of shape {shape:?} and strides {:?} is not one run of items in row-major \
                 order; make it contiguous first",
                strides.unwrap_or_default()
            ))
        })?;
        let mut start = tensor.data.wrapping_byte_add(tensor.byte_offset as usize).cast();
        // Not all pinned memory is mapped for every GPU, nor at the host's address.
        if is_shared && ours.backend().is_gpu() {
            start = super::locate(on, start, len).map_err(|why| {
                Error::new(
                    why.kind(),
                    format!("the tensor is said to be in {}, but {why}", theirs()),
                )
            })?;
        }
        let owned = Owned(self);
        // SAFETY: the caller's promise.
        unsafe { DeviceVec::from_raw_parts(on, start, len, move || owned.delete()) }
    }
}

/// An exported tensor: DLPack's struct, and after it all that the struct points to.
#[repr(C)]
struct Export<Managed, T> {
    managed: Managed,
    shape_and_stride: [i64; 2],
    _lease: Lease<'static, T>,
}

unsafe extern "C" fn delete<Managed, T>(managed: *mut Managed) {
    if !managed.is_null() {
        // SAFETY: `export` boxed it, and the consumer deletes once.
        drop(unsafe { Box::from_raw(managed.cast::<Export<Managed, T>>()) });
    }
}

impl<T: DlpackItem> DeviceVec<T> {
    /// Takes over a contiguous tensor of any shape, as its items in row-major order, for calls on
    /// `stream`. Its deleter runs once the vector is dropped and all work on it has finished.
    /// It is on the stream's device, or in pinned or managed memory that the device can reach.
    ///
    /// # Errors
    /// If it is of another device, type or major version, or not contiguous. If it is read-only, or
    /// a copy that the producer made for the export, since writes would then miss the original. It
    /// is then still the caller's, who can try another type.
    ///
    /// # Safety
    /// `tensor` is live and the caller's to delete. Its items are ready for work on `stream`, as
    /// `__dlpack__(stream=...)` with [`Stream::dlpack_number`] makes them. While we use them, others
    /// do so only in order with our calls, for instance on that stream.
    pub unsafe fn from_dlpack(stream: &Stream, tensor: Dlpack) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (fields, flags) = unsafe { tensor.read()? };
        if flags.contains(DlpackFlags::READ_ONLY) {
            return Err(invalid("the tensor is read-only; use `Borrowed::from_dlpack`"));
        }
        if flags.contains(DlpackFlags::IS_COPIED) {
            return Err(invalid(
                "the tensor is a copy, so its original would not see what is written; export it \
                 with `copy=False`, or use `Borrowed::from_dlpack`",
            ));
        }
        // SAFETY: the same.
        unsafe { tensor.import(fields, stream) }
    }

    /// Gives the items away as a one-dimensional `DLManagedTensorVersioned`, ready for work on the
    /// consumer's `stream`, under the rules of [`Self::into_lease`]. The consumer calls its deleter.
    #[anywarp_macros::call]
    pub fn into_dlpack(self, stream: &Stream) -> Result<NonNull<c_void>> {
        self.export(stream, |dl_tensor| DLManagedTensorVersioned {
            version: VERSION,
            manager_ctx: std::ptr::null_mut(),
            deleter: Some(delete::<DLManagedTensorVersioned, T>),
            flags: DlpackFlags::empty(),
            dl_tensor,
        })
    }

    /// Like [`Self::into_dlpack`], as a `DLManagedTensor`, for consumers older than DLPack 1.0.
    #[anywarp_macros::call]
    pub fn into_legacy_dlpack(self, stream: &Stream) -> Result<NonNull<c_void>> {
        self.export(stream, |dl_tensor| DLManagedTensor {
            dl_tensor,
            manager_ctx: std::ptr::null_mut(),
            deleter: Some(delete::<DLManagedTensor, T>),
        })
    }

    fn export<Managed>(
        self,
        stream: &Stream,
        manage: impl FnOnce(DLTensor) -> Managed,
    ) -> Result<NonNull<c_void>> {
        let (device, lease) = (device_of(stream)?, self.into_lease(stream)?);
        let data = if lease.is_empty() { std::ptr::null_mut() } else { lease.as_ptr().cast() };
        let export = NonNull::from(Box::leak(Box::<Export<Managed, T>>::new_uninit())).cast();
        let at: *mut Export<Managed, T> = export.as_ptr();
        // SAFETY: the box has room for an `Export`, and stays where it is until `delete`.
        unsafe {
            let shape = (&raw mut (*at).shape_and_stride).cast::<i64>();
            let (dtype, strides) = (type_of::<T>(), shape.add(1));
            let tensor = DLTensor { data, device, ndim: 1, dtype, shape, strides, byte_offset: 0 };
            let shape_and_stride = [lease.len() as i64, 1];
            at.write(Export { managed: manage(tensor), shape_and_stride, _lease: lease });
        }
        Ok(export.cast())
    }
}

impl<T: DlpackItem> Borrowed<'static, T> {
    /// Like [`DeviceVec::from_dlpack`], for reading only, so the tensor may be read-only or a copy.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn from_dlpack(stream: &Stream, tensor: Dlpack) -> Result<Self> {
        // SAFETY: the caller's promise, and nothing writes through a `Borrowed`.
        unsafe { tensor.import(tensor.read()?.0, stream) }.map(Self::read_only)
    }
}

impl Stream {
    /// The stream that a consumer means by the `stream` argument of `__dlpack__`, to export on.
    ///
    /// | `number` | Stream |
    /// |---|---|
    /// | `None`, 0 or 1 | The legacy default stream; on `cpu`, the default stream |
    /// | 2, the per-thread default stream | The same, since the driver keeps the two in order |
    /// | -1, for no ordering | The device's default stream, which the consumer must wait for |
    /// | More than 2, on a GPU | The stream with that handle |
    ///
    /// # Safety
    /// A handle is a stream of `device`'s primary context. It stays live, and is not captured into
    /// a graph, until the result and every tensor exported on it have been dropped.
    pub unsafe fn from_dlpack_number(device: &Device, number: Option<isize>) -> Result<Self> {
        let handle = match usize::try_from(number.unwrap_or(0)) {
            Err(_) if number == Some(-1) => return Ok(device.default_stream().clone()),
            Ok(0 | LEGACY | PER_THREAD) => 0,
            Ok(handle) if device.backend().is_gpu() => handle,
            _ => {
                let number = number.unwrap_or(0);
                return Err(invalid(format!(
                    "{number} is DLPack's number of no stream of {device}"
                )));
            }
        };
        // SAFETY: the caller's promise.
        unsafe { Self::from_raw(device, handle as _, || ()) }
    }

    /// What to pass as `stream` to a producer's `__dlpack__`, so that its tensor is ready for work
    /// here: Python's `None` except on a GPU.
    pub fn dlpack_number(&self) -> Option<usize> {
        match (self.device().backend(), self.as_raw() as usize) {
            // CUDA's zero is ambiguous, so the protocol names the legacy default stream.
            (BackendKind::Cuda, 0) => Some(LEGACY),
            (backend, handle) => backend.is_gpu().then_some(handle),
        }
    }
}
