use anyhow::Result;
use anywarp::prelude::*;

use crate::case::Case;
use crate::row::{Adding, Row, adding};

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("run_lengths_u32", 4.5, run_lengths).floor(1.08).small_floor(1.3),
        Row::new("reduce_by_key_u32", 8.5, |case| reduce(case, Sum)).floor(1.0).small_floor(1.3),
        Row::new("reduce_by_key_closure", 8.5, |case| reduce(case, adding())),
        Row::new("scan_by_key_u32", 12.0, |case| scan(case, Sum)).floor(1.0).small_floor(1.3),
        Row::new("scan_by_key_closure", 12.0, |case| scan(case, adding())),
    ]
}

fn run_lengths(case: &mut Case) -> Result<()> {
    let (x, cub_count) = (case.runs()?, case.zeros::<u32>(1)?);
    let ((mut keys, cub_keys), (mut lengths, cub_lengths)) = (case.outputs()?, case.outputs()?);
    let count =
        case.ours(|| Ok(x.iter().run_lengths::<u32>().write_to(&mut keys, &mut lengths)))?;
    case.cub("run_lengths_u32", 0, &[&x, &cub_keys, &cub_lengths, &cub_count])?;
    same_runs(case, (count, [keys, lengths]), (cub_count, [cub_keys, cub_lengths]))
}

fn reduce(case: &mut Case, sum: impl Adding) -> Result<()> {
    let (x, values, cub_count) = (case.runs()?, case.random_u32(1)?, case.zeros::<u32>(1)?);
    let ((mut keys, cub_keys), (mut sums, cub_sums)) = (case.outputs()?, case.outputs()?);
    let count = case
        .ours(|| Ok(values.iter().by_key(x.iter()).reduce(sum).write_to(&mut keys, &mut sums)))?;
    case.cub("reduce_by_key_u32", 0, &[&x, &values, &cub_keys, &cub_sums, &cub_count])?;
    same_runs(case, (count, [keys, sums]), (cub_count, [cub_keys, cub_sums]))
}

fn same_runs(
    case: &mut Case,
    (count, ours): (Pending<usize>, [DeviceVec<u32>; 2]),
    (cub_count, cub): (DeviceVec<u32>, [DeviceVec<u32>; 2]),
) -> Result<()> {
    let count = count.wait()?;
    case.check(|| Ok(count == cub_count.get(0)? as usize))?;
    for (ours, cub) in ours.iter().zip(&cub) {
        case.same(ours.slice(..count).iter(), cub.slice(..count).iter())?;
    }
    Ok(())
}

fn scan(case: &mut Case, sum: impl Adding) -> Result<()> {
    let (x, values, (mut ours, cub)) = (case.runs()?, case.random_u32(1)?, case.outputs()?);
    case.ours(|| values.iter().by_key(x.iter()).inclusive_scan(sum).write_to(&mut ours))?;
    case.cub("scan_by_key_u32", 0, &[&x, &values, &cub])?;
    case.same(ours.iter(), cub.iter())
}
