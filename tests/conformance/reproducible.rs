//! Reductions and scans give the bits of one fixed tree, which the oracles here spell out.

use std::ops::Range;

use anywarp::{Result, prelude::*};
use half::{bf16, f16};

use crate::support::*;

/// The sum of the largest power of two below the length, plus that of the rest.
fn pairwise<T: Copy>(items: &[T], op: &impl Fn(T, T) -> T) -> T {
    if let [item] = items {
        return *item;
    }
    let (lower, upper) = items.split_at(items.len().next_power_of_two() / 2);
    op(pairwise(lower, op), pairwise(upper, op))
}

/// For each item, its exclusive and inclusive sums: `(initial + earlier shares) + own share`.
fn tree_scan<T: Copy>(
    items: &[T],
    (slot, share): (usize, usize),
    initial: Option<T>,
    op: &impl Fn(T, T) -> T,
) -> Vec<(Option<T>, T)> {
    /// The pairwise sum of each prefix.
    fn prefixes<T: Copy>(items: &[T], op: &impl Fn(T, T) -> T) -> Vec<T> {
        if items.len() == 1 {
            return items.to_vec();
        }
        let (lower, upper) = items.split_at(items.len().next_power_of_two() / 2);
        let mut sums = prefixes(lower, op);
        let lower = sums[sums.len() - 1];
        sums.extend(prefixes(upper, op).into_iter().map(|sum| op(lower, sum)));
        sums
    }
    let (mut results, mut totals) = (Vec::new(), Vec::new());
    for items in items.chunks(share) {
        let earlier = (!totals.is_empty()).then(|| pairwise(&totals, op));
        let prefix = initial.into_iter().chain(earlier).reduce(op);
        let ends = prefixes(items, op);
        totals.push(ends[items.len() - 1]);
        let mut before = prefix;
        for at in 0..items.len() {
            let sum = match at / slot * slot {
                start if start == 0 || at == start + slot - 1 => ends[at],
                start => op(ends[start - 1], pairwise(&items[start..=at], op)),
            };
            let through = prefix.map_or(sum, |prefix| op(prefix, sum));
            results.push((before.replace(through), through));
        }
    }
    results
}

/// Far from associative, so that any other grouping shows.
fn mix(a: u32, b: u32) -> u32 {
    a.rotate_left(5).wrapping_mul(0x9e37_79b9) ^ b.wrapping_mul(3)
}

fn mixing() -> impl Op<(u32, u32), Output = u32> + Copy {
    op!(|a: u32, b: u32| a.rotate_left(5).wrapping_mul(0x9e37_79b9) ^ b.wrapping_mul(3))
}

/// Up to enough tiles for three levels of groups, where that is quick.
fn sizes(device: &Device) -> [usize; 7] {
    let most = match (is_emulated(device), device.backend().is_gpu()) {
        (true, true) => 10_007,
        (true, false) => 43_001,
        (false, true) => 9_000_011,
        (false, false) => 150_001,
    };
    [0, 1, 67, 1024, 1025, 4096, most]
}

#[test]
fn a_reduction_is_the_pairwise_sum() {
    each_device(|device| {
        for len in sizes(device) {
            let items = random(len + 1, |bits| bits as u32);
            let x = device.upload(&items)?;
            for start in [0, 1] {
                let kept = items[start..start + len].iter().map(|&x| (x % 8 > 0).then_some(x));
                let kept: Vec<_> = kept.chain([None]).collect();
                let sum = pairwise(&kept, &|a, b| a.into_iter().chain(b).reduce(mix));
                let found = x.slice(start..start + len).iter().filter(op!(|x: u32| x % 8 > 0));
                assert_eq!(
                    found.fold(7, mixing()).wait()?,
                    sum.map_or(7, |sum| mix(7, sum)),
                    "{len}"
                );
                let all = &items[start..start + len];
                let found = x.slice(start..start + len).iter().reduce(mixing()).wait()?;
                assert_eq!(found, (len > 0).then(|| pairwise(all, &mix)), "{len}");
            }
        }
        Ok(())
    });
}

#[test]
fn scans_follow_the_tree_at_any_alignment() {
    each_device(|device| {
        for (len, start) in sizes(device).into_iter().zip([0, 1].into_iter().cycle()) {
            let items = random(len + start, |bits| bits as u32);
            let (all, items) = (device.upload(&items)?, &items[start..]);
            let x = all.slice(start..);
            let inclusive: Vec<_> =
                tree_scan(items, (4, 1024), None, &mix).iter().map(|s| s.1).collect();
            assert_same(&x.iter().inclusive_scan(mixing()).collect()?.to_vec()?, &inclusive);
            let exclusive: Vec<_> =
                tree_scan(items, (4, 1024), Some(7), &mix).iter().filter_map(|s| s.0).collect();
            assert_same(&x.iter().exclusive_scan(7, mixing()).collect()?.to_vec()?, &exclusive);
        }
        Ok(())
    });
}

/// The pairwise sum of `items` under [`mix`], with a gap for each that is not in `range`.
fn among_gaps(items: &[u32], range: Range<usize>) -> Option<u32> {
    if range.is_empty() || items.len() == 1 {
        return items[range].first().copied();
    }
    let half = items.len().next_power_of_two() / 2;
    let lower = among_gaps(&items[..half], range.start.min(half)..range.end.min(half));
    let upper =
        among_gaps(&items[half..], range.start.max(half) - half..range.end.max(half) - half);
    lower.into_iter().chain(upper).reduce(mix)
}

/// Offsets from zero to `len`, of segments that are empty, short, or span many tiles.
fn uneven_offsets(len: usize) -> Vec<u32> {
    let (mut rng, mut offsets) = (Rng::new(len), vec![0]);
    while let Some(&end) = offsets.last().filter(|&&end| (end as usize) < len) {
        let longest = [2, 9, 200, len / 2 + 2][rng.below(4)];
        offsets.push((end as usize + rng.below(longest)).min(len) as u32);
    }
    offsets
}

#[test]
fn runs_and_segments_follow_the_tree() {
    each_device(|device| {
        for len in sizes(device) {
            let (items, offsets) = (random(len, |bits| bits as u32), uneven_offsets(len));
            let keys: Vec<u32> =
                offsets.windows(2).flat_map(|w| (w[0]..w[1]).map(|_| w[0])).collect();
            let flagged: Vec<_> = (0..len).map(|i| (keys[i] as usize == i, items[i])).collect();
            let join = |a: (bool, u32), b: (bool, u32)| if b.0 { b } else { (a.0, mix(a.1, b.1)) };
            let sums = tree_scan(&flagged, (4, 1024), None, &join);
            let inclusive: Vec<u32> = sums.iter().map(|sums| sums.1.1).collect();
            let total_before =
                |end: usize| sums.get(end).map_or(inclusive[len - 1], |s| s.0.unwrap().1);
            let totals =
                offsets.windows(2).map(|w| (w[0] < w[1]).then(|| total_before(w[1] as usize)));

            let (x, keys) = (device.upload(&items)?, device.upload(&keys)?);
            let runs = || x.iter().by_key(keys.iter());
            assert_same(&runs().inclusive_scan(mixing()).collect()?.to_vec()?, &inclusive);
            let expected: Vec<u32> = totals.flatten().collect();
            assert_same(&runs().reduce(mixing()).collect()?.1.to_vec()?, &expected);

            let cuts = device.upload(&offsets)?;
            let segments = x.iter().segments(&cuts);
            assert_same(&segments.inclusive_scan(mixing()).collect()?.to_vec()?, &inclusive);
            let totals =
                offsets.windows(2).map(|w| among_gaps(&items, w[0] as usize..w[1] as usize));
            let expected: Vec<u32> = totals.map(|sum| sum.map_or(7, |sum| mix(7, sum))).collect();
            assert_same(&segments.fold(7, mixing())?.to_vec()?, &expected);
        }
        Ok(())
    });
}

/// The same for every seed: numbers of either sign and many magnitudes.
fn floats<T: Number>(len: usize) -> Vec<T> {
    let mut rng = Rng::from_state(1);
    let float = |bits: u64| (bits as i32 >> (bits >> 61)) as f64 / 2147483659.0;
    (0..len).map(|_| T::from(float(rng.bits())).unwrap()).collect()
}

/// FNV-1a, of every sum on the way, the total, and those of some runs and segments.
fn digest<T: Number>(device: &Device, shape: (usize, usize)) -> Result<u64> {
    let items = floats::<T>(10_007);
    let x = device.upload(&items)?;
    let mut sums = x.iter().inclusive_scan(Sum).collect()?.to_vec()?;
    sums.push(x.iter().sum().wait()?);
    assert!(x.iter().reduce(Sum.reproducible()).wait()? == sums.last().copied());
    let oracle = tree_scan(&items, shape, None, &T::add).into_iter().map(|sums| sums.1);
    assert!(sums.iter().copied().eq(oracle.chain([pairwise(&items, &T::add)])));

    let keys = device.range(0..items.len()).map(op!(|i: usize| i * i / 2_000_000));
    sums.extend(x.iter().by_key(keys).reduce(Sum).collect()?.1.to_vec()?);
    let cuts = device.upload(&[5u32, 6, 70, 70, 1024, 9001, 10_000])?;
    sums.extend(x.iter().segments(&cuts).fold(T::zero(), Sum)?.to_vec()?);
    let bytes = sums.iter().flat_map(|sum| sum.to_f64().unwrap().to_bits().to_le_bytes());
    Ok(bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ byte as u64).wrapping_mul(0x100_0000_01b3)
    }))
}

/// Users store such results, so these may never change.
const DIGESTS: [u64; 3] = [10594971256482045629, 13819351936379772865, 13795481489682957307];

#[test]
fn float_sums_have_known_digests_under_any_tuning() {
    let test = |device: &Device| {
        let found = [
            digest::<f16>(device, (4, 1024))?,
            digest::<f32>(device, (4, 1024))?,
            digest::<f64>(device, (2, 512))?,
        ];
        assert_eq!(found, DIGESTS);
        Ok(())
    };
    each_device(test);
    each_tuned_device(test);
}

#[test]
fn the_number_of_threads_changes_no_bit() -> Result<()> {
    let items = floats::<f32>(300_001);
    let x = Device::open("cpu")?.upload(&items)?;
    let scan =
        Vec::from_iter(tree_scan(&items, (4, 1024), None, &|a, b| a + b).iter().map(|sums| sums.1));
    for threads in [1, 3, 8] {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_eq!(x.iter().sum().wait()?, pairwise(&items, &|a, b| a + b));
            x.iter().inclusive_scan(Sum).collect()?.to_vec().map(|found| assert_same(&found, &scan))
        })?;
    }
    Ok(())
}

#[test]
fn what_a_filter_rejects_changes_no_bit_of_a_float_sum() {
    each_device(|device| {
        let items = floats::<f32>(many(device));
        let kept: Vec<_> = items.iter().map(|&x| (x > 0.01).then_some(x)).collect();
        let expected = pairwise(&kept, &|a, b| a.into_iter().chain(b).reduce(|a, b| a + b));
        let above = |x: &DeviceVec<f32>, limit: f32| {
            Ok(x.iter().filter(op!(|x: f32| x > limit)).reduce(Sum).wait()?.map(f32::to_bits))
        };
        let (x, zeros) = (device.upload(&items)?, device.upload(&[-0.0, -2.0].repeat(100))?);
        let found: [Result<_>; 3] = [above(&x, 0.01), above(&x, 9.0), above(&zeros, -1.0)];
        assert_eq!(found.map(Result::unwrap), [expected.map(f32::to_bits), None, Some(1 << 31)]);
        Ok(())
    });
}

#[test]
fn narrow_sums_and_products_stay_exact() {
    each_device(|device| {
        let (ones, all) = (device.filled(4096, bf16::ONE)?, bf16::from_f32(4096.0));
        assert_eq!(ones.iter().filter(op!(|x: bf16| x == x)).sum().wait()?, all);
        assert_eq!(ones.iter().by_key(device.repeat(0u8, 4096)).sum().collect()?.1.get(0)?, all);
        assert_eq!(ones.iter().inclusive_scan(Sum).collect()?.get(4095)?, all);
        assert_eq!(ones.iter().rows(4096).sum()?.get(0)?, all);
        let factors = [2.0f32, 2.0, 0.5, 0.5].repeat(many(device) / 4);
        assert_eq!(device.upload(&factors)?.iter().product().wait()?, 1.0);
        Ok(())
    });
}

#[test]
fn long_float_sums_lose_no_more_than_pairwise_summation() {
    each_device(|device| {
        let len = sizes(device)[6];
        let sums = device.filled(len, 0.1f32)?.iter().inclusive_scan(Sum).collect()?;
        for (count, sum) in (1usize..).zip(sums.to_vec()?) {
            let exact = count as f64 * f64::from(0.1f32);
            let roundings = f64::from(count.next_power_of_two().ilog2());
            assert!(
                (f64::from(sum) - exact).abs() <= exact * roundings * 2f64.powi(-24),
                "{count}"
            );
        }
        Ok(())
    });
}
