//! Taking tuples apart.

use anywarp::{
    ops::{First, Second},
    prelude::*,
};

use crate::support::*;

#[test]
fn unzip_makes_a_vector_of_each_field() {
    each_device(|device| {
        for len in some_sizes(device) {
            let rows =
                random(len, |bits| (bits as u8, bits >> 8, bits >> 63 == 1, [bits as i16; 3]));
            let (x, half) = (device.upload(&rows)?, device.repeat(1usize, len / 2).sum());
            let flagged = op!(|row: (u8, u64, bool, [i16; 3])| row.2);
            for ((a, b, c, d), expected) in [
                (x.iter().unzip()?, rows.clone()),
                (x.prefix(&half).iter().unzip()?, rows[..len / 2].to_vec()),
                (x.iter().filter(flagged).unzip()?, rows.iter().copied().filter(|r| r.2).collect()),
            ] {
                let expected: (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = expected.into_iter().collect();
                assert!((a.to_vec()?, b.to_vec()?, c.to_vec()?, d.to_vec()?) == expected);
            }
        }
        Ok(())
    });
}

#[test]
fn first_and_second_take_pairs_of_two_types() {
    each_device(|device| {
        for len in some_sizes(device) {
            let items = random(len, |bits| bits as i8);
            let x = device.upload(&items)?;
            assert_same(&x.iter().enumerate().map(Second).collect()?.to_vec()?, &items);
            let negative = x.iter().enumerate().filter(op!(|(_, x): (usize, i8)| x < 0));
            let expected = Vec::from_iter((0..len).filter(|&i| items[i] < 0));
            assert_same(&negative.map(First).collect()?.to_vec()?, &expected);
            assert_eq!(x.iter().reduce(Second).wait()?, items.last().copied());
        }
        Ok(())
    });
}
