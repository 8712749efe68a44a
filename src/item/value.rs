//! What device code computes with.
#![allow(unsafe_code)] // A value may be read from bytes that a device wrote.

use crate::codegen::Source;

/// A type that device code can hold: an item, `()`, an `Ordering`, a range, a reference or a slice,
/// an `Option`, tuple or array of these, or a struct with `#[derive(Value)]`.
///
/// # Safety
/// Implemented by this crate and by its derives only. Kernels trust the C++ that it writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used on a device",
    note = "use numbers, `bool`, tuples, arrays, slices, `Option`, or a type that derives `Item` or `Value`"
)]
pub unsafe trait Value: Sized {
    /// What is left of it without references.
    #[doc(hidden)]
    type Peeled: Value;

    /// Whether its C++ mirror has its layout.
    #[doc(hidden)]
    const SAME_LAYOUT: bool = true;

    /// Whether whatever a device wrote is valid, so that `load` is a plain read.
    #[doc(hidden)]
    const ANY_BITS: bool = true;

    /// Whether C++ can name it. It cannot name what holds a closure.
    #[doc(hidden)]
    const IS_NAMED: bool = true;

    /// Whether it orders the other way from its fields.
    #[doc(hidden)]
    const IS_REVERSED: bool = false;

    /// Whether the host can match its elements where they lie.
    #[doc(hidden)]
    const HAS_VALID_ELEMENTS: bool = true;

    /// Adds what this type needs to `source`, and returns its C++ name.
    #[doc(hidden)]
    fn cpp_type(source: &mut Source) -> String;

    /// A C++ expression for this value.
    #[doc(hidden)]
    fn cpp_value(&self, source: &mut Source) -> String;

    /// The same, for a constant that is indexed or borrowed.
    #[doc(hidden)]
    fn cpp_place(&self, source: &mut Source) -> String {
        self.cpp_value(source)
    }

    /// Its value, if it is a number.
    #[doc(hidden)]
    fn number(&self) -> Option<f64> {
        None
    }

    /// The name in `rust/variants.h` of the variant whose values `is_it` accepts.
    #[doc(hidden)]
    fn variant(_: &mut Source, _is_it: &dyn Fn(&Self) -> bool) -> String {
        "rust::Whole".to_owned()
    }

    /// Whether these bytes are a value as they stand.
    ///
    /// # Safety
    /// `at` is aligned and readable, and holds a value unless this is an item.
    #[doc(hidden)]
    #[inline]
    unsafe fn is_valid(_at: *const Self) -> bool {
        true
    }

    /// Reads an item whatever its bytes are: a `bool` that is not zero is `true`, and an enum whose
    /// tag is unknown is its first variant.
    ///
    /// # Safety
    /// As for `is_valid`.
    #[doc(hidden)]
    #[inline]
    unsafe fn load(from: *const Self) -> Self {
        // SAFETY: by this function's contract; types with invalid bit patterns override it.
        unsafe { from.read() }
    }

    /// Like `load`, while other threads may store. Each field of up to eight bytes arrives whole.
    ///
    /// # Safety
    /// `from` is aligned and writable. Any access at the same time is atomic, and there is none
    /// unless this is an item.
    #[doc(hidden)]
    #[inline]
    unsafe fn load_relaxed(from: *mut Self) -> Self {
        // SAFETY: items override this.
        unsafe { from.read() }
    }

    /// Writes an item, but not its padding, while other threads may load or store it.
    ///
    /// # Safety
    /// As for `load_relaxed`.
    #[doc(hidden)]
    #[inline]
    unsafe fn store_relaxed(to: *mut Self, item: &Self) {
        // SAFETY: items override this.
        unsafe { to.copy_from_nonoverlapping(item, 1) }
    }
}
