use anywarp::{ErrorKind, prelude::*};

use super::{both_ways, on_device};
use crate::support::*;

/// Numbers of rows, and widths.
pub fn shapes(device: &Device) -> [(usize, usize); 8] {
    let many = many(device);
    [(0, 3), (1, 1), (16, 4), (17, 64), (257, 7), (3, many / 3), (many / 3, 3), (1025, 1)]
}

#[test]
fn rows_are_gathered_filtered_narrowed_and_broadcast() {
    each_device(|device| {
        for (count, width) in shapes(device) {
            let items = random(count * width, |bits| bits as u32);
            let rows = Vec::from_iter(items.chunks(width));
            let order = random(count + count / 2, |bits| (bits % count as u64) as i32);
            let flags = random(count, |bits| bits % 3 > 0);
            let (at, keep) = (device.upload(&order)?, device.upload(&flags)?);
            both_ways(device, &items, |x| {
                let gathered = Vec::from_iter(order.iter().map(|&row| rows[row as usize])).concat();
                assert_same(&x.rows(width).gather(at.iter()).collect()?.to_vec()?, &gathered);

                let kept = (0..count).filter(|&row| flags[row]).map(|row| rows[row]);
                let found = x.rows(width).filter_by(keep.iter())?.collect()?;
                assert_same(&found.to_vec()?, &Vec::from_iter(kept).concat());

                for columns in [width / 2..width, 0..1, width..width] {
                    let narrow = Vec::from_iter(rows.iter().map(|row| &row[columns.clone()]));
                    let found = x.rows(width).columns(columns).collect()?;
                    assert_same(&found.to_vec()?, &narrow.concat());
                }
                for times in [0, 3] {
                    let spread = Vec::from_iter(items.iter().flat_map(|&item| vec![item; times]));
                    assert_same(&x.broadcast(times).collect()?.to_vec()?, &spread);
                }
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn rows_and_columns_are_written_and_the_rest_stays() {
    each_device(|device| {
        for (count, width) in shapes(device) {
            let mut expected = random(count * width, |bits| bits as u32);
            let mut x = device.upload(&expected)?;
            let order = Vec::from_iter((0..count as i32).rev().step_by(2));
            let (at, new) = (device.upload(&order)?, 0..(order.len() * width) as u32);
            device.range(new.clone()).write_to(x.rows_mut(width).scatter(at.iter()))?;
            let places = order.iter().flat_map(|&row| (row as usize * width..).take(width));
            places.zip(new).for_each(|(place, item)| expected[place] = item);
            assert_same(&x.to_vec()?, &expected);

            let new = 7..7 + (count * (width - width / 2)) as u32;
            device.range(new.clone()).write_to(x.rows_mut(width).columns(width / 2..width))?;
            let places = (0..count * width).filter(|place| place % width >= width / 2);
            places.zip(new).for_each(|(place, item)| expected[place] = item);
            assert_same(&x.to_vec()?, &expected);

            let (mut rest, others) = (x.rows_mut(width).columns(1..width), count * (width - 1));
            rest.map_in_place(op!(|x: u32| x / 3))?;
            rest.zip_in_place(device.range(0..others as u32), Sum)?;
            let places = (0..count * width).filter(|place| place % width > 0);
            places
                .zip(0..)
                .for_each(|(place, added)| expected[place] = expected[place] / 3 + added);
            assert_same(&x.to_vec()?, &expected);
        }
        Ok(())
    });
}

#[test]
fn of_several_rows_for_one_place_one_wins_whole() {
    each_device(|device| {
        let (count, width) = (many(device) / 50, 50);
        let at = device.upload(&random(count, |bits| bits as i32 & 1))?;
        let mut x = device.filled(3 * width, u32::MAX)?;
        device.range(0..(count * width) as u32).write_to(x.rows_mut(width).scatter(at.iter()))?;
        let found = x.to_vec()?;
        for (place, row) in found.chunks(width).take(2).enumerate() {
            assert!(row.iter().copied().eq(row[0]..row[0] + width as u32));
            assert_eq!(at.get(row[0] as usize / width)?, place as i32);
        }
        assert_same(&found[2 * width..], &[u32::MAX; 50]);
        Ok(())
    });
}

#[test]
fn bad_widths_rows_and_columns_are_named() {
    each_device(|device| {
        let (mut x, first) = (device.filled(6, 1u32)?, device.upload(&[0i32])?);
        let invalid = ErrorKind::InvalidArgument;
        assert_fails(x.iter().rows(0).gather(first.iter()).collect(), invalid, "width is 0");
        assert_fails(x.iter().rows(0).columns(0..0).collect(), invalid, "width is 0");
        assert_fails(x.iter().rows(4).gather(first.iter()).collect(), invalid, "rows of 4");
        assert_fails(x.iter().rows(3).columns(2..4).collect(), invalid, "no columns 2..4");
        let halve = op!(|x: u32| x / 3);
        assert_fails(x.rows_mut(3).columns(2..4).map_in_place(halve), invalid, "no columns 2..4");
        assert_fails(x.rows_mut(4).columns(0..1).map_in_place(halve), invalid, "rows of 4");
        let flags = device.filled(3, true)?;
        let kept = x.iter().rows(3).filter_by(flags.iter()).and_then(|rows| rows.collect());
        assert_fails(kept, invalid, "cannot pair up");
        assert_fails(x.iter().broadcast(usize::MAX).collect(), ErrorKind::Unsupported, "at most");

        let five = on_device(device, 5);
        let ragged = x.prefix(&five).iter().rows(3).gather(first.iter()).collect();
        assert_fails(ragged.and_then(|rows| rows.to_vec()), ErrorKind::Fault, "whole rows");
        for row in [2, -1] {
            let at = device.upload(&[row])?;
            let gathered = x.iter().rows(3).gather(at.iter()).collect()?;
            assert_fails(gathered.to_vec(), ErrorKind::Fault, "out of range");
            device.range(0u32..3).write_to(x.rows_mut(3).scatter(at.iter()))?;
            assert_fails(x.to_vec(), ErrorKind::Fault, "out of range");
            x.fill(1)?;
        }
        Ok(())
    });
}
