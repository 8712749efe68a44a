//! The examples' jobs, end to end. Ours also allocate results while they are timed.

#[path = "../../../examples/group_by/job.rs"]
mod group_by;
#[path = "../../../examples/splat_binning/job.rs"]
mod splat_binning;
#[path = "../../../examples/tpch/job.rs"]
mod tpch;
#[path = "../../../examples/triplets_to_csr/job.rs"]
mod triplets_to_csr;

use anyhow::Result;
use anywarp::prelude::*;
use group_by::Totals;

use crate::case::Case;
use crate::row::Row;

/// Those of TPC-H at scale 10.
const LINE_ITEMS: &[usize] = &[60_000_000];

pub fn rows() -> Vec<Row> {
    vec![
        Row::new("splat_binning", 5.6, splat_binning).floor(1.3),
        Row::new("triplets_to_csr", 19.3, triplets_to_csr).floor(1.3),
        Row::new("group_by", 9.4, group_by).floor(1.3),
        Row::new("tpch_q1", 38.1, tpch_q1).sizes(LINE_ITEMS),
        Row::new("tpch_q3", 11.3, tpch_q3).sizes(LINE_ITEMS),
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

/// The two queries have no peer here, and the example checks their results.
fn tpch_q1(case: &mut Case) -> Result<()> {
    let items = line_items(case)?;
    case.ours(|| tpch::pricing_summary(&items)).map(drop)
}

fn tpch_q3(case: &mut Case) -> Result<()> {
    const SEGMENTS: [&str; 5] = ["AUTOMOBILE", "BUILDING", "FURNITURE", "MACHINERY", "HOUSEHOLD"];
    let (items, count) = (line_items(case)?, case.len.div_ceil(4));
    let segments = below(case, case.len / 40 + 1, 5, 9)?.to_vec()?;
    let names = Vec::from_iter(segments.into_iter().map(|kind| SEGMENTS[kind as usize]));
    let ends = names.iter().scan(0, |end, name| {
        *end += name.len() as i32;
        Some(*end)
    });
    let customers = tpch::Customers {
        segments: case.stream.upload(names.concat().as_bytes())?,
        offsets: case.stream.upload(&Vec::from_iter([0].into_iter().chain(ends)))?,
    };
    let orders = tpch::Orders {
        key: items.order_key.iter().step_by(4).collect()?,
        customer: below(case, count, names.len() as u32, 10)?,
        date: below(case, count, 2500, 11)?,
    };
    case.ours(|| tpch::shipping_priority(&items, &orders, &customers)).map(drop)
}

fn line_items(case: &Case) -> Result<tpch::LineItems> {
    let (stream, len) = (&case.stream, case.len);
    let byte = |end, seed| below(case, len, end, seed)?.iter().map(op!(|x: i32| x as u8)).collect();
    let real = |end: f64, seed| stream.random(len, seed).map(op!(|x: f64| x * end)).collect();
    let key = op!(|row: usize| ((row / 4) as i32).wrapping_mul(0x61c8_8647));
    let seven_in_eight = op!(|bits: u32| (bits | bits >> 8 | bits >> 16) as u8);
    Ok(tpch::LineItems {
        order_key: stream.range(0..len).map(key).collect()?,
        ship_date: below(case, len, 2500, 1)?,
        return_flag: byte(3, 2)?,
        line_status: byte(2, 3)?,
        quantity: real(50.0, 4)?,
        price: real(1e4, 5)?,
        discount: real(0.1, 6)?,
        has_discount: stream.random(len.div_ceil(8), 7).map(seven_in_eight).collect()?,
        tax: real(0.08, 8)?,
    })
}

fn below(case: &Case, len: usize, end: u32, seed: u64) -> anywarp::Result<DeviceVec<i32>> {
    case.stream.random(len, seed).map(op!(|bits: u32| (bits % end) as i32)).collect()
}
