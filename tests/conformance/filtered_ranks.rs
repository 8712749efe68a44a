//! `top_k`, `bottom_k` and `argsort` after a filter.

use std::cmp::Reverse;

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

fn below(limit: i32) -> impl Op<(i32,), Output = bool> + Copy {
    op!(move |x: i32| x < limit)
}

/// The items below `limit` after their indices, in ascending order.
fn ranked(items: &[i32], limit: i32) -> Vec<(u32, i32)> {
    let mut kept = Vec::from_iter((0..).zip(items.iter().copied()).filter(|row| row.1 < limit));
    kept.sort_by_key(|row| row.1);
    kept
}

#[test]
fn items_keep_their_first_indices() {
    each_device(|device| {
        for len in some_sizes(device) {
            let items = random(len, |bits| bits as i32 % 300);
            let x = device.upload(&items)?;
            for (limit, k) in [(-300, 5), (-290, 1024), (0, 0), (0, 1), (0, 1025), (300, 40)] {
                let (kept, mut expected) = (x.iter().filter(below(limit)), ranked(&items, limit));
                let order = Vec::from_iter(expected.iter().map(|row| row.0));
                assert_same(&kept.argsort().collect::<u32>()?.to_vec()?, &order);

                let mut least = device.unfilled(k)?;
                let count = kept.bottom_k(k).write_to(&mut least);
                assert_same(&least.prefix(&count).to_vec()?, &expected[..k.min(expected.len())]);

                expected.sort_by_key(|row| Reverse(row.1));
                let expected: (Vec<_>, Vec<_>) = expected.into_iter().take(k).unzip();
                let (indices, greatest) = kept.top_k(k).collect::<u32>()?;
                assert_same(&indices.to_vec()?, &expected.0);
                assert_same(&greatest.to_vec()?, &expected.1);
            }
        }
        Ok(())
    });
}

#[test]
fn a_graph_follows_a_length_on_the_device() {
    each_device(|device| {
        let items = random(2000, |bits| bits as i32 % 300);
        let (x, mut len) = (device.upload(&items)?, device.upload(&[0usize])?);
        let (mut least, mut order) = (device.filled(9, (0u32, 0))?, device.filled(2000, 0u32)?);
        let (graph, counts) = device.capture(|| {
            let len = len.iter().sum();
            let kept = x.prefix(&len).iter().filter(below(0));
            Ok([kept.bottom_k(9).write_to(&mut least), kept.argsort().write_to(&mut order)])
        })?;
        for used in [2000, 0, 7] {
            len.set(0, used)?;
            graph.launch()?;
            let expected = ranked(&items[..used], 0);
            assert_same(&least.prefix(&counts[0]).to_vec()?, &expected[..expected.len().min(9)]);
            let expected = Vec::from_iter(expected.iter().map(|row| row.0));
            assert_same(&order.prefix(&counts[1]).to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn errors_come_back_with_the_count() {
    each_device(|device| {
        let x = device.range(0..300).collect()?;
        let (kept, mut short) = (x.iter().filter(below(5)), device.filled(4, (0u32, 0))?);
        assert_fails(kept.top_k(9).write_to(&mut short).wait(), ErrorKind::Fault, "too short");
        let narrow = kept.top_k(9).write_to(discard::<(u8, i32)>());
        assert_fails(narrow.wait(), ErrorKind::InvalidArgument, "cannot index 300");
        let faulty = x.iter().filter(op!(|x: i32| 6 / x > 1));
        assert_fails(faulty.top_k(9).collect::<u32>(), ErrorKind::Fault, "zero");
        Ok(())
    });
}
