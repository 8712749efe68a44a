use anywarp::{ErrorKind, prelude::*};

use super::{both_ways, on_device, rows::shapes};
use crate::support::*;

fn columns_of<T: Copy>(items: &[T], width: usize) -> Vec<Vec<T>> {
    (0..width).map(|column| items.iter().skip(column).step_by(width).copied().collect()).collect()
}

#[test]
fn columns_are_reduced_scanned_and_transposed_in_order() {
    each_device(|device| {
        for (count, width) in shapes(device) {
            let items = random(count * width, affine);
            let columns = columns_of(&items, width);
            let scans = Vec::from_iter(columns.iter().map(|column| scanned(column, compose)));
            let sums = Vec::from_iter(scans.iter().map(|scan| *scan.last().unwrap_or(&(0, 9))));
            let down = Vec::from_iter((0..items.len()).map(|i| scans[i % width][i / width]));
            both_ways(device, &items, |x| {
                let transposed = x.rows(width).transposed();
                assert_same(&transposed.reduce_or((0, 9), composing())?.to_vec()?, &sums);
                let strided = transposed.clone().items().skip(0);
                assert_same(&strided.collect()?.to_vec()?, &columns.concat());
                assert_same(&transposed.items().collect()?.to_vec()?, &columns.concat());
                assert_same(&x.rows(width).scan_down(composing()).collect()?.to_vec()?, &down);
                Ok(())
            })?;
        }
        Ok(())
    });
}

#[test]
fn column_sums_are_pairwise() {
    fn pairwise(items: &[f32]) -> f32 {
        match items.split_at(items.len().next_power_of_two() / 2) {
            ([], item) => item[0],
            (lower, upper) => pairwise(lower) + pairwise(upper),
        }
    }
    each_device(|device| {
        let items = random(1237 * 5, |bits| bits as i32 as f32 / 7.0);
        let sums = Vec::from_iter(columns_of(&items, 5).iter().map(|column| pairwise(column)));
        let x = device.upload(&items)?;
        assert_same(&x.iter().rows(5).transposed().sum()?.to_vec()?, &sums);

        let invalid = ErrorKind::InvalidArgument;
        assert_fails(x.iter().rows(0).transposed().sum(), invalid, "width is 0");
        assert_fails(x.iter().rows(2).transposed().sum(), invalid, "rows of 2");
        for len in [3, 7] {
            let ragged = x.prefix(&on_device(device, len)).iter().rows(5).transposed().sum()?;
            assert_fails(ragged.to_vec(), ErrorKind::Fault, "whole rows");
        }
        Ok(())
    });
}
