//! Arrays, tuples and options, and their C++ mirrors.
#![allow(unsafe_code)] // `Param` and `Item` promise a layout.

use std::{array, mem::offset_of};

use super::{Field, Item, Value, define_struct, spell_struct};
use crate::{codegen::Source, item::Param};

// SAFETY: `item.h` defines `Option`, with a value and a flag.
unsafe impl<T: Value> Value for Option<T> {
    const SAME_LAYOUT: bool = false;

    fn cpp_type(source: &mut Source) -> String {
        source.include("item.h");
        format!("Option<{}>", T::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let fields = self.map_or(String::new(), |value| value.cpp_value(source) + ", true");
        format!("{}{{{fields}}}", Self::cpp_type(source))
    }

    #[inline]
    fn blank() -> Self {
        None
    }
}

// SAFETY: `item.h` defines `Array`, with `N` items.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    const SAME_LAYOUT: bool = T::SAME_LAYOUT;

    fn cpp_type(source: &mut Source) -> String {
        const { assert!(N > 0, "an empty array cannot be used on a device") };
        source.include("item.h");
        format!("Array<{}, {N}>", T::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let items: Vec<String> = self.iter().map(|item| item.cpp_value(source)).collect();
        format!("{}{{{{{}}}}}", Self::cpp_type(source), items.join(", "))
    }

    #[inline]
    fn blank() -> Self {
        [T::blank(); N]
    }
}

// SAFETY: the mirror holds a C array of the items' mirrors.
unsafe impl<T: Item, const N: usize> Param for [T; N] {
    fn declare(source: &mut Source) -> String {
        Self::cpp_type(source)
    }
}

// SAFETY: each element is loaded as an item.
unsafe impl<T: Item, const N: usize> Item for [T; N] {
    const ANY_BITS: bool = T::ANY_BITS;

    #[inline]
    unsafe fn load(from: *const Self) -> Self {
        // SAFETY: the caller lends `N` readable elements.
        unsafe {
            if T::ANY_BITS {
                from.read()
            } else {
                array::from_fn(|i| T::load(from.cast::<T>().add(i)))
            }
        }
    }

    #[inline]
    unsafe fn load_relaxed(from: *mut Self) -> Self {
        // SAFETY: the caller lends `N` elements.
        array::from_fn(|i| unsafe { T::load_relaxed(from.cast::<T>().add(i)) })
    }

    #[inline]
    unsafe fn store_relaxed(to: *mut Self, items: Self) {
        for (i, item) in items.into_iter().enumerate() {
            // SAFETY: the caller lends `N` elements.
            unsafe { T::store_relaxed(to.cast::<T>().add(i), item) };
        }
    }
}

/// Calls a macro for each length of tuple, with a type parameter and an index for each field.
macro_rules! for_each_tuple {
    ($apply:ident) => {
        $apply!(A 0);
        $apply!(A 0, B 1);
        $apply!(A 0, B 1, C 2);
        $apply!(A 0, B 1, C 2, D 3);
        $apply!(A 0, B 1, C 2, D 3, E 4);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
        $apply!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
    };
}
pub(crate) use for_each_tuple;

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        // SAFETY: `define_struct` gives the mirror the same fields.
        unsafe impl<$($T: Value),+> Value for ($($T,)+) {
            const SAME_LAYOUT: bool = $($T::SAME_LAYOUT)&&+;

            fn cpp_type(source: &mut Source) -> String {
                define_struct::<Self>(source, &[$(Field {
                    name: concat!("f", $i),
                    offset: offset_of!(Self, $i),
                    cpp_type: $T::cpp_type,
                }),+])
            }

            fn cpp_value(&self, source: &mut Source) -> String {
                let mut fields = [$((offset_of!(Self, $i), self.$i.cpp_value(source))),+];
                spell_struct(&Self::cpp_type(source), &mut fields)
            }

            #[inline]
            fn blank() -> Self {
                ($($T::blank(),)+)
            }
        }

        // SAFETY: `define_struct` asserts the layout.
        unsafe impl<$($T: Item),+> Param for ($($T,)+) {
            fn declare(source: &mut Source) -> String {
                Self::cpp_type(source)
            }
        }

        // SAFETY: each field is loaded as an item.
        unsafe impl<$($T: Item),+> Item for ($($T,)+) {
            const ANY_BITS: bool = $($T::ANY_BITS)&&+;

            #[inline]
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: the fields of a readable tuple are aligned and readable.
                unsafe { ($($T::load(&raw const (*from).$i),)+) }
            }

            #[inline]
            unsafe fn load_relaxed(from: *mut Self) -> Self {
                // SAFETY: the caller lends every field.
                unsafe { ($($T::load_relaxed(&raw mut (*from).$i),)+) }
            }

            #[inline]
            unsafe fn store_relaxed(to: *mut Self, item: Self) {
                // SAFETY: the caller lends every field.
                unsafe { $($T::store_relaxed(&raw mut (*to).$i, item.$i);)+ }
            }
        }
    };
}
for_each_tuple!(tuple);
