//! The macros see names, and only rustc knows what they stand for. What is here makes the macros'
//! output fail to compile where a name is not what the macro took it for.
//!
//! That keeps a body pure: the host runs nothing in it but this crate's functions and other bodies.

use std::{cmp::Reverse, ops::Range};

use super::body::Witness;
use crate::item::for_each_tuple;

/// A tuple, or a struct that derives `Item` or `Value`, or a reference to one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields on a device",
    note = "use a tuple or a struct with `#[derive(Item)]`; a device does not follow `Deref`"
)]
pub trait Record {
    /// A type with fields of the same names and visibility, and no `Deref`. If a field can be read
    /// from it, reading that field from `Self` calls no `Deref` of the user's.
    type Fields;
}

macro_rules! records {
    ($([$($generics:tt)*] $Type:ty = $Fields:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Record for $Type {
            type Fields = $Fields;
        }
    )+};
}
records!([T: Record] &T = T::Fields, [T: Record] &mut T = T::Fields, [T] Range<T> = Self, [T] Reverse<T> = Self);

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        records!([$($T),+] ($($T,)+) = Self);
    };
}
for_each_tuple!(tuple);

/// What `*` can go through.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a reference",
    note = "remove the `*`; a device does not follow `Deref`"
)]
pub trait Reference {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Reference for &T {}
#[diagnostic::do_not_recommend]
impl<T: ?Sized> Reference for &mut T {}

/// Compiles only for a reference.
#[inline(always)]
pub fn reference<R: Reference>(reference: R) -> R {
    reference
}

/// The same, for one that stays where it is.
pub fn is_reference(_: &impl Reference) {}

/// Starts code that is only type-checked.
pub fn never() -> ! {
    unreachable!("a check is never run")
}

/// A value of any type, for such code.
pub fn any<T>() -> T {
    never()
}

/// A value of the witness's type, for such code.
pub fn value_of<T>(_: Witness<T>) -> T {
    never()
}

/// The fields of a value's type, for such code.
pub fn fields_of<T: Record>(_: &T) -> T::Fields {
    never()
}

/// `()`, which Clippy would call needless.
pub const UNIT: () = ();
