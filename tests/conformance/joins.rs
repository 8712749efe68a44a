//! Maps, sets and joins, against `BTreeMap`.

use std::collections::BTreeMap;

use anywarp::{ErrorKind, Nullable, prelude::*};

use crate::{groups::key_shapes, support::*};

#[test]
fn maps_and_sets_have_every_key_and_no_other() {
    each_device(|device| {
        for len in [0, 1, 2, many(device) / 4] {
            for (name, keys) in key_shapes(len).into_iter().step_by(3) {
                println!("{len} rows: {name}");
                let expected = BTreeMap::from_iter(keys.iter().copied().zip(0u32..));
                let k = device.upload(&keys)?;
                let map = k.iter().zip(device.range(0..len as u32)).collect_map()?;
                let set = k.iter().collect_set()?;
                assert_eq!((map.len(), set.len()), (expected.len(), expected.len()));
                assert_eq!((map.is_empty(), set.is_empty()), (len == 0, len == 0));

                let others = random(len, |bits| bits as u32);
                let needles = [keys, others, vec![0, 1, u32::MAX]].concat();
                let look_up = op!(|key: u32| {
                    let found = Nullable::from(map.get(key));
                    (found, map.contains_key(key), set.contains(key), map.len() + set.len())
                });
                let found = device.upload(&needles)?.iter().map(look_up).collect()?;
                let wanted = needles.iter().map(|key| expected.get(key).copied());
                let wanted =
                    wanted.map(|it| (it.into(), it.is_some(), it.is_some(), 2 * map.len()));
                assert_same(&found.to_vec()?, &Vec::from_iter(wanted));
            }
        }
        Ok(())
    });
}

#[derive(Clone, Copy, Item, SortKey)]
struct Place {
    floor: i8,
    height: f64,
}

#[anywarp::function]
fn rent(rents: &anywarp::DeviceMapView<'_, Place, u8>, place: Place) -> u8 {
    rents.get(place).unwrap_or(0)
}

#[test]
fn a_map_ties_the_keys_that_a_sort_ties() {
    each_device(|device| {
        let place = |floor, height| Place { floor, height };
        let rows =
            [(place(1, -0.0), 1), (place(1, f64::NAN), 2), (place(2, 0.0), 3), (place(1, 0.0), 4)];
        let rents = device.upload(&rows)?.iter().collect_map()?;
        let needles = [place(1, -0.0), place(1, -f64::NAN), place(2, -0.0), place(2, f64::NAN)];
        let found =
            device.upload(&needles)?.iter().map(op!(|it: Place| rent(&rents, it))).collect()?;
        assert_eq!(found.to_vec()?, [4, 2, 3, 0]);
        Ok(())
    });
}

#[test]
fn joins_give_each_pair_in_order() {
    each_device(|device| {
        let len = many(device) / 4;
        let draw = |len, keys: usize| random(len, |bits| (bits % keys as u64) as i64 - 5);
        let unique = Vec::from_iter((0..len as i64).rev().map(|i| 3 * i));
        let cases = [
            (vec![], draw(9, 4)),
            (draw(9, 4), vec![]),
            (draw(len, 4 * len), unique),
            (draw(len, len), draw(len + 1, len)),
            (draw(60, 1), draw(70, 1)),
        ];
        for (left, right) in cases {
            let keep = op!(|key: i64| key % 7 != 3);
            let mut places = BTreeMap::<_, Vec<_>>::new();
            for (r, &key) in (0u32..).zip(&right).filter(|it| it.1 % 7 != 3) {
                places.entry(key).or_default().push(Nullable::Valid(r));
            }
            let matches = |key| places.get(key).cloned().unwrap_or(vec![Nullable::Null]);
            let all = (0u32..)
                .zip(&left)
                .flat_map(|(l, key)| matches(key).into_iter().map(move |r| (l, r)));
            let all = Vec::from_iter(all);
            let (l, r) = (device.upload(&left)?, device.upload(&right)?);

            let found = l.iter().left_join(r.iter().filter(keep)).collect::<u32>()?;
            assert_same(&found.0.iter().zip(found.1.iter()).collect()?.to_vec()?, &all);
            let found = l.iter().filter(keep).join(r.iter()).collect::<u32>()?;
            let matched = Vec::from_iter(all.iter().filter_map(|&(l, r)| Some((l, r.get()?))));
            assert_same(&found.0.iter().zip(found.1.iter()).collect()?.to_vec()?, &matched);
        }
        Ok(())
    });
}

#[test]
fn a_join_that_is_too_large_is_refused() {
    each_device(|device| {
        let same = |len| device.repeat(7u32, len);
        assert_fails(
            same(2).join(same(257)).collect::<u8>(),
            ErrorKind::InvalidArgument,
            "`u8` cannot index",
        );
        assert_fails(
            same(2).join(same(1 << 32)).collect::<u64>(),
            ErrorKind::Unsupported,
            "right side",
        );
        if is_emulated(device) {
            skipped("a join too large for memory, whose inputs are long for an emulated GPU");
        } else {
            let found = same(1 << 22).join(same(1 << 22)).collect::<u64>();
            assert_fails(found, ErrorKind::OutOfMemory, "bytes");
        }
        Ok(())
    });
}
