//! What `T::zero()` and the like stand for. Their values are compiled in, so they have no counterparts.

use super::{Comparable, Real};
use crate::Number;

/// A type whose `default` is the standard library's, and not a user's.
#[diagnostic::on_unimplemented(
    message = "a device cannot run the `default` of `{Self}`",
    note = "write a `const`, or call it outside the closure and capture the result; bound a type \
            parameter by `anywarp::Number`"
)]
pub trait StandardDefault: Comparable + Default {}
#[diagnostic::do_not_recommend]
impl<T: Comparable + Default> StandardDefault for T {}

functions!([T: StandardDefault] default() -> T = T::default(););

functions! { [T: Number]
    zero() -> T = T::zero();
    one() -> T = T::one();
    min_value() -> T = T::min_value();
    max_value() -> T = T::max_value();
}

functions! { [T: Real]
    infinity() -> T = T::infinity();
    neg_infinity() -> T = T::neg_infinity();
    nan() -> T = T::nan();
    epsilon() -> T = T::epsilon();
}
