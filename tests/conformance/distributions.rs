//! Sorts of keys whose distributions are themselves drawn at random.

use std::cmp::Reverse;

use anywarp::{OpenOptions, Result, kernel::Program, prelude::*};

use crate::{
    sort::{gathered, ranked},
    support::*,
};

/// Some way of making `len` keys, by chance.
fn draw(rng: &mut Rng, len: usize) -> Vec<u64> {
    let hash = |x: u64| Rng::from_state(x).bits();
    let (mask, shift, period) = (rng.bits() & rng.bits(), rng.below(64), 1 << rng.below(14));
    let (shape, len64) = (rng.below(12), len as u64);
    let mut keys: Vec<u64> = (0..len64)
        .map(|i| {
            let bits = rng.bits();
            match shape {
                0 => bits >> shift,
                1 => bits & mask,
                2 => bits & rng.bits() & rng.bits(),
                3 => bits >> rng.below(64),
                4 => hash(bits % period),
                5 => hash((bits >> 44) >> rng.below(21)),
                // Clusters, and clusters within those.
                6 => hash(bits % 3) ^ hash(bits % 17) >> 20 ^ bits >> 50,
                7 => (i + bits % period) << (shift / 2),
                8 => i % (period + 1) * (mask >> 20),
                9 => i.reverse_bits() >> shift,
                10 => (i / period) << 16 | bits >> 48,
                _ => u64::MAX - i / (period % 4 + 1),
            }
        })
        .collect();
    match rng.below(8) {
        0 => keys.sort_unstable(),
        1 => keys.sort_unstable_by_key(|&key| Reverse(key)),
        2 => keys.chunks_mut(len / 5 + 1).for_each(<[u64]>::sort_unstable),
        _ => {}
    }
    // Outliers, frequent keys, and the ends of the type.
    for _ in 0..rng.below(3) {
        let (key, share) = ([0, u64::MAX, rng.bits()][rng.below(3)], rng.below(16));
        (0..(len >> share).max(1)).for_each(|_| keys[rng.below(len)] = key);
    }
    keys
}

/// Puts decoys wherever `Sample::draw` in `kernels/device/sort/sample.h` would look, if it took any
/// few samples. The real keys then all get one digit.
fn defeat_the_sample(keys: &mut [u64]) {
    keys.iter_mut().for_each(|key| *key = *key >> 2 | 1 << 63 | 1 << 31);
    for count in 3..=62 {
        for part in 0..count as u32 {
            let random = (part + keys.len() as u32).wrapping_mul(0x9e37_79b9);
            let random = (random ^ random >> 15).wrapping_mul(0x85eb_ca6b);
            let at = ((part << 16 | random >> 16) as usize * (keys.len() / count)) >> 16;
            keys[at] = at as u64 % 1000;
        }
    }
}

fn check<K: SortKey + Ord + std::fmt::Debug>(device: &Device, items: &[K]) -> Result<()> {
    let order = ranked(items, |&key| key);
    let mut keys = device.upload(items)?;
    assert_same(&keys.iter().argsort().collect::<u32>()?.to_vec()?, &order);
    keys.sort()?;
    assert_same(&keys.to_vec()?, &gathered(items, &order));
    Ok(())
}

fn check_draws(device: &Device, draws: usize, most: usize) -> Result<()> {
    for number in 0..draws {
        let mut rng = Rng::new(number);
        let power = 1 << most.ilog2();
        let len = [power - 1, power, power + 1, most / 8 + rng.below(most)][rng.below(4)];
        let mut keys = draw(&mut rng, len);
        if number % 6 == 5 {
            defeat_the_sample(&mut keys);
        }
        println!("draw {number}, of {len}");
        if number % 4 < 2 {
            check(device, &keys)?;
        } else {
            check(device, &keys.iter().map(|&key| key as u32).collect::<Vec<_>>())?;
        }
    }
    Ok(())
}

#[test]
fn any_distribution_sorts() {
    let draws = if scale() == Scale::Large { 96 } else { 24 };
    each_device(|device| check_draws(device, draws, many(device) / 2));
}

/// With tiny tiles a sort has many levels and poor samples, on a real GPU too.
#[test]
fn any_distribution_sorts_through_many_levels() {
    let open = |name: &str| OpenOptions::new().define("AW_TINY_TILES").open(name);
    each_opened(&open, &|device| check_draws(device, 6, many(device).min(100_000) * 2));
}

#[test]
fn order_is_noticed_only_if_no_pair_breaks_it() {
    each_device(|device| {
        let len = many(device) / 4;
        let rising: Vec<u32> = (0..len as u32).map(|i| i * 3 + 3).collect();
        let falling: Vec<u32> = rising.iter().copied().rev().collect();
        // At the ends, and where lanes, warps and tiles meet.
        for at in [1, 32, 64, 128, 256, 512, 1024, len - 1] {
            let (mut dips, mut ties) = (rising.clone(), falling.clone());
            dips.swap(at - 1, at);
            ties[at] = ties[at - 1];
            check(device, &dips)?;
            check(device, &ties)?;
        }
        check(device, &rising)?;
        check(device, &falling)?;
        check(device, &falling[1..])
    });
}

#[test]
fn a_comparison_sort_notices_order_in_a_long_input() {
    each_device(|device| {
        let rising: Vec<u32> = (0..many(device) as u32).collect();
        for at in [0, 1, 1024, 1025, rising.len() - 1] {
            let mut keys = rising.clone();
            keys.swap(at.saturating_sub(1), at);
            let mut keys = device.upload(&keys)?;
            keys.sort_by(op!(|a: u32, b: u32| a < b))?;
            assert_same(&keys.to_vec()?, &rising);
        }
        Ok(())
    });
}

#[test]
#[allow(unsafe_code)] // It launches a kernel.
fn the_block_sorts_take_any_distribution() {
    each_device(|device| {
        let program = Program::new("block_sorts.cu", include_str!("kernels/block_sorts.cu"));
        let kernel = program.compile_kernel(device, "sort_tile")?;
        for (number, len) in [1, 2, 500, 513, 1279, 1280].repeat(3).into_iter().enumerate() {
            let items = draw(&mut Rng::new(number), len);
            let (keys, mut sorted) = (device.upload(&items)?, device.filled(len, 0u64)?);
            let mut places = device.filled(len, 0u32)?;
            let launch = kernel.launch(1, 128).arg(&keys).arg(len as i32);
            // SAFETY: the arguments have the kernel's types, and each buffer holds `len` items.
            unsafe { launch.arg(&mut sorted).arg(&mut places).run()? };
            assert_same(&sorted.to_vec()?, &gathered(&items, &ranked(&items, |&key| key)));
            assert_same(&places.to_vec()?, &ranked(&items, |key| key >> 58));
        }
        Ok(())
    });
}
