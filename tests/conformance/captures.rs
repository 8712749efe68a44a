//! What a closure captures: values, device memory to read or write, and pending results.

use anywarp::{ErrorKind, deploy::Recording, prelude::*};

use crate::support::*;

mod structs;
mod updates;

struct Model {
    name: String,
    scale: (u8, i64),
    table: DeviceVec<i64>,
}

impl Model {
    fn apply(&self, cap: Option<i64>, offset: &i64) -> impl Op<(usize,), Output = i64> + Copy {
        op!(|i: usize| {
            let entry = self.table.get(i).unwrap_or(self.table.len() as i64);
            (entry * self.scale.1 + *offset).min(cap.unwrap_or(i64::MAX))
        })
    }
}

fn look_up(table: DeviceVec<i64>) -> impl Op<(usize,), Output = i64> + Send + 'static {
    op!(move |i: usize| table[i])
}

#[test]
fn places_options_and_slices() {
    each_device(|device| {
        let model =
            Model { name: "host data".into(), scale: (1, 10), table: device.upload(&[5, 7])? };
        let run = |cap| device.range(0..3).map(model.apply(cap, &1)).collect()?.to_vec();
        assert_eq!(
            (run(None)?, run(Some(60))?),
            (vec![51, 71, 21], vec![51, 60, 21]),
            "{}",
            model.name
        );

        let owner = look_up(model.table);
        assert_eq!(device.range(0..2).map(&owner).collect()?.to_vec()?, [5, 7]);
        let past_the_end = device.range(0..3).map(&owner).collect()?;
        assert_fails(past_the_end.to_vec(), ErrorKind::Fault, "index out of range");
        Ok(())
    });
}

#[test]
fn a_thousand_values_make_one_recipe() {
    Recording::start();
    let site = format!("{}:{}", file!(), line!() + 3);
    each_device(|device| {
        for factor in 0..if is_emulated(device) { 50 } else { 1000u32 } {
            let scaled = device.range(2..3).map(op!(|x: u32| x * factor)).collect()?;
            assert_eq!(scaled.to_vec()?, [2 * factor]);
        }
        Ok(())
    });
    assert_eq!(Recording::so_far().descriptions().filter(|text| text.contains(&site)).count(), 1);
}

#[test]
fn an_operator_indexes_a_table_with_real_items_only() {
    each_device(|device| {
        let cost = device.upload(&[5u32, 3, 4])?;
        let cheaper =
            op!(|a: u32, b: u32| if cost[b as usize - 10] < cost[a as usize - 10] { b } else { a });
        assert_eq!(device.upload(&[12, 10, 11])?.iter().reduce(cheaper).wait()?, Some(11));
        Ok(())
    });
}

#[test]
fn pending_results_and_lengths() {
    each_device(|device| {
        let x = device.upload(&[3u32, 8, 5])?;
        let (total, count) = (x.iter().sum(), x.iter().filter(op!(|x| x > 4)).count());
        let (highest, nothing) = (x.iter().max(), x.slice(..0).iter().max());
        let head = x.prefix(&count);
        let all = op!(|x| (total - x, highest.unwrap(), nothing.is_none(), head.len()));
        assert_eq!(x.slice(..1).iter().map(all).collect()?.to_vec()?, [(13, 8, true, 2)]);

        let damaged = x.iter().map(op!(|x: u32| 1 / (x - 3))).sum();
        let derived = x.iter().map(op!(|x: u32| x + damaged)).collect()?;
        assert_fails(derived.to_vec(), ErrorKind::Fault, "division by zero");
        Ok(())
    });
}

#[test]
fn a_closure_that_writes_runs_once_for_each_item() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut visits = device.filled(len, 0u32)?;
            let all = || device.range(0..len);
            all().for_each(op!(|i: usize| visits[i] += 1))?;
            let visit = op!(|i: usize| visits[i].fetch_add(1) % 2 == i as u32 % 2);
            assert_eq!(all().filter(visit).collect()?.len(), len / 2);
            let _ =
                all().map(op!(|i: usize| visits[i].fetch_add(1))).inclusive_scan(Sum).collect()?;
            assert_same(&visits.to_vec()?, &vec![3; len]);
        }
        Ok(())
    });
}

#[test]
fn atomics_return_the_old_value() {
    each_device(|device| {
        let len = many(device);
        let mut words = device.upload(&[0, 0, 0, 0, !0, 0, 0, 0, 0i32])?;
        let mut wide = device.upload(&[0, u64::MAX])?;
        let mut floats = device.upload(&[0.0, 0.0, -1.0f64])?;
        let olds = device.range(1..=len as i32).map(op!(|i: i32| {
            words[1].fetch_sub(2);
            words[2].fetch_min(-i);
            words[3].fetch_max(i);
            words[4].fetch_and(!(1 << i % 8));
            words[5].fetch_or(1 << i % 4);
            words[6].fetch_xor(i);
            wide[0].fetch_add(1 << 32);
            wide[1].fetch_min(i as u64);
            floats[0].fetch_add(0.5);
            floats[1].fetch_min(-0.0);
            floats[2].fetch_max(i as f64);
            (words[0].fetch_add(1), words[7].swap(i), words[8].compare_exchange(0, i) == 0)
        }));
        let (olds, words, n) = (olds.collect()?.to_vec()?, words.to_vec()?, len as i32);

        let xor = (1..=n).fold(0, |all, i| all ^ i);
        assert_eq!(words[..7], [n, -2 * n, -n, n, !255, 15, xor]);
        assert_eq!(wide.to_vec()?, [(len as u64) << 32, 1]);
        let expected = [len as f64 / 2.0, -0.0, len as f64];
        assert_eq!(format!("{:?}", floats.to_vec()?), format!("{expected:?}"));

        let (mut tickets, mut swapped): (Vec<_>, Vec<_>) =
            olds.iter().map(|old| (old.0, old.1)).unzip();
        swapped.push(words[7]);
        tickets.sort();
        swapped.sort();
        assert!(tickets.into_iter().eq(0..n) && swapped.into_iter().eq(0..=n));
        let winners: Vec<i32> = (1..).zip(&olds).filter(|(_, old)| old.2).map(|(i, _)| i).collect();
        assert_eq!(winners, [words[8]]);
        Ok(())
    });
}

#[test]
fn racing_stores_leave_valid_items_and_stay_in_their_slice() {
    each_device(|device| {
        let blank = (0u8, 0u64, [false; 3]);
        let mut items = device.filled(4, blank)?;
        let mut middle = items.slice_mut(1..3);
        let mut store = |len| {
            device.range(0..many(device)).for_each(op!(|i: usize| {
                middle[i % len] = (7, i as u64 | 1 << 40, [true, false, true]);
            }))
        };
        store(2)?;
        let found = items.to_vec()?;
        assert_eq!([found[0], found[3]], [blank; 2]);
        assert!(found[1..3].iter().all(|x| (x.0, x.1 >> 40, x.2) == (7, 1, [true, false, true])));

        let mut middle = items.slice_mut(1..3);
        device.range(2..3).for_each(op!(|i: usize| middle[i] = blank))?;
        assert_fails(items.to_vec(), ErrorKind::Fault, "index out of range");
        Ok(())
    });
}

#[test]
fn a_captured_divisor_divides_exactly() {
    let edges = [
        0,
        1,
        2,
        3,
        7,
        641,
        65_537,
        (1 << 31) - 1,
        1 << 31,
        (1 << 31) + 1,
        (1 << 32) - 2,
        (1 << 32) - 1,
        1 << 32,
        u64::MAX,
    ];
    let numbers = [&edges[..], &random(200, |bits| bits >> (bits % 64))].concat();
    each_device(|device| {
        let x = device.upload(&numbers)?;
        for &wide in &numbers[..40] {
            let narrow = wide as u32;
            let found = x.iter().map(op!(|x: u64| (
                x / wide,
                x % wide,
                x as u32 / narrow,
                x as u32 % narrow
            )));
            if narrow == 0 {
                assert_fails(
                    found.collect()?.to_vec(),
                    anywarp::ErrorKind::Fault,
                    "division by zero",
                );
                continue;
            }
            let expected =
                numbers.iter().map(|&x| (x / wide, x % wide, x as u32 / narrow, x as u32 % narrow));
            assert_same(&found.collect()?.to_vec()?, &Vec::from_iter(expected));
        }
        Ok(())
    });
}
