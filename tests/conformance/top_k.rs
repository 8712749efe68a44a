//! `top_k` and `bottom_k`, of a sequence, of rows and of segments.

use std::{cmp::Reverse, fmt::Debug};

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{segments::layouts, sort::*, support::*};

#[test]
fn top_k_is_the_start_of_the_sort() {
    each_device(|device| {
        let check = |items: &[f32], k: usize| -> Result<()> {
            let x = device.upload(items)?;
            let (found, mut expected) = if k.is_multiple_of(2) {
                (x.iter().top_k(k), ranked(items, |x| Reverse(float_order(*x))))
            } else {
                (x.iter().bottom_k(k), ranked(items, |x| float_order(*x)))
            };
            expected.truncate(k);
            let (indices, keys) = found.collect::<u32>()?;
            assert_same(&indices.to_vec()?, &expected);
            assert_same(&bits_of(keys.to_vec()?), &bits_of(gathered(items, &expected)));
            Ok(())
        };
        check(&[5.0, 9.0, 9.0, 9.0], 2)?;
        for len in [0, 1, 67, 1025] {
            [0, 1, 100, 2000].into_iter().try_for_each(|k| check(&random(len, any_f32), k))?;
        }
        for (how, k) in SPREADS.into_iter().zip([1024, 1, 1025, 100, 1023, 2, 1500, 10, 7, 64, 3]) {
            check(&spread(if k > 1024 { 5001 } else { 2 * many(device) }, how, any_f32), k)?;
        }

        let (x, count) = (device.upload(&[1.0f32, 3.0, 9.0])?, device.repeat(1, 2).sum());
        let (indices, _) = x.prefix(&count).iter().top_k(3).collect::<u32>()?;
        assert_eq!(indices.to_vec()?, [1, 0]);
        Ok(())
    });
}

#[test]
fn top_k_of_wide_keys_breaks_ties_by_index() {
    each_device(|device| {
        for how in [SPREADS[0], SPREADS[4], SPREADS[8], SPREADS[10]] {
            let items = spread(many(device), how, |bits| bits);
            let (indices, _) = device.upload(&items)?.iter().top_k(300).collect::<u32>()?;
            assert_same(&indices.to_vec()?, &ranked(&items, |x| Reverse(*x))[..300]);
        }
        Ok(())
    });
}

#[test]
fn top_k_writes_the_size_of_an_empty_segment() {
    each_device(|device| {
        let (x, offsets) = (device.upload(&[1, 5, 2])?, device.upload(&[0u32, 2, 2, 3, 3])?);
        let mut found = (device.filled(3, u32::MAX)?, device.filled(3, -1)?);
        let mut sizes = device.filled(4, usize::MAX)?;
        let segments = x.iter().segments(&offsets);
        segments.top_k(1).write_to(&mut found, &mut sizes)?;
        assert_eq!(sizes.to_vec()?, [1, 0, 1, 0]);
        assert_eq!((found.0.to_vec()?, found.1.to_vec()?), (vec![1, 0, u32::MAX], vec![5, 2, -1]));
        segments.bottom_k(1).write_to(&mut found, &mut sizes)?;
        assert_eq!(found.1.to_vec()?, [1, 2, -1]);
        segments.top_k(2).write_to((&mut found.0, found.1.slice_mut(..2)), &mut sizes)?;
        assert_fails(found.1.to_vec(), ErrorKind::Fault, "too short");
        Ok(())
    });
}

/// The start of the descending sort of `items`, as indices.
fn best<T, K: Ord>(items: &[T], k: usize, key: impl Fn(&T) -> K) -> Vec<u32> {
    ranked(items, |item| Reverse(key(item))).into_iter().take(k).collect()
}

#[test]
fn top_k_of_rows_is_the_start_of_their_sorts() {
    each_device(|device| {
        let (len, mut rng) = (many(device) / 4, Rng::new(0));
        let mut shapes = vec![
            (0, 600, 3),
            (9, 5, 2),
            (3, 513, 1024),
            (2, 8200, 7),
            (2, 600, 300),
            (3, 1000, 100),
        ];
        for width in [1, 2, 8, 31, 33, 64, 100, 128, 129, 513, 1024, 1025, 4000] {
            shapes.push((len.div_ceil(width), width, [1, 2, 4, 33, 256][rng.below(5)]));
        }
        for (case, (rows, width, k)) in shapes.into_iter().enumerate() {
            let keys = spread(rows * width, SPREADS[case % SPREADS.len()], any_f32);
            let (mut indices, mut items) = (Vec::new(), Vec::new());
            for row in keys.chunks(width) {
                let found = best(row, k, |&key| float_order(key));
                items.extend(gathered(row, &found));
                indices.extend(found);
            }
            let found = device.upload(&keys)?.iter().rows(width).top_k(k).collect::<u32>()?;
            assert_same(&found.0.to_vec()?, &indices);
            assert_same(&bits_of(found.1.to_vec()?), &bits_of(items));
            assert_same(&found.2.to_vec()?, &vec![k.min(width); rows]);
        }
        Ok(())
    });
}

fn check_segments<T: SortKey + Ord + Debug>(device: &Device, make: fn(u64) -> T) -> Result<()> {
    let mut rng = Rng::new(size_of::<T>());
    for layout in layouts(device) {
        let keys = spread(layout.len, SPREADS[rng.below(SPREADS.len())], make);
        let (x, offsets) = (device.upload(&keys)?, device.upload(&layout.offsets)?);
        let k = [1, 2, 5, 40, 256][rng.below(5)];
        let expected = layout.map(&keys, |own| best(own, k, |&key| key));
        let (indices, items, sizes) = x.iter().segments(&offsets).top_k(k).collect::<u64>()?;
        assert_same(&sizes.to_vec()?, &Vec::from_iter(expected.iter().map(Vec::len)));
        assert_same(
            &indices.to_vec()?,
            &Vec::from_iter(expected.concat().into_iter().map(u64::from)),
        );
        let found = layout.ranges().zip(&expected).flat_map(|(at, own)| gathered(&keys[at], own));
        assert_same(&items.to_vec()?, &Vec::from_iter(found));
    }
    Ok(())
}

#[test]
fn segments_of_any_length_take_narrow_and_wide_keys() {
    each_device(|device| {
        check_segments(device, |bits| bits as u8)?;
        check_segments(device, |bits| bits)
    });
}

#[test]
fn rows_take_a_length_on_the_device() {
    each_device(|device| {
        let x = device.upload(&[1, 7, 3, 9, 2, 9, 5, 5, 5])?;
        let best = |len| {
            let count = device.repeat(1, len).sum();
            x.prefix(&count).iter().rows(3).top_k(2).collect::<u8>()
        };
        assert_eq!(best(6)?.0.to_vec()?, [1, 2, 0, 2]);
        assert_fails(best(7).and_then(|found| found.0.to_vec()), ErrorKind::Fault, "rows");
        Ok(())
    });
}

/// Only a long input, or a recording, takes the way of chunks.
#[test]
fn a_large_k_is_found_among_the_best_chunks() {
    if rerun_alone().is_some() {
        return;
    }
    anywarp::deploy::Recording::start();
    each_device(|device| {
        let len = many(device) / 2;
        let shapes =
            [(1, 0, 1025), (1, len + 25_000, 1025), (1, 1500, 9999), (2, len + 4500, 1100)];
        for ((rows, width, k), how) in shapes.into_iter().zip([0, 4, 0, 6]) {
            let keys = spread(rows * width, SPREADS[how], |bits| bits as i32);
            let x = device.upload(&keys)?;
            let indices = match rows {
                1 => x.iter().top_k(k).collect::<u32>()?.0,
                _ => x.iter().rows(width).top_k(k).collect::<u32>()?.0,
            };
            let expected = keys.chunks(width.max(1)).flat_map(|row| best(row, k, |&key| key));
            assert_same(&indices.to_vec()?, &Vec::from_iter(expected));
        }
        Ok(())
    });
}
