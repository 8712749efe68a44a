//! One order of floats, by value, in every sort, search, merge and set operation.

use std::cmp::Ordering;

use anywarp::{Result, prelude::*};
use half::{bf16, f16};
use num_traits::Float;

use crate::{for_types, support::*};

/// The zeros are equal, and all NaNs are equal and last.
fn by_value<T: Float>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// Keys of which many are equal and differ in their bits.
fn tied<T: Float>(len: usize) -> Vec<T> {
    let kinds =
        [T::zero(), T::nan(), T::one(), T::infinity(), T::min_positive_value() * T::epsilon()];
    random(
        len,
        |bits| if bits >> 63 == 1 { -kinds[bits as usize % 5] } else { kinds[bits as usize % 5] },
    )
}

fn bits<T: Float>(keys: impl IntoIterator<Item = T>) -> Vec<(u64, i16, i8)> {
    keys.into_iter().map(T::integer_decode).collect()
}

fn ties_keep_their_order_and_their_bits<T: Float + Number + SortKey>(
    device: &Device,
) -> Result<()> {
    for len in [5, 600, many(device)] {
        let keys = tied::<T>(len);
        let x = device.upload(&keys)?;
        let sorted = |rows: usize, descending: bool| {
            let mut order = Vec::from_iter(0..len as u32);
            let key = |i: &u32| keys[*i as usize];
            for row in order.chunks_mut(len / rows) {
                row.sort_by(|a, b| {
                    if descending { by_value(&key(b), &key(a)) } else { by_value(&key(a), &key(b)) }
                });
            }
            (bits(order.iter().map(key)), order)
        };
        for (descending, rows) in [(false, 1), (true, if len % 5 == 0 { 5 } else { 1 })] {
            let (mut keys, mut order) = (x.clone(), device.range(0..len as u32).collect()?);
            match descending {
                false => keys.sort_pairs(&mut order)?,
                true => keys.rows_mut(len / rows).descending().sort_pairs(&mut order)?,
            }
            assert!((bits(keys.to_vec()?), order.to_vec()?) == sorted(rows, descending), "{len}");
        }
        let (order, best) = x.iter().top_k(400).collect::<u32>()?;
        let (keys, expected) = sorted(1, true);
        assert_same(&order.to_vec()?, &expected[..len.min(400)]);
        assert_same(&bits(best.to_vec()?), &keys[..len.min(400)]);
    }
    Ok(())
}
for_types!(ties_keep_their_order_and_their_bits: f32, f64);

#[test]
fn halves_order_by_value_too() {
    each_device(ties_keep_their_order_and_their_bits::<f16>);
    each_device(|device| {
        let keys = device.upload(&[bf16::NAN, bf16::ZERO, -bf16::NAN, bf16::NEG_ZERO])?;
        assert!(
            keys.slice(1..2)
                .iter()
                .chain(keys.slice(3..).iter())
                .chain(keys.iter().step_by(2))
                .is_sorted()
                .wait()?
        );
        Ok(())
    });
}

#[test]
fn a_later_field_decides_between_equal_floats() {
    each_device(|device| {
        let mut keys = Vec::from_iter(tied::<f32>(many(device)).into_iter().zip((0..3u8).cycle()));
        let mut x = device.upload(&keys)?;
        x.sort()?;
        keys.sort_by(|a, b| by_value(&a.0, &b.0).then(a.1.cmp(&b.1)));
        let bits = |keys: Vec<(f32, u8)>| {
            Vec::from_iter(keys.into_iter().map(|key| (key.0.to_bits(), key.1)))
        };
        assert_same(&bits(x.to_vec()?), &bits(keys));
        Ok(())
    });
}

#[test]
fn searches_merges_and_sets_take_equal_floats_as_equal() {
    each_device(|device| {
        let (left, right) =
            (device.upload(&[-1.0f32, 0.0, -f32::NAN])?, device.upload(&[-0.0f32, f32::NAN])?);
        assert_eq!(left.iter().contains(right.iter()).collect()?.to_vec()?, [true, true]);
        assert_eq!(left.iter().upper_bound(right.iter()).collect()?.to_vec()?, [2, 3]);
        let merged = left.iter().merge(right.iter()).collect()?.to_vec()?;
        assert_eq!(bits(merged), bits([-1.0f32, 0.0, -0.0, -f32::NAN, f32::NAN]));
        assert_eq!(left.iter().difference(right.iter()).collect()?.to_vec()?, [-1.0]);
        Ok(())
    });
}
