//! The host's arithmetic on integers and floats alike, where the standard library has no generic form.

use std::ops::Neg;

use num_traits::{AsPrimitive, PrimInt, ToPrimitive};

use crate::{Comparable, Item, Number, op::body::Checked, runtime::FaultKind};

/// A number or a `bool`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number or a `bool`",
    note = "compute with its fields, or bound a type parameter by `anywarp::Number`"
)]
pub trait Scalar: Item + Comparable {
    /// `x` cut to an `f32`, whose last bit is set if anything was lost. That is never a tie between
    /// two 16-bit floats unless `x` is, so rounding it again gives what rounding `x` would.
    fn round_to_odd(x: Self) -> f32;
}

#[diagnostic::do_not_recommend]
impl<T: Number> Scalar for T {
    #[inline]
    fn round_to_odd(x: T) -> f32 {
        if size_of::<T>() <= 2 || (size_of::<T>() == 4 && !T::IS_INTEGER) {
            return x.to_f32().expect("it is exact");
        }
        if T::IS_INTEGER {
            let size = T::pattern_of(T::magnitude(x));
            let digits = 8 * size_of::<T>() as u32 - size.leading_zeros();
            let lost = digits.saturating_sub(f32::MANTISSA_DIGITS) as usize;
            let cut = size >> lost << lost;
            let bits = cut.to_f32().expect("it is exact").to_bits() | (cut != size) as u32;
            return f32::from_bits(bits | ((x < T::zero()) as u32) << 31);
        }
        let x = x.to_f64().expect("no float is wider");
        let (size, nearest) = (x.abs(), x as f32);
        let rounded = nearest.abs() as f64;
        let cut = nearest.to_bits() - (rounded > size) as u32;
        f32::from_bits(cut | (rounded != size) as u32)
    }
}

impl Scalar for bool {
    #[inline]
    fn round_to_odd(x: bool) -> f32 {
        x.into()
    }
}

#[inline]
pub fn div<T: Number>(a: T, b: T) -> Checked<T> {
    check_division(a, b).map(|()| a / b)
}

#[inline]
pub fn rem<T: Number>(a: T, b: T) -> Checked<T> {
    check_division(a, b).map(|()| a % b)
}

/// `half` rounds twice on some ways to a 16-bit float, and on which depends on the processor.
#[inline]
pub fn as_<To: Number, T: Scalar + AsPrimitive<To>>(a: T) -> To {
    if !To::IS_INTEGER && size_of::<To>() == 2 { narrow(a) } else { a.as_() }
}

/// `NumCast::from`, which rounds to a float as `as_` does.
#[inline]
pub fn from_number<To: Number, T: Number>(x: T) -> Option<To> {
    if !To::IS_INTEGER && size_of::<To>() == 2 { Some(narrow(x)) } else { To::from(x) }
}

/// The 16-bit float that is nearest to `x`.
#[inline]
pub(super) fn narrow<To: Number, T: Scalar>(x: T) -> To {
    To::from(T::round_to_odd(x)).expect("a float takes any `f32`")
}

#[inline]
fn check_division<T: Number>(a: T, b: T) -> Checked<()> {
    if T::IS_INTEGER && b.is_zero() {
        Err(FaultKind::DivisionByZero.into())
    } else if T::IS_INTEGER && T::IS_SIGNED && b == T::negated(T::one()) && a == T::min_value() {
        Err(FaultKind::DivisionOverflow.into())
    } else {
        Ok(())
    }
}

#[inline]
pub fn div_euclid<T: Number>(a: T, b: T) -> Checked<T> {
    let quotient = div(a, b)?;
    let whole = if T::IS_INTEGER {
        Some(quotient)
    } else {
        quotient.to_f64().map(f64::trunc).and_then(T::from)
    };
    let whole = whole.unwrap_or(quotient);
    Ok(match (a % b < T::zero(), b > T::zero()) {
        (false, _) => whole,
        (true, true) => T::minus(whole, T::one()),
        (true, false) => T::plus(whole, T::one()),
    })
}

#[inline]
pub fn rem_euclid<T: Number>(a: T, b: T) -> Checked<T> {
    let rest = rem(a, b)?;
    Ok(if rest < T::zero() { T::plus(rest, T::magnitude(b)) } else { rest })
}

#[inline]
pub fn clamp<T: Number>(x: T, low: T, high: T) -> Checked<T> {
    let raised = if x < low { low } else { x };
    let clamped = if raised > high { high } else { raised };
    if low <= high { Ok(clamped) } else { Err(FaultKind::BadArgument.into()) }
}

#[inline]
pub fn signum<T: Number + Neg<Output = T>>(x: T) -> T {
    let is_zero_or_nan = if T::IS_INTEGER { x.is_zero() } else { x.partial_cmp(&x).is_none() };
    match (is_zero_or_nan, has_sign_bit(x)) {
        (true, _) => x,
        (false, true) => -T::one(),
        (false, false) => T::one(),
    }
}

#[inline]
pub(super) fn has_sign_bit<T: Number>(x: T) -> bool {
    T::pattern_of(x).leading_zeros() == 0
}
