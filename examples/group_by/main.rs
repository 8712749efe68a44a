//! `SELECT key, SUM(value), COUNT(value), COUNT(*) GROUP BY key`, where values may be null: a sort of
//! pairs and a reduction by key. See `job.rs`.
//!
//! The argument is the number of rows.

#[path = "../common/mod.rs"]
#[macro_use]
mod common;
mod job;

use std::collections::BTreeMap;

use anywarp::prelude::*;
use common::{Outcome, check};
use job::{Table, Totals};

fn check_a_small_case(device: &Device) -> Outcome {
    let (keys, totals) = job::group(&Table {
        keys: device.upload(&[7, 3, 7, 3, 9])?,
        values: device.upload(&[1, 99, 2, 5, 99])?,
        validity: device.upload(&[0b01101])?,
    })?;
    let with_nulls = |totals: Totals| ((totals.valid > 0).then_some(totals.sum), totals.rows);
    let totals: Vec<_> = totals.to_vec()?.into_iter().map(with_nulls).collect();
    check("the small case's keys", &keys.to_vec()?, &[3, 7, 9])?;
    check("the small case's totals", &totals, &[(Some(5), 2), (Some(3), 2), (None, 1)])
}

fn group_on_the_host(table: &Table) -> Outcome<(Vec<i32>, Vec<Totals>)> {
    let (values, validity) = (table.values.to_vec()?, table.validity.to_vec()?);
    let mut groups = BTreeMap::<i32, Totals>::new();
    for (row, key) in table.keys.to_vec()?.into_iter().enumerate() {
        let totals = groups.entry(key).or_default();
        totals.rows += 1;
        if validity[row / 32] & 1 << (row % 32) != 0 {
            totals.valid += 1;
            totals.sum += i64::from(values[row]);
        }
    }
    Ok(groups.into_iter().unzip())
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let table = job::generate(device.default_stream(), count)?;
    let (keys, totals) = common::run_twice(&device, || job::group(&table))?;
    println!("{count} rows form {} groups", keys.len());

    let expected = group_on_the_host(&table)?;
    check("the keys", &keys.to_vec()?, &expected.0)?;
    check("the totals", &totals.to_vec()?, &expected.1)?;
    check_a_small_case(&device)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
