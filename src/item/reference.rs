//! References and slices. Their C++ mirrors are in `kernels/rust/reference.h`.
#![allow(unsafe_code)] // A constant's bytes are copied into the kernel's text.

use std::slice;

use super::Value;
use crate::codegen::Source;

/// The address of a copy of `items` in the kernel's constant memory.
pub(crate) fn table_of<T: Value>(items: &[T], source: &mut Source) -> String {
    if !T::SAME_LAYOUT {
        let name = std::any::type_name::<T>();
        source.refusal =
            Some(format!("a constant refers to `{name}`, which is no item; make it an array"));
        return "nullptr".to_owned();
    }
    let mut room = vec![0u8; size_of_val(items) + align_of::<T>()];
    let start = room.as_ptr().align_offset(align_of::<T>());
    let bytes = &mut room[start..][..size_of_val(items)];
    for (i, item) in items.iter().enumerate() {
        // SAFETY: the bytes are aligned, and have room. What has its mirror's layout skips its padding.
        unsafe { T::store_relaxed(bytes.as_mut_ptr().cast::<T>().add(i), item) };
    }
    source.table(bytes, align_of::<T>())
}

fn reference_to(referent: &str, source: &mut Source) -> String {
    source.include("rust/reference.h");
    format!("rust::Ref<{referent}>")
}

macro_rules! references {
    ($($mutability:tt)?) => {
        // SAFETY: `Ref` is a pointer to the mirror.
        unsafe impl<T: Value> Value for &$($mutability)? T {
            type Peeled = T::Peeled;
            const SAME_LAYOUT: bool = false;
            const IS_NAMED: bool = T::IS_NAMED;

            fn cpp_type(source: &mut Source) -> String {
                reference_to(&T::cpp_type(source), source)
            }

            fn cpp_value(&self, source: &mut Source) -> String {
                let table = table_of(slice::from_ref::<T>(self), source);
                format!("{}{{({}*){table}}}", Self::cpp_type(source), T::cpp_type(source))
            }
        }

        // SAFETY: `Ref<Slice>` is a pointer to the first mirror, and a length.
        unsafe impl<T: Value> Value for &$($mutability)? [T] {
            type Peeled = Self;
            const SAME_LAYOUT: bool = false;
            const HAS_VALID_ELEMENTS: bool = T::ANY_BITS;

            fn cpp_type(source: &mut Source) -> String {
                reference_to(&format!("rust::Slice<{}>", T::cpp_type(source)), source)
            }

            fn cpp_value(&self, source: &mut Source) -> String {
                let (table, item) = (table_of(self, source), T::cpp_type(source));
                format!("{}{{{{({item}*){table}, {}}}}}", Self::cpp_type(source), self.len())
            }
        }
    };
}
references!();
references!(mut);
