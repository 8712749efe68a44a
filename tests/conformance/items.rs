//! Items of awkward sizes and layouts, through each way that kernels move them.

use std::fmt::Debug;

use anywarp::{Result, prelude::*};
use half::{bf16, f16};

use crate::support::*;

/// Copies, scans, reduces and filters. `Second` is associative, and its results are easy to tell.
fn moves_intact<T: Item + PartialEq + Debug>(make: impl Fn(u64) -> T) {
    each_device(|device| {
        let items = random(many(device).min(200_000 / size_of::<T>()) | 1, &make);
        let x = device.upload(&items)?;
        let mut reversed = x.iter().rev().collect()?.to_vec()?;
        reversed.reverse();
        assert_same(&reversed, &items);

        let shifted = x.slice(1..).iter().exclusive_scan(items[0], anywarp::ops::Second);
        assert_same(&shifted.collect()?.to_vec()?, &items[..items.len() - 1]);
        assert_eq!(x.iter().reduce(anywarp::ops::Second).wait()?, items.last().copied());

        let thirds = x.iter().enumerate().filter(op!(|(i, _): (usize, T)| i % 3 == 0));
        let expected: Vec<T> = items.iter().copied().step_by(3).collect();
        assert_same(&thirds.map(op!(|(_, item)| item)).collect()?.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn an_odd_size() {
    moves_intact(|bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Tagged<T> {
    flag: bool,
    value: T,
    tag: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
#[repr(C, align(32))]
struct Padded(u8, Tagged<(u8, u32, u8)>, i128, f16);

#[test]
fn nested_with_padding_and_reordered_fields() {
    moves_intact(|bits| {
        let value = (bits as u8, (bits >> 8) as u32, (bits >> 40) as u8);
        let tagged = Tagged { flag: bits % 3 == 0, value, tag: (bits >> 48) as u8 };
        Padded(1, tagged, -i128::from(bits) << 40, f16::from(bits as i8))
    });
}

#[test]
fn a_kibibyte() {
    moves_intact(|bits| {
        std::array::from_fn::<u64, 128, _>(|i| bits.rotate_left(i as u32) ^ i as u64)
    });
}

fn sums_and_orders<T: Number>(device: &Device) -> Result<()> {
    let number = |x: i8| T::from(x).expect("a small number");
    let x = device.upload(&[3, -7, 20, 1].map(number))?;
    assert_eq!(x.iter().sum().wait()?, number(17));
    assert_eq!(x.iter().argmin().wait()?, Some((1, number(-7))));
    Ok(())
}

#[test]
fn the_narrowest_and_widest_numbers() {
    each_device(|device| {
        sums_and_orders::<f16>(device)?;
        sums_and_orders::<bf16>(device)?;
        sums_and_orders::<i128>(device)
    });
}

#[test]
fn every_half_converts_and_rounds_as_on_the_host() {
    each_device(|device| {
        // Each `f16`, the tie above it, and the neighbours of that tie.
        let step = if scale() == Scale::Small { 61 } else { 1 };
        let halves: Vec<f16> = (0..0x7c00).step_by(step).map(f16::from_bits).collect();
        let found = device.upload(&halves)?.iter().map(op!(|x: f16| around(x))).collect()?;
        assert_same(&found.to_vec()?, &halves.into_iter().map(around).collect::<Vec<_>>());
        Ok(())
    });
}

#[anywarp::function]
fn around(x: f16) -> (f32, [f16; 3], bf16) {
    let tie = x.to_f32()
        + (f16::from_bits(x.to_bits() | 1).to_f32() - f16::from_bits(x.to_bits() & !1).to_f32())
            / 2.0;
    let (below, above) = (f32::from_bits(tie.to_bits() - 1), f32::from_bits(tie.to_bits() + 1));
    (
        x.to_f32(),
        [f16::from_f32(below), f16::from_f32(tie), f16::from_f32(-above)],
        bf16::from_f32(x.to_f32()),
    )
}
