//! The examples' three jobs, end to end. Ours also allocate results while they are timed.

#[path = "../../../examples/group_by/job.rs"]
mod group_by;
#[path = "../../../examples/splat_binning/job.rs"]
mod splat_binning;
#[path = "../../../examples/triplets_to_csr/job.rs"]
mod triplets_to_csr;

use anyhow::Result;
use group_by::Totals;

use crate::case::Case;
use crate::row::Row;

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("splat_binning", 5.6, splat_binning).floor(1.3),
        Row::new("triplets_to_csr", 19.3, triplets_to_csr).floor(1.3),
        Row::new("group_by", 9.4, group_by).floor(1.3),
    ]
}

/// The case's items are the pairs of a splat and a tile.
fn splat_binning(case: &mut Case) -> Result<()> {
    let splats = splat_binning::generate(&case.stream, case.len)?;
    let ours = case.ours(|| splat_binning::bin(&splats, splat_binning::SCREEN))?;
    let (ids, offsets) = (case.zeros(ours.splats.len())?, case.zeros(ours.offsets.len())?);
    case.cub("splat_binning", splats.len(), &[&splats, &ids, &offsets])?;
    case.same(ours.splats.iter(), ids.iter())?;
    case.same(ours.offsets.iter(), offsets.iter())
}

fn triplets_to_csr(case: &mut Case) -> Result<()> {
    let given = triplets_to_csr::generate(&case.stream, case.len)?;
    let (mut sorted, mut ours) = (given.clone(), given.clone());
    let restore = |matrix: &mut _| {
        *matrix = given.clone();
        Ok(())
    };
    let our_offsets = case.ours_in_place(&mut sorted, restore, |sorted| {
        triplets_to_csr::compress(sorted, &mut ours)
    })?;

    let ((rows, columns), values) = (case.outputs::<i32>()?, case.zeros::<f32>(case.len)?);
    let offsets = case.zeros(given.size + 1)?;
    case.cub(
        "triplets_to_csr",
        given.size,
        &[&given.rows, &given.columns, &given.values, &rows, &columns, &values, &offsets],
    )?;
    case.same(our_offsets.iter(), offsets.iter())?;
    let cells = our_offsets.get(given.size)? as usize;
    case.same(ours.columns.slice(..cells).iter(), columns.slice(..cells).iter())?;
    case.same(ours.values.slice(..cells).iter(), values.slice(..cells).iter())
}

fn group_by(case: &mut Case) -> Result<()> {
    let table = group_by::generate(&case.stream, case.len)?;
    let (our_keys, our_totals) = case.ours(|| group_by::group(&table))?;

    let (keys, totals) = (case.zeros::<i32>(case.len)?, case.zeros::<Totals>(case.len)?);
    let (count, groups) = (case.zeros::<i32>(1)?, our_keys.len());
    case.cub(
        "group_by",
        0,
        &[&table.keys, &table.values, &table.validity, &keys, &totals, &count],
    )?;
    case.same(our_keys.iter(), keys.slice(..groups).iter())?;
    case.check(|| {
        Ok(count.get(0)? as usize == groups
            && our_totals.to_vec()? == totals.slice(..groups).to_vec()?)
    })
}
