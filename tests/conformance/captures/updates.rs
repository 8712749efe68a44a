//! `out[i] += x` and the like lose no update, whatever the operator, the number or the place.

use anywarp::{ErrorKind, Result, prelude::*};
use half::{bf16, f16};
use num_traits::{Float, PrimInt};

use crate::{for_types, support::*};

/// How many threads meet at one number. Those that swap retry, so the work grows with its square.
fn crowd(device: &Device) -> usize {
    if is_emulated(device) { 301 } else { 20_001 }
}

fn whole<T: Number>(x: usize) -> T {
    T::from(x).expect("a small number")
}

/// Each operator has a number to itself, whose last value does not depend on the order of arrival.
/// Two neighbours must stay as they are, and a vector of narrow numbers ends inside a word.
fn integer_operators<T: Number + PrimInt>(device: &Device) -> Result<()> {
    let (len, width) = (crowd(device), 8 * size_of::<T>());
    let (zero, one, three, high) = (T::zero(), T::one(), whole::<T>(3), T::max_value());
    let before = [three, zero, zero, one, high, high, !zero, zero, zero, one, high, three, three];
    let mut numbers = device.upload(&before)?;
    let mut out = numbers.slice_mut(1..);
    device.range(0..len).for_each(op!(|i: usize| {
        let bit = T::one() << i;
        out[0] += three;
        out[1] -= three;
        out[2] *= three;
        out[7] ^= bit;
        out[11] += T::one();
        if i < width - 2 {
            out[3] /= T::one() + T::one();
            out[4] %= high - three;
            out[5] &= !bit;
            out[6] |= bit;
            out[8] <<= 1;
            out[9] >>= 1u8;
        }
    }))?;

    let mut expected = before;
    for i in 0..len {
        let (out, bit) = (&mut expected[1..], one << (i % width));
        out[0] = T::plus(out[0], three);
        out[1] = T::minus(out[1], three);
        out[2] = T::times(out[2], three);
        out[7] = out[7] ^ bit;
        out[11] = T::plus(out[11], one);
        if i < width - 2 {
            out[3] /= one + one;
            out[4] %= high - three;
            out[5] = out[5] & !bit;
            out[6] = out[6] | bit;
            out[8] = out[8] << 1;
            out[9] = out[9] >> 1;
        }
    }
    assert_eq!(numbers.to_vec()?, expected);
    Ok(())
}
for_types!(integer_operators: u8, i8, u16, i16, u32, i32, u64, i64, usize);

/// Every step is exact in every float, so the order of arrival does not matter.
fn float_operators<T: Number + Float>(device: &Device) -> Result<()> {
    let (one, two, denormal) = (T::one(), whole::<T>(2), T::min_positive_value() * T::epsilon());
    let mut out = device.upload(&[one, one, one, one, whole(100), T::zero(), -T::zero()])?;
    device.range(0..250usize).for_each(op!(|i: usize| {
        out[0] += one;
        out[1] -= one;
        out[5] += denormal;
        out[6] += -T::zero();
        if i % 25 == 0 {
            out[2] *= two;
            out[3] /= two;
            out[4] %= two + one;
        }
    }))?;
    let (power, sum) = (whole::<T>(1024), denormal * whole(250));
    let expected = [whole(251), -whole::<T>(249), power, one / power, one, sum, -T::zero()];
    assert_eq!(format!("{:?}", out.to_vec()?), format!("{expected:?}"));
    Ok(())
}
for_types!(float_operators: f32, f64);

#[test]
fn half_operators() {
    each_device(|device| float_operators::<f16>(device).and(float_operators::<bf16>(device)));
}

/// NVIDIA's atomic addition flushes denormals, so the small operands must go another way.
#[test]
fn additions_near_the_denormals_round_as_in_rust() {
    let powers = (0..32).map(|exponent| exponent << 23);
    let sizes = powers.flat_map(|bits: u32| [bits, bits + 1, bits + 0x7f_ffff].map(f32::from_bits));
    let operands: Vec<f32> = sizes.flat_map(|size| [size, -size]).collect();
    let (olds, terms): (Vec<f32>, Vec<f32>) =
        operands.iter().flat_map(|&old| operands.iter().map(move |&x| (old, x))).unzip();
    let expected: Vec<u32> = olds.iter().zip(&terms).map(|(old, x)| (old + x).to_bits()).collect();
    each_device(|device| {
        let (mut assigned, mut fetched) = (device.upload(&olds)?, device.upload(&olds)?);
        device.upload(&terms)?.iter().enumerate().for_each(op!(|(i, x): (usize, f32)| {
            assigned[i] += x;
            fetched[i].fetch_add(x);
        }))?;
        for sums in [assigned, fetched] {
            assert_same(
                &sums.to_vec()?.into_iter().map(f32::to_bits).collect::<Vec<_>>(),
                &expected,
            );
        }
        Ok(())
    });
}

#[test]
fn a_large_crowd_adds_to_a_few_numbers() {
    each_device(|device| {
        let len = many(device);
        let (mut counts, mut sums) = (device.filled(4, 0usize)?, device.filled(4, 0f32)?);
        device.range(0..len).for_each(op!(|i: usize| {
            counts[i % 4] += 1;
            sums[i % 4] += 0.5;
        }))?;
        let expected = [0, 1, 2, 3].map(|first| (len - first).div_ceil(4));
        assert_eq!(counts.to_vec()?, expected);
        assert_eq!(sums.to_vec()?, expected.map(|count| count as f32 / 2.0));
        Ok(())
    });
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
struct Cell {
    odd: bool,
    bytes: [u8; 3],
    inner: (u16, [[i64; 2]; 2]),
    tickets: u32,
    wide: u128,
}

#[test]
fn fields_and_elements_are_places_too() {
    each_device(|device| {
        let len = crowd(device);
        let mut cells = device.filled(2, Cell::default())?;
        device.range(0..len).for_each(op!(|i: usize| {
            cells[i % 2].odd ^= true;
            cells[i % 2].bytes[i % 3] += 1;
            cells[i % 2].inner.0 -= 1;
            cells[0].inner.1[i % 2][1] += i as i64;
            if cells[1].tickets.fetch_add(1) == 7 {
                (cells[0].wide, cells[0].tickets) = (1 << 100, 5);
            }
        }))?;

        let mut expected = [Cell::default(); 2];
        for i in 0..len {
            let cell = &mut expected[i % 2];
            cell.odd ^= true;
            cell.bytes[i % 3] = cell.bytes[i % 3].wrapping_add(1);
            cell.inner.0 = cell.inner.0.wrapping_sub(1);
            expected[0].inner.1[i % 2][1] += i as i64;
        }
        (expected[0].wide, expected[0].tickets, expected[1].tickets) = (1 << 100, 5, len as u32);
        assert_eq!(cells.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn an_update_faults_where_rust_would_panic() {
    each_device(|device| {
        for (i, j, divisor, words) in [
            (1, 0, 1, "index out of range"),
            (0, 2, 1, "index out of range"),
            (0, 0, 0, "division by zero"),
            (0, 0, -1, "division overflow"),
        ] {
            let mut out = device.upload(&[[i16::MIN; 2]])?;
            device.range(0..1).for_each(op!(|_: u32| out[i][j] /= divisor))?;
            assert_fails(out.to_vec(), ErrorKind::Fault, words);
        }
        Ok(())
    });
}
