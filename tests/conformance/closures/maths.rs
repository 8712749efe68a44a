//! The approximate methods over their whole range, and rounding to 16-bit floats.
#![allow(unsafe_code)] // Three of the oracles are in the C library.

use std::collections::BTreeMap;

use anywarp::{Result, prelude::*};
use half::{bf16, f16};
use num_traits::{AsPrimitive, Float};

use crate::support::*;

// Rust's own methods of these names are wrong at the ends of their range.
// SAFETY: the C standard gives them these signatures, and they take any argument.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// Declares `approximate`, which runs each method on a device, and `exact`, which gives each one's
/// text and its value in `f64`.
macro_rules! methods {
    (|$x:ident, $y:ident| $($method:expr $(=> $oracle:expr)?),+ $(,)?) => {
        const METHODS: usize = [$(stringify!($method)),+].len();

        #[anywarp::function]
        fn approximate<T: Number + Float>($x: T, $y: T) -> [T; METHODS] {
            [$($method),+]
        }

        fn exact($x: f64, $y: f64) -> [(&'static str, f64); METHODS] {
            [$((stringify!($method), [$($oracle,)? $method][0])),+]
        }
    };
}
methods! { |x, y|
    x.exp(), x.exp2(), x.exp_m1(), x.ln(), x.log(y), x.log2(), x.log10(), x.ln_1p(),
    x.powf(y), x.powi(2), x.powi(-1), x.cbrt(), x.hypot(y),
    x.sin(), x.cos(), x.sin_cos().0, x.sin_cos().1, x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(y),
    x.sinh(), x.cosh(), x.tanh(), x.asinh() => asinh(x), x.acosh() => acosh(x), x.atanh() => atanh(x),
}

/// Numbers of both signs from every part of the range, and those at which some method overflows,
/// underflows, has a zero or a pole, or leaves its domain.
fn arguments<T: Number + Float>(count: usize) -> Vec<T> {
    let (one, step, largest) = (T::one(), T::epsilon(), <T as Float>::max_value());
    let of = |x: f64| T::from(x).expect("a float");
    let (smallest, normal) = (T::min_positive_value() * step, T::min_positive_value());
    let mut sizes = vec![T::zero(), T::infinity(), T::nan(), smallest, normal, step, one];
    for size in [largest, normal, smallest] {
        sizes.extend([size.sqrt(), size.ln(), size.log2(), size.ln() + of(0.69), size / of(2.0)]);
    }
    sizes.extend([largest, of(0.5), of(2.0), of(3.0), of(268_435_456.0)]);
    sizes.extend([1.0, 2.0, 3.0, 1e4].map(|turns| of(turns * std::f64::consts::FRAC_PI_2)));
    sizes.extend(
        [0.5, 1.0, 3.0, 50.0].iter().flat_map(|&n| [one - step * of(n), one + step * of(n)]),
    );
    let fraction = |bits: u64| (bits >> 11) as f64 / (1u64 << 53) as f64;
    let [low, high] = [smallest, largest].map(|size| size.to_f64().expect("a float").log2());
    sizes.extend(random(count, |bits| of((low + (high - low) * fraction(bits)).exp2())));
    sizes.extend(random(count + 1, |bits| of(8.0 * fraction(bits))));
    sizes.into_iter().flat_map(|size| [size, -size]).collect()
}

/// A float's place among those of its sign, counted from zero.
fn rank<T: Number + Float>(x: T) -> u64 {
    num_traits::cast(T::pattern_of(x.abs())).expect("at most 64 bits")
}

fn within_bounds<T: Number + Float>(device: &Device) -> Result<()> {
    let (ends, all) =
        (arguments::<T>(0), arguments::<T>(if is_emulated(device) { 200 } else { 20_000 }));
    let mut pairs: Vec<_> = ends.iter().flat_map(|&x| ends.iter().map(move |&y| (x, y))).collect();
    pairs.extend(all.iter().copied().zip(random(all.len(), |bits| all[bits as usize % all.len()])));
    let found = device.upload(&pairs)?.iter().map(op!(|(x, y)| approximate(x, y))).collect()?;

    let bound = if size_of::<T>() == 2 { 1 } else { 16 };
    let wide = |x: T| x.to_f64().expect("a float");
    // The first wrong result of each method.
    let mut wrong = BTreeMap::new();
    for (&(x, y), found) in pairs.iter().zip(found.to_vec()?) {
        for (found, (method, expected)) in found.into_iter().zip(exact(wide(x), wide(y))) {
            let expected = T::from(expected).expect("a float");
            let is_near = found.is_sign_negative() == expected.is_sign_negative()
                && rank(found).abs_diff(rank(expected)) <= bound;
            if !(if expected.is_nan() { found.is_nan() } else { is_near && !found.is_nan() }) {
                let report = || format!("{found:?}, not {expected:?}, for x = {x:?}, y = {y:?}");
                wrong.entry(method).or_insert_with(report);
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    Ok(())
}

#[test]
fn approximate_methods_keep_their_bound_on_f32() {
    each_device(within_bounds::<f32>);
}

#[test]
fn approximate_methods_keep_their_bound_on_f64() {
    each_device(within_bounds::<f64>);
}

#[test]
fn approximate_methods_keep_their_bound_on_halves() {
    each_device(|device| within_bounds::<f16>(device).and(within_bounds::<bf16>(device)));
}

/// Each midpoint between two neighbouring positive values of `H`, with the lower one's bits. Past
/// the largest value, infinity takes the place of the next power of two.
fn midpoints<H: Number + Float>(device: &Device) -> Vec<(f64, u16)> {
    let value = |bits: u16| H::with_pattern(num_traits::cast(bits).expect("16 bits")).to_f64();
    let value = |bits| value(bits).expect("a float");
    let last = rank(H::infinity()) as u16 - 1;
    let stride = if is_emulated(device) { 37 } else { 1 };
    let below_last = (0..last).step_by(stride).map(|bits| (bits, value(bits + 1) - value(bits)));
    let gaps = below_last.chain([(last, value(last) - value(last - 1))]);
    gaps.map(|(bits, gap)| (value(bits) + gap / 2.0, bits)).collect()
}

/// Converts each number and compares the bits.
fn assert_rounds<T, H>(device: &Device, cases: impl Iterator<Item = (T, u16)>) -> Result<()>
where
    T: Number + AsPrimitive<H>,
    H: Number + Float,
{
    let cases: Vec<_> = cases.collect();
    assert!(!cases.is_empty());
    let narrow = op!(|(x, _): (T, u16)| -> H { x.as_() });
    let found = device.upload(&cases)?.iter().map(narrow).collect()?.to_vec()?;
    for ((x, expected), found) in cases.into_iter().zip(found) {
        assert_eq!(num_traits::cast(H::pattern_of(found)), Some(expected), "{x} became {found}");
    }
    Ok(())
}

/// What is just below a midpoint goes down, what is just above goes up, and a tie goes to even.
fn rounds_once<H: Number + Float>(device: &Device) -> Result<()>
where
    f64: AsPrimitive<H>,
    u32: AsPrimitive<H>,
    i32: AsPrimitive<H>,
    u64: AsPrimitive<H>,
    i64: AsPrimitive<H>,
{
    const SIGN: u16 = 0x8000;
    let (midpoints, infinity) = (midpoints::<H>(device), rank(H::infinity()) as u16);
    let results = |low: u16| [low, low + low % 2, low + 1];

    let floats = (midpoints.iter())
        .flat_map(|&(tie, low)| [tie.next_down(), tie, tie.next_up()].into_iter().zip(results(low)))
        .chain([(0.0, 0), (1e-300, 0), (1e300, infinity), (f64::INFINITY, infinity)]);
    assert_rounds::<f64, H>(device, floats.flat_map(|(x, bits)| [(x, bits), (-x, bits | SIGN)]))?;

    let integers: Vec<(i128, u16)> = (midpoints.iter())
        .filter(|(tie, _)| tie.fract() == 0.0 && *tie < 1e20)
        .flat_map(|&(tie, low)| [-1, 0, 1].map(|by| tie as i128 + by).into_iter().zip(results(low)))
        .flat_map(|(x, bits)| [(x, bits), (-x, bits | SIGN)])
        .chain([(0, 0)])
        .collect();
    macro_rules! those_that_fit {
        ($($T:ty),+) => {$(
            let fit = integers.iter().filter_map(|&(x, bits)| Some((x.try_into().ok()?, bits)));
            let limits = [<$T>::MIN, <$T>::MAX].map(|x| {
                let power = H::from(x as f32).expect("a float");
                (x, num_traits::cast(H::pattern_of(power)).expect("16 bits"))
            });
            assert_rounds::<$T, H>(device, fit.chain(limits))?;
        )+};
    }
    those_that_fit!(u32, i32, u64, i64);
    Ok(())
}

#[test]
fn conversions_to_halves_round_once() {
    each_device(|device| {
        rounds_once::<f16>(device)?;
        rounds_once::<bf16>(device)?;
        let both = op!(|x| (f16::from_f64(x * 8.0).to_f32(), bf16::from_f64(x).to_f32()));
        let found =
            device.upload(&[256.125 + 1e-9, 259.0 - 1e-9, f64::NAN])?.iter().map(both).collect()?;
        assert_eq!(
            format!("{:?}", found.to_vec()?),
            "[(2050.0, 256.0), (2072.0, 258.0), (NaN, NaN)]"
        );
        Ok(())
    });
}

#[test]
fn min_and_max_take_the_first_of_two_zeros() {
    each_device(|device| {
        let extremes = op!(|(a, b): (f32, f32)| (a.min(b), a.max(b)));
        let found = device.upload(&[(0.0, -0.0), (-0.0, 0.0)])?.iter().map(extremes).collect()?;
        assert_eq!(format!("{:?}", found.to_vec()?), "[(0.0, 0.0), (-0.0, -0.0)]");
        Ok(())
    });
}
