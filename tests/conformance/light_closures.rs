//! A closure that is about as long as kernels will unroll. `.ci/compile-checks` holds these recipes to
//! their family's budget of code, plus what unrolling may add.

use anywarp::prelude::*;

use crate::support::*;

#[test]
fn division_by_captures_gives_the_same_items_in_every_kernel() {
    each_device(|device| {
        let (three, seven) = (3u32, 7u32);
        let items = random(many(device) / 67 * 67, |bits| bits as u32);
        let expected: Vec<_> = items.iter().map(|&x| (x / 3 % 7) as f32).collect();
        let (x, dividing) = (device.upload(&items)?, op!(|x: u32| (x / three % seven) as f32));
        let parts = x.iter().map(&dividing);

        assert_eq!(parts.sum().wait()?, expected.iter().sum::<f32>());
        let running = parts.inclusive_scan(Sum).collect()?;
        assert_same(&running.to_vec()?, &scanned(&expected, |a, b| a + b));
        let rows: Vec<f32> = expected.chunks(67).map(|row| row.iter().sum()).collect();
        assert_same(&parts.rows(67).sum()?.to_vec()?, &rows);
        Ok(())
    });
}
