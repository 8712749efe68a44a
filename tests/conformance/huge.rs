//! Lengths around 2^31 and 2^32, mostly from lazy inputs, and the limits beyond. Only a real GPU is
//! quick enough for those lengths; `cpu` runs the same tests on short inputs.

use std::sync::{Mutex, PoisonError};

use anywarp::{BackendKind, ErrorKind, Result, ops::Greater, prelude::*};

use crate::support::*;

fn each_huge_length(test: impl Fn(&Device, u64) -> Result<()>) {
    // A test takes up to 20 GB, so they take turns.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    each_tuned_device(|device| {
        if !device.backend().is_gpu() || is_emulated(device) {
            skipped(&format!("lengths past 2^31 on {}", device.backend()));
            return if is_emulated(device) { Ok(()) } else { test(device, 140_002) };
        }
        [(1 << 31) - 1, 1 << 31, (1 << 31) + 1, (1 << 32) - 1, 1 << 32, (1 << 32) + 2]
            .into_iter()
            .try_for_each(|len| test(device, len))?;
        device.trim().map(drop)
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

#[test]
fn scans_by_key_write_every_place() {
    each_huge_length(|device, len| {
        let keys = device.range(0..len).map(op!(|i: u64| (i / 100_003) as u32));
        let sums =
            device.repeat(1u8, len as usize).by_key(keys).exclusive_scan(0, Sum).collect()?;
        let expected = device.range(0..len).map(op!(|i: u64| (i % 100_003) as u8));
        assert_eq!(sums.iter().mismatch(expected).wait()?, None);
        Ok(())
    });
}

#[test]
fn reproducible_sums_keep_their_tree() {
    /// The pairwise sum of `len` thirds. Doubling is exact.
    fn thirds(len: u64) -> f32 {
        let whole = 1 << len.ilog2();
        whole as f32 * (1.0 / 3.0) + if whole < len { thirds(len - whole) } else { 0.0 }
    }
    each_huge_length(|device, len| {
        let sum = device.repeat(1.0f32 / 3.0, len as usize).reduce(Sum.reproducible());
        assert_eq!(sum.wait()?, Some(thirds(len)));
        let total = device.range(0..len).reduce(Sum.reproducible()).wait()?;
        assert_eq!(total.map(u128::from), Some(u128::from(len) * u128::from(len - 1) / 2));

        let sums = device.repeat(3u8, len as usize).exclusive_scan(0, Sum.reproducible());
        let expected = device.range(0..len).map(op!(|i: u64| (3 * i) as u8));
        assert_eq!(sums.collect()?.iter().mismatch(expected).wait()?, None);
        Ok(())
    });
}

#[test]
fn histograms_count_every_item() {
    each_huge_length(|device, len| {
        assert_eq!(device.repeat(1u8, len as usize).bincount(2)?.to_vec()?, [0, len]);
        let thirds = device.range(0..len).histogram(Bins::even(0..len, 3))?;
        let edge = |bin: u64| (bin * len).div_ceil(3);
        assert_eq!(thirds.to_vec()?, [0, 1, 2].map(|bin| edge(bin + 1) - edge(bin)));

        // More bins than shared memory holds.
        const BINS: u64 = 1 << 17;
        let counts = device.range(0..len).map(op!(|i: u64| i % BINS)).bincount(BINS as usize)?;
        let expected = Vec::from_iter((0..BINS).map(|bin| (len - bin).div_ceil(BINS)));
        assert_same(&counts.to_vec()?, &expected);
        Ok(())
    });
}

#[test]
fn merges_and_searches_reach_the_last_item() {
    each_huge_length(|device, len| {
        // Every thousandth number is on the right, and the others on the left.
        let tagged = op!(|i: u64| (i, (i % 251) as u8));
        let left = device.range(0..len - len / 1000).map(op!(|i: u64| i + i / 999)).map(&tagged);
        let right = device.range(0..len / 1000).map(op!(|i: u64| 1000 * i + 999)).map(&tagged);
        let mut tags = device.filled(len as usize, u8::MAX)?;
        left.merge_pairs(right).write_to((discard::<u64>(), &mut tags))?;
        let expected = device.range(0..len).map(op!(|i: u64| (i % 251) as u8));
        assert_eq!(tags.iter().mismatch(expected).wait()?, None);

        let (all, inner) = (|| device.range(0..len), || device.range(1..len - 1));
        let mut ends = device.filled(4, 0u64)?;
        let count = all().difference(inner()).write_to(&mut ends);
        assert_eq!(ends.prefix(&count).to_vec()?, [0, len - 1]);
        assert_eq!(inner().union(all()).write_to(discard()).wait()? as u64, len);

        let bounds = all().lower_bound(device.range(len - 1..len + 2)).collect()?;
        assert_eq!(bounds.to_vec()?, [len - 1, len, len].map(|bound| bound as usize));
        let last = device.range(len - 2..len);
        assert_eq!(
            last.contains(all()).position(op!(|is: bool| is)).wait()?,
            Some(len as usize - 2)
        );
        Ok(())
    });
}

#[test]
fn sorts_lose_no_key() {
    each_huge_length(|device, len| {
        let mut keys = device.range(0..len).map(op!(|i: u64| (i * 40_503) as u16)).collect()?;
        let counts = |keys: &DeviceVec<u16>| keys.iter().bincount(1 << 16)?.to_vec();
        let before = counts(&keys)?;
        keys.sort()?;
        assert!(keys.iter().is_sorted().wait()?);
        assert_same(&counts(&keys)?, &before);
        keys.sort_by(Greater)?;
        assert!(keys.iter().rev().is_sorted().wait()?);
        assert_same(&counts(&keys)?, &before);
        Ok(())
    });
}

#[test]
fn a_top_k_gives_the_last_indices() {
    each_huge_length(|device, len| {
        let rising_at_the_end = op!(|i: u64| (i + 3).saturating_sub(len) as u8);
        let best = || device.range(0..len).map(&rising_at_the_end).top_k(3);
        let (indices, items) = best().collect::<u64>()?;
        assert_eq!(
            (indices.to_vec()?, items.to_vec()?),
            (vec![len - 1, len - 2, 0], vec![2, 1, 0])
        );
        match u32::try_from(len - 1) {
            Ok(last) => assert_eq!(best().collect::<u32>()?.0.to_vec()?, [last, last - 1, 0]),
            Err(_) => assert_fails(best().collect::<u32>(), ErrorKind::InvalidArgument, "wider"),
        }
        Ok(())
    });
}

#[test]
fn an_expansion_ranks_every_copy() {
    each_huge_length(|device, len| {
        let counts = device.upload(&[len - 1, 0, 1])?;
        let copies = device.range(0u8..3).expand(counts.iter())?;
        let expected = op!(|i: u64| if i < len - 1 { (0u8, i as usize) } else { (2u8, 0usize) });
        assert_eq!(copies.mismatch(device.range(0..len).map(expected)).wait()?, None);
        Ok(())
    });
}

#[test]
fn scatters_and_gathers_reach_every_place() {
    each_huge_length(|device, len| {
        let tags = || device.range(0..len).map(op!(|i: u64| (i % 251) as u8));
        let backward = || device.range(0..len).rev();
        let mut places = device.filled(len as usize, u8::MAX)?;
        tags().write_to(places.scatter(backward()))?;
        assert_eq!(places.get(0)?, ((len - 1) % 251) as u8);
        assert_eq!(places.iter().gather(backward()).mismatch(tags()).wait()?, None);
        places.reverse()?;
        assert_eq!(places.iter().mismatch(tags()).wait()?, None);

        let past_the_end = places.iter().gather(device.range(len..len + 1)).collect()?;
        assert_fails(past_the_end.to_vec(), ErrorKind::Fault, "out of range");
        Ok(())
    });
}

#[test]
fn rows_reach_the_last_item() {
    const WIDTH: usize = 1 << 16;
    each_huge_length(|device, len| {
        // Whole rows, on the same side of the power of two as `len`.
        let is_above = (1..WIDTH / 2).contains(&(len as usize % WIDTH));
        let rows = len as usize / WIDTH + usize::from(is_above);
        let ones = device.repeat(1u32, rows * WIDTH).rows(WIDTH);
        assert_same(&ones.sum()?.to_vec()?, &vec![WIDTH as u32; rows]);
        let sums = ones.inclusive_scan(Sum).collect()?;
        let lasts = sums.iter().skip(WIDTH - 1).step_by(WIDTH).collect()?;
        assert_same(&lasts.to_vec()?, &vec![WIDTH as u32; rows]);
        drop(sums);

        let mut bytes = device.range(0..rows * WIDTH).map(op!(|i: usize| i as u8)).collect()?;
        bytes.rows_mut(WIDTH).sort()?;
        let sorted = device.range(0..rows * WIDTH).map(op!(|i: usize| (i >> 8) as u8));
        assert_eq!(bytes.iter().mismatch(sorted).wait()?, None);
        Ok(())
    });
}

#[test]
fn an_input_too_long_for_one_launch_is_refused() {
    each_device(|device| {
        if device.backend() == BackendKind::Cpu {
            return Ok(()); // It launches nothing, and has no such limit.
        }
        let endless = || device.range(0..1u64 << 60);
        let refused = |outcome| assert_fails(outcome, ErrorKind::Unsupported, "takes at most");
        refused(endless().inclusive_scan(Sum).write_to(discard()));
        refused(endless().filter(op!(|i: u64| i > 0)).write_to(discard()).wait().map(drop));
        refused(endless().merge(endless()).write_to(discard()));
        Ok(())
    });
}

#[test]
fn iterators_and_bins_end_at_their_stated_limits() {
    each_device(|device| {
        let longest = || device.repeat(0u8, isize::MAX as usize);
        assert_eq!(longest().rev().take(1).collect()?.to_vec()?, [0]);
        let longer = longest().chain(device.repeat(0, 1)).take(1).collect();
        assert_fails(longer, ErrorKind::Unsupported, &format!("at most {}", isize::MAX));

        let counts = device.range(0..1u64).bincount(u32::MAX as usize);
        assert_fails(counts, ErrorKind::InvalidArgument, "at most 4294967294 bins");
        Ok(())
    });
}

#[test]
fn captures_too_large_for_a_kernel_are_refused() {
    each_device(|device| {
        let (table, mut x) = ([7u64; 512], device.upload(&[1u64])?);
        let outcome = x.map_in_place(op!(|i: u64| table[i as usize]));
        if device.backend() == BackendKind::Cpu {
            assert_eq!(outcome.and_then(|()| x.to_vec())?, [7]);
        } else {
            assert_fails(outcome, ErrorKind::Unsupported, "3840 bytes");
            assert_eq!(x.to_vec()?, [1]);
        }
        Ok(())
    });
}
