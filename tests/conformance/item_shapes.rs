//! Items of awkward sizes, and each type of index, in the calls that select, group and rearrange.

use std::fmt::Debug;

use anywarp::{Comparable, ErrorKind, Result, iter::Index, ops, prelude::*};

use crate::support::*;

/// Runs `test` on items that come in runs of about three.
fn on_runs<T: Item>(make: fn(u64) -> T, test: fn(&Device, &[T]) -> Result<()>) {
    if size_of::<T>() > 100 && scale() == Scale::Small {
        return skipped("large items, whose kernels are slow to compile, in a small run");
    }
    each_device(|device| {
        let len = many(device).min(200_000 / size_of::<T>()) | 1;
        let runs = scanned(&random(len, |bits| u64::from(bits % 3 == 0)), u64::wrapping_add);
        test(device, &runs.into_iter().map(make).collect::<Vec<_>>())
    });
}

fn selects<T: Item + Comparable + PartialEq + Debug>(device: &Device, items: &[T]) -> Result<()> {
    let (x, middle) = (device.upload(items)?, items[items.len() / 2]);
    let (others, same) = x.iter().partition(op!(|item: T| item != middle)).collect()?;
    let expected: (Vec<T>, Vec<T>) = items.iter().partition(|&&item| item != middle);
    assert_same(&others.to_vec()?, &expected.0);
    assert_same(&same.to_vec()?, &expected.1);

    let firsts: Vec<T> = items.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
    assert_same(&x.iter().dedup().collect()?.to_vec()?, &firsts);
    let first_gap = items.iter().position(|&item| item == middle).filter(|&i| i < others.len());
    assert_eq!(x.slice(..others.len()).iter().mismatch(others.iter()).wait()?, first_gap);
    Ok(())
}

/// The keys are the items, and the values the items in reverse.
fn groups<T: Item + Comparable + PartialEq + Debug>(device: &Device, items: &[T]) -> Result<()> {
    let pairs: Vec<(T, T)> = items.iter().copied().zip(items.iter().copied().rev()).collect();
    let expected = || pairs.chunk_by(|a, b| a.0 == b.0);
    let x = device.upload(items)?;
    let runs = x.iter().rev().by_key(x.iter());

    let (keys, lasts) = runs.reduce(ops::Second).collect()?;
    let (expected_keys, expected_lasts): (Vec<T>, Vec<T>) =
        expected().map(|run| run[run.len() - 1]).unzip();
    assert_same(&keys.to_vec()?, &expected_keys);
    assert_same(&lasts.to_vec()?, &expected_lasts);
    let firsts: Vec<T> = expected().flat_map(|run| vec![run[0].1; run.len()]).collect();
    assert_same(&runs.inclusive_scan(ops::First).collect()?.to_vec()?, &firsts);
    Ok(())
}

fn rearranges<T: Item + PartialEq + Debug>(device: &Device, items: &[T]) -> Result<()> {
    let mut x = device.upload(items)?;
    let previous = x.iter().adjacent_difference(ops::Second).collect()?;
    assert_same(&previous.to_vec()?, &[&items[..1], &items[..items.len() - 1]].concat());

    x.reverse()?;
    assert_same(&x.to_vec()?, &items.iter().copied().rev().collect::<Vec<_>>());
    // Two copies of the first half of the items.
    let (half, mut expected) = (items.len() / 2, x.to_vec()?);
    x.copy_ranges(previous.iter(), device.upload(&[(1, 0, half), (1, half, half)])?.iter())?;
    expected[..2 * half].copy_from_slice(&items[..half].repeat(2));
    assert_same(&x.to_vec()?, &expected);
    Ok(())
}

fn reshapes<T: Item + PartialEq + Debug>(device: &Device, items: &[T]) -> Result<()> {
    let (items, height) = (&items[..items.len() / 5 * 5], items.len() / 5);
    let x = device.upload(items)?;
    let columns = Vec::from_iter((0..items.len()).map(|i| items[i % height * 5 + i / height]));
    assert_same(&x.iter().rows(5).transposed().items().collect()?.to_vec()?, &columns);
    let tops = x.iter().rows(5).scan_down(ops::First).collect()?;
    assert_same(&tops.to_vec()?, &items[..5].repeat(height));
    assert_same(&x.iter().rolling(70, ops::Second).collect()?.to_vec()?, &items[69..]);
    Ok(())
}

fn three_bytes(run: u64) -> [u8; 3] {
    [7, (run >> 8) as u8, run as u8]
}

/// Neighbours differ in one word, which is a different one each time.
fn a_kibibyte(run: u64) -> [u64; 128] {
    std::array::from_fn(|i| (run + i as u64) / 128 * 1000 + i as u64)
}

macro_rules! for_shapes {
    ($($test:ident),+) => {$(
        mod $test {
            #[test]
            fn three_bytes() {
                super::on_runs(super::three_bytes, super::$test);
            }

            #[test]
            fn a_kibibyte() {
                super::on_runs(super::a_kibibyte, super::$test);
            }
        }
    )+};
}
for_shapes!(selects, groups, rearranges, reshapes);

#[test]
fn items_of_three_words_are_rearranged() {
    on_runs(|run| [run as u32, 7, !run as u32], rearranges);
}

/// The greatest and least numbers, and those that are small in their low half, are out of range.
fn indexes_and_counts<J: Index>(device: &Device) -> Result<()> {
    let upload = |numbers: &[i128]| {
        let numbers: Option<Vec<J>> = numbers.iter().map(|&number| J::from(number)).collect();
        numbers.map(|numbers| device.upload(&numbers)).transpose()
    };
    let (x, at) = (device.upload(&[10u32, 11, 12])?, upload(&[2, 0, 1])?.unwrap());
    let moved = |from: &DeviceVec<J>, to: &DeviceVec<J>| {
        let mut out = device.filled(3, 0)?;
        x.iter().gather(from.iter()).write_to(out.scatter(to.iter().rev()))?;
        out.to_vec()
    };
    let copies =
        |counts: &DeviceVec<J>| x.iter().expand_within(counts.iter(), 5)?.unzip()?.0.to_vec();
    assert_eq!(moved(&at, &at)?, [10, 12, 11]);
    assert_eq!(copies(&at)?, [10, 10, 12]);

    for wild in [-1, 1 << 32, -1 << 32, i32::MIN.into(), u32::MAX.into(), u64::MAX.into()] {
        let cause = if wild < 0 { "negative" } else { "more copies" };
        let Some(wild) = upload(&[0, wild, 1])? else { continue };
        assert_fails(moved(&wild, &at), ErrorKind::Fault, "out of range");
        assert_fails(moved(&at, &wild), ErrorKind::Fault, "out of range");
        assert_fails(copies(&wild), ErrorKind::Fault, cause);
    }
    Ok(())
}
crate::for_types!(indexes_and_counts: i32, u32, i64, u64);
