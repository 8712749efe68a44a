//! Numbers, `bool`, `()` and `Ordering`, and their C++ mirrors.
#![allow(unsafe_code)] // `Param` and `Item` promise a layout.

use std::{
    cmp::Ordering,
    mem::transmute_copy,
    sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::Relaxed},
};

use half::{bf16, f16};

use super::{Item, Value};
use crate::{codegen::Source, item::Param};

/// Pairs each type with the C++ type that a header defines. `|x| text` spells a value.
macro_rules! cpp_types {
    ($header:literal, |$x:ident| $text:expr; $($rust:ty => $cpp:literal $(in $words:tt)? $({ $($more:tt)* })?),+) => {$(
        // SAFETY: the header defines this name, and the value is spelt as a literal.
        unsafe impl Value for $rust {
            type Peeled = Self;
            const SAME_LAYOUT: bool = size_of::<$rust>() > 0;

            fn cpp_type(source: &mut Source) -> String {
                source.include($header);
                $cpp.to_owned()
            }

            fn cpp_value(&self, source: &mut Source) -> String {
                let $x = *self;
                let name = Self::cpp_type(source);
                $text.replace("Self", &name)
            }

            $(number_in!($words);)?
            $($($more)*)?
        }

        // SAFETY: the header gives this name the same layout. `()` alone is smaller than its mirror:
        // closures return it, and it is never a kernel's argument.
        unsafe impl Param for $rust {
            fn declare(source: &mut Source) -> String {
                Self::cpp_type(source)
            }
        }
    )+};
}

/// The rest of a number's `Value`. It is shared as whole words of this atomic type.
macro_rules! number_in {
    ($Atomic:ty) => {
        fn number(&self) -> Option<f64> {
            num_traits::ToPrimitive::to_f64(self)
        }

        #[inline]
        unsafe fn load_relaxed(from: *mut Self) -> Self {
            // SAFETY: the caller lends these words for atomic access, and any are a number.
            unsafe {
                let load = |i| (*from.cast::<$Atomic>().add(i)).load(Relaxed);
                transmute_copy(&[load(0), if size_of::<Self>() > 8 { load(1) } else { 0 }])
            }
        }

        #[inline]
        unsafe fn store_relaxed(to: *mut Self, item: &Self) {
            for i in 0..size_of::<Self>() / size_of::<$Atomic>() {
                // SAFETY: the caller lends these words for atomic access; a number has no padding.
                unsafe {
                    let word = std::ptr::from_ref(item).cast::<$Atomic>().add(i).read();
                    (*to.cast::<$Atomic>().add(i)).store(word.into_inner(), Relaxed);
                }
            }
        }
    };
}

cpp_types!("item.h", |x| format!("Self({x}ull)");
    u8 => "u8" in AtomicU8, u16 => "u16" in AtomicU16, u32 => "u32" in AtomicU32,
    u64 => "u64" in AtomicU64, usize => "u64" in AtomicU64);
cpp_types!("item.h", |x| format!("Self({}ull)", x as u64);
    i8 => "i8" in AtomicU8, i16 => "i16" in AtomicU16, i32 => "i32" in AtomicU32,
    i64 => "i64" in AtomicU64, isize => "i64" in AtomicU64, Ordering => "i8");
cpp_types!("int128.h", |x| format!("Self(u128({}ull) << 64 | {}ull)", (x >> 64) as u64, x as u64);
    u128 => "u128" in AtomicU64, i128 => "i128" in AtomicU64);
cpp_types!("item.h", |x| format!("bit_cast<Self>(Unsigned<Self>({:#x}ull))", x.to_bits());
    f32 => "f32" in AtomicU32, f64 => "f64" in AtomicU64);
cpp_types!("half.h", |x| format!("bit_cast<Self>(u16({:#x}))", x.to_bits());
    f16 => "f16" in AtomicU16, bf16 => "bf16" in AtomicU16);
cpp_types!("item.h", |_unit| "Self{}"; () => "Unit");
cpp_types!("item.h", |x| format!("Self({x})"); bool => "Bool" {
    const ANY_BITS: bool = false;

    #[inline]
    unsafe fn is_valid(at: *const bool) -> bool {
        // SAFETY: the caller lends one readable byte.
        unsafe { at.cast::<u8>().read() <= 1 }
    }

    #[inline]
    unsafe fn load(from: *const bool) -> bool {
        // SAFETY: as above.
        unsafe { from.cast::<u8>().read() != 0 }
    }

    #[inline]
    unsafe fn load_relaxed(from: *mut bool) -> bool {
        // SAFETY: the caller lends one byte for atomic access.
        unsafe { u8::load_relaxed(from.cast()) != 0 }
    }

    #[inline]
    unsafe fn store_relaxed(to: *mut bool, item: &bool) {
        // SAFETY: as above.
        unsafe { u8::store_relaxed(to.cast(), &u8::from(*item)) }
    }
});

const _: () = assert!(size_of::<usize>() == 8, "anywarp needs a 64-bit target");

macro_rules! items {
    ($($T:ty),+) => {$(
        // SAFETY: every bit pattern is a number, and `bool` has its own `load`.
        unsafe impl Item for $T {
            fn show_item(item: &Self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(item, f)
            }
        }
    )+};
}
items!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f16, bf16, f32, f64, bool);
