//! Results that are computed from results.

use anywarp::{ErrorKind, prelude::*};

use crate::support::*;

#[test]
fn takes_and_gives_items_and_options() {
    each_device(|device| {
        for items in [vec![], vec![7u8], vec![3, 9, 4]] {
            let x = device.upload(&items)?;
            let (most, len) = (x.iter().max(), x.iter().count());
            let pair = most.map(op!(|most: Option<u8>| (most.unwrap_or(1) as u64, len)));
            let expected = items.iter().copied().max();
            assert_eq!(pair.wait()?, (expected.unwrap_or(1).into(), items.len()));

            let last = len.map(op!(|len: usize| len.checked_sub(1)));
            assert_eq!(last.wait()?, items.len().checked_sub(1));
            let kept = last.map(op!(|last: Option<usize>| last.unwrap_or(0)));
            assert_same(&x.prefix(&kept).to_vec()?, &items[..items.len().saturating_sub(1)]);

            let found = x.iter().position(op!(|x: u8| x == 9));
            let is_found = found.map(op!(|at: Option<usize>| at == Some(1)));
            assert_eq!(is_found.wait()?, items.contains(&9));
        }
        Ok(())
    });
}

#[test]
fn passes_errors_on_and_has_its_own() {
    each_device(|device| {
        let share = op!(|x: u32| 60 / x);
        let sum = |end| device.range(0u32..end).sum();
        assert_eq!(sum(4).map(share).map(share).wait()?, 6);
        assert_fails(sum(1).map(share).wait(), ErrorKind::Fault, "pending_map.rs");
        assert_fails(sum(1).map(share).map(anywarp::ops::Not).wait(), ErrorKind::Fault, "zero");
        let refused = device.range(0u32..4).step_by(0).sum();
        assert_fails(refused.map(share).wait(), ErrorKind::InvalidArgument, "step_by");
        Ok(())
    });
}

#[test]
fn is_part_of_a_graph() {
    each_device(|device| {
        let (mut x, mut runs) = (device.upload(&[1u32, 2])?, device.upload(&[0u32])?);
        let (graph, square) = device
            .capture(|| Ok(x.iter().sum().map(op!(|sum: u32| sum * sum + runs[0].fetch_add(1)))))?;
        for first in 0..3 {
            x.set(0, first)?;
            graph.launch()?;
            assert_eq!(square.wait()?, (first + 2).pow(2) + first);
        }
        Ok(())
    });
}
