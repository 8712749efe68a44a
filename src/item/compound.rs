//! Arrays, tuples and the standard library's wrappers, and their C++ mirrors.
#![allow(unsafe_code)] // `Param` and `Item` promise a layout.

use std::{array, cmp::Reverse, fmt, marker::PhantomData, mem::offset_of, ops::Range};

use super::{
    Field, Item, Shown, Value, define_struct, show_record, spell_field, spell_struct, table_of,
    zeroed,
};
use crate::{codegen::Source, item::Param};

// SAFETY: `item.h` defines `Option`, with a value and a flag.
unsafe impl<T: Value> Value for Option<T> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;
    const IS_NAMED: bool = T::IS_NAMED;

    fn cpp_type(source: &mut Source) -> String {
        source.include("item.h");
        format!("Option<{}>", T::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let fields =
            self.as_ref().map_or(String::new(), |value| value.cpp_value(source) + ", true");
        format!("{}{{{fields}}}", Self::cpp_type(source))
    }

    fn variant(_: &mut Source, is_it: &dyn Fn(&Self) -> bool) -> String {
        format!("rust::Present<{}>", !is_it(&None))
    }
}

// SAFETY: `rust/variants.h` defines `Either`, with room for both.
unsafe impl<T: Item, E: Item> Value for Result<T, E> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;

    fn cpp_type(source: &mut Source) -> String {
        source.include("rust/variants.h");
        format!("rust::Either<{}, {}>", T::cpp_type(source), E::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let (value, error) = (self.unwrap_or_else(|_| zeroed()), self.err().unwrap_or_else(zeroed));
        let fields = [value.cpp_value(source), error.cpp_value(source), self.is_ok().to_string()];
        format!("{}{{{}}}", Self::cpp_type(source), fields.join(", "))
    }

    fn variant(_: &mut Source, is_it: &dyn Fn(&Self) -> bool) -> String {
        format!("rust::Present<{}>", is_it(&Ok(zeroed())))
    }
}

// SAFETY: `rust/variants.h` defines `Range`, with the two limits.
unsafe impl<T: Value> Value for Range<T> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;

    fn cpp_type(source: &mut Source) -> String {
        source.include("rust/variants.h");
        format!("rust::Range<{}>", T::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let limits = [&self.start, &self.end].map(|limit| limit.cpp_value(source));
        format!("{}{{{}}}", Self::cpp_type(source), limits.join(", "))
    }
}

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized> Value for PhantomData<T> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;

    fn cpp_type(source: &mut Source) -> String {
        <()>::cpp_type(source)
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        ().cpp_value(source)
    }
}

// SAFETY: `item.h` defines `Array`, with `N` items, and each is accessed as an item.
unsafe impl<T: Value, const N: usize> Value for [T; N] {
    type Peeled = Self;
    const SAME_LAYOUT: bool = T::SAME_LAYOUT;
    const ANY_BITS: bool = T::ANY_BITS;
    const IS_NAMED: bool = T::IS_NAMED;

    fn cpp_type(source: &mut Source) -> String {
        const { assert!(N > 0, "an empty array cannot be used on a device: use a slice") };
        source.include("item.h");
        format!("Array<{}, {N}>", T::cpp_type(source))
    }

    fn cpp_value(&self, source: &mut Source) -> String {
        let items: Vec<String> = self.iter().map(|item| item.cpp_value(source)).collect();
        format!("{}{{{{{}}}}}", Self::cpp_type(source), items.join(", "))
    }

    fn cpp_place(&self, source: &mut Source) -> String {
        if Self::SAME_LAYOUT {
            format!("*static_cast<const {}*>({})", Self::cpp_type(source), table_of(self, source))
        } else {
            self.cpp_value(source)
        }
    }

    #[inline]
    unsafe fn is_valid(at: *const Self) -> bool {
        // SAFETY: the caller lends `N` readable elements.
        T::ANY_BITS || (0..N).all(|i| unsafe { T::is_valid(at.cast::<T>().add(i)) })
    }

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
    unsafe fn store_relaxed(to: *mut Self, items: &Self) {
        for (i, item) in items.iter().enumerate() {
            // SAFETY: the caller lends `N` elements.
            unsafe { T::store_relaxed(to.cast::<T>().add(i), item) };
        }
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
    fn show_item(item: &Self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(item.iter().map(Shown)).finish()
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

/// A type with this name and these fields, which `$new` puts together.
macro_rules! record {
    ([$($P:ident),*] $Record:ty, $name:expr, $is_reversed:literal, [$($new:tt)*], $stem:literal, $($T:ident $i:tt),+) => {
        // SAFETY: `define_struct` gives the mirror the same fields, and each is accessed as itself.
        unsafe impl<$($P: Value),*> Value for $Record {
            type Peeled = Self;
            const SAME_LAYOUT: bool = $($T::SAME_LAYOUT)&&+;
            const ANY_BITS: bool = $($T::ANY_BITS)&&+;
            const IS_NAMED: bool = $($T::IS_NAMED)&&+;
            const IS_REVERSED: bool = $is_reversed;

            fn cpp_type(source: &mut Source) -> String {
                define_struct::<Self>(source, &[$(Field::of::<$T>(concat!($stem, stringify!($i)), offset_of!(Self, $i))),+])
            }

            fn cpp_value(&self, source: &mut Source) -> String {
                let mut fields = [$((offset_of!(Self, $i), spell_field(&self.$i, source))),+];
                spell_struct(&Self::cpp_type(source), &mut fields)
            }

            #[inline]
            unsafe fn is_valid(at: *const Self) -> bool {
                // SAFETY: the fields of what is readable are aligned and readable.
                unsafe { $($T::is_valid(&raw const (*at).$i))&&+ }
            }

            #[inline]
            unsafe fn load(from: *const Self) -> Self {
                // SAFETY: as above.
                unsafe { $($new)*($($T::load(&raw const (*from).$i),)+) }
            }

            #[inline]
            unsafe fn load_relaxed(from: *mut Self) -> Self {
                // SAFETY: the caller lends every field.
                unsafe { $($new)*($($T::load_relaxed(&raw mut (*from).$i),)+) }
            }

            #[inline]
            unsafe fn store_relaxed(to: *mut Self, item: &Self) {
                // SAFETY: the caller lends every field.
                unsafe { $($T::store_relaxed(&raw mut (*to).$i, &item.$i);)+ }
            }
        }

        // SAFETY: `define_struct` asserts the layout.
        unsafe impl<$($P: Item),*> Param for $Record {
            fn declare(source: &mut Source) -> String {
                Self::cpp_type(source)
            }
        }

        // SAFETY: each field is loaded as an item.
        unsafe impl<$($P: Item),*> Item for $Record {
            fn show_item(item: &Self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                show_record(f, $name, &[$((stringify!($i), &Shown(&item.$i))),+])
            }
        }
    };
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        record!([$($T),+] ($($T,)+), "", false, [], "f", $($T $i),+);
    };
}
for_each_tuple!(tuple);
record!([T] Reverse<T>, "Reverse", true, [Reverse], "f", T 0);

/// Calls a macro for each of glam's vectors that is a plain struct, with its kind of number and its fields.
#[cfg(feature = "glam")]
macro_rules! for_each_vector {
    ($apply:ident) => {
        $apply!(Vec2, f32, float, 2, x y);
        $apply!(Vec3, f32, float, 3, x y z);
        $apply!(DVec2, f64, float, 2, x y);
        $apply!(DVec3, f64, float, 3, x y z);
        $apply!(DVec4, f64, float, 4, x y z w);
        $apply!(IVec2, i32, signed, 2, x y);
        $apply!(IVec3, i32, signed, 3, x y z);
        $apply!(IVec4, i32, signed, 4, x y z w);
        $apply!(UVec2, u32, unsigned, 2, x y);
        $apply!(UVec3, u32, unsigned, 3, x y z);
        $apply!(UVec4, u32, unsigned, 4, x y z w);
    };
}
#[cfg(feature = "glam")]
pub(crate) use for_each_vector;

#[cfg(feature = "glam")]
macro_rules! vector {
    ($V:ident, $T:ident, $kind:ident, $len:literal, $($field:ident)+) => {
        record!([] glam::$V, stringify!($V), false, [glam::$V::new], "f_", $($T $field),+);

        // SAFETY: its default is zero.
        unsafe impl super::DerivedDefault for glam::$V {}
        // SAFETY: its `==` is derived.
        unsafe impl super::Equatable for glam::$V {}
        // SAFETY: as above.
        unsafe impl super::Key for glam::$V {
            #[inline]
            fn is_same(a: &Self, b: &Self) -> bool {
                a == b
            }
        }
    };
}
#[cfg(feature = "glam")]
for_each_vector!(vector);
