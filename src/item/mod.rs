//! The types that device memory can hold.
#![allow(unsafe_code)] // Items are read from bytes that a device wrote.

mod compare;
mod compound;
mod integer;
pub(crate) mod key;
mod layout;
mod number;
mod reference;
mod scalar;
mod show;
mod value;

pub use compare::{Comparable, DerivedDefault, Equatable, Key};
pub(crate) use compound::for_each_tuple;
#[cfg(feature = "glam")]
pub(crate) use compound::for_each_vector;
pub use integer::{Index, Integer};
pub use key::{KeyField, SortKey, UnsignedKey};
pub use layout::*;
pub(crate) use number::Arithmetic;
pub use number::Number;
pub(crate) use reference::table_of;
pub use show::{Shown, show_record};
pub use value::Value;

use crate::{Error, ErrorKind, Result, codegen::Source};

/// A plain value that a kernel can take as an argument.
///
/// # Safety
/// The C++ type that `declare` names has the size, alignment and field offsets of `Self`. So
/// `Self` is not empty: an empty C++ struct is one byte.
pub unsafe trait Param: Copy + Send + Sync + 'static {
    /// Whether it holds a closure that writes memory, and so must meet each item exactly once.
    const WRITES: bool = false;

    /// Adds what this type needs to `source`, and returns its C++ name.
    fn declare(source: &mut Source) -> String;
}

/// The C++ name of an instance of a template: `template!(source, "Zip", A, B)`.
macro_rules! template {
    ($source:expr, $name:expr) => {
        $name.to_owned()
    };
    ($source:expr, $name:expr $(, $param:ty)+) => {
        format!("{}<{}>", $name, [$(<$param as $crate::item::Param>::declare($source)),+].join(", "))
    };
}
pub(crate) use template;

/// A type that device memory can hold, and every algorithm can move.
///
/// Items are the integers, `f32`, `f64`, [`half`]'s `f16` and `bf16`, `bool`, arrays of items,
/// tuples of up to twelve, and structs and enums with `#[derive(Item)]`. An item has at most 1 KiB.
///
/// # Safety
/// Implemented by this crate and by its derive only. `load` is sound for any bytes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in device memory",
    note = "use numbers, `bool`, tuples, arrays, `Nullable` for an `Option`, or a type with `#[derive(Item)]`"
)]
pub unsafe trait Item: Param + Value {
    /// Writes `item` as `#[derive(Debug)]` would. A method could clash with one of the application's.
    #[doc(hidden)]
    fn show_item(item: &Self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result;
}

/// The item whose bytes are all zero, as far as its type allows.
#[inline]
pub fn zeroed<T: Item>() -> T {
    // SAFETY: the bytes are aligned and readable, and an item can be loaded from any.
    unsafe { T::load(std::mem::MaybeUninit::zeroed().as_ptr()) }
}

/// The item that bytes of 255 are loaded as.
pub(crate) fn all_ones<T: Item>() -> T {
    let mut bytes = std::mem::MaybeUninit::<T>::uninit();
    // SAFETY: as in `zeroed`, once the bytes are written.
    unsafe {
        bytes.as_mut_ptr().write_bytes(u8::MAX, 1);
        T::load(bytes.as_ptr())
    }
}

/// What an operator can return: an item, `()`, an `Ordering`, or an `Option` of one of these.
#[diagnostic::on_unimplemented(
    message = "an operator cannot return `{Self}`",
    note = "return an item: a number, `bool`, a tuple, an array, or a type with `#[derive(Item)]`"
)]
pub trait Returned: Value + Copy + Send + Sync + 'static {
    /// What an operator returns after a fault.
    #[doc(hidden)]
    fn blank() -> Self;
}

macro_rules! returned {
    ($([$($generics:tt)*] $T:ty = $blank:expr),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Returned for $T {
            #[inline]
            fn blank() -> Self {
                $blank
            }
        }
    )+};
}
returned!([T: Item] T = zeroed(), [T: Returned] Option<T> = None);
returned!([] () = Default::default(), [] std::cmp::Ordering = Self::Equal);

/// Refuses an item that is too large for the registers and shared memory of every GPU's kernels.
pub(crate) fn check_item_size<T>() -> Result<()> {
    check_size(size_of::<T>(), LARGEST_ITEM)
}

/// The same for what a closure returns. The library's own closures make tuples of items.
pub(crate) fn check_result_size<T>() -> Result<()> {
    check_size(size_of::<T>(), 4 * LARGEST_ITEM)
}

const LARGEST_ITEM: usize = 1024;

fn check_size(bytes: usize, most: usize) -> Result<()> {
    if bytes <= most {
        return Ok(());
    }
    let message = format!(
        "an item has at most {LARGEST_ITEM} bytes, and this one has {bytes}; \
         store its parts as items, and work on them by `rows`"
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}
