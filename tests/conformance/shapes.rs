//! Scans from the back, windows, bits, rows, columns and work within segments.
//!
//! Inputs are prefixes, whose kernels are those of whole vectors, so each length is tried both on
//! the host and on the device.

mod bits;
mod columns;
mod neighbours;
mod rows;
mod scans;
mod segments;

use anywarp::{Result, iter::Iter, prelude::*};

/// `count`, on the device.
fn on_device(device: &Device, count: usize) -> Pending<usize> {
    device.repeat(count, 1).sum()
}

/// Gives `test` these items twice: with their length on the host, and as a prefix of more.
fn both_ways<T: Item>(
    device: &Device,
    items: &[T],
    test: impl Fn(Iter<'_, T>) -> Result<()>,
) -> Result<()> {
    test(device.upload(items)?.iter())?;
    let longer = device.upload(&[items, items].concat())?;
    test(longer.prefix(&on_device(device, items.len())).iter())
}

#[test]
fn a_program_needs_no_index_arithmetic() {
    crate::support::each_device(|device| {
        let mut x = device.upload(&[4u32, 1, 7, 9, 2, 5])?;
        let order = device.upload(&[2u32, 0])?;
        assert_eq!(x.iter().rows(2).gather(order.iter()).collect()?.to_vec()?, [2, 5, 4, 1]);
        assert_eq!(x.iter().rows(3).transposed().sum()?.to_vec()?, [13, 3, 12]);

        let rises = x.iter().windows::<2>().map(op!(|[a, b]: [u32; 2]| b > a));
        assert_eq!(rises.collect()?.to_vec()?, [false, true, true, false, true]);
        assert_eq!(x.iter().rolling(3, Max).collect()?.to_vec()?, [7, 9, 9, 9]);

        let offsets = device.upload(&[0u32, 2, 2, 6])?;
        assert_eq!(x.iter().segments(&offsets).ids().collect()?.to_vec()?, [0, 0, 2, 2, 2, 2]);
        x.segments_mut(&offsets).sort_by_key(op!(|x: u32| x % 3))?;
        assert_eq!(x.to_vec()?, [4, 1, 9, 7, 2, 5]);
        Ok(())
    });
}
