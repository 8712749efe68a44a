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
    ($header:literal, |$x:ident| $text:expr; $($rust:ty => $cpp:literal),+) => {$(
        // SAFETY: the header defines this name, and the value is spelt as a literal.
        unsafe impl Value for $rust {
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

cpp_types!("item.h", |x| format!("Self({x}ull)");
    u8 => "u8", u16 => "u16", u32 => "u32", u64 => "u64", usize => "u64");
cpp_types!("item.h", |x| format!("Self({}ull)", x as u64);
    i8 => "i8", i16 => "i16", i32 => "i32", i64 => "i64", isize => "i64", Ordering => "i8");
cpp_types!("int128.h", |x| format!("Self(u128({}ull) << 64 | {}ull)", (x >> 64) as u64, x as u64);
    u128 => "u128", i128 => "i128");
cpp_types!("item.h", |x| format!("bit_cast<Self>(Unsigned<Self>({:#x}ull))", x.to_bits());
    f32 => "f32", f64 => "f64");
cpp_types!("half.h", |x| format!("bit_cast<Self>(u16({:#x}))", x.to_bits());
    f16 => "f16", bf16 => "bf16");
cpp_types!("item.h", |x| format!("Self({x})"); bool => "Bool");
cpp_types!("item.h", |_unit| "Self{}"; () => "Unit");

const _: () = assert!(size_of::<usize>() == 8, "anywarp needs a 64-bit target");

macro_rules! any_bits {
    ($([$Word:ty; $words:literal] in $Atomic:ty: $($number:ty),+;)+) => {$($(
        // SAFETY: every bit pattern is a number.
        unsafe impl Item for $number {
            #[inline]
            unsafe fn load_relaxed(from: *mut Self) -> Self {
                // SAFETY: the caller lends these words for atomic access, and any are a number.
                unsafe {
                    let words = (*from.cast::<[$Atomic; $words]>()).each_ref();
                    transmute_copy(&words.map(|word| word.load(Relaxed)))
                }
            }

            #[inline]
            unsafe fn store_relaxed(to: *mut Self, item: Self) {
                // SAFETY: the caller lends these words for atomic access; a number has no padding.
                let (words, values) = unsafe {
                    (&*to.cast::<[$Atomic; $words]>(), transmute_copy::<Self, [$Word; $words]>(&item))
                };
                words.iter().zip(values).for_each(|(word, value)| word.store(value, Relaxed));
            }
        }
    )+)+};
}
any_bits! {
    [u8; 1] in AtomicU8: u8, i8;
    [u16; 1] in AtomicU16: u16, i16, f16, bf16;
    [u32; 1] in AtomicU32: u32, i32, f32;
    [u64; 1] in AtomicU64: u64, i64, usize, isize, f64;
    [u64; 2] in AtomicU64: u128, i128;
}

// SAFETY: `load` accepts every byte.
unsafe impl Item for bool {
    const ANY_BITS: bool = false;

    #[inline]
    unsafe fn load(from: *const bool) -> bool {
        // SAFETY: the caller lends one readable byte.
        unsafe { from.cast::<u8>().read() != 0 }
    }

    #[inline]
    unsafe fn load_relaxed(from: *mut bool) -> bool {
        // SAFETY: the caller lends one byte for atomic access.
        unsafe { u8::load_relaxed(from.cast()) != 0 }
    }

    #[inline]
    unsafe fn store_relaxed(to: *mut bool, item: bool) {
        // SAFETY: as above.
        unsafe { u8::store_relaxed(to.cast(), item.into()) }
    }
}
