//! Radix sort and argsort, against the standard library's stable sort.

use std::{cmp::Reverse, fmt::Debug};

use anywarp::{ErrorKind, Result, prelude::*};
use half::{bf16, f16};

use crate::{edges::edge_sizes, support::*};

/// Ways to make key `i` from random bits. Each takes the kernels down another path.
pub const SPREADS: [fn(u64, u64) -> u64; 11] = [
    |_, bits| bits,
    // Constant high digits, then constant low ones.
    |_, bits| bits % 4096,
    |_, bits| bits % 300 * 0x1_0001_0000_0000 + ((bits % 300) << 20),
    // Every magnitude, so buckets stop at every level.
    |_, bits| bits >> (bits % 64),
    // A few keys far apart, which crowd their bins.
    |_, bits| (bits % 23).wrapping_mul(0x9e37_79b9_7f4a_7c15),
    // Tight clusters, which crowd them without being equal.
    |_, bits| (bits % 61).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (bits >> 56),
    // One key that most lanes share.
    |_, bits| if bits % 8 < 6 { u64::MAX } else { bits },
    // Narrow keys, and an outlier that a sample misses.
    |i, bits| if i == 1 { u64::MAX } else { bits % 999 },
    |i, _| i,
    |i, _| !i,
    |_, _| 7,
];

pub fn spread<T>(len: usize, spread: fn(u64, u64) -> u64, make: impl Fn(u64) -> T) -> Vec<T> {
    random(len, |bits| bits).into_iter().zip(0..).map(|(bits, i)| make(spread(i, bits))).collect()
}

/// The indices of a stable sort by `key`.
pub fn ranked<T, K: Ord>(items: &[T], key: impl Fn(&T) -> K) -> Vec<u32> {
    let mut indices: Vec<u32> = (0..items.len() as u32).collect();
    indices.sort_by_cached_key(|&i| key(&items[i as usize]));
    indices
}

pub fn gathered<T: Copy>(items: &[T], indices: &[u32]) -> Vec<T> {
    indices.iter().map(|&i| items[i as usize]).collect()
}

/// The documented order of floats, written without the kernels' arithmetic: by value, so the zeros
/// are equal, and then the NaNs, all equal.
pub fn float_order(value: impl Into<f64>) -> (bool, i128) {
    let value: f64 = value.into();
    match value.is_nan() {
        true => (true, 0),
        false => (false, i128::from(value.abs().to_bits()) * value.signum() as i128),
    }
}

/// Sorts bare floats, whose equal keys may come in any order, and checks that no bit changes.
fn check_floats<T: SortKey + Into<f64>>(
    device: &Device,
    items: &[T],
    bits: fn(T) -> u64,
) -> Result<()> {
    let mut keys = device.upload(items)?;
    keys.sort()?;
    let found = keys.to_vec()?;
    assert!(found.is_sorted_by_key(|&x| float_order(x)));
    let all_bits = |floats: &[T]| {
        let mut all: Vec<u64> = floats.iter().copied().map(bits).collect();
        all.sort_unstable();
        all
    };
    assert_same(&all_bits(&found), &all_bits(items));
    Ok(())
}

pub fn bits_of(floats: Vec<f32>) -> Vec<u32> {
    floats.into_iter().map(f32::to_bits).collect()
}

/// Sorts `items` alone, and compares what `order` makes of them.
fn check_keys<T: SortKey, K: Ord + Debug>(
    device: &Device,
    items: &[T],
    order: impl Fn(&T) -> K,
) -> Result<()> {
    let mut keys = device.upload(items)?;
    keys.sort()?;
    let mut expected: Vec<K> = items.iter().map(&order).collect();
    expected.sort();
    assert_same(&keys.to_vec()?.iter().map(&order).collect::<Vec<K>>(), &expected);
    Ok(())
}

fn check_pairs(device: &Device, items: &[f32], descending: bool) -> Result<()> {
    let mut keys = device.upload(items)?;
    let mut rows = device.upload(&(0..items.len() as u32).collect::<Vec<_>>())?;
    let expected = if descending {
        keys.descending().sort_pairs(&mut rows)?;
        ranked(items, |x| Reverse(float_order(*x)))
    } else {
        keys.sort_pairs(&mut rows)?;
        ranked(items, |x| float_order(*x))
    };
    assert_same(&rows.to_vec()?, &expected);
    assert_same(&bits_of(keys.to_vec()?), &bits_of(gathered(items, &expected)));
    Ok(())
}

pub fn any_f32(bits: u64) -> f32 {
    f32::from_bits(bits as u32)
}

#[test]
fn keys_sort_at_every_edge_and_spread() {
    each_device(|device| {
        for len in edge_sizes(device) {
            check_keys(device, &random(len, |bits| bits as u32), |&x| x)?;
        }
        for how in SPREADS {
            check_keys(device, &spread(many(device), how, |bits| bits as u32), |&x| x)?;
        }
        Ok(())
    });
}

#[test]
fn pairs_are_stable_in_both_directions() {
    each_device(|device| {
        for len in edge_sizes(device) {
            check_pairs(device, &random(len, |bits| (bits % 97) as f32 - 48.0), len % 2 == 1)?;
        }
        for (i, how) in SPREADS.into_iter().enumerate() {
            check_pairs(device, &spread(many(device) / 2, how, any_f32), i % 2 == 1)?;
        }
        Ok(())
    });
}

/// Most keys are far below the greatest, which a linear digit would crowd.
#[test]
fn pairs_with_keys_of_every_magnitude_are_stable() {
    const SKEWS: [fn(u64, u64) -> u64; 4] = [
        |_, bits| bits >> (bits % 64),
        // Buckets that split again.
        |_, bits| (bits >> 44) >> (bits % 3 * 9),
        |_, bits| {
            if bits % 8 == 0 { bits >> 32 } else { (1 << (bits % 4 + 10)) - 99 + (bits >> 56) }
        },
        // An outlier that a sample misses.
        |i, bits| if i == 1 { 1 << 40 } else { (bits >> 40) >> (bits % 24) },
    ];
    each_device(|device| {
        for how in SKEWS {
            let items = spread(many(device) / 2, how, |bits| bits);
            let x = device.upload(&items)?;
            assert_same(&x.iter().argsort().collect::<u32>()?.to_vec()?, &ranked(&items, |x| *x));
            let falling = x.iter().argsort().descending().collect::<u32>()?;
            assert_same(&falling.to_vec()?, &ranked(&items, |x| Reverse(*x)));
        }
        Ok(())
    });
}

#[test]
fn the_tuned_tiles_sort_too() {
    each_tuned_device(|device| {
        for len in [4608, 4609, 8192, 9216, 9217, 30_011] {
            check_pairs(device, &random(len, any_f32), false)?;
        }
        check_pairs(device, &spread(20_011, SPREADS[5], any_f32), true)
    });
}

#[test]
fn floats_keep_their_bits_and_nans_go_last() {
    let (nan, top_nan, negative_nan) = (0x7fc0_0000, 0x7fff_ffff, 0xffc0_0000);
    let (one, infinity) = (1f32.to_bits(), f32::NEG_INFINITY.to_bits());
    each_device(|device| {
        for (bits, expected) in [
            ([0, 1 << 31, 0], [0, 1, 2]),
            ([top_nan, one, nan], [1, 0, 2]),
            ([negative_nan, one, infinity], [2, 1, 0]),
        ] {
            let (mut keys, mut rows) =
                (device.upload(&bits.map(f32::from_bits))?, device.upload(&[0u32, 1, 2])?);
            keys.sort_pairs(&mut rows)?;
            assert_eq!(rows.to_vec()?, expected);
            assert_eq!(bits_of(keys.to_vec()?), gathered(&bits, &expected));
        }
        Ok(())
    });
}

#[test]
fn only_the_items_of_a_view_are_sorted() {
    each_device(|device| {
        let items = random(many(device), |bits| bits as u32);
        for len in [0, 1, 100, items.len() - 9] {
            let mut expected = items.clone();
            expected[3..3 + len].sort_unstable_by_key(|&x| Reverse(x));
            let mut keys = device.upload(&items)?;
            keys.slice_mut(3..3 + len).descending().sort()?;
            assert_same(&keys.to_vec()?, &expected);

            let (mut keys, count) = (device.upload(&items)?, device.repeat(1, len).sum());
            keys.slice_mut(3..).prefix_mut(&count).descending().sort()?;
            assert_same(&keys.to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn a_range_of_bits_sorts_stably() {
    each_device(|device| {
        for len in [3, many(device) / 4] {
            let items = random(len, |bits| bits);
            for bits in [0..0, 64..64, 0..8, 0..16, 5..29, 32..64, 63..64] {
                let digit = |x: &u64| (u128::from(*x) % (1 << bits.end)) >> bits.start;
                let mut keys = device.upload(&items)?;
                let expected = if bits.start % 2 == 1 {
                    keys.descending().by_bits(bits.clone()).sort()?;
                    ranked(&items, |x| Reverse(digit(x)))
                } else {
                    keys.by_bits(bits.clone()).sort()?;
                    ranked(&items, digit)
                };
                assert_same(&keys.to_vec()?, &gathered(&items, &expected));
            }
        }
        Ok(())
    });
}

/// A plan holds splitters as wide as the key, however few of its bits count.
#[test]
fn a_few_bits_of_wide_keys_sort_through_several_levels() {
    each_device(|device| {
        let len = if device.backend().is_gpu() { many(device) } else { 20_000 };
        let items = random(len, |bits| bits);
        for width in [8, 24] {
            let mut keys = device.upload(&items)?;
            keys.by_bits(0..width).sort()?;
            assert_same(&keys.to_vec()?, &gathered(&items, &ranked(&items, |x| x % (1 << width))));
        }
        Ok(())
    });
}

#[derive(Clone, Copy, Item, SortKey)]
struct Mixed {
    flag: bool,
    small: [i8; 2],
    halves: (f16, bf16),
    long: f64,
}

#[test]
fn structs_and_zipped_columns_sort_by_field() {
    // Each field has two values, so that every later one gets to decide.
    let make = |bits: u64| {
        let pick = |bit: u32| usize::from(bits >> bit & 1 == 1);
        let mixed = Mixed {
            flag: pick(0) == 1,
            small: [[-128, 127][pick(1)], [-1, 0][pick(2)]],
            halves: ([-f16::NAN, f16::INFINITY][pick(3)], [bf16::NEG_ZERO, bf16::ZERO][pick(4)]),
            long: [-f64::NAN, -2.5][pick(5)],
        };
        (mixed, i128::from(bits as i64 >> 62) << 64 | i128::from(bits.rotate_left(20)))
    };
    let order = |(m, wide): &(Mixed, i128)| {
        let floats = [float_order(m.halves.0), float_order(m.halves.1), float_order(m.long)];
        (m.flag, m.small, floats, *wide)
    };
    each_device(|device| {
        for rows in [random(many(device) / 3, make), random(1500, |bits| make(bits << 40))] {
            let (mixed, wide): (Vec<_>, Vec<_>) = rows.iter().copied().unzip();
            let mut columns = (device.upload(&mixed)?, device.upload(&wide)?);
            columns.sort()?;
            let found = columns.0.to_vec()?.into_iter().zip(columns.1.to_vec()?);
            let expected = gathered(&rows, &ranked(&rows, order));
            assert_same(
                &found.map(|row| order(&row)).collect::<Vec<_>>(),
                &expected.iter().map(order).collect::<Vec<_>>(),
            );
        }
        Ok(())
    });
}

#[test]
fn large_values_in_several_columns_move_with_their_keys() {
    each_device(|device| {
        for (len, range) in [(67, 9), (many(device) / 3, 65536), (3001, 3), (3001, 600)] {
            let items = random(len, |bits| (bits % range) as i16);
            let (small, large) = (random(len, |bits| (bits >> 32) as u8), random(len, |x| [x; 9]));
            let mut keys = device.upload(&items)?;
            let mut values = (device.upload(&small)?, device.upload(&large)?);
            keys.sort_pairs(&mut values)?;
            let expected = ranked(&items, |&x| x);
            assert_same(&keys.to_vec()?, &gathered(&items, &expected));
            assert_same(&values.0.to_vec()?, &gathered(&small, &expected));
            assert_same(&values.1.to_vec()?, &gathered(&large, &expected));
        }
        Ok(())
    });
}

#[test]
fn a_closure_makes_the_keys() {
    each_device(|device| {
        let items = random(many(device) / 2, |bits| bits as u32);
        let mut x = device.upload(&items)?;
        x.descending().sort_by_key(op!(|x: u32| (x % 1000) as f32))?;
        assert_same(&x.to_vec()?, &gathered(&items, &ranked(&items, |x| Reverse(x % 1000))));
        Ok(())
    });
}

#[test]
fn argsort_gives_the_indices_of_a_stable_sort() {
    each_device(|device| {
        let falling: Vec<f32> = (0..8193).rev().map(|i| (i / 2) as f32).collect();
        let x = device.upload(&falling)?;
        let found = x.iter().argsort().collect::<u32>()?;
        assert_same(&found.to_vec()?, &ranked(&falling, |x| float_order(*x)));

        let (count, mut output) = (device.repeat(1, 5).sum(), device.filled(7, 99u32)?);
        x.prefix(&count).iter().argsort().write_to(&mut output)?;
        assert_eq!(output.to_vec()?, [3, 4, 1, 2, 0, 99, 99]);
        let found = x.prefix(&count).iter().argsort().descending().collect::<u32>()?;
        assert_eq!(found.to_vec()?, [0, 1, 2, 3, 4]);
        Ok(())
    });
}

/// A key and its index take more than 64 bits here, and the best keys tie across many blocks.
#[test]
fn bad_arguments_are_refused_and_change_nothing() {
    each_device(|device| {
        let (mut keys, mut short) = (device.upload(&[3f32, 1.0, 2.0])?, device.upload(&[0u32, 1])?);
        let invalid = ErrorKind::InvalidArgument;
        assert_fails(keys.sort_pairs(&mut short), invalid, "3 items with 2");
        assert_fails(keys.select_nth(3), invalid, "item 3 of 3");
        assert_fails(short.by_bits(8..33).sort(), invalid, "bits 8..33");
        assert_fails(short.by_bits(std::ops::Range { start: 9, end: 8 }).sort(), invalid, "9..8");
        assert_fails(short.by_bits(..8).sort_by_key(op!(|x: u32| x)), invalid, "closure");
        assert_fails(keys.iter().top_k(3).write_to((&mut short, discard())), invalid, "room for 2");
        assert_fails(device.repeat(0u8, 257).argsort().collect::<u8>(), invalid, "`u8`");
        assert_eq!((keys.to_vec()?, short.to_vec()?), (vec![3.0, 1.0, 2.0], vec![0, 1]));

        let count = device.repeat(1, 1).sum();
        keys.prefix_mut(&count).sort_pairs(&mut short)?;
        assert_fails(short.to_vec(), ErrorKind::Fault, "length");
        Ok(())
    });
}

#[test]
fn every_kind_of_number_sorts() {
    each_device(|device| {
        if is_emulated(device) && scale() < Scale::Large {
            skipped("a sort of each kind of number on an emulated device, unless sizes are large");
            return Ok(());
        }
        let len = many(device) / 8;
        for how in [SPREADS[0], SPREADS[3], SPREADS[5]] {
            check_keys(device, &spread(len, how, |bits| bits & 1 == 1), |&x| x)?;
            check_keys(device, &spread(len, how, |bits| bits as i8), |&x| x)?;
            check_keys(device, &spread(len, how, |bits| bits as i64), |&x| x)?;
            check_keys(device, &spread(len, how, |bits| u128::from(bits) << 30), |&x| x)?;
            check_floats(device, &spread(len, how, f64::from_bits), f64::to_bits)?;
            let halves = spread(len, how, |bits| f16::from_bits(bits as u16));
            check_floats(device, &halves, |x| x.to_bits().into())?;
        }
        Ok(())
    });
}

#[test]
fn lengths_pass_32_bits() {
    each_device(|device| {
        if !device.backend().is_gpu() || scale() < Scale::Large {
            skipped("a sort of more than 2^32 keys, which needs a GPU and large sizes");
            return Ok(());
        }
        // Nearly all the keys share their top digit, so a bucket passes 32 bits too.
        let len = (1usize << 32) + 100_000;
        let key = op!(|i: usize| if i < 1000 { 60_000 - i as u16 } else { (i % 251) as u16 });
        let mut keys = device.range(0..len).map(key).collect()?;
        let total = |keys: &DeviceVec<u16>| keys.iter().map(op!(|x: u16| x as u64)).sum().wait();
        let before = total(&keys)?;
        let (indices, _) = keys.iter().rev().top_k(2).collect::<usize>()?;
        assert_eq!(indices.to_vec()?, [len - 1, len - 2]);
        keys.sort()?;
        let neighbours = keys.slice(..len - 1).iter().zip(keys.slice(1..).iter());
        assert_eq!(neighbours.filter(op!(|(a, b): (u16, u16)| a > b)).count().wait()?, 0);
        assert_eq!((total(&keys)?, keys.get(len - 1000)?), (before, 59_001));
        Ok(())
    });
}
