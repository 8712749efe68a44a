//! The host's arithmetic on floats, where it is not the standard library's.

use std::{cmp::Ordering, f64::consts::LN_2};

use half::{bf16, f16};
use num_traits::Float;

use super::number::has_sign_bit;
use crate::Number;

/// Any float.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    note = "cast it with `as`, or bound a type parameter by `anywarp::Number + Float`"
)]
pub trait Real: Number + Float {}
#[diagnostic::do_not_recommend]
impl<T: Number + Float> Real for T {}

// Rust's own inverse hyperbolic functions overflow near the largest numbers, and lose digits near
// 1 or -1. These forms do neither, so they agree with a GPU's library.

/// From here up `x * x + 1` and `x * x - 1` round to `x * x`.
const LARGE: f64 = (1 << 28) as f64;

#[inline]
pub fn asinh<T: Real>(x: T) -> T {
    in_f64(x, |x| {
        let (size, square) = (x.abs(), x * x);
        if size >= LARGE {
            (size.ln() + LN_2).copysign(x)
        } else {
            (size + square / (1.0 + (square + 1.0).sqrt())).ln_1p().copysign(x)
        }
    })
}

#[inline]
pub fn acosh<T: Real>(x: T) -> T {
    in_f64(x, |x| match x - 1.0 {
        LARGE.. => x.ln() + LN_2,
        excess @ 0.0.. => (excess + (excess * (x + 1.0)).sqrt()).ln_1p(),
        _ => f64::NAN,
    })
}

#[inline]
pub fn atanh<T: Real>(x: T) -> T {
    in_f64(x, |x| (0.5 * (2.0 * x.abs() / (1.0 - x.abs())).ln_1p()).copysign(x))
}

#[inline]
pub fn in_f64<T: Real>(x: T, function: impl Fn(f64) -> f64) -> T {
    x.to_f64().map(function).and_then(T::from).expect("floats convert to each other")
}

#[inline]
pub fn total_cmp<T: Real>(a: T, b: T) -> Ordering {
    let by_bits = T::pattern_of(a).cmp(&T::pattern_of(b));
    if has_sign_bit(a) || has_sign_bit(b) { by_bits.reverse() } else { by_bits }
}

/// `f16` or `bf16`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `f16` or `bf16`",
    note = "convert other numbers with `as`, and generic ones with `AsPrimitive`'s `as_()`"
)]
pub trait Half: Number + Into<f32> + Into<f64> {
    const FROM_F32: fn(f32) -> Self;
}
impl Half for f16 {
    const FROM_F32: fn(f32) -> Self = Self::from_f32;
}
impl Half for bf16 {
    const FROM_F32: fn(f32) -> Self = Self::from_f32;
}
