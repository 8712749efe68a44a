//! The comparison sort, merges, set operations and searches.

use std::cmp::Ordering;

use anywarp::{ErrorKind, Result, ops::Less, prelude::*};

use crate::{edges::edge_sizes, support::*};

/// A key with ties in the top byte, and a tag below it that shows where an item came from.
fn tagged(len: usize, keys: u64, first_tag: u32) -> Vec<u32> {
    let keys = random(len + first_tag as usize % 7, |bits| (bits % keys) as u32);
    keys.iter().zip(first_tag..).take(len).map(|(key, tag)| key << 24 | tag).collect()
}

fn by_top_byte() -> impl Op<(u32, u32), Output = Ordering> {
    op!(|a: u32, b: u32| (a >> 24).cmp(&(b >> 24)))
}

fn sorted_by_top_byte(items: &[u32]) -> Vec<u32> {
    let mut items = items.to_vec();
    items.sort_by_key(|item| item >> 24);
    items
}

fn sorted<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort();
    items
}

/// Sorted inputs of lengths from empty to many tiles, whose runs of equal keys are short or long.
fn sorted_inputs(device: &Device) -> Vec<(Vec<u32>, Vec<u32>)> {
    let most = many(device) / 4;
    let lengths = [(0, 0), (0, 70), (70, 0), (1, 1), (24, 24), (96, 97), (3, most), (most, 1025)];
    let pair = |(left, right), keys| {
        let (left, right) = (tagged(left, keys, 0), tagged(right, keys, 1 << 23));
        (sorted_by_top_byte(&left), sorted_by_top_byte(&right))
    };
    let mut inputs: Vec<_> =
        lengths.iter().flat_map(|&both| [pair(both, 2), pair(both, 256)]).collect();
    // Every item of one input is less than every item of the other.
    let (low, high) =
        (Vec::from_iter(0..most as u32), Vec::from_iter((0..500).map(|tag| 1 << 24 | tag)));
    inputs.extend([(low.clone(), high.clone()), (high, low)]);
    inputs
}

#[test]
fn sort_by_is_stable_at_every_edge() {
    each_device(|device| {
        // Tiny runs have 24 items, and a pass merges four.
        let lengths = match is_emulated(device) {
            true => vec![0, 1, 2, 23, 24, 25, 96, 97, 192, 193, 384, 385, 1536, 1537, many(device)],
            false => edge_sizes(device),
        };
        for len in lengths {
            let items = tagged(len, [3, 256][len % 2], 0);
            let mut keys = device.upload(&items)?;
            keys.sort_by(by_top_byte())?;
            assert_same(&keys.to_vec()?, &sorted_by_top_byte(&items));
        }
        Ok(())
    });
}

#[test]
fn sort_by_takes_ordered_inputs_slices_and_prefixes() {
    each_device(|device| {
        let len = many(device) / 4;
        let ascending = sorted_by_top_byte(&tagged(len, 256, 0));
        for items in [ascending.iter().rev().copied().collect(), vec![7; len], ascending] {
            let mut keys = device.upload(&items)?;
            keys.slice_mut(1..len - 2).sort_by(by_top_byte())?;
            let inner = sorted_by_top_byte(&items[1..len - 2]);
            assert_same(&keys.to_vec()?, &[&items[..1], &inner, &items[len - 2..]].concat());
        }
        for count in [0, 5, 101, len - 1] {
            let items = tagged(len, 256, 0);
            let (mut keys, counted) = (device.upload(&items)?, count_on(device, count));
            keys.prefix_mut(&counted).sort_by(by_top_byte())?;
            assert_same(
                &keys.to_vec()?,
                &[&sorted_by_top_byte(&items[..count]), &items[count..]].concat(),
            );
        }
        Ok(())
    });
}

/// `count`, where only the device knows it.
fn count_on(device: &Device, count: usize) -> Pending<usize> {
    device.range(0..count as u32).count()
}

#[test]
fn the_real_tiles_sort_and_merge() {
    each_tuned_device(|device| {
        let items = tagged(many(device).max(40_000), 256, 0);
        let (mut keys, expected) = (device.upload(&items)?, sorted_by_top_byte(&items));
        keys.sort_by(by_top_byte())?;
        assert_same(&keys.to_vec()?, &expected);

        let (left, right) = (keys.slice(..9000), keys.slice(5000..11_000));
        let merged = left.iter().merge(right.iter()).by(by_top_byte()).collect()?;
        let both = [&expected[..9000], &expected[5000..11_000]].concat();
        assert_same(&merged.to_vec()?, &sorted_by_top_byte(&both));
        let union = left.iter().union(right.iter()).by(by_top_byte()).collect()?;
        let kept = set_oracle(&expected[..9000], &expected[5000..11_000], [true; 3]);
        assert_same(&union.to_vec()?, &kept);
        Ok(())
    });
}

#[test]
fn sort_pairs_by_moves_every_column() {
    each_device(|device| {
        for len in [0, 1, 67, many(device) / 4] {
            let keys = random(len, |bits| bits as i16 % 50);
            let (odd, wide) = (random(len, |bits| [bits as u8; 3]), Vec::from_iter(0..len as u64));
            let mut columns = (device.upload(&keys)?, device.upload(&odd)?, device.upload(&wide)?);
            columns.0.sort_pairs_by((&mut columns.1, &mut columns.2), Less)?;

            let mut order = Vec::from_iter(0..len);
            order.sort_by_key(|&i| keys[i]);
            assert_same(&columns.0.to_vec()?, &Vec::from_iter(order.iter().map(|&i| keys[i])));
            assert_same(&columns.1.to_vec()?, &Vec::from_iter(order.iter().map(|&i| odd[i])));
            assert_same(&columns.2.to_vec()?, &Vec::from_iter(order.iter().map(|&i| wide[i])));

            if len > 0 {
                let short = (columns.1.slice_mut(1..), &mut columns.2);
                assert_fails(
                    columns.0.sort_pairs_by(short, Less),
                    ErrorKind::InvalidArgument,
                    "pair up",
                );
            }
        }
        Ok(())
    });
}

#[test]
fn huge_items_sort_and_merge() {
    type Huge = [u32; 256];
    let less = &op!(|a: Huge, b: Huge| a[255] >> 24 < b[255] >> 24);
    each_tuned_device(|device| {
        let words = tagged(301, 16, 0);
        let widen = |words: &[u32]| Vec::from_iter(words.iter().map(|&word| [word; 256]));
        let mut keys = device.upload(&widen(&words))?;
        keys.sort_by(less)?;
        let expected = sorted_by_top_byte(&words);
        assert!(keys.to_vec()? == widen(&expected));
        let rest = keys.iter().difference(keys.slice(..100).iter()).by(less).collect()?;
        assert!(rest.to_vec()? == widen(&expected[100..]));
        Ok(())
    });
}

#[test]
fn a_comparator_that_is_no_order_loses_nothing_and_stays_in_bounds() {
    each_device(|device| {
        // Always, never, at random, and an order that a few items break, as NaNs do.
        for (mix, below, rare) in
            [(0u32, 1u32, 1u32), (0, 0, 1), (0x9e37_79b9, 1 << 31, 1), (0, 0, 300)]
        {
            let wild = op!(|a: u32, b: u32| {
                if a % rare == 0 || b % rare == 0 {
                    (a ^ b >> 1).wrapping_mul(mix) < below
                } else {
                    a < b
                }
            });
            for len in [23, 97, many(device) / 8] {
                let items = random(len + 2, |bits| bits as u32);
                let mut keys = device.upload(&items)?;
                keys.slice_mut(1..=len).sort_by(&wild)?;
                let after = keys.to_vec()?;
                assert_eq!([after[0], after[len + 1]], [items[0], items[len + 1]]);
                assert_same(&sorted(after), &sorted(items.clone()));

                let (left, right) = (keys.slice(..len / 2), keys.slice(len / 2..));
                let merged = left.iter().merge(right.iter()).by(&wild).collect()?.to_vec();
                let union = left.iter().union(right.iter()).by(&wild).collect();
                let known = sorted(items);
                for outcome in [merged, union.and_then(|union| union.to_vec())] {
                    match outcome {
                        Ok(found) => {
                            assert!(found.iter().all(|item| known.binary_search(item).is_ok()))
                        }
                        faulted => assert_fails(faulted, ErrorKind::Fault, "not sorted"),
                    }
                }
            }
        }
        Ok(())
    });
}

#[test]
fn a_comparator_sees_real_items_and_its_faults_stick() {
    each_device(|device| {
        let costs = random(1025, |bits| bits as u8);
        let cost = device.upload(&costs)?;
        let cheaper = op!(|a: u32, b: u32| cost[a as usize] < cost[b as usize]);
        let mut expected = Vec::from_iter(0..1025);
        let mut order = device.upload(&expected)?;
        order.sort_by(&cheaper)?;
        expected.sort_by_key(|&i| costs[i as usize]);
        assert_same(&order.to_vec()?, &expected);

        order.set(500, 1025)?;
        order.sort_by(&cheaper)?;
        assert_fails(order.to_vec(), ErrorKind::Fault, "out of range");
        Ok(())
    });
}

#[test]
fn merge_is_stable() {
    each_device(|device| {
        for (left, right) in sorted_inputs(device) {
            let (a, b) = (device.upload(&left)?, device.upload(&right)?);
            let merged = a.iter().merge(b.iter()).by(by_top_byte()).collect()?;
            assert_same(&merged.to_vec()?, &sorted_by_top_byte(&[left, right].concat()));
        }
        Ok(())
    });
}

#[test]
fn merge_pairs_fuses_its_inputs_and_orders_floats_as_sort_does() {
    each_device(|device| {
        let a = device.upload(&[f32::NEG_INFINITY, 0.0, 1.0, f32::NAN])?;
        let b = device.upload(&[-f32::NAN, 1.0, -0.0, -2.0])?;
        let (mut keys, mut from) = (device.filled(9, 5.0f32)?, device.filled(9, 99u8)?);
        let (left, right) =
            (a.iter().zip(device.range(0u8..4)), b.iter().zip(device.range(4u8..8)).rev());
        left.merge_pairs(right).write_to((&mut keys, &mut from))?;
        assert_eq!(from.to_vec()?, [0, 7, 1, 6, 2, 5, 3, 4, 99]);
        assert_eq!(keys.get(3)?.to_bits(), (-0.0f32).to_bits());
        Ok(())
    });
}

#[test]
fn lengths_may_live_on_the_device_and_short_outputs_are_reported() {
    each_device(|device| {
        let items = sorted_by_top_byte(&tagged(400, 50, 0));
        let (x, count) = (device.upload(&items)?, count_on(device, 130));
        let some = x.prefix(&count);
        let merge = || some.iter().merge(x.iter()).by(by_top_byte());
        assert_same(
            &merge().collect()?.to_vec()?,
            &sorted_by_top_byte(&[&items[..130], &items].concat()),
        );
        let difference = || x.iter().difference(some.iter()).by(by_top_byte());
        let mut out = device.filled(600, 7u32)?;
        assert_eq!(difference().write_to(out.slice_mut(..270)).wait()?, 270);
        assert_same(&out.to_vec()?, &[&items[130..], &[7; 330]].concat());

        let twice = x.iter().merge(x.iter()).by(by_top_byte());
        assert_fails(twice.write_to(&mut out), ErrorKind::InvalidArgument, "room for 600");
        assert_fails(
            difference().write_to(out.slice_mut(..269)).wait(),
            ErrorKind::Fault,
            "too short",
        );
        merge().write_to(out.slice_mut(..529))?;
        assert_fails(out.slice(..529).to_vec(), ErrorKind::Fault, "too short");
        Ok(())
    });
}

/// Keeps matched left items, lone left items and lone right items, as `keep` says.
fn set_oracle(left: &[u32], right: &[u32], keep: [bool; 3]) -> Vec<u32> {
    let (mut kept, mut l, mut r) = (Vec::new(), 0, 0);
    while l < left.len() || r < right.len() {
        let key = |items: &[u32], i: usize| items.get(i).map_or(u32::MAX, |item| item >> 24);
        let order = key(left, l).cmp(&key(right, r));
        match order {
            Ordering::Equal => kept.extend(keep[0].then(|| left[l])),
            Ordering::Less => kept.extend(keep[1].then(|| left[l])),
            Ordering::Greater => kept.extend(keep[2].then(|| right[r])),
        }
        (l, r) = (l + usize::from(order.is_le()), r + usize::from(order.is_ge()));
    }
    kept
}

fn check_set_operations(device: &Device, left: &[u32], right: &[u32]) -> Result<()> {
    let (a, b) = (device.upload(left)?, device.upload(right)?);
    for (operation, keep) in [
        (a.iter().union(b.iter()), [true, true, true]),
        (a.iter().intersection(b.iter()), [true, false, false]),
        (a.iter().difference(b.iter()), [false, true, false]),
        (a.iter().symmetric_difference(b.iter()), [false, true, true]),
    ] {
        let kept = operation.by(by_top_byte()).collect()?.to_vec()?;
        assert_same(&kept, &set_oracle(left, right, keep));
    }
    Ok(())
}

#[test]
fn set_operations_match_copies_in_order() {
    each_device(|device| {
        let inputs = sorted_inputs(device);
        inputs.iter().try_for_each(|(left, right)| check_set_operations(device, left, right))
    });
}

/// A thread of the real tiles holds from many groups of equal items to a part of one.
#[test]
fn set_operations_match_groups_of_any_length() {
    each_tuned_device(|device| {
        for (left, right) in [(200, 200), (700, 400), (400, 2500), (3000, 2800), (12_000, 9000)] {
            let (left, right) = (tagged(left, 256, 0), tagged(right, 256, 1 << 23));
            check_set_operations(device, &sorted_by_top_byte(&left), &sorted_by_top_byte(&right))?;
        }
        Ok(())
    });
}

#[test]
fn searches_find_every_needle() {
    each_device(|device| {
        let needles = random(700, |bits| (bits as i8, (bits >> 8) as u16 % 3));
        let asked = device.upload(&needles)?;
        for len in some_sizes(device) {
            let items = sorted(random(len, |bits| (bits as i8 / 2, (bits >> 8) as u16 % 2)));
            let haystack = device.upload(&items)?;
            let (hay, asked) = (haystack.iter(), asked.iter());
            let answers =
                zip((hay.lower_bound(asked), hay.upper_bound(asked), hay.contains(asked)));
            let expected = needles.iter().map(|needle| {
                let lower = items.partition_point(|item| item < needle);
                let upper = items.partition_point(|item| item <= needle);
                (lower, upper, lower < upper)
            });
            assert_same(&answers.collect()?.to_vec()?, &Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn needles_that_lie_close_together_are_found() {
    each_device(|device| {
        let len = many(device).max(20_000);
        let items = sorted(random(len, |bits| (bits % len as u64) as u32 + 300));
        let haystack = device.upload(&items)?;
        let rising = sorted(random(len / 4, |bits| (bits % (len as u64 + 600)) as u32));
        let (mut strays, mut falling) = (rising.clone(), rising.clone());
        strays.iter_mut().step_by(301).for_each(|needle| *needle = *needle * 7 % len as u32);
        falling.reverse();
        for needles in [rising, falling, strays, vec![items[len / 3]; 700]] {
            let bounds = |&needle: &u32| {
                (items.partition_point(|&x| x < needle), items.partition_point(|&x| x <= needle))
            };
            let (hay, asked) = (haystack.iter(), device.upload(&needles)?);
            let found = hay.lower_bound(asked.iter()).zip(hay.upper_bound(asked.iter()));
            assert_same(&found.collect()?.to_vec()?, &Vec::from_iter(needles.iter().map(bounds)));

            // It is no order, and divides by zero if it meets a needle that was rejected.
            let less = op!(|item: u32, needle: u32| item < (needle ^ 0x7f) / (needle & 1));
            let kept = asked.iter().filter(op!(|x: u32| x & 0x201 == 1));
            let expected =
                needles.iter().filter(|&x| x & 0x201 == 1).map(|x| bounds(&(x ^ 0x7f)).0);
            assert_same(
                &hay.lower_bound(kept).by(less).collect()?.to_vec()?,
                &Vec::from_iter(expected),
            );
        }
        Ok(())
    });
}

#[test]
fn a_search_reaches_past_four_billion_items() {
    each_device(|device| -> Result<()> {
        let needles = device.upload(&[0, 1 << 32, u64::MAX])?;
        let downward = device.range(0..(1u64 << 33) + 5).rev();
        let bounds = downward.lower_bound(needles.iter()).by(anywarp::ops::Greater).collect()?;
        assert_eq!(bounds.to_vec()?, [(1 << 33) + 4, (1 << 32) + 4, 0]);
        Ok(())
    });
}

#[test]
fn an_input_that_writes_memory_runs_once_for_each_item() {
    each_device(|device| {
        let (x, mut visits) = (device.range(0u32..300).collect()?, device.filled(300, 0u32)?);
        let counted = x.iter().inspect(op!(|i: u32| visits[i as usize].fetch_add(1)));
        let merged = counted.merge(x.iter()).collect()?;
        assert_same(&merged.to_vec()?, &Vec::from_iter((0..600).map(|i| i / 2)));
        let search = counted.contains(x.iter()).collect();
        assert_fails(search, ErrorKind::InvalidArgument, "`collect` the haystack");
        assert_same(&visits.to_vec()?, &[1; 300]);
        Ok(())
    });
}
