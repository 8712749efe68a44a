//! Work on runs of equal keys.

use anywarp::{ErrorKind, prelude::*};

use crate::{edges::edge_sizes, support::*};

/// Keys whose runs have about this mean length.
fn keys(len: usize, mean: u64) -> Vec<u16> {
    scanned(&random(len, |bits| u16::from(bits % mean == 0)), u16::wrapping_add)
}

/// Each run's key and values.
fn grouped<K: PartialEq + Copy, V: Copy>(keys: &[K], mut values: &[V]) -> Vec<(K, Vec<V>)> {
    let runs = keys.chunk_by(|a, b| a == b);
    runs.map(|run| (run[0], values.split_off(..run.len()).unwrap().to_vec())).collect()
}

fn cases(device: &Device) -> impl Iterator<Item = (usize, u64)> {
    let edges = edge_sizes(device).into_iter().zip([1, 3, 40, 700].into_iter().cycle());
    edges.chain([1, 16, u64::MAX].map(|mean| (many(device), mean)))
}

#[test]
fn runs_reduce_in_order() {
    each_device(|device| {
        for (len, mean) in cases(device) {
            let (keys, values) = (keys(len, mean), random(len, affine));
            let (k, v) = (device.upload(&keys)?, device.upload(&values)?);
            let (names, sums) = v.iter().by_key(k.iter()).reduce(composing()).collect()?;
            let runs = grouped(&keys, &values).into_iter();
            let expected: (Vec<_>, Vec<_>) =
                runs.map(|(key, run)| (key, run.into_iter().reduce(compose).unwrap())).unzip();
            assert_same(&names.to_vec()?, &expected.0);
            assert_same(&sums.to_vec()?, &expected.1);
            assert_same(&k.iter().dedup().collect()?.to_vec()?, &expected.0);
            assert_eq!(k.iter().dedup().count().wait()?, expected.0.len());
        }
        Ok(())
    });
}

#[test]
fn runs_scan_in_order() {
    each_device(|device| {
        for (len, mean) in cases(device) {
            let (keys, values) = (keys(len, mean), random(len, affine));
            let (k, v) = (device.upload(&keys)?, device.upload(&values)?);
            let (runs, groups) = (v.iter().by_key(k.iter()), grouped(&keys, &values));
            let inclusive: Vec<_> =
                groups.iter().flat_map(|(_, run)| scanned(run, compose)).collect();
            assert_same(&runs.inclusive_scan(composing()).collect()?.to_vec()?, &inclusive);
            let shifted =
                |run: &[Affine]| scanned(&[&[(3, 5)], &run[..run.len() - 1]].concat(), compose);
            let exclusive: Vec<_> = groups.iter().flat_map(|(_, run)| shifted(run)).collect();
            assert_same(&runs.exclusive_scan((3, 5), composing()).collect()?.to_vec()?, &exclusive);
            let started = runs.inclusive_scan(composing()).starting_from((3, 5)).collect()?;
            let expected = Vec::from_iter(inclusive.iter().map(|&sum| compose((3, 5), sum)));
            assert_same(&started.to_vec()?, &expected);

            let (mut first, mut second) = (v.try_clone()?, v);
            first.by_key_mut(k.iter()).inclusive_scan_in_place(composing())?;
            assert_same(&first.to_vec()?, &inclusive);
            second.by_key_mut(k.iter()).exclusive_scan_in_place((3, 5), composing())?;
            assert_same(&second.to_vec()?, &exclusive);
        }
        Ok(())
    });
}

#[test]
fn run_lengths_expand_to_the_items() {
    each_device(|device| {
        for (len, mean) in [(0, 1), (1, 1), (777, 1), (many(device), 5), (many(device), 3000)] {
            let items = keys(len, mean);
            let x = device.upload(&items)?;
            let (names, lengths) = x.iter().run_lengths::<i32>().collect()?;
            let runs = || items.chunk_by(|a, b| a == b);
            assert_same(
                &lengths.to_vec()?,
                &runs().map(|run| run.len() as i32).collect::<Vec<_>>(),
            );
            let ranked: Vec<(u16, usize)> =
                runs().flat_map(|run| run.iter().copied().zip(0..)).collect();
            assert_same(&names.iter().expand(lengths.iter())?.collect()?.to_vec()?, &ranked);

            let starts =
                ranked.iter().enumerate().filter(|(_, (_, rank))| *rank == 0).map(|(i, _)| i);
            let repeated: Vec<_> =
                starts.zip(runs().map(<[u16]>::len)).filter(|run| run.1 > 1).collect();
            assert_same(&x.iter().repeated_runs()?.collect()?.to_vec()?, &repeated);
        }
        Ok(())
    });
}

#[test]
fn a_nan_is_a_run_of_its_own() {
    each_device(|device| {
        let x = device.upload(&[1.0, f32::NAN, f32::NAN])?;
        assert_eq!(x.iter().run_lengths::<i32>().collect()?.1.to_vec()?, [1, 1, 1]);
        Ok(())
    });
}

#[test]
fn keys_may_be_tuples_or_compared_by_a_closure() {
    each_device(|device| {
        let (rows, columns) =
            (device.upload(&[0u8, 0, 0, 1])?, device.upload(&[10i64, 10, 19, 19])?);
        let values = device.upload(&[1.0f64, 2.0, 4.0, 8.0])?;
        let (cells, sums) =
            values.iter().by_key(rows.iter().zip(columns.iter())).sum().collect()?;
        assert_eq!(
            (cells.to_vec()?, sums.to_vec()?),
            (vec![(0, 10), (0, 19), (1, 19)], vec![3.0, 4.0, 8.0])
        );

        let tens =
            values.iter().by_key_with(columns.iter(), op!(|a: i64, b: i64| a / 10 == b / 10));
        let (first_keys, first_values) = tens.first().collect()?;
        assert_eq!((first_keys.to_vec()?, first_values.to_vec()?), (vec![10], vec![1.0]));
        Ok(())
    });
}

#[test]
fn keys_that_write_memory_are_computed_once() {
    each_device(|device| {
        let len = many(device);
        let mut calls = device.filled(len, 0u32)?;
        let keys = device.range(0..len).map(op!(|i: usize| i / 7 + calls[i].fetch_add(1) as usize));
        assert_eq!(keys.dedup().collect()?.len(), len.div_ceil(7));
        assert_same(&calls.to_vec()?, &vec![1; len]);
        Ok(())
    });
}

#[test]
fn bad_lengths_fail() {
    each_device(|device| {
        let (k, v) = (device.upload(&keys(3000, 2))?, device.upload(&random(3000, affine))?);
        let unequal = v.slice(1..).iter().by_key(k.iter()).reduce(composing()).collect();
        assert_fails(unequal, ErrorKind::InvalidArgument, "3000 items with 2999");

        let (mut names, mut sums) = (device.filled(101, 7u16)?, device.filled(3000, (0, 0))?);
        let runs = v.iter().by_key(k.iter()).reduce(composing());
        assert_fails(
            runs.write_to(names.slice_mut(..100), &mut sums).wait(),
            ErrorKind::Fault,
            "too short",
        );
        assert_eq!(names.get(100)?, 7);

        let counts = device.upload(&[2, -1, 3])?;
        let negative = k.slice(..3).iter().expand(counts.iter()).map(drop);
        assert_fails(negative, ErrorKind::Fault, "negative");
        let too_many = k.slice(..1).iter().expand_within(counts.slice(..1).iter(), 1)?.collect();
        assert_fails(too_many, ErrorKind::Fault, "more copies");
        Ok(())
    });
}
