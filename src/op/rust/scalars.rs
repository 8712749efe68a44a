//! The table of the methods of numbers and `bool`.

use std::{cmp::Ordering, ops::Neg};

use anywarp_macros::builtins;
use num_traits::{AsPrimitive, Float, FromBytes, PrimInt, ToBytes, Unsigned};

use super::{
    float::{self, Half, Real},
    integer::{self, Integer},
    number::{self, Scalar},
};
use crate::{Number, Value, item::Arithmetic};

/// Just the type `T`.
#[diagnostic::on_unimplemented(message = "this is a method of `{T}`, and not of `{Self}`")]
pub trait Is<T>: Into<T> + From<T> {}
impl<T> Is<T> for T {}

type Bits<T> = <T as Arithmetic>::BitPattern;

/// The instructions of a function of `T` that takes `cost` for an `f32`. An `f64` has no help from the hardware.
fn maths<T>(cost: usize) -> usize {
    if size_of::<T>() == size_of::<f64>() { 4 * cost } else { cost }
}

impl<T: Scalar> ScalarMethods for T {}

builtins! {
#[untyped]
pub trait ScalarMethods: Scalar {
    #[constant(Self::name())] #[each(zero, one, min_value, max_value)]
    fn name() -> Self where Self: Number { Self::name() }
    #[constant(<Self as Float>::name())] #[each(infinity, neg_infinity, nan, epsilon)]
    fn name() -> Self where Self: Real { Float::name() }

    fn min(self, other: Self) -> Self where Self: Number { Self::lesser(self, other) }
    fn max(self, other: Self) -> Self where Self: Number { Self::greater(self, other) }
    fn abs(self) -> Self where Self: Number + Neg<Output = Self> { Self::magnitude(self) }
    fn signum(self) -> Self where Self: Number + Neg<Output = Self> { number::signum(self) }
    #[risk(|it| !matches!(it, [_, Some(low), Some(high)] if low < high))]
    fn clamp(self, low: Self, high: Self) -> Checked<Self> where Self: Number { number::clamp(self, low, high) }
    #[divides(Self::IS_INTEGER)] #[each(div_euclid, rem_euclid)]
    fn name(self, other: Self) -> Checked<Self> where Self: Number { number::name(self, other) }
    #[cpp("cast")] #[typed(To::cpp_type)]
    fn as_<To: Number>(self) -> To where Self: AsPrimitive<To> { number::as_(self) }
    #[typed(Self::cpp_type)]
    fn from_number<From: Number>(x: From) -> Option<Self> where Self: Number { number::from_number(x) }
    #[unpeeled]
    fn then_some<T>(self, value: T) -> Option<T> where Self: Is<bool> { self.into().then_some(value) }

    // Integers.
    #[cost(50)] #[each(pow, wrapping_pow)] #[cpp("pow")]
    fn name(self, exponent: u32) -> Self where Self: Integer { integer::pow(self, exponent) }
    #[cost(50)]
    fn isqrt(self) -> Checked<Self> where Self: Integer { integer::isqrt(self) }
    fn ilog2(self) -> Checked<u32> where Self: Integer { integer::ilog2(self) }
    #[divides(true)]
    fn div_ceil(self, other: Self) -> Checked<Self> where Self: Integer + Unsigned { integer::div_ceil(self, other) }
    fn next_power_of_two(self) -> Self where Self: Integer + Unsigned { integer::next_power_of_two(self) }
    fn is_power_of_two(self) -> bool where Self: Integer { self > Self::zero() && self.count_ones() == 1 }
    #[cost(25)]
    fn is_multiple_of(self, other: Self) -> bool where Self: Integer { integer::wrapping_rem(self, other).unwrap_or(self).is_zero() }
    fn abs_diff(self, other: Self) -> Bits<Self> where Self: Integer { Self::pattern_of(Self::minus(Self::greater(self, other), Self::lesser(self, other))) }
    fn unsigned_abs(self) -> Bits<Self> where Self: Integer + Neg<Output = Self> { Self::pattern_of(Self::magnitude(self)) }
    fn is_positive(self) -> bool where Self: Integer + Neg<Output = Self> { self > Self::zero() }
    fn is_negative(self) -> bool where Self: Integer + Neg<Output = Self> { self < Self::zero() }

    #[each(count_ones, count_zeros, leading_zeros, leading_ones, trailing_zeros, trailing_ones)]
    fn name(self) -> u32 where Self: Integer { PrimInt::name(self) }
    #[each(rotate_left, rotate_right)]
    fn name(self, amount: u32) -> Self where Self: Integer { PrimInt::name(self, amount) }
    #[each(swap_bytes, reverse_bits)]
    fn name(self) -> Self where Self: Integer { PrimInt::name(self) }

    #[cpp("add")] fn wrapping_add(self, other: Self) -> Self where Self: Integer { Self::plus(self, other) }
    #[cpp("sub")] fn wrapping_sub(self, other: Self) -> Self where Self: Integer { Self::minus(self, other) }
    #[cpp("mul")] fn wrapping_mul(self, other: Self) -> Self where Self: Integer { Self::times(self, other) }
    #[cpp("neg")] fn wrapping_neg(self) -> Self where Self: Integer { Self::negated(self) }
    #[cpp("abs")] fn wrapping_abs(self) -> Self where Self: Integer + Neg<Output = Self> { Self::magnitude(self) }
    #[cpp("shl")] fn wrapping_shl(self, amount: u32) -> Self where Self: Integer { integer::shl(self, amount) }
    #[cpp("shr")] fn wrapping_shr(self, amount: u32) -> Self where Self: Integer { integer::shr(self, amount) }
    #[divides(true)] #[each(wrapping_div, wrapping_rem)]
    fn name(self, other: Self) -> Checked<Self> where Self: Integer { integer::name(self, other) }
    #[each(checked_add, checked_sub, checked_mul)]
    fn name(self, other: Self) -> Option<Self> where Self: Integer { self.name(&other) }
    #[cost(25)] fn checked_div(self, other: Self) -> Option<Self> where Self: Integer { number::div(self, other).ok() }
    #[cost(25)] fn checked_rem(self, other: Self) -> Option<Self> where Self: Integer { number::rem(self, other).ok() }
    #[typed(<(Self, bool)>::cpp_type)]
    fn overflowing_add(self, other: Self) -> (Self, bool) where Self: Integer { (Self::plus(self, other), self.checked_add(&other).is_none()) }
    #[typed(<(Self, bool)>::cpp_type)]
    fn overflowing_sub(self, other: Self) -> (Self, bool) where Self: Integer { (Self::minus(self, other), self.checked_sub(&other).is_none()) }
    #[typed(<(Self, bool)>::cpp_type)]
    fn overflowing_mul(self, other: Self) -> (Self, bool) where Self: Integer { (Self::times(self, other), self.checked_mul(&other).is_none()) }
    #[each(saturating_add, saturating_sub)]
    fn name(self, other: Self) -> Self where Self: Integer { self.name(other) }
    fn saturating_mul(self, other: Self) -> Self where Self: Integer { integer::saturating_mul(self, other) }

    #[each(
        is_ascii, is_ascii_digit, is_ascii_hexdigit, is_ascii_alphabetic, is_ascii_alphanumeric, is_ascii_uppercase,
        is_ascii_lowercase, is_ascii_whitespace, is_ascii_punctuation, is_ascii_graphic, is_ascii_control
    )]
    fn name(self) -> bool where Self: Is<u8> { u8::name(&self.into()) }
    #[each(to_ascii_uppercase, to_ascii_lowercase)]
    fn name(self) -> Self where Self: Is<u8> { u8::name(&self.into()).into() }

    // Floats.
    #[each(floor, ceil, round, trunc, fract, to_degrees, to_radians)]
    fn name(self) -> Self where Self: Real { Float::name(self) }
    #[cost(maths::<Self>(8))] #[each(sqrt, recip, exp, exp2)]
    fn name(self) -> Self where Self: Real { Float::name(self) }
    #[cost(maths::<Self>(25))] #[each(ln, log2, log10, ln_1p, exp_m1, cbrt, asin, acos, atan, sinh, cosh, tanh)]
    fn name(self) -> Self where Self: Real { Float::name(self) }
    #[cost(maths::<Self>(50))] #[each(sin, cos, tan)]
    fn name(self) -> Self where Self: Real { Float::name(self) }
    #[cost(maths::<Self>(50))] #[each(asinh, acosh, atanh)]
    fn name(self) -> Self where Self: Real { float::name(self) }
    #[cost(maths::<Self>(50))] #[each(log, atan2)]
    fn name(self, other: Self) -> Self where Self: Real { Float::name(self, other) }
    #[cost(maths::<Self>(25))] fn hypot(self, other: Self) -> Self where Self: Real { Float::hypot(self, other) }
    #[cost(maths::<Self>(80))] fn powf(self, exponent: Self) -> Self where Self: Real { Float::powf(self, exponent) }
    #[cost(maths::<Self>(50))] fn powi(self, exponent: i32) -> Self where Self: Real { Float::powi(self, exponent) }
    #[cost(maths::<Self>(50))] #[typed(<(Self, Self)>::cpp_type)]
    fn sin_cos(self) -> (Self, Self) where Self: Real { Float::sin_cos(self) }
    fn copysign(self, sign: Self) -> Self where Self: Real { Float::copysign(self, sign) }
    fn mul_add(self, factor: Self, term: Self) -> Self where Self: Real { Float::mul_add(self, factor, term) }
    fn round_ties_even(self) -> Self where Self: Real { float::in_f64(self, f64::round_ties_even) }
    #[each(is_nan, is_infinite, is_finite, is_normal, is_sign_positive, is_sign_negative)]
    fn name(self) -> bool where Self: Real { Float::name(self) }
    fn total_cmp(self, other: &Self) -> Ordering where Self: Real { float::total_cmp(self, *other) }
    fn to_bits(self) -> Bits<Self> where Self: Real { Self::pattern_of(self) }
    #[typed(Self::cpp_type)]
    fn from_bits(bits: Bits<Self>) -> Self where Self: Real { Self::with_pattern(bits) }

    #[cpp("cast<f32>")] fn to_f32(self) -> f32 where Self: Half { self.into() }
    #[cpp("cast<f64>")] fn to_f64(self) -> f64 where Self: Half { self.into() }
    #[cpp("cast")] #[typed(Self::cpp_type)]
    fn from_f32(x: f32) -> Self where Self: Half { Self::FROM_F32(x) }
    #[cpp("cast")] #[typed(Self::cpp_type)]
    fn from_f64(x: f64) -> Self where Self: Half { number::narrow(x) }
}

pub trait Bytes<const N: usize>: Number + ToBytes<Bytes = [u8; N]> + FromBytes<Bytes = [u8; N]> {
    #[each(to_le_bytes, to_ne_bytes)] #[cpp("same_bytes")] #[typed(<[u8; N]>::cpp_type)]
    fn name(self) -> [u8; N] { ToBytes::name(&self) }
    #[cpp("reversed_bytes")] #[typed(<[u8; N]>::cpp_type)]
    fn to_be_bytes(self) -> [u8; N] { ToBytes::to_be_bytes(&self) }
    #[each(from_le_bytes, from_ne_bytes)] #[cpp("same_bytes")] #[typed(Self::cpp_type)]
    fn name(bytes: [u8; N]) -> Self { FromBytes::name(&bytes) }
    #[cpp("reversed_bytes")] #[typed(Self::cpp_type)]
    fn from_be_bytes(bytes: [u8; N]) -> Self { FromBytes::from_be_bytes(&bytes) }
}
}

impl<T: Number + ToBytes<Bytes = [u8; N]> + FromBytes<Bytes = [u8; N]>, const N: usize> Bytes<N>
    for T
{
}
