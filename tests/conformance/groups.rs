//! Grouping and distinct keys, against `BTreeMap`.

use std::{cmp::Reverse, collections::BTreeMap, fmt::Debug};

use anywarp::{ErrorKind, Result, half::f16, ops::BitXor, prelude::*};

use crate::support::*;

/// A length at which tables, partitions and the sample all come into play.
fn long(device: &Device) -> usize {
    if device.backend().is_gpu() && !is_emulated(device) { 5_000_011 } else { many(device) }
}

/// Keys for each method and for the changes between them, by name.
pub fn key_shapes(len: usize) -> Vec<(String, Vec<u32>)> {
    let mut rng = Rng::new(len);
    let mut shapes: Vec<(String, Vec<u32>)> = Vec::new();
    let mut add = |name: &str, key: &mut dyn FnMut(usize) -> usize| {
        // The greatest `u32` and zero are among them.
        shapes.push((name.into(), (0..len).map(|i| (key(i) as u32).wrapping_neg()).collect()));
    };
    for groups in [1, 3, len / 300, len / 40, len / 6, 4 * len] {
        add(&format!("{groups} groups"), &mut |_| rng.below(groups.max(1)));
    }
    add("distinct and sorted", &mut |i| len - i);
    add("short runs", &mut |i| i / 5 * 7919);
    add("long runs", &mut |i| i / (len / 9 + 1));
    add("skewed", &mut |_| len / (1 + rng.below(len)) * (1 + rng.below(3)));
    add("one key among noise", &mut |i| if rng.below(2) == 0 { 0 } else { i });
    add("few, then many", &mut |i| if i < len / 2 { i % 3 } else { i % (len / 7 + 1) });
    shapes
}

fn oracle<K: Ord + Copy, V: Copy>(
    rows: impl IntoIterator<Item = (K, V)>,
    op: impl Fn(V, V) -> V,
) -> (Vec<K>, Vec<V>) {
    let mut groups = BTreeMap::new();
    for (key, value) in rows {
        groups.entry(key).and_modify(|total| *total = op(*total, value)).or_insert(value);
    }
    groups.into_iter().unzip()
}

#[track_caller]
fn check<K: Item + PartialEq + Debug, V: Item + PartialEq + Debug>(
    found: (DeviceVec<K>, DeviceVec<V>),
    expected: &(Vec<K>, Vec<V>),
) -> Result<()> {
    assert_same(&found.0.to_vec()?, &expected.0);
    assert_same(&found.1.to_vec()?, &expected.1);
    Ok(())
}

#[test]
fn every_method_sums_each_group() {
    each_device(|device| {
        for len in [0, 1, 300, long(device)] {
            let values = random(len, |bits| bits as u32);
            let v = device.upload(&values)?;
            for (name, keys) in key_shapes(len) {
                println!("{len} rows: {name}");
                let (k, rows) = (device.upload(&keys)?, keys.into_iter().zip(values.clone()));
                let found = k.iter().zip(v.iter()).group_by_key().sum().collect()?;
                check(found, &oracle(rows, u32::wrapping_add))?;
            }
        }
        Ok(())
    });
}

#[test]
fn several_aggregates_follow_a_filter_without_a_wait() {
    type Figures = (i64, f32, i8, u16);
    each_device(|device| {
        let len = long(device);
        let values =
            random(len, |bits| (bits as i64, number::<f32>(bits), bits as i8, bits as u16));
        let v = device.upload(&values)?;
        let mut found = (device.filled(len, 0)?, device.filled(len, (0, 0.0, 0, 0))?);
        for (name, keys) in key_shapes(len).into_iter().step_by(2) {
            println!("{name}");
            let k = device.upload(&keys)?;
            let rows = k.iter().zip(v.iter()).filter(op!(|row: (u32, Figures)| row.1.2 % 4 != 0));
            let groups = rows.group_by_key().reduce((Sum, Sum, Min, BitXor));
            let count = groups.write_to(&mut found.0, &mut found.1);
            let kept = keys.into_iter().zip(values.clone()).filter(|row| row.1.2 % 4 != 0);
            let expected =
                oracle(kept, |a, b| (a.0.wrapping_add(b.0), a.1 + b.1, a.2.min(b.2), a.3 ^ b.3));
            let found = found.0.prefix(&count).iter().zip(found.1.prefix(&count).iter()).unzip()?;
            check(found, &expected)?;
        }
        Ok(())
    });
}

#[test]
fn an_operator_that_needs_order_gets_it() {
    each_device(|device| {
        let rows = random(many(device), |bits| (bits as u8 % 5, affine(bits)));
        let found = device.upload(&rows)?.iter().group_by_key().reduce(composing()).collect()?;
        check(found, &oracle(rows, compose))
    });
}

#[test]
fn keys_and_values_have_any_width() {
    type Key = (Reverse<i16>, [u64; 2], bool);
    each_device(|device| {
        let key = |bits: u64| (Reverse(bits as i16 >> 14), [7, bits >> 61], bits & 8 == 0);
        let rows: Vec<(Key, [i128; 2])> =
            random(many(device), |bits| (key(bits), [(bits as i64 as i128) << 30, -1]));
        let found = device.upload(&rows)?.iter().group_by_key().sum().collect()?;
        check(found, &oracle(rows, |a, b| [a[0] + b[0], a[1] + b[1]]))?;

        let rows = random(many(device), |bits| (bits >> 60, f16::from_bits(bits as u16 >> 2)));
        let found = device.upload(&rows)?.iter().group_by_key().max().collect()?;
        check(found, &oracle(rows, f16::max))
    });
}

#[test]
fn the_widest_rows_fit_the_real_tiles() {
    each_tuned_device(|device| {
        let rows = random(1100 * device.info().processors(), |bits| {
            (bits % 100, [(bits >> 56) as f64; 31])
        });
        let found = device.upload(&rows)?.iter().group_by_key().sum().collect()?;
        check(found, &oracle(rows, |a, b| [a[0] + b[0]; 31]))
    });
}

#[test]
fn few_groups_of_a_large_input_take_little_memory() {
    each_private_device(|device| {
        if is_emulated(device) {
            skipped("the memory of a grouping too large for an emulated GPU");
            return Ok(());
        }
        const LEN: u64 = 1 << 22;
        let rows = device.range(0..LEN).map(op!(|i: u64| (i % 8, [1u64; 7])));
        let found = rows.group_by_key().sum().collect()?;
        assert!(device.memory_use().peak < LEN as usize * 64 / 4, "{:?}", device.memory_use());
        check(found, &(Vec::from_iter(0..8), vec![[LEN / 8; 7]; 8]))
    });
}

#[test]
fn a_graph_follows_the_groups_of_each_launch() {
    each_private_device(|device| {
        let len = long(device);
        let mut keys = device.filled(len, 0u32)?;
        let mut found = (device.filled(len, 0)?, device.filled(len, 0u32)?);
        let count = || Ok(keys.iter().distinct().counts().write_to(&mut found.0, &mut found.1));
        let (graph, count) = device.capture(count)?;
        for (_, shape) in key_shapes(len).into_iter().step_by(5) {
            keys.copy_from_host(&shape)?;
            graph.launch()?;
            let found = found.0.prefix(&count).iter().zip(found.1.prefix(&count).iter()).unzip()?;
            check(found, &oracle(shape.into_iter().map(|key| (key, 1)), |a, b| a + b))?;
        }
        Ok(())
    });
}

#[test]
fn float_sums_are_accurate_and_can_be_fixed() {
    each_device(|device| {
        let len = long(device);
        let tenths =
            device.range(0..len).map(op!(|i: usize| (i % 2 == 0, (0.1f32, 0.1f64, -0.0f64))));
        let (_, sums) = tenths.group_by_key().sum().collect()?;
        for (sum, count) in sums.to_vec()?.into_iter().zip([len / 2, len.div_ceil(2)]) {
            let (narrow, wide) = (f64::from(0.1f32) * count as f64, 0.1 * count as f64);
            assert!((f64::from(sum.0) / narrow - 1.0).abs() < 1e-6, "{} is not {narrow}", sum.0);
            assert!((sum.1 / wide - 1.0).abs() < 2e-15, "{} is not {wide}", sum.1);
            assert_eq!(sum.2.to_bits(), (-0.0f64).to_bits());
        }

        // The bits of a stable sort and a reduction by key, which are the same on every backend.
        let rows =
            device.upload(&random(len, |bits| (bits as u8 % 3, (bits >> 40) as f32 / 7.0)))?;
        let (mut keys, mut values) = rows.iter().unzip()?;
        keys.sort_pairs(&mut values)?;
        let (keys, sums) = values.iter().by_key(keys.iter()).sum().collect()?;
        let expected = (keys.to_vec()?, sums.to_vec()?);
        check(rows.iter().group_by_key().sum().reproducible().collect()?, &expected)?;
        check(rows.iter().group_by_key().reduce(Sum.reproducible()).collect()?, &expected)
    });
}

#[test]
fn the_zeros_are_one_key_and_so_are_the_nans() {
    each_device(|device| {
        let kinds = [-0.0, 0.0, f32::NAN, -f32::NAN, f32::from_bits(0x7f80_0001), -1.0];
        let each = many(device) as u32 / 6;
        let keys = device.upload(&kinds.repeat(each as usize))?;
        let bits =
            |keys: DeviceVec<f32>| Ok(Vec::from_iter(keys.to_vec()?.into_iter().map(f32::to_bits)));
        let expected = [-1.0, 0.0, f32::NAN].map(f32::to_bits);
        assert_eq!(bits(keys.iter().distinct().collect()?)?, expected);
        let (found, counts) = keys.iter().distinct().counts::<u32>().collect()?;
        assert_eq!(
            (bits(found)?, counts.to_vec()?),
            (expected.to_vec(), vec![each, 2 * each, 3 * each])
        );
        Ok(())
    });
}

#[test]
fn distinct_keys_are_found_and_counted() {
    each_device(|device| {
        for len in [0, long(device)] {
            let mut found = device.filled(len, 0)?;
            for (name, keys) in key_shapes(len).into_iter().skip(1).step_by(2) {
                println!("{len} rows: {name}");
                let k = device.upload(&keys)?;
                let expected = oracle(keys.into_iter().map(|key| (key, 1u32)), |a, b| a + b);
                let count = k.iter().distinct().write_to(&mut found).wait()?;
                assert_same(&found.slice(..count).to_vec()?, &expected.0);
                assert_eq!(k.iter().distinct().count().wait()?, count);
                check(k.iter().zip(k.iter()).group_by_key().count().collect()?, &expected)?;
            }
        }
        Ok(())
    });
}

#[test]
fn a_closure_that_writes_runs_once_and_lengths_may_live_on_the_device() {
    each_device(|device| {
        let len = long(device);
        let (mut visits, kept) = (device.filled(len, 0u32)?, device.range(3..len).count());
        let rows = device.range(0..len).prefix(&kept).map(op!(|i: usize| {
            visits[i] += 1;
            (i as u32 % 1000, 1u32)
        }));
        let found = rows.group_by_key().sum().collect()?;
        check(found, &oracle((0..len as u32 - 3).map(|i| (i % 1000, 1)), |a, b| a + b))?;
        assert_same(&visits.to_vec()?, &Vec::from_iter((0..len).map(|i| u32::from(i < len - 3))));
        Ok(())
    });
}

#[test]
fn what_does_not_fit_is_an_error() {
    each_device(|device| {
        let keys = device.range(0u32..300).collect()?;
        let counted = keys.iter().distinct().counts::<u8>().collect();
        assert_fails(counted, ErrorKind::InvalidArgument, "`u8` cannot count 300 rows");
        let (mut short, mut sums) = (device.filled(299, 0)?, device.filled(300, 0)?);
        let count =
            keys.iter().zip(keys.iter()).group_by_key().sum().write_to(&mut short, &mut sums);
        assert_fails(count.wait(), ErrorKind::Fault, "output");
        let faulty = keys.iter().map(op!(|key: u32| 1 / (key % 7))).distinct().collect();
        assert_fails(faulty, ErrorKind::Fault, "division by zero");
        Ok(())
    });
}

#[test]
fn strings_are_numbered_in_their_order() {
    each_device(|device| {
        for (len, kinds) in [(0, 1), (1, 1), (many(device), 5), (many(device) / 4, usize::MAX)] {
            let word =
                |bits| "né\0".repeat(bits as usize % 3) + &(bits as usize % kinds).to_string()[1..];
            let words: Vec<String> = random(len, word);
            let lens =
                Vec::from_iter([0].into_iter().chain(words.iter().map(|it| it.len() as i32)));
            let (text, offsets) = (words.concat(), scanned(&lens, |a, b| a + b));
            let (text, offsets) = (device.upload(text.as_bytes())?, device.upload(&offsets)?);
            let found = text.strings(&offsets).dictionary()?;

            let distinct = oracle(words.iter().map(|word| (word.as_str(), ())), |(), ()| ()).0;
            let code = |word: &String| distinct.binary_search(&word.as_str()).unwrap() as u32;
            assert_same(&found.codes.to_vec()?, &Vec::from_iter(words.iter().map(code)));
            assert_same(&found.text.to_vec()?, distinct.concat().as_bytes());
            let lens =
                Vec::from_iter([0].into_iter().chain(distinct.iter().map(|it| it.len() as i32)));
            assert_same(&found.offsets.to_vec()?, &scanned(&lens, |a, b| a + b));
        }
        let (text, offsets) = (device.upload(b"abc")?, device.upload(&[0, 2, 9])?);
        assert_fails(text.strings(&offsets).dictionary(), ErrorKind::Fault, "offsets");
        Ok(())
    });
}
