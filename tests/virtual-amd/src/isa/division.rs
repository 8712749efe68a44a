//! The helper instructions from which compilers build exact division and argument reduction.
//!
//! A division scales its operands into a safe range (`div_scale`), refines a reciprocal, undoes the
//! scaling in its last rounding (`div_fmas`), and deals with zeros and infinities (`div_fixup`).

use super::float::Real;
use super::operation::{Operation, op};

pub fn lookup(name: &str) -> Option<Operation> {
    Some(match name {
        "div_scale_f32" => op(scale::<f32>),
        "div_scale_f64" => op(scale::<f64>),
        "div_fmas_f32" => op(fused_and_unscaled::<f32>),
        "div_fmas_f64" => op(fused_and_unscaled::<f64>),
        "trig_preop_f64" => op(two_over_pi_segment),
        _ => return None,
    })
}

/// The power of two by which operands are scaled.
fn step<T: Real>() -> i32 {
    2 * T::KIND.bits() as i32
}

/// Scales `value`, which is the denominator or the numerator. The flag says that only one of the
/// two is scaled, so that the quotient is too.
fn scale<T: Real>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let step = step::<T>();
    let only = |chosen: T, by| (if value == chosen { value.scaled(by) } else { value }, true);
    let huge_gap = (T::one().exponent() + 1) / 4 * 3;
    let tiny_reciprocal = denominator.recip().is_subnormal();
    let tiny_quotient = (numerator / denominator).abs() < T::min_positive_value();
    match () {
        _ if numerator.is_zero() || denominator.is_zero() => (T::nan(), false),
        _ if numerator.exponent() - denominator.exponent() >= huge_gap => only(denominator, step),
        _ if denominator.is_subnormal() => (value.scaled(step), false),
        _ if tiny_reciprocal && tiny_quotient => only(denominator, -step),
        _ if tiny_reciprocal => (value.scaled(-step), false),
        _ if tiny_quotient => only(numerator, step),
        _ if numerator.exponent() <= T::FRACTION_BITS as i32 + 1 => (value.scaled(step), false),
        _ => (value, false),
    }
}

/// `a * b + quotient`, scaled back if `was_scaled`, and rounded only once.
fn fused_and_unscaled<T: Real>(a: T, b: T, quotient: T, was_scaled: bool) -> T {
    let sum = a.fused(b, quotient);
    if !was_scaled || !sum.is_finite() {
        return sum;
    }
    let by = if quotient.exponent() > T::one().exponent() { step::<T>() } else { -step::<T>() };
    let result = sum.scaled(by);
    // If `sum` lies halfway between two denormals, the part that it lost must break the tie.
    let tie = (sum - result.scaled(-by)).abs() == T::from_raw(1).scaled(-by - 1);
    let lost = a.fused(b, quotient - sum);
    if by > 0 || !tie || lost.is_zero() {
        return result;
    }
    let outward = lost.is_sign_negative() == sum.is_sign_negative();
    T::from_raw(if outward { sum.raw() + 1 } else { sum.raw() - 1 }).scaled(by)
}

pub fn fix_up<T: Real>(quotient: T, denominator: T, numerator: T) -> T {
    let special = |value: T| value.is_zero() || !value.is_finite();
    let underflow_gap = T::one().exponent() + T::FRACTION_BITS as i32;
    let magnitude = match () {
        _ if special(numerator) || special(denominator) => return numerator / denominator,
        _ if denominator.exponent() - numerator.exponent() > underflow_gap => T::zero(),
        _ if quotient.is_nan() => T::infinity(),
        _ => quotient.abs(),
    };
    let negative = numerator.is_sign_negative() != denominator.is_sign_negative();
    if negative { -magnitude } else { magnitude }
}

/// The binary fraction of 2/π.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

/// 53 bits of 2/π, skipping those whose product with `angle` is a whole number of turns.
fn two_over_pi_segment(angle: f64, segment: u32) -> f64 {
    let skipped = (segment & 31) as i32 * 53 + (angle.exponent() - 1077).max(0);
    let word = |index: i32| u128::from(*TWO_OVER_PI.get(index as usize).unwrap_or(&0));
    let window = (word(skipped / 64) << 64 | word(skipped / 64 + 1)) << (skipped % 64);
    let boost = if angle.exponent() >= 1968 { 128 } else { 0 };
    ((window >> (128 - 53)) as f64).scaled(boost - 53 - skipped)
}
