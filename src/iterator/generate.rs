//! Sequences and random numbers, each item computed from its index alone.

use half::{bf16, f16};

use super::{DeviceIterator, IndexedIterator};
use crate::{
    buffer::Pending,
    function,
    item::Number,
    op,
    op::{
        Op,
        random::{draw, uniform_f32, uniform_f64},
    },
    runtime::Stream,
};

/// A number that [`Device::sequence`](crate::Device::sequence) and
/// [`Device::random`](crate::Device::random) can make: an integer of up to 64 bits, or a float.
pub trait Generate: Number {
    /// From an index to `start + step * index`.
    #[doc(hidden)]
    fn stepping(
        start: Self,
        step: Self,
    ) -> impl Op<(usize,), Output = Self> + Copy + Send + Sync + 'static;

    /// From 64 random bits.
    #[doc(hidden)]
    fn drawing() -> impl Op<(u64,), Output = Self> + Copy + Send + Sync + 'static;
}

macro_rules! generate {
    ($($($T:ident)+: |$start:ident, $step:ident, $index:ident| $item:expr, |$bits:ident| $draw:expr;)+) => {$($(
        impl Generate for $T {
            fn stepping($start: $T, $step: $T) -> impl Op<(usize,), Output = Self> + Copy + Send + Sync + 'static {
                op!(move |$index: usize| $item)
            }

            fn drawing() -> impl Op<(u64,), Output = Self> + Copy + Send + Sync + 'static {
                op!(|$bits: u64| $draw)
            }
        }
    )+)+};
}
generate! {
    u8 u16 u32 u64 usize i8 i16 i32 i64 isize: |start, step, i| start + step * (i as Self), |bits| bits as Self;
    f16: |start, step, i| f16::from_f64(to_round(start.to_f64(), step.to_f64(), i as f64, 11)),
        |bits| f16::from_f32((bits >> 53) as f32 * (1.0 / 2048.0));
    bf16: |start, step, i| bf16::from_f64(to_round(start.to_f64(), step.to_f64(), i as f64, 8)),
        |bits| bf16::from_f32((bits >> 56) as f32 * (1.0 / 256.0));
    f32: |start, step, i| to_round(start as f64, step as f64, i as f64, 24) as f32,
        |bits| uniform_f32(bits);
    f64: |start, step, i| step.mul_add(i as f64, start),
        |bits| uniform_f64(bits);
}

/// An `f64` that rounds to `digits` binary digits as `start + step * index` does. The nearest can only
/// fail if it lands halfway between two such numbers, and then the exact remainder decides.
#[function]
fn to_round(start: f64, step: f64, index: f64, digits: u32) -> f64 {
    let near = step.mul_add(index, start);
    let halfway = 1u64 << (52 - digits);
    if near.to_bits() & (2 * halfway - 1) != halfway {
        return near;
    }
    let product = step * index;
    let sum = product + start;
    let part = sum - product;
    let errors = (product - (sum - part)) + (start - part) + step.mul_add(index, -product);
    let remainder = (sum - near) + errors;
    let nudge = if remainder == 0.0 { 0.0 } else { (near * f64::EPSILON).copysign(remainder) };
    near + nudge
}

/// Where the permutation of `0..len` that `seed` stands for takes `index`: a Feistel network on the
/// next power of four, applied until it lands in range. Short halves would mix too little.
///
/// Every such network is an even permutation, so half the seeds also swap the first two places.
#[function]
pub(crate) fn permute(seed: u64, len: u64, index: u64) -> u64 {
    let half = (65 - (len.wrapping_sub(1) | 255).leading_zeros()) / 2;
    let mask = (1u64 << half) - 1;
    let mut x = index;
    loop {
        for round in 0..8u64 {
            x = ((x & mask) << half)
                | ((x >> half) ^ (draw(seed, (round << 32) | (x & mask)) & mask));
        }
        if x < len {
            return if x < 2 && len > 1 { x ^ (draw(seed, 8 << 32) & 1) } else { x };
        }
    }
}

pub(crate) fn sequence<T: Generate>(
    stream: &Stream,
    start: T,
    step: T,
    len: usize,
) -> impl IndexedIterator<Item = T> + Clone + use<T> {
    stream.range(0..len).map(T::stepping(start, step))
}

/// The 64 random bits from which each of `len` numbers is made.
pub(crate) fn bits(
    stream: &Stream,
    len: usize,
    seed: u64,
) -> impl IndexedIterator<Item = u64> + Clone + use<> {
    stream.range(0..len as u64).map(op!(move |index: u64| draw(seed, index)))
}

/// The same, from a seed on the device.
pub(crate) fn bits_from(
    stream: &Stream,
    len: usize,
    seed: Pending<u64>,
) -> impl IndexedIterator<Item = u64> + Clone + use<> {
    stream.range(0..len as u64).map(op!(move |index: u64| draw(seed, index)))
}
