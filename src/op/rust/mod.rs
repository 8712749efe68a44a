//! The operators and methods of a closure, as the host runs them.
//!
//! Each has Rust's meaning in release mode, and returns a fault where Rust would panic. Each has a
//! C++ counterpart of the same name, in the file of the same name under `kernels/rust/`. Their bounds keep
//! out what has no counterpart, such as a user's own `impl Add`, and none can be implemented elsewhere.
#![allow(missing_docs)] // The standard library documents these names.

/// Defines functions that share their type parameters, one to a line.
macro_rules! functions {
    ($generics:tt $($name:ident $parameters:tt -> $Output:ty = $body:expr;)+) => {
        $(functions!(@one $generics $name $parameters $Output = $body);)+
    };
    (@one [$($generics:tt)*] $name:ident $parameters:tt $Output:ty = $body:expr) => {
        #[inline]
        pub fn $name<$($generics)*> $parameters -> $Output {
            $body
        }
    };
}

mod compare;
mod constant;
mod float;
mod integer;
mod items;
mod number;
mod place;

pub use compare::*;
pub use constant::*;
pub use float::*;
pub use integer::*;
pub use items::*;
pub use number::*;
pub use place::*;
