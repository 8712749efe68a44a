//! Filters that write their items.

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{edges::edge_sizes, for_types, support::*};

fn below(limit: u32) -> impl Op<(u32,), Output = bool> {
    op!(move |x: u32| x < limit)
}

#[test]
fn keeps_order_at_every_edge_and_density() {
    each_device(|device| {
        for (turn, len) in edge_sizes(device).into_iter().enumerate() {
            let items = random(len + 3, |bits| bits as u32 % 100);
            let (x, from) = (device.upload(&items)?, turn % 4);
            for limit in [0, 2, 50, 100] {
                let kept = x.slice(from..from + len).iter().filter(below(limit)).collect()?;
                let expected: Vec<u32> =
                    items[from..from + len].iter().copied().filter(|&x| x < limit).collect();
                assert_same(&kept.to_vec()?, &expected);
            }
        }
        Ok(())
    });
}

#[test]
fn real_tiles_filter_too() {
    each_tuned_device(|device| {
        let mut items =
            random(if scale() == Scale::Small { 30_001 } else { 66_001 }, |bits| bits as u32 % 100);
        let kept = device.upload(&items)?.iter().filter(below(50)).collect()?;
        items.retain(|&x| x < 50);
        assert_same(&kept.to_vec()?, &items);
        Ok(())
    });
}

fn retains_in_place<T: Number>(device: &Device) -> Result<()> {
    let least = number::<T>(1 << 62);
    for len in some_sizes(device) {
        let mut items = random(len, number::<T>);
        let mut x = device.upload(&items)?;
        let count = x.retain(op!(|x: T| x < least));
        items.retain(|&x| x < least);
        assert_same(&x.prefix(&count).to_vec()?, &items);
    }
    Ok(())
}
for_types!(retains_in_place: i8, u16, f32, i64);

#[test]
fn an_output_needs_room_only_for_what_is_kept() {
    each_device(|device| {
        let x = device.range(0..many(device) as u32).collect()?;
        let mut out = device.filled(1001, 7u32)?;
        assert_eq!(x.iter().filter(below(1000)).write_to(out.slice_mut(..1000)).wait()?, 1000);
        assert_eq!(out.slice(998..).to_vec()?, [998, 999, 7]);

        let overflow = x.iter().filter(below(1001)).write_to(out.slice_mut(..1000));
        assert_fails(overflow.wait(), ErrorKind::Fault, "too short");
        assert_fails(out.to_vec(), ErrorKind::Fault, "too short");
        assert_eq!(out.get(1000)?, 7);
        Ok(())
    });
}

#[test]
fn a_predicate_runs_once_for_each_item() {
    each_device(|device| {
        let len = many(device);
        let mut calls = device.filled(len, 0u32)?;
        let counting = op!(|i: usize| calls[i].fetch_add(1) == 0 && i % 3 == 0);
        assert_eq!(device.range(0..len).filter(counting).collect()?.len(), len.div_ceil(3));
        assert_same(&calls.to_vec()?, &vec![1; len]);
        Ok(())
    });
}

#[test]
fn unzip_has_the_length_of_what_is_kept() {
    each_device(|device| {
        let pairs = random(many(device), |bits| (bits as u32 % 100, (bits >> 32) as u8));
        let x = device.upload(&pairs)?;
        let (left, right) = x.iter().filter(op!(|pair: (u32, u8)| pair.0 < 7)).unzip()?;
        let expected: (Vec<_>, Vec<_>) = pairs.into_iter().filter(|pair| pair.0 < 7).unzip();
        assert_same(&left.to_vec()?, &expected.0);
        assert_same(&right.to_vec()?, &expected.1);
        Ok(())
    });
}
