//! The bound for generic code over integers and floats.

use std::{
    fmt::{Debug, Display},
    iter::{Product, Sum},
};

use half::{bf16, f16};
use num_traits::{Bounded, NumAssign, NumCast, PrimInt};

use super::{Comparable, DerivedDefault, Item};

/// An integer or a float: the one bound that generic code needs.
///
/// It allows arithmetic and comparison in `op!`, and the built-in operators. Add
/// [`num_traits::Float`] or [`num_traits::PrimInt`] for the methods of either kind.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "mark its own `impl` with `#[anywarp::function]`, or bound a type parameter by `anywarp::Number`"
)]
pub trait Number:
    Item
    + Comparable
    + NumAssign
    + NumCast
    + Bounded
    + DerivedDefault
    + Sum
    + Product
    + Debug
    + Display
    + Arithmetic
{
    /// Whether `a` is strictly more extreme than `b`: a NaN wins, and -0.0 is below +0.0.
    #[doc(hidden)]
    fn beats<const MAX: bool>(a: Self, b: Self) -> bool;
}

/// Rust's arithmetic in release mode, whatever the build. It also seals [`Number`].
///
/// Its names differ from the standard ones, because generic code sees them.
#[doc(hidden)]
pub trait Arithmetic: Copy {
    const IS_INTEGER: bool;
    const IS_SIGNED: bool;
    /// The unsigned integer of the same size.
    type BitPattern: Number + PrimInt;

    fn pattern_of(a: Self) -> Self::BitPattern;
    fn with_pattern(bits: Self::BitPattern) -> Self;

    fn plus(a: Self, b: Self) -> Self;
    fn minus(a: Self, b: Self) -> Self;
    fn times(a: Self, b: Self) -> Self;
    fn negated(a: Self) -> Self;
    fn magnitude(a: Self) -> Self;
    /// The standard `min`, which ignores a NaN. Of two zeros it takes the first, as kernels do.
    fn lesser(a: Self, b: Self) -> Self;
    /// The standard `max`, likewise.
    fn greater(a: Self, b: Self) -> Self;
}

macro_rules! integers {
    ($($T:ty: $Unsigned:ty),+) => {$(
        impl Number for $T {
            #[inline]
            fn beats<const MAX: bool>(a: $T, b: $T) -> bool {
                if MAX { a > b } else { a < b }
            }
        }

        impl Arithmetic for $T {
            const IS_INTEGER: bool = true;
            const IS_SIGNED: bool = <$T>::MIN != 0;
            type BitPattern = $Unsigned;

            #[inline]
            fn pattern_of(a: $T) -> $Unsigned {
                a as $Unsigned
            }
            #[inline]
            fn with_pattern(bits: $Unsigned) -> $T {
                bits as $T
            }
            #[inline]
            fn plus(a: $T, b: $T) -> $T {
                a.wrapping_add(b)
            }
            #[inline]
            fn minus(a: $T, b: $T) -> $T {
                a.wrapping_sub(b)
            }
            #[inline]
            fn times(a: $T, b: $T) -> $T {
                a.wrapping_mul(b)
            }
            #[inline]
            fn negated(a: $T) -> $T {
                a.wrapping_neg()
            }
            #[inline]
            fn magnitude(a: $T) -> $T {
                if a > 0 || !Self::IS_SIGNED { a } else { a.wrapping_neg() }
            }
            #[inline]
            fn lesser(a: $T, b: $T) -> $T {
                a.min(b)
            }
            #[inline]
            fn greater(a: $T, b: $T) -> $T {
                a.max(b)
            }
        }
    )+};
}
integers!(u8: u8, u16: u16, u32: u32, u64: u64, u128: u128, usize: usize);
integers!(i8: u8, i16: u16, i32: u32, i64: u64, i128: u128, isize: usize);

macro_rules! floats {
    ($($T:ty: $Unsigned:ty as $Signed:ty),+) => {$(
        impl Number for $T {
            #[inline]
            fn beats<const MAX: bool>(a: $T, b: $T) -> bool {
                let (high, low) = if MAX { (a, b) } else { (b, a) };
                // Equal floats with different bits are the two zeros. No branch, so it vectorises.
                let by_sign = (a == b) & (high.to_bits() as $Signed > low.to_bits() as $Signed);
                (high > low) | by_sign | (a.is_nan() & !b.is_nan())
            }
        }

        impl Arithmetic for $T {
            const IS_INTEGER: bool = false;
            const IS_SIGNED: bool = true;
            type BitPattern = $Unsigned;

            #[inline]
            fn pattern_of(a: $T) -> $Unsigned {
                a.to_bits()
            }
            #[inline]
            fn with_pattern(bits: $Unsigned) -> $T {
                <$T>::from_bits(bits)
            }
            #[inline]
            fn plus(a: $T, b: $T) -> $T {
                a + b
            }
            #[inline]
            fn minus(a: $T, b: $T) -> $T {
                a - b
            }
            #[inline]
            fn times(a: $T, b: $T) -> $T {
                a * b
            }
            #[inline]
            fn negated(a: $T) -> $T {
                -a
            }
            #[inline]
            fn magnitude(a: $T) -> $T {
                <$T>::from_bits(a.to_bits() & (!0 >> 1))
            }
            #[inline]
            fn lesser(a: $T, b: $T) -> $T {
                if b < a || a.is_nan() { b } else { a }
            }
            #[inline]
            fn greater(a: $T, b: $T) -> $T {
                if b > a || a.is_nan() { b } else { a }
            }
        }
    )+};
}
floats!(f16: u16 as i16, bf16: u16 as i16, f32: u32 as i32, f64: u64 as i64);
