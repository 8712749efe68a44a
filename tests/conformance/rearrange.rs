//! Generated sequences, and calls that move items about.

use anywarp::{ErrorKind, ops::Difference, prelude::*};

use crate::support::*;

#[test]
fn random_numbers_are_splitmix64_everywhere() {
    let mut reference = Rng::from_state(0);
    let expected: Vec<u64> = (0..3000).map(|_| reference.bits()).collect();
    assert_eq!(expected[0], 0xe220_a839_7b1d_cdaf);
    each_device(|device| {
        assert_same(&device.random::<u64>(3000, 0).collect()?.to_vec()?, &expected);
        assert_ne!(device.random::<u64>(3000, 1).collect()?.to_vec()?, expected);
        let fractions: Vec<f32> =
            expected.iter().map(|bits| (bits >> 40) as f32 / 16_777_216.0).collect();
        assert_same(&device.random::<f32>(3000, 0).collect()?.to_vec()?, &fractions);
        Ok(())
    });
}

#[test]
fn a_sequence_wraps() {
    each_device(|device| {
        let expected: Vec<i8> = (0..700).map(|i| (5 - 3 * i) as i8).collect();
        assert_same(&device.sequence(5i8, -3, 700).collect()?.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn a_shuffle_is_the_same_permutation_everywhere() {
    let shuffled = |device: &Device, len: u32, seed| {
        let mut x = device.range(0..len).collect()?;
        x.shuffle_in_place(seed)?;
        x.to_vec()
    };
    let cpu = Device::open("cpu").unwrap();
    each_device(|device| {
        for len in [0, 1, 3, 256, 257, 5000] {
            let mut order = shuffled(device, len, 9)?;
            assert_same(&order, &shuffled(&cpu, len, 9)?);
            assert!(order.iter().zip(0..).filter(|(to, from)| *to == from).count() < 10);
            order.sort();
            assert!(order.into_iter().eq(0..len));
        }
        Ok(())
    });

    let mut orders = std::collections::HashMap::new();
    (0..1200).for_each(|seed| *orders.entry(shuffled(&cpu, 3, seed).unwrap()).or_insert(0) += 1);
    assert!(
        orders.len() == 6 && orders.values().all(|count| (150..250).contains(count)),
        "{orders:?}"
    );
}

#[test]
fn work_in_place_matches_a_slice() {
    each_device(|device| {
        for len in some_sizes(device).into_iter().chain([2048]) {
            let (mut ours, theirs) = (random(len, |bits| bits as u32 % 9), vec![4; len]);
            let (mut x, mut y) = (device.upload(&ours)?, device.upload(&theirs)?);
            x.reverse()?;
            ours.reverse();
            x.replace(3, 77)?;
            ours.iter_mut().filter(|item| **item == 3).for_each(|item| *item = 77);
            x.adjacent_difference_in_place(Difference)?;
            (1..len).rev().for_each(|i| ours[i] = ours[i].wrapping_sub(ours[i - 1]));
            x.swap_with(&mut y)?;
            assert_same(&x.to_vec()?, &theirs);
            assert_same(&y.to_vec()?, &ours);
        }
        Ok(())
    });
}

#[test]
fn a_rotation_matches_a_slice() {
    each_device(|device| {
        for len in some_sizes(device) {
            let items = random(len, |bits| bits as u16);
            for mid in [0, 1, len / 3, len].into_iter().filter(|&mid| mid <= len) {
                let (mut x, mut expected) = (device.upload(&items)?, items.clone());
                expected.rotate_left(mid);
                assert_same(&x.iter().rotate(mid)?.collect()?.to_vec()?, &expected);
                x.rotate_in_place(mid)?;
                assert_fails(
                    x.rotate_in_place(len + 1),
                    ErrorKind::InvalidArgument,
                    "cannot rotate",
                );
                assert_same(&x.to_vec()?, &expected);
            }
        }

        let (mut x, mut y) = (device.upload(&[1u8, 2, 3, 4])?, device.upload(&[5u8, 6, 7, 8])?);
        let three = x.iter().filter(op!(|x: u8| x < 4)).count();
        x.prefix_mut(&three).rotate_in_place(1)?;
        x.prefix_mut(&three).rotate_in_place(4)?;
        assert_eq!(x.to_vec()?, [2, 3, 1, 4]);
        (&mut x, &mut y).rotate_in_place(3)?;
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![4, 2, 3, 1], vec![8, 5, 6, 7]));
        Ok(())
    });
}

#[test]
fn a_combining_scatter_keeps_order() {
    each_device(|device| {
        let pairs = random(3001, |bits| ((bits >> 8) as i32 % 50, affine(bits.rotate_left(17))));
        let mut expected = vec![(3, 5); 60];
        for &(at, item) in pairs.iter().filter(|pair| pair.0 >= 0) {
            expected[at as usize] = compose(expected[at as usize], item);
        }
        let (x, mut places) = (device.upload(&pairs)?, device.filled(60, (3u32, 5u32))?);
        let valid = x.iter().filter(op!(|pair: (i32, Affine)| pair.0 >= 0));
        valid.scatter_reduce(&mut places, composing())?;
        assert_same(&places.to_vec()?, &expected);
        valid.scatter_reduce(places.slice_mut(..10), composing())?;
        assert_fails(places.to_vec(), ErrorKind::Fault, "index out of range");
        Ok(())
    });
}

fn check_combining<T: Item + PartialEq + std::fmt::Debug>(
    device: &Device,
    make: fn(u64) -> T,
    (op, plain): (impl Op<(T, T), Output = T>, fn(T, T) -> T),
) -> anywarp::Result<()> {
    // Shared memory holds a copy of the places for each lane, one copy, or some of them.
    for count in [1, 7, 1000, 70_000] {
        let pairs = random(many(device) / 4, |bits| ((bits % count) as i32, make(bits >> 17)));
        let mut expected = random(count as usize + 1, make);
        let (x, mut places) = (device.upload(&pairs)?, device.upload(&expected)?);
        for &(at, item) in &pairs {
            expected[at as usize] = plain(expected[at as usize], item);
        }
        x.iter().scatter_reduce(places.prefix_mut(&device.repeat(1, count as usize).sum()), &op)?;
        assert_same(&places.to_vec()?, &expected);
        x.iter()
            .scatter_reduce(places.prefix_mut(&device.repeat(1, count as usize / 2).sum()), &op)?;
        assert_fails(places.to_vec(), ErrorKind::Fault, "index out of range");
    }
    Ok(())
}

#[test]
fn a_scatter_in_any_order_starts_from_what_the_places_hold() {
    each_device(|device| {
        check_combining(device, |bits| bits as u32, (Sum, u32::wrapping_add))?;
        check_combining(device, |bits| (bits << 17) as i64, (Min, i64::min))?;
        check_combining(device, |bits| bits as i32 as f32 - 3e9, (Max, f32::max))?;
        check_combining(device, |bits| !(1u32 << (bits % 32)), (anywarp::ops::BitAnd, |a, b| a & b))
    });
}

#[test]
fn a_conditional_scatter_skips_what_was_rejected() {
    each_device(|device| {
        let mut places = device.filled(3000, 0u32)?;
        let pairs = device.range(0u32..6000).map(op!(|i: u32| (2999 - i, i)));
        pairs
            .filter(op!(|pair: (u32, u32)| pair.0 < 3000 && pair.0 % 3 == 0))
            .scatter_into(&mut places)?;
        let expected: Vec<u32> =
            (0..3000).map(|at| if at % 3 == 0 { 2999 - at } else { 0 }).collect();
        assert_same(&places.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn ranges_of_any_lengths_are_copied() {
    each_device(|device| {
        let (items, mut rng) = (random(5000, |bits| bits as u8), Rng::new(2));
        let (mut ranges, mut expected) = (Vec::new(), Vec::new());
        for turn in 0..300 {
            let len = if turn == 100 { 3000 } else { rng.below(8) / 2 };
            let from = rng.below(items.len() - len);
            ranges.push((from as i64, expected.len() as i64, len as i64));
            expected.extend([&items[from..from + len], &[0]].concat());
        }
        let (source, mut out) = (device.upload(&items)?, device.filled(expected.len(), 0u8)?);
        out.copy_ranges(source.iter(), device.upload(&ranges)?.iter())?;
        assert_same(&out.to_vec()?, &expected);

        for bad in [(4999i64, 0, 2), (0, -1, 2), (0, 0, -1)] {
            out.fill(0)?;
            out.copy_ranges(source.iter(), device.upload(&[bad])?.iter())?;
            assert_fails(out.to_vec(), ErrorKind::Fault, "");
        }
        Ok(())
    });
}

#[test]
fn long_empty_and_scattered_ranges_are_copied() {
    each_device(|device| {
        let (len, mut rng) = (many(device), Rng::new(3));
        let items = random(len, |bits| bits as u32);
        let (mut ranges, mut expected) = (Vec::new(), Vec::new());
        while expected.len() < len {
            let (count, unit) = ([1024, 700, 130, 1][rng.below(4)], [1, 16][rng.below(2)]);
            let from = rng.below(len - count) / unit * unit;
            expected.resize(expected.len().next_multiple_of(unit), 0);
            ranges.push((from, expected.len(), count));
            expected.extend(&items[from..from + count]);
            ranges.extend(vec![(usize::MAX, usize::MAX, 0); [0, 0, 1, 200][rng.below(4)]]);
        }
        let source = device.upload(&items)?;
        for _ in 0..2 {
            let (mut out, all) = (device.filled(expected.len(), 0)?, device.upload(&ranges)?);
            out.copy_ranges(source.iter(), all.iter())?;
            assert_same(&out.to_vec()?, &expected);
            ranges.reverse();
        }
        let mut out = device.filled(5, 0)?;
        out.copy_ranges(source.iter(), device.upload(&[(0usize, 0, 3); 2])?.iter())?;
        assert_fails(out.to_vec(), ErrorKind::Fault, "more copies");
        Ok(())
    });
}

#[test]
fn about_half_of_all_shuffles_are_odd() {
    each_device(|device| {
        let seeds = if is_emulated(device) { 40 } else { 200 };
        for len in [2u32, 255, 256] {
            let mut odd = 0;
            for seed in 0..seeds {
                let order = device.range(0..len).shuffle(seed)?.collect()?.to_vec()?;
                let inversions = (0..order.len()).flat_map(|i| (0..i).map(move |j| (j, i)));
                odd += inversions.filter(|&(j, i)| order[j] > order[i]).count() as u64 % 2;
            }
            assert!((seeds / 4..=seeds * 3 / 4).contains(&odd), "{odd} of {seeds} for {len} items");
        }
        Ok(())
    });
}

#[test]
fn a_float_sequence_rounds_each_item_once() {
    each_device(|device| {
        let middle = device.sequence(-16_777_216f32, 1.0, 1 << 25).skip(1 << 24).take(4);
        assert_eq!(middle.collect()?.to_vec()?, [0.0, 1.0, 2.0, 3.0]);
        // Halfway between two `f32`s, but for a start that an `f64` sum would lose.
        let item = |start: f32| {
            device.sequence(start, 1.0, 1 << 25).skip((1 << 24) + 1).take(1).sum().wait()
        };
        assert_eq!(
            [item(1e-30)?, item(0.0)?, item(-1e-30)?],
            [16_777_218.0, 16_777_216.0, 16_777_216.0]
        );
        let tenths = Vec::from_iter((0..100).map(|i| 0.1f64.mul_add(i.into(), -0.7)));
        assert_same(&device.sequence(-0.7f64, 0.1, 100).collect()?.to_vec()?, &tenths);
        Ok(())
    });
}
