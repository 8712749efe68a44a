//! Vector float arithmetic and conversions, in IEEE mode with denormals kept.
//!
//! The hardware's approximations (`rcp`, `rsq`, `sqrt`, `exp`, `log`, `sin`, `cos`) are rounded
//! correctly here, so a real card may differ from this one in their last bit.

use std::f64::consts::TAU;
use std::num::FpCategory;

use half::f16;
use num_traits::Float;

use super::division;
use super::operation::{Operation, Value, compare, op};

pub trait Real: Float + Value + Into<f64> {
    const FRACTION_BITS: u32;

    /// The nearest value, rounded once.
    fn nearest(value: f64) -> Self;

    fn fused(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }

    /// The exponent as it is stored.
    fn exponent(self) -> i32 {
        (self.abs().raw() >> Self::FRACTION_BITS) as i32
    }

    fn scaled(self, exponent: i32) -> Self {
        Self::nearest(libm::scalbn(self.into(), exponent))
    }

    fn quieted(self) -> Self {
        Self::from_raw(self.raw() | 1 << (Self::FRACTION_BITS - 1))
    }

    fn is_signaling(self) -> bool {
        self.is_nan() && self.raw() != self.quieted().raw()
    }
}

impl Real for f16 {
    const FRACTION_BITS: u32 = 10;

    /// Goes through `f32` with a sticky last bit, since rounding twice could break a tie wrongly.
    fn nearest(value: f64) -> Self {
        let narrow = value as f32;
        let inexact = value.is_finite() && f64::from(narrow) != value;
        let truncated = narrow.to_bits() - u32::from(f64::from(narrow).abs() > value.abs());
        f16::from_f32(f32::from_bits(truncated | u32::from(inexact)))
    }

    fn fused(self, b: Self, c: Self) -> Self {
        Self::nearest(f64::from(self).mul_add(b.into(), c.into()))
    }
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;

    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// Picks `a` if `prefer_a`, but a number over a quiet NaN, and a signaling NaN over anything.
fn pick<T: Real>(a: T, b: T, prefer_a: bool) -> T {
    match () {
        _ if a.is_signaling() => a.quieted(),
        _ if b.is_signaling() => b.quieted(),
        _ if b.is_nan() || prefer_a && !a.is_nan() => a,
        _ => b,
    }
}

pub fn min<T: Real>(a: T, b: T) -> T {
    pick(a, b, a < b || a == b && a.is_sign_negative())
}

pub fn max<T: Real>(a: T, b: T) -> T {
    pick(a, b, a > b || a == b && a.is_sign_positive())
}

fn median<T: Real>(a: T, b: T, c: T) -> T {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        return min(min(a, b), c);
    }
    max(min(a, b), min(max(a, b), c))
}

/// The bit that stands for `value`'s class in the mask of `v_cmp_class`.
fn class<T: Real>(value: T) -> u32 {
    let steps_from_zero = match value.classify() {
        FpCategory::Nan => return u32::from(!value.is_signaling()),
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    if value.is_sign_negative() { 5 - steps_from_zero } else { 6 + steps_from_zero }
}

/// One of the approximating instructions. For `f32` they flush denormals whatever the mode.
fn approximate<T: Real>(function: fn(f64) -> f64) -> Operation {
    let flush = |x: T| if T::KIND.bits() == 32 && x.is_subnormal() { x * T::zero() } else { x };
    op(move |a: T| flush(T::nearest(function(flush(a).into()))))
}

fn split<T: Real>(value: T) -> (T, i32) {
    let (mantissa, exponent) = libm::frexp(value.into());
    (T::nearest(mantissa), exponent)
}

fn fraction<T: Real>(a: T) -> T {
    let (fraction, below_one) = (a - a.floor(), T::from_raw(T::one().raw() - 1));
    if fraction > below_one { below_one } else { fraction }
}

fn toward_zero(value: f32) -> u32 {
    let nearest = f16::from_f32(value);
    u32::from(nearest.to_bits()) - u32::from(nearest.to_f32().abs() > value.abs())
}

pub fn lookup(name: &str) -> Option<Operation> {
    conversion(name).or_else(|| division::lookup(name)).or_else(|| match name.rsplit_once('_')? {
        ("ldexp", "f16") => Some(op(|a: f16, exponent: i16| a.scaled(exponent.into()))),
        (stem, "f16") => common::<f16>(stem),
        (stem, "f32") => common::<f32>(stem),
        (stem, "f64") => common::<f64>(stem),
        _ => None,
    })
}

fn common<T: Real>(stem: &str) -> Option<Operation> {
    Some(match stem {
        "add" => op(|a: T, b: T| a + b),
        "sub" => op(|a: T, b: T| a - b),
        "subrev" => op(|a: T, b: T| b - a),
        "mul" => op(|a: T, b: T| a * b),
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => op(T::fused),
        "min" => op(min::<T>),
        "max" => op(max::<T>),
        "min3" => op(|a: T, b, c| min(min(a, b), c)),
        "max3" => op(|a: T, b, c| max(max(a, b), c)),
        "minmax" => op(|a: T, b, c| max(min(a, b), c)),
        "maxmin" => op(|a: T, b, c| min(max(a, b), c)),
        "med3" => op(median::<T>),
        "floor" => op(T::floor),
        "ceil" => op(T::ceil),
        "trunc" => op(T::trunc),
        "rndne" => op(|a: T| T::nearest(a.into().round_ties_even())),
        "fract" => op(fraction::<T>),
        "ldexp" => op(T::scaled),
        "frexp_mant" => op(|a: T| split(a).0),
        "frexp_exp_i32" => op(|a: T| split(a).1),
        "frexp_exp_i16" => op(|a: T| split(a).1 as i16),
        "rcp" | "rcp_iflag" => approximate::<T>(f64::recip),
        "sqrt" => approximate::<T>(f64::sqrt),
        "rsq" => approximate::<T>(|x| x.sqrt().recip()),
        "exp" => approximate::<T>(f64::exp2),
        "log" => approximate::<T>(f64::log2),
        "sin" => approximate::<T>(|turns| (turns.fract() * TAU).sin()),
        "cos" => approximate::<T>(|turns| (turns.fract() * TAU).cos()),
        "div_fixup" => op(division::fix_up::<T>),
        "cmp_class" => op(|a: T, classes: u32| classes >> class(a) & 1 == 1),
        _ => return compare::<T>(stem.strip_prefix("cmp_")?),
    })
}

/// Rust's casts saturate and send NaN to zero, as the hardware does.
fn conversion(name: &str) -> Option<Operation> {
    Some(match name {
        "cvt_f32_i32" => op(|a: i32| a as f32),
        "cvt_f32_u32" => op(|a: u32| a as f32),
        "cvt_f64_i32" => op(|a: i32| a as f64),
        "cvt_f64_u32" => op(|a: u32| a as f64),
        "cvt_i32_f32" => op(|a: f32| a as i32),
        "cvt_u32_f32" => op(|a: f32| a as u32),
        "cvt_i32_f64" => op(|a: f64| a as i32),
        "cvt_u32_f64" => op(|a: f64| a as u32),
        "cvt_f32_f64" => op(|a: f64| a as f32),
        "cvt_f64_f32" => op(|a: f32| a as f64),
        "cvt_f16_f32" => op(f16::from_f32),
        "cvt_f32_f16" => op(f16::to_f32),
        "cvt_f16_i16" => op(|a: i16| f16::from_f32(a.into())),
        "cvt_f16_u16" => op(|a: u16| f16::from_f32(a.into())),
        "cvt_i16_f16" => op(|a: f16| a.to_f32() as i16),
        "cvt_u16_f16" => op(|a: f16| a.to_f32() as u16),
        "cvt_flr_i32_f32" | "cvt_floor_i32_f32" => op(|a: f32| a.floor() as i32),
        "cvt_rpi_i32_f32" | "cvt_nearest_i32_f32" => op(|a: f32| (a + 0.5).floor() as i32),
        "cvt_f32_ubyte0" => op(|a: u32| f32::from(a as u8)),
        "cvt_f32_ubyte1" => op(|a: u32| f32::from((a >> 8) as u8)),
        "cvt_f32_ubyte2" => op(|a: u32| f32::from((a >> 16) as u8)),
        "cvt_f32_ubyte3" => op(|a: u32| f32::from((a >> 24) as u8)),
        "cvt_pkrtz_f16_f32" | "cvt_pk_rtz_f16_f32" => {
            op(|a: f32, b: f32| toward_zero(a) | toward_zero(b) << 16)
        }
        "pack_b32_f16" => op(|a: f16, b: f16| (a.raw() | b.raw() << 16) as u32),
        _ => return None,
    })
}
