use anywarp::{ErrorKind, prelude::*};

use super::{both_ways, on_device};
use crate::support::*;

const START: Affine = (3, 5);

#[test]
fn backward_scans_keep_the_order_of_operands() {
    each_device(|device| {
        for len in some_sizes(device).into_iter().chain([1024]) {
            let items = random(len, affine);
            let reversed = Vec::from_iter([START].into_iter().chain(items.iter().rev().copied()));
            let mut sums = scanned(&reversed, |later, earlier| compose(earlier, later));
            sums.reverse();
            both_ways(device, &items, |x| {
                let scan = x.inclusive_scan(composing()).starting_from(START).backwards();
                assert_same(&scan.collect()?.to_vec()?, &sums[..len]);
                let mut out = device.filled(len + 2, (0, 0))?;
                x.exclusive_scan(START, composing()).backwards().write_to(&mut out)?;
                assert_same(&out.to_vec()?, &[&sums[1..], &[(0, 0); 2]].concat());
                Ok(())
            })?;
        }
        let (x, mut out) = (device.filled(9, START)?, device.filled(4, START)?);
        let mut write = |x| {
            IndexedIterator::exclusive_scan(x, START, composing()).backwards().write_to(&mut out)
        };
        assert_fails(write(x.iter()), ErrorKind::InvalidArgument, "room for 4");
        let five = on_device(device, 5);
        write(x.prefix(&five).iter())?;
        assert_fails(out.to_vec(), ErrorKind::Fault, "too short");
        Ok(())
    });
}

#[test]
fn scans_write_to_any_alignment() {
    each_device(|device| {
        let items = random(many(device), |bits| bits as u32);
        let (x, mut out) = (device.upload(&items)?, device.filled(items.len() + 3, 0)?);
        let sums = scanned(&items, u32::wrapping_add);
        for skipped in 1..4 {
            x.iter().inclusive_scan(Sum).write_to(out.slice_mut(skipped..))?;
            assert_same(&out.slice(skipped..skipped + items.len()).to_vec()?, &sums);
        }
        Ok(())
    });
}

#[test]
fn scans_give_their_totals() {
    each_device(|device| {
        for len in some_sizes(device).into_iter().chain([1024]) {
            let items = random(len, affine);
            let (inclusive, exclusive) =
                (scanned(&items, compose), scanned(&[&[START], &items[..]].concat(), compose));
            both_ways(device, &items, |x| {
                let mut out = device.unfilled(len)?;
                let total = x.exclusive_scan(START, composing()).write_with_total(&mut out);
                assert_eq!(total.wait()?, exclusive[len]);
                assert_same(&out.to_vec()?, &exclusive[..len]);
                let total = x.inclusive_scan(composing()).write_with_total(&mut out);
                assert_eq!(total.wait()?, inclusive.last().copied());
                assert_same(&out.to_vec()?, &inclusive);
                Ok(())
            })?;
        }
        let (x, mut out) = (device.filled(9, START)?, device.filled(4, START)?);
        let total = x.iter().exclusive_scan(START, composing()).write_with_total(&mut out);
        assert_fails(total.wait(), ErrorKind::InvalidArgument, "room for 4");
        let five = on_device(device, 5);
        let scan = x.prefix(&five).iter().exclusive_scan(START, composing());
        assert_fails(scan.write_with_total(&mut out).wait(), ErrorKind::Fault, "too short");
        Ok(())
    });
}
