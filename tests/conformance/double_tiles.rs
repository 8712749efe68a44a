//! Inputs so long that the look-back kernels take double tiles: see `kernels/device/halves.h`.

use anywarp::{Result, prelude::*};

use crate::support::*;

/// Over four waves of the device's double tiles. With the tests' tiles, the lengths end in each
/// part of the last.
fn lengths(device: &Device) -> Vec<usize> {
    let (processors, warp) = (device.info().processors(), device.info().warp_size());
    match (is_emulated(device), device.backend().is_gpu()) {
        (true, _) => {
            Vec::from([0, 1, 16, 31].map(|rest| (128 * processors + 32 + rest) * warp + rest))
        }
        (false, true) => vec![350_001 * processors],
        (false, false) => vec![many(device)],
    }
}

/// Flags in stretches of any length that are sparse, even or dense. So of neighbouring blocks and
/// warps, some have room for their second half and some do not.
fn flags(len: usize) -> Vec<bool> {
    let (mut rng, mut flags) = (Rng::new(len), Vec::new());
    while flags.len() < len {
        let (stretch, sixteenths) = (len >> (4 + rng.bits() % 7), [0, 1, 8, 15, 16]);
        let density = sixteenths[rng.bits() as usize % sixteenths.len()];
        flags.extend((0..stretch).map(|_| rng.bits() % 16 < density));
    }
    flags.truncate(len);
    flags
}

/// Keys whose runs start at such flags.
fn keys(len: usize) -> Vec<u32> {
    scanned(&Vec::from_iter(flags(len).into_iter().map(u32::from)), u32::wrapping_add)
}

fn each_length(test: impl Fn(&Device, usize) -> Result<()>) {
    each_device(|device| lengths(device).into_iter().try_for_each(|len| test(device, len)));
}

#[test]
fn filters_keep_their_order_also_in_place() {
    each_length(|device, len| {
        let mut items =
            Vec::from_iter((0..).zip(flags(len)).map(|(i, odd)| 2 * i + u32::from(odd)));
        let (mut x, is_odd) = (device.upload(&items)?, op!(|x: u32| x % 2 == 1));
        items.retain(|x| x % 2 == 1);
        assert_same(&x.iter().filter(&is_odd).collect()?.to_vec()?, &items);
        let count = x.retain(is_odd);
        assert_same(&x.prefix(&count).to_vec()?, &items);

        let mut keys = keys(len);
        let mut x = device.upload(&keys)?;
        let count = x.dedup_in_place();
        keys.dedup();
        assert_same(&x.prefix(&count).to_vec()?, &keys);
        Ok(())
    });
}

#[test]
fn scans_are_exact_and_floats_have_the_bits_of_the_host() {
    let host = Device::open("cpu").unwrap();
    each_length(|device, len| {
        let items = random(len, |bits| bits as u32);
        let sums = device.upload(&items)?.iter().exclusive_scan(7, Sum).collect()?;
        assert_same(
            &sums.to_vec()?,
            &scanned(&[&[7], &items[..len - 1]].concat(), u32::wrapping_add),
        );

        let floats = Vec::from_iter(items.iter().map(|&bits| bits as i32 as f32));
        let on = |device: &Device| device.upload(&floats)?.iter().inclusive_scan(Sum).collect();
        assert_same(&on(device)?.to_vec()?, &on(&host)?.to_vec()?);
        Ok(())
    });
}

#[test]
fn runs_cross_the_halves() {
    each_length(|device, len| {
        let (keys, values) = (keys(len), random(len, |bits| bits as u32));
        let (mut names, mut sums, mut before) = (Vec::new(), Vec::<u32>::new(), Vec::new());
        for (key, value) in keys.iter().zip(&values) {
            if names.last() != Some(key) {
                names.push(*key);
                sums.push(0);
            }
            let sum = sums.last_mut().unwrap();
            before.push(std::mem::replace(sum, sum.wrapping_add(*value)));
        }
        let (k, v) = (device.upload(&keys)?, device.upload(&values)?);
        let found = v.iter().by_key(k.iter()).reduce(Sum).collect()?;
        assert_same(&found.0.to_vec()?, &names);
        assert_same(&found.1.to_vec()?, &sums);
        assert_same(
            &v.iter().by_key(k.iter()).exclusive_scan(0, Sum).collect()?.to_vec()?,
            &before,
        );
        Ok(())
    });
}
