//! Lengths around 2^31 and 2^32, from lazy inputs. Only a real GPU is quick enough.

use anywarp::{Result, prelude::*};

use crate::support::*;

fn each_huge_length(test: impl Fn(&Device, u64) -> Result<()>) {
    each_tuned_device(|device| {
        if !device.backend().is_gpu() || is_emulated(device) {
            skipped(&format!("lengths past 2^31 on {}", device.backend()));
            return Ok(());
        }
        [(1 << 31) - 1, 1 << 31, (1 << 31) + 1, (1 << 32) - 1, 1 << 32, (1 << 32) + 2]
            .into_iter()
            .try_for_each(|len| test(device, len))
    });
}

#[test]
fn reductions_and_searches_reach_the_last_item() {
    each_huge_length(|device, len| {
        let spike = device.range(0..len).map(op!(|i: u64| (i == len - 1) as u8));
        assert_eq!((&spike).argmax().wait()?, Some((len as usize - 1, 1)));
        assert_eq!(spike.position(op!(|x: u8| x > 0)).wait()?, Some(len as usize - 1));
        assert_eq!(device.repeat(1u64, len as usize).sum().wait()?, len);

        let mut last = device.filled(1, 0u64)?;
        device.range(0..len).for_each(op!(|i: u64| if i == len - 1 {
            last[0] = i
        }))?;
        assert_eq!(last.get(0)?, len - 1);
        Ok(())
    });
}

#[test]
fn filters_and_runs_count_in_64_bits() {
    each_huge_length(|device, len| {
        let (mut keys, mut lengths) = (device.filled(8, 0u64)?, device.filled(8, 0u64)?);
        let marks =
            device.range(0..len).filter(op!(|i: u64| i % (1 << 30) == 0)).write_to(&mut keys);
        assert_eq!(keys.prefix(&marks).to_vec()?, (0..len).step_by(1 << 30).collect::<Vec<_>>());
        assert_eq!(
            device.range(0..len).filter(op!(|i: u64| i > 0)).write_to(discard()).wait()? as u64,
            len - 1
        );

        let halves = device.range(0..len).map(op!(|i: u64| i >> 31));
        let runs = halves.run_lengths::<u64>().write_to(&mut keys, &mut lengths);
        let expected: Vec<u64> =
            (0..len).step_by(1 << 31).map(|start| (len - start).min(1 << 31)).collect();
        assert_eq!(lengths.prefix(&runs).to_vec()?, expected);
        let distinct = device.range(0..len).map(op!(|i: u64| i >> 31)).dedup().write_to(&mut keys);
        assert_eq!(keys.prefix(&distinct).to_vec()?, Vec::from_iter(0..len.div_ceil(1 << 31)));
        Ok(())
    });
}

#[test]
fn scans_write_every_place() {
    each_huge_length(|device, len| {
        let sums = device.repeat(3u8, len as usize).exclusive_scan(0, Sum).collect()?;
        let expected = device.range(0..len).map(op!(|i: u64| (3 * i) as u8));
        assert_eq!(sums.iter().mismatch(expected).wait()?, None);
        assert_eq!(sums.get(len as usize - 1)?, (3 * (len - 1)) as u8);
        Ok(())
    });
}
