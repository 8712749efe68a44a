//! Generated closures give the bits that plain Rust does, on every backend.
//!
//! This package is built with no overflow checks, so plain Rust here is Rust in release mode.

use std::fmt::Debug;

use anywarp::{Number, Op, prelude::*};
use half::{bf16, f16};
use num_traits::AsPrimitive;

use cases::{Results, SEED};

#[allow(warnings, arithmetic_overflow, clippy::all)]
mod cases {
    use num_traits::{Float, Zero};

    use super::*;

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
    texts: &'static [&'static str],
}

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
                edges.extend([(); 3].map(|()| <$T>::from_bits(random() as _)));
                edges.retain(|x| !x.is_nan() || x.to_bits() == <$T>::NAN.to_bits());
                edges
            }
        }
    )+};
}
float_edges!(f16, bf16, f32, f64);

struct Run {
    devices: Vec<(String, Device)>,
    rng: fastrand::Rng,
    cases: usize,
    comparisons: usize,
    failures: Vec<String>,
}

impl Run {
    /// Runs each case on every pair of edges.
    fn batch<T: Edges + Debug>(
        &mut self,
        cases: &[Case<T>],
        op: impl Op<(Input<T>,), Output = Results>,
    ) {
        let edges = T::edges(&mut || self.rng.u128(..));
        let amounts = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 127, 128, u32::MAX];
        let mut inputs = Vec::new();
        for case in 0..cases.len() as u32 {
            for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                inputs.push((case, a, b, amounts[self.rng.usize(..amounts.len())]));
            }
        }
        self.cases += cases.len();
        for (name, device) in &self.devices {
            let run = || device.upload(&inputs)?.iter().map(&op).collect()?.to_vec();
            let outputs = run().unwrap_or_else(|error| panic!("{name}, seed {SEED}: {error}"));
            assert_eq!(outputs.len(), inputs.len());
            for (&(case, a, b, n), got) in inputs.iter().zip(outputs) {
                let Case { plain, texts } = &cases[case as usize];
                for ((text, expected), got) in texts.iter().zip(plain(a, b, n)).zip(got) {
                    self.comparisons += 1;
                    let heading = || format!("{name}, {}: {text}", std::any::type_name::<T>());
                    if got != expected && !self.failures.iter().any(|f| f.starts_with(&heading())) {
                        self.failures.push(format!(
                            "{}\n  with a = {a:?}, b = {b:?}, n = {n} is {got:#x}, not {expected:#x}",
                            heading()
                        ));
                    }
                }
            }
        }
    }
}

/// The backend that `ANYWARP_BACKEND` names; else the host, the simulator and the best GPU.
fn devices() -> Vec<(String, Device)> {
    let open = |name: String| {
        let device = Device::open(&name).unwrap_or_else(|error| panic!("{name}: {error}"));
        (name, device)
    };
    if let Ok(name) = std::env::var("ANYWARP_BACKEND") {
        return vec![open(name)];
    }
    let mut devices = vec![open("cpu".into()), open("sim32".into())];
    for gpu in ["cuda", "hip"] {
        match Device::open(gpu) {
            Ok(device) => devices.push((gpu.into(), device)),
            Err(_) => println!("skipped {gpu}: no such device"),
        }
    }
    devices
}

#[test]
fn generated_closures_agree_with_plain_rust() {
    let rng = fastrand::Rng::with_seed(SEED);
    let mut run = Run { devices: devices(), rng, cases: 0, comparisons: 0, failures: Vec::new() };
    cases::run_all(&mut run);
    println!("seed {SEED}: {} closures, {} comparisons", run.cases, run.comparisons);
    assert!(run.failures.is_empty(), "seed {SEED}:\n{}", run.failures.join("\n"));
}
