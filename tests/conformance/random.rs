//! Random 16-bit floats, normal numbers, and seeds that live on the device.

use std::f64::consts::FRAC_PI_2;

use anywarp::{
    ErrorKind,
    half::{bf16, f16},
    prelude::*,
};

use crate::support::*;

#[test]
fn narrow_floats_are_the_top_bits_and_below_one() {
    each_device(|device| {
        let bits = device.random::<u64>(5000, 3).collect()?.to_vec()?;
        let fractions = |digits: i32| {
            bits.iter().map(move |bits| (bits >> (64 - digits)) as f32 / 2f32.powi(digits))
        };
        let found = device.random::<f16>(5000, 3).collect()?.to_vec()?;
        assert!(found.iter().map(|x| x.to_f32()).eq(fractions(11)));
        let found = device.random::<bf16>(5000, 3).collect()?.to_vec()?;
        assert!(found.iter().map(|x| x.to_f32()).eq(fractions(8)));
        Ok(())
    });
}

#[test]
fn narrow_sequences_round_once() {
    each_device(|device| {
        let found = device.sequence(f16::from_f32(-3.0), f16::from_f32(0.75), 4000).collect()?;
        let expected = (0..4000).map(|i| f16::from_f32(-3.0 + 0.75 * i as f32));
        assert_same(&found.to_vec()?, &Vec::from_iter(expected));
        // 257 and 259 lie halfway between two `bf16`s, so the least start decides.
        for (start, expected) in [(1e-30, [258.0, 260.0]), (-1e-30, [256.0, 258.0])] {
            let found = device.sequence(bf16::from_f32(start), bf16::ONE, 260).collect()?;
            assert_eq!([found.get(257)?.to_f32(), found.get(259)?.to_f32()], expected);
        }
        Ok(())
    });
}

/// Box and Muller's number for `bits`, by the host's maths library.
fn box_muller(bits: u64) -> f64 {
    // A SplitMix64 step adds this, and then mixes.
    let mixed = Rng::from_state(bits.wrapping_sub(0x9e37_79b9_7f4a_7c15)).bits();
    let radius = (-2.0 * ((bits | 1) as f64 / 2f64.powi(64)).ln()).sqrt();
    radius * (mixed as i64 as f64 / 2f64.powi(63) * FRAC_PI_2).sin()
}

#[test]
fn normal_numbers_are_accurate_and_have_the_hosts_bits() {
    each_device(|device| {
        let (cpu, len) = (Device::open("cpu")?, 5001);
        let bits = device.random::<u64>(len, 5).collect()?.to_vec()?;
        let wide = device.random_normal::<f64>(len, 5).collect()?.to_vec()?;
        let single = device.random_normal::<f32>(len, 5).collect()?.to_vec()?;
        for (i, expected) in bits.into_iter().map(box_muller).enumerate() {
            assert!((wide[i] - expected).abs() < 1e-13, "{} is not {expected}", wide[i]);
            assert!((single[i] as f64 - expected).abs() < 2e-5, "{} is not {expected}", single[i]);
        }
        assert_same(&wide, &cpu.random_normal(len, 5).collect()?.to_vec()?);
        assert_same(&single, &cpu.random_normal(len, 5).collect()?.to_vec()?);
        let rounded = Vec::from_iter(single.iter().map(|&x| (f16::from_f32(x), bf16::from_f32(x))));
        let narrow = device.random_normal::<f16>(len, 5).zip(device.random_normal::<bf16>(len, 5));
        assert_same(&narrow.collect()?.to_vec()?, &rounded);
        Ok(())
    });
}

#[test]
fn normal_numbers_have_the_normal_distribution() {
    each_device(|device| {
        let len = many(device);
        let numbers = device.random_normal::<f32>(len, 11).collect()?.to_vec()?;
        let shares = [(0.0, 0.5), (0.5, 0.308538), (1.0, 0.158655), (2.0, 0.02275), (3.0, 0.00135)];
        for (sign, (bound, share)) in shares.into_iter().flat_map(|it| [(1.0, it), (-1.0, it)]) {
            let beyond = numbers.iter().filter(|&&x| sign * x > bound).count() as f64;
            let expected = share * len as f64;
            let deviation = (expected * (1.0 - share)).sqrt();
            assert!((beyond - expected).abs() < 4.0 * deviation, "{beyond} beyond {bound}");
        }
        Ok(())
    });
}

#[test]
fn a_graph_that_advances_its_seed_gets_new_numbers() {
    each_device(|device| {
        let (mut state, mut noise) = (device.upload(&[40u64])?, device.unfilled(1025)?);
        let (graph, ()) = device.capture(|| {
            state.map_in_place(op!(|seed: u64| seed + 1))?;
            let seed = state.iter().sum();
            let uniform = device.random_from::<u32>(1025, &seed);
            uniform.zip(device.random_normal_from::<f32>(1025, &seed)).write_to(&mut noise)
        })?;
        for seed in 41..44 {
            graph.launch()?;
            let uniform = device.random::<u32>(1025, seed).collect()?.to_vec()?;
            let normal = device.random_normal::<f32>(1025, seed).collect()?.to_vec()?;
            assert_same(&noise.to_vec()?, &Vec::from_iter(uniform.into_iter().zip(normal)));
        }
        let void = device.range(0u64..1).map(op!(|x: u64| 1 / x)).sum();
        assert_fails(device.random_from::<u32>(5, &void).sum().wait(), ErrorKind::Fault, "zero");
        Ok(())
    });
}
