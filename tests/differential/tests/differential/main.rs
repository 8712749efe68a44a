//! Generated closures give the bits that plain Rust does, on every backend.
//!
//! This package is built with no overflow checks, so plain Rust here is Rust in release mode.
#![allow(unsafe_code)] // Three of the oracles are in the C library.

use std::{collections::BTreeMap, io::Write, sync::LazyLock};

use anywarp::{Number, Op, prelude::*};
use half::{bf16, f16};
use num_traits::{AsPrimitive, NumCast};

mod abstractions;

use cases::{Results, SEED};

#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod cases {
    use num_traits::{Float, Zero};

    use super::{abstractions::*, *};

    macro_rules! bits_of {
        ($($name:ident: $T:ty),+) => {$(
            #[anywarp::function]
            fn $name(x: $T) -> u128 {
                if x.is_nan() { u128::MAX } else { x.to_bits() as u128 }
            }
        )+};
    }
    bits_of!(bits_of_f16: f16, bits_of_bf16: bf16, bits_of_f32: f32, bits_of_f64: f64);

    include!(concat!(env!("OUT_DIR"), "/cases.rs"));
}

/// The number of a case in its batch, and its arguments.
type Input<T> = (u32, T, T, u32);

struct Case<T> {
    plain: fn(T, T, u32) -> Results,
    /// The text of each result, and by how much its bits may differ.
    results: &'static [(&'static str, u128)],
}

// SAFETY: the C standard gives them these signatures, and they take any argument.
unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

/// The C library's inverse hyperbolic functions, for every float.
trait Inverses: AsPrimitive<f64> + NumCast {
    fn through(self, function: extern "C" fn(f64) -> f64) -> Self {
        Self::from(function(self.as_())).expect("floats convert to each other")
    }
    fn c_asinh(self) -> Self {
        self.through(asinh)
    }
    fn c_acosh(self) -> Self {
        self.through(acosh)
    }
    fn c_atanh(self) -> Self {
        self.through(atanh)
    }
}
impl<T: AsPrimitive<f64> + NumCast> Inverses for T {}

/// A number with values at which arithmetic tends to go wrong.
trait Edges: Number {
    fn edges(random: &mut impl FnMut() -> u128) -> Vec<Self>;
}

macro_rules! integer_edges {
    ($($T:ty),+) => {$(
        impl Edges for $T {
            fn edges(random: &mut impl FnMut() -> u128) -> Vec<$T> {
                let root = 1 << (<$T>::BITS / 2);
                // The last is just past a tie between two floats.
                let past_tie = ((1 << 24 | 1) << (<$T>::BITS.max(32) - 27) | 1u128) as $T;
                let mut edges = vec![0, 1, 2, 7, !0, !1, !99, root, root - 1, !root, past_tie];
                edges.extend([<$T>::MIN, <$T>::MIN + 1, <$T>::MAX, <$T>::MAX / 2 + 1]);
                edges.extend([0, 0, 1, 2].map(|part| random() as $T >> (part * <$T>::BITS / 3)));
                edges
            }
        }
    )+};
}
integer_edges!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);

macro_rules! float_edges {
    ($($T:ty),+) => {$(
        impl Edges for $T {
            fn edges(random: &mut impl FnMut() -> u128) -> Vec<$T> {
                let ordinary = [0.0, -0.0, 1.0, -1.0, 0.1, 0.49999997, -0.5, 2.5, -128.5, 255.9];
                let limits = [2f32.powi(31), -(2f32.powi(63)), 2f32.powi(64), 1e30, 65520.0, 3e-8];
                let mut edges: Vec<$T> = [&ordinary[..], &limits].concat().iter().map(|x| x.as_()).collect();
                edges.extend([<$T>::NAN, <$T>::INFINITY, <$T>::NEG_INFINITY, <$T>::MIN, <$T>::MAX]);
                edges.extend([<$T>::MIN_POSITIVE, <$T>::from_bits(1), -<$T>::from_bits(77)]);
                // Where the approximate methods have a pole or a zero, and where they overflow.
                let (one, step, two): ($T, $T, $T) = (1f32.as_(), <$T>::EPSILON, 2f32.as_());
                let overflow = num_traits::Float::ln(<$T>::MAX);
                edges.extend([one + step, one - step, step / two - one, two, overflow, -overflow]);
                edges.extend([(); 3].map(|()| <$T>::from_bits(random() as _)));
                edges.retain(|x| !x.is_nan() || x.to_bits() == <$T>::NAN.to_bits());
                edges
            }
        }
    )+};
}
float_edges!(f16, bf16, f32, f64);

/// Runs each case on every pair of edges, on every device.
fn compare<T: Edges>(cases: &[Case<T>], op: impl Op<(Input<T>,), Output = Results>) {
    let mut rng = fastrand::Rng::with_seed(SEED);
    let edges = T::edges(&mut || rng.u128(..));
    let amounts = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, u32::MAX];
    let mut inputs = Vec::new();
    for case in 0..cases.len() as u32 {
        for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
            inputs.push((case, a, b, amounts[rng.usize(..amounts.len())]));
        }
    }

    // The first wrong result of each expression on each device.
    let mut wrong = BTreeMap::new();
    for name in DEVICES.iter() {
        let run = || Device::open(name)?.upload(&inputs)?.iter().map(&op).collect()?.to_vec();
        let outputs = run().unwrap_or_else(|error| panic!("on {name}, with seed {SEED}: {error}"));
        assert_eq!(outputs.len(), inputs.len());
        for (&(case, a, b, n), found) in inputs.iter().zip(outputs) {
            let Case { plain, results } = &cases[case as usize];
            for (((text, tolerance), expected), found) in
                results.iter().zip(plain(a, b, n)).zip(found)
            {
                if found.abs_diff(expected) > *tolerance {
                    wrong.entry((name, text)).or_insert_with(|| {
                        format!("{found:#x}, not {expected:#x}, for a = {a:?}, b = {b:?}, n = {n}")
                    });
                }
            }
        }
    }
    assert!(wrong.is_empty(), "with seed {SEED}: {wrong:#?}");
}

/// The device that `ANYWARP_BACKEND` names, or all of them. A closure cannot see the warp's width,
/// so one simulator will do.
static DEVICES: LazyLock<Vec<String>> = LazyLock::new(|| {
    if let Ok(name) = std::env::var("ANYWARP_BACKEND") {
        return vec![name];
    }
    let found = Device::list();
    if !found.iter().any(|info| info.backend().is_gpu()) {
        let _ = writeln!(std::io::stderr(), "SKIPPED: every closure on a GPU, as there is none");
    }
    found.iter().map(|info| info.id()).filter(|name| name != "sim64").collect()
});
