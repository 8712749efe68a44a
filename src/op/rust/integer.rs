//! The host's arithmetic on integers, where the standard library has no generic form.

use num_traits::{PrimInt, ToPrimitive};

use super::number::{div, rem};
use crate::{Number, op::body::Checked, runtime::FaultKind};

/// Any integer.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer",
    note = "cast it with `as`, or bound a type parameter by `anywarp::Number + PrimInt`"
)]
pub trait Integer: Number + PrimInt {}
#[diagnostic::do_not_recommend]
impl<T: Number + PrimInt> Integer for T {}

#[inline]
pub fn shl<T: Integer>(a: T, amount: impl Integer) -> T {
    a << masked::<T, _>(amount)
}

#[inline]
pub fn shr<T: Integer>(a: T, amount: impl Integer) -> T {
    a >> masked::<T, _>(amount)
}

#[inline]
pub fn wrapping_div<T: Integer>(a: T, b: T) -> Checked<T> {
    forgive_overflow(div(a, b), a)
}

#[inline]
pub fn wrapping_rem<T: Integer>(a: T, b: T) -> Checked<T> {
    forgive_overflow(rem(a, b), T::zero())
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
fn forgive_overflow<T: Integer>(result: Checked<T>, wrapped: T) -> Checked<T> {
    if result == Err(FaultKind::DivisionOverflow.into()) { Ok(wrapped) } else { result }
}

#[inline]
pub fn saturating_mul<T: Integer>(a: T, b: T) -> T {
    let is_negative = (a < T::zero()) != (b < T::zero());
    a.checked_mul(&b).unwrap_or(if is_negative { T::min_value() } else { T::max_value() })
}

#[inline]
pub fn pow<T: Integer>(mut base: T, mut exponent: u32) -> T {
    let mut power = T::one();
    while exponent > 0 {
        if exponent % 2 == 1 {
            power = T::times(power, base);
        }
        (base, exponent) = (T::times(base, base), exponent / 2);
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
    T::plus(shr(T::max_value(), (a - T::one()).leading_zeros()), T::one())
}

#[inline]
pub fn ilog2<T: Integer>(a: T) -> Checked<u32> {
    if a > T::zero() {
        Ok(width::<T>() - 1 - a.leading_zeros())
    } else {
        Err(FaultKind::BadArgument.into())
    }
}

#[inline]
pub fn isqrt<T: Integer>(a: T) -> Checked<T> {
    a.to_u128().and_then(|a| T::from(a.isqrt())).ok_or(FaultKind::BadArgument.into())
}
