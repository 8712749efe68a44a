//! Scans.

use anywarp::prelude::*;

use crate::support::*;

#[test]
fn sums_at_every_edge() {
    each_device(|device| {
        for len in edge_sizes(device) {
            let items = random(len, |bits| bits as u32);
            let mut sum = 0u32;
            let expected: Vec<u32> = items
                .iter()
                .map(|&x| {
                    sum = sum.wrapping_add(x);
                    sum
                })
                .collect();
            let x = device.upload(&items)?;
            assert_same(&x.iter().inclusive_scan(Sum).collect()?.to_vec()?, &expected);
            let ex = x.iter().exclusive_scan(0, Sum).collect()?.to_vec()?;
            if len > 0 {
                assert_same(&ex[1..], &expected[..len - 1]);
            }
            assert_eq!(x.iter().sum().wait()?, sum);
            let kept: Vec<u32> = items.iter().copied().collect();
            let mut y = device.filled(len, 0u32)?;
            x.iter().rev().write_to(&mut y)?;
            assert_same(&y.iter().rev().collect()?.to_vec()?, &kept);
            let z = zip((x.iter(), y.iter())).collect()?.to_vec()?;
            assert_eq!(z.len(), len);
            assert_eq!(x.iter().argmax().wait()?.map(|p| p.1), items.iter().copied().max());
        }
        Ok(())
    });
}
