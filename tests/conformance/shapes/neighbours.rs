use anywarp::{ErrorKind, prelude::*};

use super::both_ways;
use crate::support::*;

#[test]
fn windows_and_differences_see_each_run_of_neighbours() {
    each_device(|device| {
        for len in some_sizes(device).into_iter().chain([2, 3]) {
            let items = random(len, |bits| bits as u8);
            let triples = Vec::from_iter(items.windows(3).map(|w| [w[0], w[1], w[2]]));
            let steps = Vec::from_iter(items.windows(2).map(|w| i32::from(w[1]) - i32::from(w[0])));
            both_ways(device, &items, |x| {
                assert_same(&x.windows::<3>().collect()?.to_vec()?, &triples);
                let found = x.differences(op!(|x: u8, previous: u8| x as i32 - previous as i32));
                assert_same(&found.collect()?.to_vec()?, &steps);
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn a_closure_that_writes_meets_each_item_once() {
    each_device(|device| {
        let mut visits = device.filled(70, 0u32)?;
        let counted = device.range(0usize..70).inspect(op!(|i: usize| visits[i] += 1));
        assert_eq!((&counted).windows::<3>().collect()?.get(67)?, [67, 68, 69]);
        assert_eq!(
            (&counted).map(op!(|i: usize| i > 66)).pack_bits().collect()?.get(8)?,
            0b11_1000
        );
        assert_eq!(counted.broadcast(2).collect()?.get(139)?, 69);
        assert_eq!(visits.to_vec()?, [3; 70]);
        Ok(())
    });
}

#[test]
fn rolling_combines_each_window_in_order() {
    each_device(|device| {
        let sizes = [(0, 1), (0, 3), (5, 1), (5, 5), (5, 6), (5, usize::MAX), (67, 2), (1025, 300)];
        for (len, window) in sizes
            .into_iter()
            .chain([7, 8, 13, 63, 64, 77, 1100].map(|window| (many(device).min(40_000), window)))
        {
            let items = random(len, affine);
            let sums = items.windows(window).flat_map(|run| run.iter().copied().reduce(compose));
            let sums = Vec::from_iter(sums);
            both_ways(device, &items, |x| {
                assert_same(&x.rolling(window, composing()).collect()?.to_vec()?, &sums);
                Ok(())
            })?;
        }
        let none = device.filled(3, (1, 1))?.iter().rolling(0, composing()).collect();
        assert_fails(none, ErrorKind::InvalidArgument, "window is 0");
        Ok(())
    });
}

#[test]
fn windows_and_columns_are_grouped_alike_everywhere() {
    let items = random(3000, |bits| bits as i32 as f32 / 7.0);
    let sums = |device: &Device| -> anywarp::Result<Vec<f32>> {
        let x = device.upload(&items)?;
        let mut sums = x.iter().rows(3).scan_down(Sum).collect()?.to_vec()?;
        for window in [5, 29, 1001] {
            sums.extend(x.iter().rolling(window, Sum).collect()?.to_vec()?);
        }
        Ok(sums)
    };
    let expected = sums(&Device::open("cpu").unwrap()).unwrap();
    each_device(|device| sums(device).map(|found| assert_same(&found, &expected)));
}
