//! Pairs a `repr(C)` struct with the C++ struct that has the same members.

/// Implements `Param` and [`Open`](super::Open) for a mirror:
///
/// ```text
/// mirror!([R: Reader] RawWindow<R> { [inner, take] skip } = "iter/reorder.h", "Window"<R>);
/// ```
///
/// The braces list every field. Those in brackets are opened, and `0 as op` gives a field its name
/// in C++. The C++ type is a template over `Param`s, as here, or `|source| name, writes: bool`. A last
/// `, open: |this, host| ..` runs after the fields have been opened.
macro_rules! mirror {
    (
        [$($generics:tt)*] $Rust:ty { $($fields:tt)* } = $header:literal,
        $name:literal $(<$($Param:ty),+>)? $(, open: $open:expr)?
    ) => {
        $crate::raw::mirror!(
            [$($generics)*] $Rust { $($fields)* } = $header,
            |_source| $crate::item::template!(_source, $name $($(, $Param)+)?),
            writes: false $($(|| <$Param as $crate::item::Param>::WRITES)+)? $(, open: $open)?
        );
    };
    (
        [$($generics:tt)*] $Rust:ty {
            [$($opened:tt $(as $opened_cpp:ident)?),*] $($plain:tt $(as $plain_cpp:ident)?),*
        } = $header:literal,
        |$source:ident| $name:expr, writes: $writes:expr $(, open: $open:expr)?
    ) => {
        // SAFETY: the recipe asserts the size and each offset, so with another layout it does not compile.
        #[allow(unsafe_code)]
        unsafe impl<$($generics)*> $crate::item::Param for $Rust {
            const WRITES: bool = $writes;

            fn declare($source: &mut $crate::codegen::Source) -> String {
                $source.include($header);
                let name = $name;
                $source.assert_mirror::<Self>(&name, &[
                    $(([$(stringify!($opened_cpp),)? stringify!($opened)][0], std::mem::offset_of!(Self, $opened)),)*
                    $(([$(stringify!($plain_cpp),)? stringify!($plain)][0], std::mem::offset_of!(Self, $plain)),)*
                ]);
                name
            }
        }

        impl<$($generics)*> $crate::raw::Open for $Rust {
            #[inline]
            fn open(&mut self, _host: $crate::raw::Host) {
                $($crate::raw::Open::open(&mut self.$opened, _host);)*
                $(($open as fn(&mut Self, $crate::raw::Host))(self, _host);)?
            }
        }
    };
}
pub(crate) use mirror;
