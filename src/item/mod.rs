//! The types that device memory can hold.
#![allow(unsafe_code)] // Items are read from bytes that a device wrote.

use crate::source::{Param, Source};

/// A type that device memory can hold, and every algorithm can move.
///
/// # Safety
/// Implemented by this crate and by its derive only. `load` is sound for any bytes.
pub unsafe trait Item: Param {
    /// Whether every bit pattern is valid, so that `load` is a plain read.
    #[doc(hidden)]
    const ANY_BITS: bool = true;

    /// Reads an item whatever its bytes are: a `bool` that is not zero is `true`.
    ///
    /// # Safety
    /// `from` is aligned and readable.
    #[doc(hidden)]
    #[inline]
    unsafe fn load(from: *const Self) -> Self {
        // SAFETY: by this function's contract; types with invalid bit patterns override it.
        unsafe { from.read() }
    }
}

macro_rules! scalars {
    ($($scalar:ident => $name:literal),*) => {$(
        // SAFETY: `kernels/types.h` gives this name the same layout.
        unsafe impl Param for $scalar {
            fn declare(_: &mut Source) -> String {
                $name.to_owned()
            }
        }
        // SAFETY: every bit pattern is a number.
        unsafe impl Item for $scalar {}
    )*};
}
scalars!(u8 => "u8", u16 => "u16", u32 => "u32", u64 => "u64", usize => "u64", f32 => "f32");
scalars!(i8 => "i8", i16 => "i16", i32 => "i32", i64 => "i64", isize => "i64", f64 => "f64");
