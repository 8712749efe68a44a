//! Partitions, searches and the other relatives of filter and reduce.

use anywarp::{ErrorKind, prelude::*};

use crate::{edges::edge_sizes, support::*};

fn below(limit: u32) -> impl Op<(u32,), Output = bool> + Copy {
    op!(move |x: u32| x < limit)
}

#[test]
fn partitions_are_stable() {
    each_device(|device| {
        for len in edge_sizes(device) {
            let items = random(len, |bits| bits as u32 % 1000);
            let part = |range: std::ops::Range<u32>| -> Vec<u32> {
                items.iter().copied().filter(|x| range.contains(x)).collect()
            };
            let mut x = device.upload(&items)?;
            let (low, rest) = x.iter().partition(below(300)).collect()?;
            assert_same(&low.to_vec()?, &part(0..300));
            assert_same(&rest.to_vec()?, &part(300..1000));

            let mut y = x.clone();
            assert_eq!(y.partition_in_place(below(300)).wait()?, low.len());
            assert_same(&y.to_vec()?, &[part(0..300), part(300..1000)].concat());
            let [_, middle] = x.partition_three_in_place(below(300), below(310));
            assert_eq!(middle.wait()?, part(300..310).len());
            assert_same(&x.to_vec()?, &[part(0..300), part(300..310), part(310..1000)].concat());
        }
        Ok(())
    });
}

#[test]
fn a_part_that_does_not_fit_is_a_fault() {
    each_device(|device| {
        let x = device.range(0u32..2000).collect()?;
        let (mut low, mut rest) = (x.clone(), x.clone());
        let [count, _] = x.iter().partition(below(500)).write_to(&mut low, rest.slice_mut(..1499));
        assert_fails(count.wait(), ErrorKind::Fault, "too short");
        assert_eq!(rest.get(1499)?, 1499);
        Ok(())
    });
}

#[test]
fn flags_and_neighbours_select() {
    each_device(|device| {
        let mut items = random(many(device), |bits| bits as u32 % 3);
        let mut x = device.upload(&items)?;
        let flagged = device.range(0..items.len()).filter_by(x.iter().map(below(1))).collect()?;
        assert_same(
            &flagged.to_vec()?,
            &(0..items.len()).filter(|&i| items[i] < 1).collect::<Vec<_>>(),
        );
        let kept = x.dedup_in_place();
        items.dedup();
        assert_same(&x.prefix(&kept).to_vec()?, &items);

        // Whole tiles stay where they are, while the next looks at their last item.
        items.push(items[items.len() - 1]);
        let mut x = device.upload(&[&items[..], &[7, 7, 8]].concat())?;
        let kept = x.dedup_in_place();
        items.dedup();
        assert_same(&x.prefix(&kept).to_vec()?, &[&items[..], &[7, 8]].concat());
        Ok(())
    });
}

#[test]
fn searches_find_the_first() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut rng = Rng::new(len);
            let random_places = vec![rng.below(len + 1), rng.below(len + 1)];
            for places in [vec![], vec![0], vec![len.saturating_sub(1)], random_places] {
                let sorted: Vec<u32> = (1..=len as u32).collect();
                let mut items = sorted.clone();
                places.iter().filter(|&&at| at < len).for_each(|&at| items[at] = 0);
                let first = items.iter().position(|&x| x == 0);
                let (x, y) = (device.upload(&items)?, device.upload(&sorted)?);
                assert_eq!(x.iter().position(below(1)).wait()?, first);
                assert_eq!(x.iter().any(below(1)).wait()?, first.is_some());
                assert_eq!(x.iter().none(below(1)).wait()?, first.is_none());
                let positive = op!(|x: u32| x > 0);
                assert_eq!(x.iter().all(positive).wait()?, first.is_none());
                assert_eq!(x.iter().partition_point(positive).wait()?, first.unwrap_or(len));
                assert_eq!(x.iter().mismatch(y.iter()).wait()?, first);
                assert_eq!(x.iter().eq(y.iter()).wait()?, first.is_none());
                assert_eq!(x.iter().is_sorted().wait()?, items.is_sorted());
                let descent = x.iter().adjacent_position(anywarp::ops::Greater).wait()?;
                assert_eq!(descent, items.windows(2).position(|pair| pair[0] > pair[1]));
            }
        }
        Ok(())
    });
}

#[test]
fn a_search_stops_early_unless_it_writes() {
    each_device(|device| {
        let endless = device.range(0u64..1 << 50);
        // An emulator may not start the block with the first match until the others have ended.
        let last = if is_emulated(device) { u64::MAX } else { 3000 };
        assert_eq!(endless.position(op!(|i: u64| i >= 3000 && i <= last)).wait()?, Some(3000));

        let mut calls = device.filled(many(device), 0u32)?;
        let found = device.range(0..many(device)).any(op!(|i: usize| calls[i].fetch_add(1) == 0));
        assert!(found.wait()?);
        assert_same(&calls.to_vec()?, &vec![1; many(device)]);
        Ok(())
    });
}

#[test]
fn extremes_by_a_comparator_take_the_first() {
    each_device(|device| {
        for len in some_sizes(device) {
            let items = random(len, |bits| bits as u32 % 1000);
            let x = device.upload(&items)?;
            let by_tens = op!(|a: u32, b: u32| (a / 10).cmp(&(b / 10)));
            assert_eq!(
                x.iter().min_by(by_tens).wait()?,
                items.iter().copied().min_by_key(|x| x / 10)
            );
            assert_eq!(
                x.iter().max_by(by_tens).wait()?,
                items.iter().copied().rev().max_by_key(|x| x / 10)
            );
            let ends = items.iter().copied().min().zip(items.iter().copied().max());
            assert_eq!(x.iter().minmax().wait()?, ends);
            let squares = items.iter().fold(0u32, |sum, x| sum.wrapping_add(x * x));
            assert_eq!(x.iter().dot(x.iter()).wait()?, squares);
        }
        Ok(())
    });
}
