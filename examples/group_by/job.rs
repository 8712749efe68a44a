//! The device's part, which the benchmark also times.

use anywarp::{Result, prelude::*};

/// Two columns. As in Arrow, a value is null unless its bit of `validity` is set.
pub struct Table {
    pub keys: DeviceVec<i32>,
    pub values: DeviceVec<i32>,
    pub validity: DeviceVec<u32>,
}

/// `SUM(value)`, `COUNT(value)` and `COUNT(*)`. The sum is null if no value is valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Item)]
#[repr(C)] // For the benchmark's C++.
pub struct Totals {
    pub sum: i64,
    pub valid: u32,
    pub rows: u32,
}

/// A value, or zero for a null. Aligned to its size, it moves as one word.
#[derive(Clone, Copy, Item)]
#[repr(align(8))]
struct Nullable {
    value: i32,
    valid: u32,
}

/// The distinct keys in ascending order, and the totals of each.
pub fn group(table: &Table) -> Result<(DeviceVec<i32>, DeviceVec<Totals>)> {
    let Table { keys, values, validity } = table;

    // The values travel with their keys, which costs less than gathering them by an argsort.
    let nullable = op!(|(row, value): (usize, i32)| {
        let valid = validity[row / 32] >> (row % 32) & 1;
        Nullable { value: if valid == 1 { value } else { 0 }, valid }
    });
    let (mut keys, mut values) =
        keys.iter().zip(values.iter().enumerate().map(nullable)).unzip()?;
    keys.sort_pairs(&mut values)?;

    let of_one_row = op!(|x: Nullable| Totals { sum: x.value as i64, valid: x.valid, rows: 1 });
    let add = op!(|a: Totals, b: Totals| {
        Totals { sum: a.sum + b.sum, valid: a.valid + b.valid, rows: a.rows + b.rows }
    });
    values.iter().map(of_one_row).by_key(keys.iter()).reduce(add).collect()
}

/// `count` rows, about 16 to a key. The keys span all of `i32`, and a quarter of the values are null.
pub fn generate(stream: &Stream, count: usize) -> Result<Table> {
    let groups = count.div_ceil(16) as u32;
    let key = op!(|bits: u32| (bits % groups).wrapping_mul(0x9e37_79b9) as i32);
    let mostly_set = op!(|bits: u64| (bits | bits >> 32) as u32);
    Ok(Table {
        keys: stream.random(count, 1).map(key).collect()?,
        values: stream.random(count, 2).collect()?,
        validity: stream.random(count.div_ceil(32), 3).map(mostly_set).collect()?,
    })
}
