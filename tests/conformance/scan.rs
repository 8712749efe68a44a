//! Scans.

use anywarp::{ErrorKind, Result, prelude::*};

use crate::{edges::edge_sizes, for_types, support::*};

#[test]
fn sums_at_every_edge_and_offset() {
    each_device(|device| {
        for (offset, len) in edge_sizes(device).into_iter().enumerate() {
            let (from, to) = (offset % 5, offset % 3);
            let items = random(from + len, |bits| bits as u32);
            let x = device.upload(&items)?;
            let mut out = device.filled(to + len + 1, 7u32)?;
            x.slice(from..).iter().inclusive_scan(Sum).write_to(out.slice_mut(to..))?;
            let sums = scanned(&items[from..], u32::wrapping_add);
            assert_same(&out.to_vec()?, &[vec![7; to], sums, vec![7]].concat());
        }
        Ok(())
    });
}

#[test]
fn real_tiles_scan_too() {
    each_tuned_device(|device| {
        let small = scale() == Scale::Small;
        for len in [4097, if small { 40_001 } else { 4 * 16384 + 777 }] {
            let items = random(len, |bits| bits as u32);
            let sums = device.upload(&items)?.iter().inclusive_scan(Sum).collect()?;
            assert_same(&sums.to_vec()?, &scanned(&items, u32::wrapping_add));
        }
        Ok(())
    });
}

fn scans_in_place<T: Number>(device: &Device) -> Result<()> {
    for len in some_sizes(device) {
        let items = random(len, number::<T>);
        let mut x = device.upload(&items)?;
        x.exclusive_scan_in_place(T::one(), Sum)?;
        let expected = scanned(&[&[T::one()], &items[..]].concat(), T::plus);
        assert_same(&x.to_vec()?, &expected[..len]);
    }
    Ok(())
}
for_types!(scans_in_place: u8, i16, u32, i64, f64);

#[test]
fn operands_keep_their_order() {
    each_device(|device| {
        for len in edge_sizes(device) {
            let (items, start) = (random(len, affine), (3, 5));
            let x = device.upload(&items)?;
            let inclusive = x.iter().inclusive_scan(composing()).collect()?;
            assert_same(&inclusive.to_vec()?, &scanned(&items, compose));

            let started = scanned(&[&[start], &items[..]].concat(), compose);
            let inclusive = x.iter().inclusive_scan(composing()).starting_from(start).collect()?;
            assert_same(&inclusive.to_vec()?, &started[1..]);
            let exclusive = x.iter().exclusive_scan(start, composing()).collect()?;
            assert_same(&exclusive.to_vec()?, &started[..len]);
        }
        Ok(())
    });
}

/// Sums of one word look back in another way than those of two.
#[test]
fn operands_of_one_word_keep_their_order() {
    each_device(|device| {
        let items = random(4 * many(device), |bits| (bits as u16 | 1, (bits >> 32) as u16));
        let composing = op!(|a: (u16, u16), b: (u16, u16)| (a.0 * b.0, a.1 * b.0 + b.1));
        let x = device.upload(&items)?;
        let expected = scanned(&items, |a, b| {
            (a.0.wrapping_mul(b.0), a.1.wrapping_mul(b.0).wrapping_add(b.1))
        });
        // Which groups have finished when a tile looks back differs from length to length.
        for len in (1..=16).map(|part| items.len() * part / 16) {
            let found = x.slice(..len).iter().inclusive_scan(composing).collect()?;
            assert_same(&found.to_vec()?, &expected[..len]);
        }
        Ok(())
    });
}

/// Padding or poison as an operand would divide by zero, or index past the table.
#[test]
fn the_operator_sees_real_items_only() {
    each_device(|device| {
        let cost = device.upload(&[0u32, 5, 3, 4])?;
        let cheaper = op!(|a: u32, b: u32| {
            if 60 / cost[b as usize] > 60 / cost[a as usize] { b } else { a }
        });
        for len in edge_sizes(device) {
            let items = random(len, |bits| 1 + (bits % 3) as u32);
            let x = device.upload(&items)?;
            let expected = scanned(&items, |a, b| {
                [a, b][usize::from([0, 5, 3, 4][b as usize] < [0, 5, 3, 4][a as usize])]
            });
            assert_same(&x.iter().inclusive_scan(&cheaper).collect()?.to_vec()?, &expected);
            assert_eq!(x.iter().reduce(&cheaper).wait()?, expected.last().copied());
        }
        Ok(())
    });
}

#[test]
fn floats_give_the_same_bits_every_time() {
    each_device(|device| {
        let items: Vec<f32> =
            [1e8, 1.0, -1e8, 0.1].into_iter().cycle().take(many(device)).collect();
        let x = device.upload(&items)?;
        let bits = || -> Result<Vec<u32>> {
            let mut sums = x.iter().inclusive_scan(Sum).collect()?.to_vec()?;
            sums.push(x.iter().sum().wait()?);
            Ok(sums.into_iter().map(f32::to_bits).collect())
        };
        let first = bits()?;
        for _ in 1..if device.backend().is_gpu() && !is_emulated(device) { 100 } else { 5 } {
            assert_same(&bits()?, &first);
        }
        Ok(())
    });
}

#[test]
fn a_map_widens_the_sums() {
    each_device(|device| {
        let x = device.upload(&[200u8, 100, 1])?;
        let sums = x.iter().map(op!(|x: u8| x as u32)).inclusive_scan(Sum).collect()?;
        assert_eq!(sums.to_vec()?, [200, 300, 301]);
        Ok(())
    });
}

#[test]
fn length_and_start_may_live_on_the_device() {
    each_device(|device| {
        let x = device.filled(many(device), 2u32)?;
        let (count, start) = (device.repeat(1u32, 1500).count(), x.slice(..5).iter().sum());
        let sums = x.prefix(&count).iter().exclusive_scan(&start, Sum).collect()?;
        assert_same(&sums.to_vec()?, &(5..1505).map(|i| 2 * i).collect::<Vec<u32>>());

        let mut short = device.filled(1499, 0u32)?;
        x.prefix(&count).iter().inclusive_scan(Sum).write_to(&mut short)?;
        assert_fails(short.to_vec(), ErrorKind::Fault, "too short");
        Ok(())
    });
}

#[test]
fn a_short_output_is_refused_untouched() {
    each_device(|device| {
        let (x, mut out) = (device.filled(4, 1u32)?, device.filled(3, 9u32)?);
        let refused = x.iter().inclusive_scan(Sum).write_to(&mut out);
        assert_fails(refused, ErrorKind::InvalidArgument, "room for 3 items, but there are 4");
        assert_eq!(out.to_vec()?, [9; 3]);
        Ok(())
    });
}
