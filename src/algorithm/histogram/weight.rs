//! How weights are added up.
//!
//! The fast form adds in order of arrival, where a running `f32` total would stop growing. So an
//! `f32` is added as an `f64`, and an `f64` with the sum of its rounding errors beside it. The
//! reproducible form sorts the weights by bin, and sums each bin pairwise.

use super::{
    Binning,
    job::{self, Weighted},
    rule::{BinStep, Channels, RawRule},
};
use crate::{
    Result,
    algorithm::rearrange::Rearrange,
    buffer::DeviceVec,
    item::{Item, Number},
    iterator::{
        DeviceIterator, Filtered, Output,
        consume::{compact, copy},
    },
    op,
    op::{Op, Sum},
    raw::Adapt,
    runtime::{Call, Stream},
};

/// A number that a histogram can add up: an integer or a float of 32 or 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the weight of a sample",
    note = "map it to an integer or a float of 32 or 64 bits"
)]
pub trait Weight: Number {
    #[doc(hidden)]
    fn histogram<S: Item>(
        pairs: impl DeviceIterator<Item = (S, Self)>,
        bins: impl Binning<S>,
        totals: impl Output<Item = Self>,
    ) -> Result<()>;
}

/// A running total of `W`s. Its default is zero.
pub(super) trait Counter<W>: Item + Default {
    fn of(weight: W) -> Self;
    fn plus(a: Self, b: Self) -> Self;
}

impl<T: Number> Counter<T> for T {
    #[inline(always)]
    fn of(weight: T) -> T {
        weight
    }

    #[inline(always)]
    fn plus(a: T, b: T) -> T {
        <T as crate::item::Arithmetic>::plus(a, b)
    }
}

impl Counter<f32> for f64 {
    #[inline(always)]
    fn of(weight: f32) -> f64 {
        weight.into()
    }

    #[inline(always)]
    fn plus(a: f64, b: f64) -> f64 {
        a + b
    }
}

/// `counter::Compensated` in `kernels/device/histogram.h`.
impl Counter<f64> for [f64; 2] {
    #[inline(always)]
    fn of(weight: f64) -> Self {
        [weight, 0.0]
    }

    #[inline(always)]
    fn plus([a, a_error]: Self, [b, b_error]: Self) -> Self {
        let sum = a + b;
        let part = sum - a;
        let error = (a - (sum - part)) + (b - part);
        [sum, a_error + b_error + if error.is_nan() { 0.0 } else { error }]
    }
}

macro_rules! weights {
    ($($($T:ty),+ => |$pairs:ident, $bins:ident, $totals:ident| $body:expr;)+) => {$($(
        impl Weight for $T {
            fn histogram<S: Item>(
                $pairs: impl DeviceIterator<Item = (S, Self)>,
                $bins: impl Binning<S>,
                $totals: impl Output<Item = Self>,
            ) -> Result<()> {
                $body
            }
        }
    )+)+};
}
weights! {
    u32, i32, u64, i64, usize, isize => |pairs, bins, totals| {
        job::write::<_, Weighted<Self>>(&pairs, &bins, totals)
    };
    f32 => |pairs, bins, totals| add_floats(pairs, bins, totals, op!(|sum: f64| sum as f32));
    f64 => |pairs, bins, totals| add_floats(pairs, bins, totals, op!(|sum: [f64; 2]| sum[0] + sum[1]));
}

fn add_floats<S: Item, W: Number, C: Counter<W>>(
    pairs: impl DeviceIterator<Item = (S, W)>,
    bins: impl Binning<S>,
    totals: impl Output<Item = W>,
    round: impl Op<(C,), Output = W>,
) -> Result<()> {
    if !bins.is_reproducible() {
        return job::collect::<_, Weighted<C>>(&pairs, &bins)?.iter().map(round).write_to(totals);
    }
    let mut sums = pairs.stream().filled(bins.count()?, W::zero())?;
    let mut stored = DeviceVec::scratch(pairs.stream(), copy::bound(&pairs)?)?;
    let count = compact::write(&pairs, &mut stored);
    for channel in 0..channels(&bins) {
        let binned = Binned { pairs: stored.prefix(&count).iter(), bins: &bins, channel };
        binned.scatter_reduce(&mut sums, Sum)?;
    }
    sums.iter().write_to(totals)
}

fn channels<S, B: Binning<S>>(_: &B) -> usize {
    B::Raw::COUNT
}

/// The weight of each pair whose sample in one channel has a bin, after that bin.
struct Binned<'a, I, B> {
    pairs: I,
    bins: &'a B,
    channel: usize,
}

impl<S: Item, W: Item, I: DeviceIterator<Item = (S, W)>, B: Binning<S>> DeviceIterator
    for Binned<'_, I, B>
{
    type Item = (u32, W);
    type Kind = Filtered;
    type Raw = Adapt<I::Raw, BinStep<B::Raw, S>>;

    fn stream(&self) -> &Stream {
        self.pairs.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let (bins, channel) = (self.bins.bind(call)?, self.channel);
        let first = bins.rules()[..channel].iter().map(RawRule::count).sum::<usize>() as u32;
        let step = BinStep { rule: bins.rules()[channel], channel: channel as u32, first };
        Ok(Adapt { inner: self.pairs.bind(call)?, step })
    }
}
