//! The methods of integers, and loops over their ranges.

use std::{
    iter::{Rev, StepBy},
    ops::{Neg, Range, RangeInclusive},
};

use num_traits::{PrimInt, ToPrimitive};

use super::{add, div, mul, rem, sub};
use crate::{Number, op::body::Checked, runtime::FaultKind};

/// Any integer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    note = "cast it with `as`, or bound a type parameter by `anywarp::Number + PrimInt`"
)]
pub trait Integer: Number + PrimInt {}
#[diagnostic::do_not_recommend]
impl<T: Number + PrimInt> Integer for T {}

functions! { [T: Integer, Amount: Integer]
    shl(a: T, amount: Amount) -> T = a << masked::<T, Amount>(amount);
    shr(a: T, amount: Amount) -> T = a >> masked::<T, Amount>(amount);
}

functions! { [T: Integer]
    wrapping_add(a: T, b: T) -> T = add(a, b);
    wrapping_sub(a: T, b: T) -> T = sub(a, b);
    wrapping_mul(a: T, b: T) -> T = mul(a, b);
    wrapping_div(a: T, b: T) -> Checked<T> = forgive_overflow(div(a, b), a);
    wrapping_rem(a: T, b: T) -> Checked<T> = forgive_overflow(rem(a, b), T::zero());
    wrapping_neg(a: T) -> T = T::negated(a);
    wrapping_pow(a: T, exponent: u32) -> T = pow(a, exponent);
    wrapping_shl(a: T, amount: u32) -> T = shl(a, amount);
    wrapping_shr(a: T, amount: u32) -> T = shr(a, amount);

    checked_add(a: T, b: T) -> Option<T> = a.checked_add(&b);
    checked_sub(a: T, b: T) -> Option<T> = a.checked_sub(&b);
    checked_mul(a: T, b: T) -> Option<T> = a.checked_mul(&b);
    checked_div(a: T, b: T) -> Option<T> = div(a, b).ok();
    checked_rem(a: T, b: T) -> Option<T> = rem(a, b).ok();
    overflowing_add(a: T, b: T) -> (T, bool) = (add(a, b), checked_add(a, b).is_none());
    overflowing_sub(a: T, b: T) -> (T, bool) = (sub(a, b), checked_sub(a, b).is_none());
    overflowing_mul(a: T, b: T) -> (T, bool) = (mul(a, b), checked_mul(a, b).is_none());
    saturating_add(a: T, b: T) -> T = a.saturating_add(b);
    saturating_sub(a: T, b: T) -> T = a.saturating_sub(b);

    abs_diff(a: T, b: T) -> T::BitPattern = T::pattern_of(if a < b { sub(b, a) } else { sub(a, b) });
    is_multiple_of(a: T, b: T) -> bool = wrapping_rem(a, b).unwrap_or(a).is_zero();
    is_power_of_two(a: T) -> bool = a > T::zero() && a.count_ones() == 1;

    count_ones(a: T) -> u32 = a.count_ones();
    count_zeros(a: T) -> u32 = a.count_zeros();
    leading_zeros(a: T) -> u32 = a.leading_zeros();
    leading_ones(a: T) -> u32 = a.leading_ones();
    trailing_zeros(a: T) -> u32 = a.trailing_zeros();
    trailing_ones(a: T) -> u32 = a.trailing_ones();
    rotate_left(a: T, amount: u32) -> T = a.rotate_left(amount);
    rotate_right(a: T, amount: u32) -> T = a.rotate_right(amount);
    swap_bytes(a: T) -> T = a.swap_bytes();
    reverse_bits(a: T) -> T = a.reverse_bits();

    range(start: T, end: T) -> Range<T> = start..end;
    range_inclusive(start: T, end: T) -> RangeInclusive<T> = start..=end;
}

functions! { [T: Integer + Neg<Output = T>]
    wrapping_abs(a: T) -> T = T::magnitude(a);
    unsigned_abs(a: T) -> T::BitPattern = T::pattern_of(T::magnitude(a));
    is_positive(a: T) -> bool = a > T::zero();
    is_negative(a: T) -> bool = a < T::zero();
}

functions! { [I: DoubleEndedIterator]
    rev(sequence: I) -> Rev<I> = sequence.rev();
}

#[inline]
pub fn step_by<I: Iterator>(sequence: I, step: usize) -> Checked<StepBy<I>> {
    if step == 0 { Err(FaultKind::BadArgument) } else { Ok(sequence.step_by(step)) }
}

const fn width<T>() -> u32 {
    8 * size_of::<T>() as u32
}

#[inline]
fn masked<T, Amount: Integer>(amount: Amount) -> usize {
    let bits = Amount::pattern_of(amount).to_u128().unwrap_or_default();
    (bits as u32 % width::<T>()) as usize
}

#[inline]
fn forgive_overflow<T>(result: Checked<T>, wrapped: T) -> Checked<T> {
    if let Err(FaultKind::DivisionOverflow) = result { Ok(wrapped) } else { result }
}

#[inline]
pub fn saturating_mul<T: Integer>(a: T, b: T) -> T {
    let is_negative = (a < T::zero()) != (b < T::zero());
    checked_mul(a, b).unwrap_or(if is_negative { T::min_value() } else { T::max_value() })
}

#[inline]
pub fn pow<T: Integer>(mut base: T, mut exponent: u32) -> T {
    let mut power = T::one();
    while exponent > 0 {
        if exponent % 2 == 1 {
            power = mul(power, base);
        }
        (base, exponent) = (mul(base, base), exponent / 2);
    }
    power
}

#[inline]
pub fn div_ceil<T: Integer + num_traits::Unsigned>(a: T, b: T) -> Checked<T> {
    let quotient = div(a, b)?;
    Ok(if (a % b).is_zero() { quotient } else { quotient + T::one() })
}

#[inline]
pub fn next_power_of_two<T: Integer + num_traits::Unsigned>(a: T) -> T {
    if a <= T::one() {
        return T::one();
    }
    add(shr(T::max_value(), (a - T::one()).leading_zeros()), T::one())
}

#[inline]
pub fn ilog2<T: Integer>(a: T) -> Checked<u32> {
    if a > T::zero() {
        Ok(width::<T>() - 1 - a.leading_zeros())
    } else {
        Err(FaultKind::BadArgument)
    }
}

#[inline]
pub fn isqrt<T: Integer>(a: T) -> Checked<T> {
    a.to_u128().and_then(|a| T::from(a.isqrt())).ok_or(FaultKind::BadArgument)
}
