//! Assembles a sparse matrix in compressed rows from unordered triplets of row, column and value: a
//! sort of pairs, a sum by key and a search. See `job.rs`.
//!
//! The argument is the number of triplets.

#[path = "../common/mod.rs"]
#[macro_use]
mod common;
mod job;

use std::collections::BTreeMap;

use anywarp::prelude::*;
use common::{Outcome, check};
use job::Triplets;

/// The merged entries and the rows' offsets.
fn compress(triplets: &Triplets) -> anywarp::Result<(Triplets, DeviceVec<i32>)> {
    let (mut matrix, mut merged) = (triplets.clone(), triplets.clone());
    let offsets = job::compress(&mut matrix, &mut merged)?;
    let cells = offsets.get(matrix.size)? as usize;
    merged.rows.truncate(cells);
    merged.columns.truncate(cells);
    merged.values.truncate(cells);
    Ok((merged, offsets))
}

fn check_a_small_case(device: &Device) -> Outcome {
    let triplets = Triplets {
        size: 3,
        rows: device.upload(&[2, 0, 2, 0])?,
        columns: device.upload(&[1, 2, 1, 0])?,
        values: device.upload(&[1.0, 2.0, 3.0, 4.0])?,
    };
    let (matrix, offsets) = compress(&triplets)?;
    check("the small case's offsets", &offsets.to_vec()?, &[0, 2, 2, 3])?;
    check("the small case's columns", &matrix.columns.to_vec()?, &[0, 2, 1])?;
    check("the small case's values", &matrix.values.to_vec()?, &[4.0, 2.0, 4.0])
}

/// The offsets, the columns and the values.
fn compress_on_the_host(matrix: &Triplets) -> Outcome<(Vec<i32>, Vec<i32>, Vec<f32>)> {
    let mut rows = vec![BTreeMap::new(); matrix.size];
    let cells = matrix.rows.to_vec()?.into_iter().zip(matrix.columns.to_vec()?);
    for ((row, column), value) in cells.zip(matrix.values.to_vec()?) {
        *rows[row as usize].entry(column).or_insert(0.0) += value;
    }
    let mut offsets = vec![0];
    for row in &rows {
        offsets.push(offsets[offsets.len() - 1] + row.len() as i32);
    }
    let (columns, values) = rows.into_iter().flatten().unzip();
    Ok((offsets, columns, values))
}

fn run() -> Outcome {
    let (device, count) = common::set_up(10_000_000)?;
    let triplets = job::generate(device.default_stream(), count)?;
    let (matrix, offsets) = common::run_twice(&device, || compress(&triplets))?;
    println!("{count} triplets fill {} cells in {} rows", matrix.values.len(), matrix.size);

    let expected = compress_on_the_host(&triplets)?;
    check("the offsets", &offsets.to_vec()?, &expected.0)?;
    check("the columns", &matrix.columns.to_vec()?, &expected.1)?;
    check("the values", &matrix.values.to_vec()?, &expected.2)?;
    check_a_small_case(&device)?;
    println!("plain Rust agrees");
    Ok(())
}

fn main() -> std::process::ExitCode {
    common::exit(run())
}
