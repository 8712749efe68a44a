//! `filter_map` and `flat_map`: other numbers of results than one for each item.

use anywarp::{ErrorKind, prelude::*};

use crate::{edges::edge_sizes, support::*};

fn gap_below(limit: u32) -> impl Op<(u32,), Output = Option<u16>> + Copy {
    op!(move |x: u32| if x < limit { Some((limit - x) as u16) } else { None })
}

fn gaps_below(limit: u32, items: &[u32]) -> Vec<u16> {
    items.iter().filter(|&&x| x < limit).map(|x| (limit - x) as u16).collect()
}

#[test]
fn keeps_order_at_every_edge_and_density() {
    each_device(|device| {
        for len in edge_sizes(device) {
            let items = random(len, |bits| bits as u32 % 100);
            let x = device.upload(&items)?;
            for limit in [0, 50, 100] {
                let kept = x.iter().filter_map(gap_below(limit)).collect()?;
                assert_same(&kept.to_vec()?, &gaps_below(limit, &items));
            }
        }
        Ok(())
    });
}

#[test]
fn feeds_what_follows_a_filter() {
    each_device(|device| {
        let items = random(many(device), |bits| bits as u32 % 100);
        let (x, count) = (device.upload(&items)?, device.repeat(1usize, 1500).sum());
        let (gaps, expected) =
            (x.prefix(&count).iter().filter_map(gap_below(9)), gaps_below(9, &items[..1500]));
        assert_eq!(gaps.sum().wait()?, expected.iter().sum::<u16>());
        assert_eq!(gaps.min().wait()?, expected.iter().copied().min());
        let tally = |gap| expected.iter().filter(|&&other| other == gap).count() as u64;
        assert_same(&gaps.bincount(10)?.to_vec()?, &Vec::from_iter((0..10).map(tally)));

        // An option of a `bool` has no tag of its own in Rust.
        let odd = gaps.filter_map(op!(|gap: u16| (gap > 3).then_some(gap % 2 == 1)));
        let expected = Vec::from_iter(expected.iter().filter(|&&x| x > 3).map(|x| x % 2 == 1));
        assert_same(&odd.collect()?.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn its_closure_runs_once_for_each_item_and_may_fault() {
    each_device(|device| {
        let len = many(device);
        let mut calls = device.filled(len, 0u32)?;
        let thirds = device.range(0..len).filter_map(op!(|i: usize| {
            calls[i] += 1;
            (i % 3 == 0).then_some(i / 3)
        }));
        assert_same(&thirds.collect()?.to_vec()?, &Vec::from_iter(0..len.div_ceil(3)));
        assert_same(&calls.to_vec()?, &vec![1; len]);

        let shares = device.range(0u32..9).filter_map(op!(|x: u32| Some(8 / x > 2)));
        assert_fails(shares.collect(), ErrorKind::Fault, "filter_map.rs");
        Ok(())
    });
}

fn count() -> impl Op<((i32, u8),), Output = i32> {
    op!(|item: (i32, u8)| item.0)
}

fn result() -> impl Op<((i32, u8), usize), Output = u32> {
    op!(|item: (i32, u8), rank: usize| rank as u32 * 256 + item.1 as u32)
}

fn flattened(items: &[(i32, u8)]) -> Vec<u32> {
    let results = |&(count, tag)| (0..count as u32).map(move |rank| rank * 256 + u32::from(tag));
    items.iter().flat_map(results).collect()
}

#[test]
fn flat_map_takes_uneven_counts() {
    each_device(|device| {
        for len in some_sizes(device) {
            let mut items = random(len, |bits| (bits as u32 as i32 & 3, (bits >> 32) as u8));
            items.iter_mut().skip(50).take(1).for_each(|item| item.0 = 3000);
            let x = device.upload(&items)?;
            let results = x.iter().flat_map(count(), result())?;
            assert_same(&results.collect()?.to_vec()?, &flattened(&items));
        }
        let negative = device.upload(&[(1, 0u8), (-1, 0)])?;
        assert_fails(negative.iter().flat_map(count(), result()).map(drop), ErrorKind::Fault, "");
        Ok(())
    });
}

#[test]
fn flat_map_within_follows_a_graphs_data() {
    each_device(|device| {
        let items = random(300, |bits| (bits as u32 as i32 & 3, (bits >> 32) as u8));
        let (x, mut len) = (device.upload(&items)?, device.upload(&[0usize])?);
        let mut out = device.filled(200, 0u32)?;
        let (graph, total) = device.capture(|| {
            let len = len.iter().sum();
            let results = x.prefix(&len).iter().flat_map_within(count(), result(), 200)?;
            (&results).write_to(&mut out).map(|()| results.count())
        })?;
        for used in [60, 0, 1] {
            len.set(0, used)?;
            graph.launch()?;
            assert_same(&out.prefix(&total).to_vec()?, &flattened(&items[..used]));
        }
        len.set(0, 300)?;
        graph.launch()?;
        assert_fails(total.wait(), ErrorKind::Fault, "");
        Ok(())
    });
}

#[test]
fn flat_map_runs_each_writing_closure_once() {
    each_device(|device| {
        let [mut seen, mut counted, mut made] = [(); 3].map(|()| device.filled(999, 0u32).unwrap());
        let items = device.range(0usize..999).inspect(op!(|i: usize| seen[i] += 1));
        let count = op!(|i: usize| counted[i].fetch_add(1) as usize + i % 4);
        let results = items.flat_map(count, op!(|i: usize, _: usize| made[i].fetch_add(1)))?;
        results.write_to(discard())?;
        assert_same(&seen.to_vec()?, &[1; 999]);
        assert_same(&counted.to_vec()?, &[1; 999]);
        assert_same(&made.to_vec()?, &Vec::from_iter((0..999).map(|i| i % 4)));
        Ok(())
    });
}
