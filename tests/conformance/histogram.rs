//! Histograms.

use std::ops::Bound;

use anywarp::{ErrorKind, Result, prelude::*};
use half::f16;

use crate::{edges::edge_sizes, support::*};

/// Counts the bins that are `Some`.
fn tally(count: usize, bins: impl IntoIterator<Item = Option<usize>>) -> Vec<u64> {
    let mut counts = vec![0; count];
    bins.into_iter().flatten().for_each(|bin| counts[bin] += 1);
    counts
}

fn even_bin(sample: i128, (first, last): (i128, i128), count: usize) -> Option<usize> {
    let bin = || (sample - first) * count as i128 / (last - first + 1);
    (first..=last).contains(&sample).then(|| bin() as usize)
}

/// NumPy's bins over `first..=last`: the last one holds its upper edge too.
fn closed_bin(sample: i128, (first, last): (i128, i128), count: usize) -> Option<usize> {
    let bin = || match last - first {
        0 => count / 2,
        width => (count - 1).min(((sample - first) * count as i128 / width) as usize),
    };
    (first..=last).contains(&sample).then(bin)
}

fn counts<T: Number>(device: &Device, x: &[T], bins: impl anywarp::Binning<T>) -> Result<Vec<u64>> {
    device.upload(x)?.iter().histogram(bins)?.to_vec()
}

/// Numbers of bins for each kernel, on either side of the tiny tuning's limits and the real one's.
const BIN_COUNTS: [usize; 11] = [1, 7, 256, 512, 513, 2048, 2049, 8192, 8193, 50_000, 300_001];

#[test]
fn bincount_at_every_edge() {
    each_device(|device| {
        for (len, count) in edge_sizes(device).into_iter().zip(BIN_COUNTS.into_iter().cycle()) {
            let items = random(len + 1, |bits| (bits % (count as u64 + 4)) as i32 - 2);
            let bins = items[1..].iter().map(|&x| usize::try_from(x).ok().filter(|&x| x < count));
            let found = device.upload(&items)?.slice(1..).iter().bincount(count)?.to_vec()?;
            assert_same(&found, &tally(count, bins));
        }
        Ok(())
    });
}

#[test]
fn skewed_and_distinct_samples_with_the_real_tuning() {
    each_tuned_device(|device| {
        let len = many(device).max(40_000);
        let skewed = random(len, |bits| (bits as u32 >> (bits >> 59)) as i32);
        for count in [256, 16_000, 70_000] {
            let bins = skewed.iter().map(|&x| Some(x as usize).filter(|&x| x < count));
            assert_same(&counts(device, &skewed, Bins::indices(count))?, &tally(count, bins));
        }
        let distinct: Vec<i32> = (0..50_000).collect();
        assert_same(&counts(device, &distinct, Bins::indices(50_000))?, &[1; 50_000]);
        Ok(())
    });
}

#[test]
fn tens_of_millions_of_bins() {
    each_device(|device| {
        let count = if is_emulated(device) { 1_000_003 } else { 29_000_000 };
        let items = random(many(device), |bits| (bits % count as u64) as i32);
        let found = device.upload(&items)?.iter().bincount(count)?;
        let mut sorted = items.clone();
        sorted.sort_unstable();
        let runs = sorted.chunk_by(|a, b| a == b).map(|run| (run[0] as usize, run.len() as u64));
        let filled = found.iter().enumerate().filter(op!(|(_, count): (usize, u64)| count > 0));
        assert_same(&filled.collect()?.to_vec()?, &runs.collect::<Vec<_>>());
        Ok(())
    });
}

/// Random ranges and counts, with samples on either side of edges, against 128-bit arithmetic.
fn check_exact<T: Number + Into<i128> + TryFrom<i128>>(device: &Device) -> Result<()> {
    let (min, max): (i128, i128) = (T::min_value().into(), T::max_value().into());
    let narrow = |x: i128| T::try_from(x.clamp(min, max)).ok().unwrap();
    let mut rng = Rng::new(size_of::<T>());
    for case in 0..12 {
        let start = if case < 2 { min } else { min + i128::from(rng.bits()) % (max - min) };
        let span = i128::from(rng.bits() >> rng.below(64)) % (max - start + 1);
        let last = if case % 4 == 0 { max } else { start + span };
        let count = BIN_COUNTS[rng.below(9)];
        let mut items = vec![narrow(min), narrow(max)];
        for bin in (0..40).map(|_| rng.below(count)).chain([0, count]) {
            let edge = start + bin as i128 * (last - start) / count as i128;
            items.extend([edge - 1, edge, edge + 1].map(narrow));
        }
        let bins = items.iter().map(|&x| closed_bin(x.into(), (start, last), count));
        let found = counts(device, &items, Bins::even(narrow(start)..=narrow(last), count))?;
        assert_same(&found, &tally(count, bins));
        if start < last {
            let bins = items.iter().map(|&x| even_bin(x.into(), (start, last - 1), count));
            let found = counts(device, &items, Bins::even(narrow(start)..narrow(last), count))?;
            assert_same(&found, &tally(count, bins));
        }
    }
    Ok(())
}

#[test]
fn integer_bins_are_exact() {
    each_device(|device| {
        let digits: Vec<i32> = (0..=10).collect();
        assert_eq!(counts(device, &digits, Bins::even(0..10, 4))?, [3, 2, 3, 2]);
        let above_zero = (Bound::Excluded(0), Bound::Included(4));
        assert_eq!(counts(device, &digits, Bins::even(above_zero, 2))?, [2, 2]);
        assert_same(&counts(device, &[-1i8, 127], Bins::indices(300))?, &tally(300, [Some(127)]));
        assert_eq!(counts(device, &[0, u64::MAX / 2, u64::MAX], Bins::even(.., 2))?, [2, 1]);
        check_exact::<i8>(device)?;
        check_exact::<i16>(device)?;
        check_exact::<i32>(device)?;
        check_exact::<u64>(device)
    });
}

#[test]
fn more_bins_than_the_sample_type_can_number_leave_their_neighbours_alone() {
    each_device(|device| {
        let (x, mut out) = (device.upload(&[32000i16])?, device.filled(65537, 77u64)?);
        x.iter().histogram_into(Bins::even(-32768..32767, 65535), out.slice_mut(1..))?;
        assert_same(&out.to_vec()?, &[&[77], &tally(65535, [Some(64768)])[..], &[77]].concat());
        Ok(())
    });
}

#[test]
fn float_bins_are_half_open_and_leave_out_nan() {
    each_device(|device| {
        let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 4.0, (-4f32).next_down()];
        assert_eq!(counts(device, &odd, Bins::even(-4.0..4.0, 2))?, [0, 0]);
        assert_eq!(counts(device, &odd, Bins::even(-4.0..=4.0, 2))?, [0, 1]);
        let near = [-4.0, -1e-30, -0.0, 0.0, 4f32.next_down()];
        assert_eq!(counts(device, &near, Bins::even(-4.0..4.0, 4))?, [1, 1, 2, 1]);
        // The nearest float to 1/49, times 49, is below one.
        let on_edges = [0.0, 49f32.next_down(), 49.0, 98.0];
        assert_eq!(counts(device, &on_edges, Bins::even(0.0..147.0, 3))?, [2, 1, 1]);
        let halves = [0.25, 0.5, 1.0].map(f16::from_f32);
        assert_eq!(counts(device, &halves, Bins::even(f16::ZERO..f16::ONE, 2))?, [1, 1]);

        let whole = random(many(device), |bits| (bits % 1200) as i128 - 600);
        let floats: Vec<f32> = whole.iter().map(|&x| x as f32 / 8.0).collect();
        let bins = whole.iter().map(|&x| even_bin(x, (-400, 499), 75));
        assert_same(&counts(device, &floats, Bins::even(-50.0..62.5, 75))?, &tally(75, bins));
        Ok(())
    });
}

#[test]
fn given_edges() {
    each_device(|device| {
        let between = |x: &[f64], edges: &[f64]| {
            counts(device, x, Bins::edges(device.upload(edges)?.as_slice()))
        };
        assert_eq!(between(&[0.0, 1.0, 2.0, f64::NAN], &[0.0, 1.0, 2.0])?, [1, 1]);
        let unbounded = [f64::NEG_INFINITY, 1.0, 1.0, f64::INFINITY];
        assert_eq!(between(&[f64::NEG_INFINITY, 1.0, f64::MAX], &unbounded)?, [1, 0, 2]);
        let x = random(many(device), |bits| (bits % 10_000) as f64 - 5.0);
        for count in [1, 90, 9000] {
            let edges: Vec<f64> = (0..=count).map(|i| (i * (9000 / count)) as f64).collect();
            let bins = x.iter().map(|&x| even_bin(x as i128, (0, 8999), count));
            assert_same(&between(&x, &edges)?, &tally(count, bins));
        }
        for edges in [&[0.0, 2.0, 1.0][..], &[f64::NAN, 1.0]] {
            assert_fails(between(&[], edges), ErrorKind::Fault, "edges");
        }
        assert_fails(between(&[1.0], &[0.0]), ErrorKind::InvalidArgument, "two edges");
        Ok(())
    });
}

#[test]
fn each_channel_has_bins_of_its_own() {
    each_device(|device| {
        let pixels =
            random(many(device), |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
        let channels = [((0, 255), 256), ((10, 99), 7), ((200, 200), 1)];
        let expected = channels.iter().enumerate().flat_map(|(channel, &(range, count))| {
            tally(count, pixels.iter().map(|pixel| closed_bin(pixel[channel].into(), range, count)))
        });
        let bins =
            channels.map(|((first, last), count)| Bins::even(first as u8..=last as u8, count));
        let found = device.upload(&pixels)?.iter().histogram(bins)?.to_vec()?;
        assert_same(&found, &expected.collect::<Vec<_>>());
        Ok(())
    });
}

#[test]
fn weights_add_up_in_every_kernel() {
    each_device(|device| {
        for count in [5, 1000, 20_000, 70_000] {
            let len = many(device);
            let items =
                random(len, |bits| ((bits % (count + 1)) as u32, (bits as i64).reverse_bits()));
            let (x, count) = (device.upload(&items)?, count as usize);
            let (mut wrapped, mut floats) = (vec![0i64; count + 1], vec![0f32; count + 1]);
            for &(bin, weight) in &items {
                wrapped[bin as usize] = weight.wrapping_add(wrapped[bin as usize]);
                floats[bin as usize] += (weight >> 61) as f32;
            }
            let found = x.iter().weighted_histogram(Bins::indices(count))?;
            assert_same(&found.to_vec()?, &wrapped[..count]);

            // Two channels, and weights whose sums are exact in any order.
            let twice = op!(|(bin, weight): (u32, i64)| ([bin, bin], (weight >> 61) as f32));
            let mut found = device.filled(2 * count, f32::NAN)?;
            x.iter().map(twice).weighted_histogram_into([Bins::indices(count); 2], &mut found)?;
            assert_same(&found.to_vec()?, &floats[..count].repeat(2));
        }
        Ok(())
    });
}

#[test]
fn filters_and_lengths_on_the_device() {
    each_device(|device| {
        let items = random(many(device), |bits| (bits % 10) as i32);
        let (x, odd) = (device.upload(&items)?, op!(|x: i32| x % 2 == 1));
        let expected = tally(10, items.iter().map(|&x| (x % 2 == 1).then_some(x as usize)));
        assert_eq!(x.iter().filter(&odd).bincount(10)?.to_vec()?, expected);

        let mut kept = device.filled(items.len(), 0)?;
        let count = x.iter().filter(&odd).write_to(&mut kept);
        assert_eq!(kept.prefix(&count).iter().bincount(10)?.to_vec()?, expected);

        let (mut out, room) = (device.filled(10, 0)?, x.slice(..9).iter().count());
        x.iter().histogram_into(Bins::indices(10), out.prefix_mut(&room))?;
        assert_fails(out.to_vec(), ErrorKind::Fault, "too short");
        Ok(())
    });
}

#[test]
fn bad_arguments_are_refused_and_change_nothing() {
    each_device(|device| {
        let (x, y) = (device.upload(&[1i32])?, device.upload(&[1f32])?);
        let mut out = device.filled(3, 77u64)?;
        for (bins, words) in [
            (Bins::even(0..4, 0), "at least one bin"),
            (Bins::even(4..4, 2), "not empty"),
            (Bins::indices(4), "room for 3"),
            (Bins::indices(usize::MAX), "at most"),
        ] {
            assert_fails(
                x.iter().histogram_into(bins, &mut out),
                ErrorKind::InvalidArgument,
                words,
            );
        }
        for range in [1.0..1.0, 1.0..0.0, 0.0..f32::NAN, 0.0..f32::INFINITY] {
            let outcome = y.iter().histogram_into(Bins::even(range, 2), &mut out);
            assert_fails(outcome, ErrorKind::InvalidArgument, "finite");
        }
        assert_fails(
            y.iter().histogram(Bins::even(0.0.., 2)),
            ErrorKind::InvalidArgument,
            "finite",
        );
        assert_fails(
            counts(device, &[1u128], Bins::even(.., 2)),
            ErrorKind::Unsupported,
            "64 bits",
        );
        assert_eq!(out.to_vec()?, [77; 3]);
        Ok(())
    });
}

/// The expected counts are those of `numpy.histogram`.
#[test]
fn closed_and_float_bins_are_numpys() {
    each_device(|device| {
        let counts =
            device.upload(&[10u32, 50, 90, 100])?.iter().histogram(Bins::even(0..=100, 10))?;
        assert_eq!(counts.to_vec()?, [0, 1, 0, 0, 0, 1, 0, 0, 0, 2]);
        assert_eq!(device.range(4u32..7).histogram(Bins::even(5..=5, 4))?.to_vec()?, [0, 0, 1, 0]);
        let tenths = device.range(0u32..=10).map(op!(|i: u32| i as f64 / 10.0));
        assert_eq!(
            (&tenths).histogram(Bins::even(0.0..=1.0, 10))?.to_vec()?,
            [1, 1, 2, 0, 1, 2, 1, 0, 1, 2]
        );
        let tenths = tenths.map(op!(|x: f64| x as f32));
        assert_eq!(
            tenths.histogram(Bins::even(0.0..=1.0, 10))?.to_vec()?,
            [1, 1, 1, 1, 1, 1, 1, 1, 1, 2]
        );
        Ok(())
    });
}

#[test]
fn floats_beside_an_edge_fall_as_among_given_edges() {
    each_device(|device| {
        let mut rng = Rng::new(5);
        for count in [3, 10, 255, 4000, 70_001] {
            let start = (rng.below(2001) as f32 - 1000.0) / 7.0;
            let end = start + 100.0 + rng.below(9000) as f32 / 3.0;
            let step = (f64::from(end) - f64::from(start)) / count as f64;
            let edges = Vec::from_iter((0..count).map(|i| (i as f64 * step + start as f64) as f32));
            let near = |bits: u64| {
                let ulps = (bits as i8 >> (bits >> 61)).into();
                f32::from_bits(
                    edges[(bits >> 8) as usize % count].to_bits().wrapping_add_signed(ulps),
                )
            };
            let x = random(3000, near);
            let bins = x.iter().map(|x| edges.partition_point(|edge| edge <= x).checked_sub(1));
            assert_same(&counts(device, &x, Bins::even(start..end, count))?, &tally(count, bins));
        }
        Ok(())
    });
}

#[test]
fn many_float_weights_lose_nothing_to_rounding() {
    each_device(|device| {
        let len = many(device);
        for bins in [2, 100_000] {
            let ones = || device.repeat(1u32, len);
            let single = ones()
                .zip(device.repeat(0.1f32, len))
                .weighted_histogram(Bins::indices(bins))?
                .get(1)?;
            assert!((single / (f64::from(0.1f32) * len as f64) as f32 - 1.0).abs() <= f32::EPSILON);
            let double = ones()
                .zip(device.repeat(0.1f64, len))
                .weighted_histogram(Bins::indices(bins))?
                .get(1)?;
            assert!((double / (0.1 * len as f64) - 1.0).abs() <= f64::EPSILON);
        }
        let extremes =
            device.upload(&[(0u32, 1e-45f32), (1, f32::INFINITY), (0, 1e-45), (1, 1.0)])?;
        assert_eq!(
            extremes.iter().weighted_histogram(Bins::indices(2))?.to_vec()?,
            [3e-45, f32::INFINITY]
        );
        let extremes = extremes.iter().map(op!(|(bin, weight): (u32, f32)| (bin, weight as f64)));
        assert_eq!(extremes.weighted_histogram(Bins::indices(2))?.get(1)?, f64::INFINITY);
        Ok(())
    });
}

#[test]
fn reproducible_bins_sum_their_weights_as_runs_do() {
    each_device(|device| {
        let pairs = random(many(device), |bits| {
            ([bits as u8 % 9, bits as u8 / 64], (bits >> 32) as i32 as f32)
        });
        let mut expected = Vec::new();
        for (channel, bins) in [(0, 8), (1, 5)] {
            let mut binned = Vec::from_iter(
                pairs.iter().map(|pair| (pair.0[channel], pair.1)).filter(|pair| pair.0 < bins),
            );
            binned.sort_by_key(|pair| pair.0);
            let (keys, weights) = Device::open("cpu")?.upload(&binned)?.iter().unzip()?;
            let mut sums = weights.iter().by_key(keys.iter()).sum().collect()?.1.to_vec()?;
            sums.resize(bins.into(), 0.0);
            expected.extend(sums);
        }
        let bins = [8, 5].map(|count| Bins::indices(count).reproducible());
        assert_same(&device.upload(&pairs)?.iter().weighted_histogram(bins)?.to_vec()?, &expected);
        Ok(())
    });
}
