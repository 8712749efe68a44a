//! The types that device memory can hold.
#![allow(unsafe_code)] // Items are read from bytes that a device wrote.

mod compound;
mod integer;
pub(crate) mod key;
mod layout;
mod number;
mod scalar;

pub(crate) use compound::for_each_tuple;
pub use integer::{Index, Integer};
pub use key::{KeyField, SortKey, UnsignedKey};
pub use layout::{Field, define_struct, spell_struct};
pub(crate) use number::Arithmetic;
pub use number::Number;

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

/// A type that a closure can compute with: an item, `()`, an `Ordering`, or an `Option`, tuple or
/// array of these.
///
/// # Safety
/// Implemented by this crate and by its derive only. Kernels trust the C++ that it writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on a device",
    note = "use numbers, `bool`, tuples, arrays, `Option`, or a struct with `#[derive(Item)]`"
)]
pub unsafe trait Value: Copy + Send + Sync + 'static {
    /// Whether its C++ mirror has its layout.
    #[doc(hidden)]
    const SAME_LAYOUT: bool = true;

    /// Adds what this type needs to `source`, and returns its C++ name.
    #[doc(hidden)]
    fn cpp_type(source: &mut Source) -> String;

    /// A C++ expression for this value.
    #[doc(hidden)]
    fn cpp_value(&self, source: &mut Source) -> String;

    /// What `{}` is in C++: zero, or `None`. A closure that faults returns it.
    #[doc(hidden)]
    #[inline]
    fn blank() -> Self {
        // SAFETY: zero is a valid item, `()` and `Ordering`. What can hold an `Option` overrides this.
        unsafe { std::mem::zeroed() }
    }
}

/// A type that device memory can hold, and every algorithm can move.
///
/// Items are the integers, `f32`, `f64`, [`half`]'s `f16` and `bf16`, `bool`, arrays of items,
/// tuples of up to twelve, and structs with `#[derive(Item)]`. An item has at most 1 KiB.
///
/// # Safety
/// Implemented by this crate and by its derive only. `load` is sound for any bytes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in device memory",
    note = "use numbers, `bool`, tuples, arrays, or a struct with `#[derive(Item)]`"
)]
pub unsafe trait Item: Param + Value {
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

    /// Like `load`, while other threads may store. Each field of up to eight bytes arrives whole.
    ///
    /// # Safety
    /// `from` is aligned and writable, and any access at the same time is atomic.
    #[doc(hidden)]
    unsafe fn load_relaxed(from: *mut Self) -> Self;

    /// Writes an item while other threads may load or store it.
    ///
    /// # Safety
    /// As for `load_relaxed`.
    #[doc(hidden)]
    unsafe fn store_relaxed(to: *mut Self, item: Self);
}

/// The item whose bytes are all zero.
#[inline]
pub(crate) fn zeroed<T: Item>() -> T {
    // SAFETY: an item is made of numbers and `bool`s.
    unsafe { std::mem::zeroed() }
}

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
