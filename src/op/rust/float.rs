//! The methods of floats.

use std::{cmp::Ordering, f64::consts::LN_2};

use half::{bf16, f16};
use num_traits::Float;

use super::number::{has_sign_bit, narrow};
use crate::Number;

/// Any float.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    note = "cast it with `as`, or bound a type parameter by `anywarp::Number + Float`"
)]
pub trait Real: Number + Float {}
#[diagnostic::do_not_recommend]
impl<T: Number + Float> Real for T {}

macro_rules! forward {
    ($parameters:tt $arguments:tt -> $Output:ty: $($name:ident)+) => {
        functions! { [T: Real] $($name $parameters -> $Output = T::$name $arguments;)+ }
    };
}

forward!((x: T) (x) -> T: sqrt cbrt recip exp exp2 exp_m1 ln log2 log10 ln_1p);
forward!((x: T) (x) -> T: sin cos tan asin acos atan sinh cosh tanh);
forward!((x: T) (x) -> T: floor ceil round trunc fract to_degrees to_radians);
forward!((x: T) (x) -> bool: is_nan is_infinite is_finite is_normal);
forward!((x: T) (x) -> bool: is_sign_positive is_sign_negative);
forward!((x: T, y: T) (x, y) -> T: powf log atan2 hypot copysign);

functions! { [T: Real]
    mul_add(x: T, y: T, z: T) -> T = x.mul_add(y, z);
    powi(x: T, exponent: i32) -> T = x.powi(exponent);
    sin_cos(x: T) -> (T, T) = x.sin_cos();
    round_ties_even(x: T) -> T = x.to_f64().map(f64::round_ties_even).and_then(T::from).unwrap_or(x);
    to_bits(x: T) -> T::BitPattern = T::pattern_of(x);
    from_bits(bits: T::BitPattern) -> T = T::with_pattern(bits);
}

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
fn in_f64<T: Real>(x: T, function: impl Fn(f64) -> f64) -> T {
    x.to_f64().map(function).and_then(T::from).expect("floats convert to each other")
}

#[inline]
pub fn total_cmp<T: Real>(a: T, b: T) -> Ordering {
    let by_bits = to_bits(a).cmp(&to_bits(b));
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

functions! { [T: Half]
    from_f32(x: f32) -> T = T::FROM_F32(x);
    from_f64(x: f64) -> T = narrow(x);
    to_f32(x: T) -> f32 = x.into();
    to_f64(x: T) -> f64 = x.into();
}
