//! The macros see names, and only rustc knows what they stand for. What is here lets the macros'
//! output find that out, or fail to compile where a name is not what the macro took it for.
//!
//! That keeps a body pure: the host runs nothing in it but this crate's functions and other bodies.

use super::body::{DualBody, Witness};
use crate::item::for_each_tuple;

/// A tuple, or a struct that derives `Item`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no fields on a device",
    note = "use a tuple or a struct with `#[derive(Item)]`; a device does not follow `Deref`"
)]
pub trait Record {
    /// A type with fields of the same names and visibility, and no `Deref`. If a field can be read
    /// from it, reading that field from `Self` calls no `Deref` of the user's.
    type Fields;
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        #[diagnostic::do_not_recommend]
        impl<$($T),+> Record for ($($T,)+) {
            type Fields = Self;
        }
    };
}
for_each_tuple!(tuple);

/// A value of the witness's type, for code that is only type-checked.
pub fn value_of<T>(_: Witness<T>) -> T {
    unreachable!("a check is never run")
}

/// The fields of the witness's type, for code that is only type-checked.
pub fn fields_of<T: Record>(_: Witness<T>) -> T::Fields {
    unreachable!("a check is never run")
}

/// A pair of functions, one of which is `F`. Each function has a type of its own.
#[diagnostic::on_unimplemented(
    message = "this is not the function of that name that a device has",
    note = "compute its value outside the closure and capture it, or write a `const` or an \
            `#[anywarp::function]`"
)]
pub trait Includes<F, const POSITION: u8> {}
#[diagnostic::do_not_recommend]
impl<F, Other> Includes<F, 0> for (F, Other) {}
#[diagnostic::do_not_recommend]
impl<F, Other> Includes<F, 1> for (Other, F) {}

/// Compiles only if `callee` is one of the two `standard` functions.
pub fn is_standard<F, const POSITION: u8>(_callee: F, _standard: impl Includes<F, POSITION>) {}

/// Compiles only if `bodies` is the macros' work, and `plain` has its signature.
pub fn is_body_of<Args, Output, F, D>(
    _bodies: DualBody<Args, Output, F, D>,
    _plain: impl Fn(Args) -> Output,
) {
}
