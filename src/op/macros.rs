//! The macros, with examples that can only run from this crate.

/// Makes a struct or an enum an [`Item`](trait@crate::Item).
///
/// ```
/// use anywarp::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Item)]
/// struct Reading {
///     valid: bool,
///     celsius: f32,
/// }
///
/// let readings = Device::from_env()?.filled(3, Reading { valid: true, celsius: 20.0 })?;
/// assert_eq!(readings.iter().map(op!(|r: Reading| r.celsius)).sum().wait()?, 60.0);
/// # Ok::<(), anywarp::Error>(())
/// ```
///
pub use anywarp_macros::Item;

/// Lets [`op!`](crate::op!) use a function, the functions of an `impl` or of a trait, or what a type derives.
///
/// ```
/// use anywarp::prelude::*;
///
/// #[anywarp::function]
/// fn square<T: Number>(x: T) -> T {
///     x * x
/// }
///
/// let squares = Device::from_env()?.range(3u32..5).map(op!(|x| square(x)));
/// assert_eq!(squares.sum().wait()?, square(5));
/// # Ok::<(), anywarp::Error>(())
/// ```
///
pub use anywarp_macros::function;

/// Turns a closure into an [`Op`](crate::Op) that runs on every backend.
///
#[doc = include_str!("../../docs/closures.md")]
#[doc(alias = "functor", alias = "lambda")]
#[macro_export]
macro_rules! op {
    ($($closure:tt)*) => {{
        use $crate as anywarp;
        anywarp::__private::op!($($closure)*)
    }};
}

// For the prelude, to which `crate::op` would bring the module too.
pub use op;

/// Lets [`op!`](crate::op!) capture a struct that holds device memory.
pub use anywarp_macros::Capture;

/// Derives [`Value`](trait@crate::Value).
pub use anywarp_macros::Value;

/// Derives [`SortKey`](trait@crate::SortKey).
pub use anywarp_macros::SortKey;
