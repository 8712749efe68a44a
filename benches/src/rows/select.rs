//! Calls that could be a sort, and are not: top-k, `select_nth` and `scatter_reduce`.

use anyhow::Result;
use anywarp::prelude::*;

use super::segmented::{equal, power_law};
use crate::case::Case;
use crate::row::Row;

const SIZES: &[usize] = &[1 << 16, 1 << 20, 1 << 24, 1 << 28];

/// The share of a copy's bandwidth at which reading the input takes as long as `copies` of it.
const fn read_in(copies: f64) -> f64 {
    0.5 / copies
}

pub fn rows() -> Vec<Row> {
    let row = |name, traffic, run| Row::new(name, traffic, run).sizes(SIZES);
    let batched = |name, run| row(name, 4.0, run).floor(1.0);
    vec![
        batched("top_2_rows_8", |case| of_rows(case, case.random_u32(0)?, 8, 2)),
        batched("top_4_rows_64", |case| of_rows(case, case.random_u32(0)?, 64, 4)).copy_floor(read_in(1.5)),
        batched("top_32_rows_64", |case| of_rows(case, case.random_u32(0)?, 64, 32)),
        batched("top_1_rows_513_ties", |case| of_rows(case, case.random_below(2, 0)?, 513, 1)),
        batched("top_10_rows_1024", |case| of_rows(case, case.random_u32(0)?, 1024, 10)),
        batched("top_100_rows_1024", |case| of_rows(case, case.random_u32(0)?, 1024, 100)),
        batched("top_32_rows_4096", |case| of_rows(case, case.random_u32(0)?, 4096, 32)),
        batched("top_256_rows_4096", |case| of_rows(case, case.random_u32(0)?, 4096, 256)),
        row("top_2048_rows_65536", 4.0, |case| of_rows(case, case.random_u32(0)?, 65536, 2048)),
        row("top_4_segments_1024", 4.0, |case| of_segments(case, equal(case, 1024)?)).copy_floor(read_in(1.5)),
        row("top_4_segments_power_law", 4.0, |case| of_segments(case, power_law(case)?)),
        row("top_4_segments_one", 4.0, |case| of_segments(case, equal(case, case.len)?)),
        row("top_5000", 4.0, |case| super::sort::top_k(case, case.random_u32(0)?, 5000)).copy_floor(read_in(1.5)),
        row("select_nth_median", 8.0, |case| select_nth(case, case.random_u32(0)?, 2)).copy_floor(0.5),
        row("select_nth_percentile_f32", 8.0, |case| select_nth(case, case.random_f32(-0.5, 0)?, 100)),
        row("select_nth_u64", 16.0, |case| select_nth(case, case.bits(0).collect()?, 2)),
        row("select_nth_ties", 8.0, |case| select_nth(case, case.random_below(10, 0)?, 2)),
        row("scatter_sum_16", 8.0, |case| scatter(case, 16, Sum)),
        row("scatter_sum_65536", 8.0, |case| scatter(case, 1 << 16, Sum)).copy_floor(read_in(6.0)),
        row("scatter_max_65536", 8.0, |case| scatter(case, 1 << 16, Max)),
        row("scatter_sum_everywhere", 8.0, |case| scatter(case, case.len, Sum)),
    ]
}

/// CUB's results are in no order, and it has none for rows that a block cannot hold.
fn of_rows(case: &mut Case, x: DeviceVec<u32>, width: usize, k: usize) -> Result<()> {
    const WIDEST: usize = 4096;
    let rows = case.len / width;
    let room = || anyhow::Ok((case.zeros::<u32>(rows * k)?, case.zeros::<u32>(rows * k)?));
    let (mut ours, mut cub) = (room()?, room()?);
    let matrix = x.slice(..rows * width);
    case.ours(|| matrix.iter().rows(width).top_k(k).write_to(&mut ours, discard()))?;
    if width <= WIDEST {
        case.cub(&format!("top_k_rows_{width}"), k, &[&x, &cub.1, &cub.0])?;
    }
    cub.1.rows_mut(k).descending().sort()?;
    case.same(ours.1.iter(), cub.1.iter())
}

fn of_segments(case: &mut Case, offsets: DeviceVec<u32>) -> Result<()> {
    const K: usize = 4;
    let (x, room) = (case.random_f32(0.0, 0)?, case.len.min(K * offsets.len()));
    let mut ours = (case.zeros::<u32>(room)?, case.zeros::<f32>(room)?);
    case.ours(|| x.iter().segments(&offsets).top_k(K).write_to(&mut ours, discard()))
}

/// Of the item that a `part`th of the others are below.
fn select_nth<T: SortKey>(case: &mut Case, x: DeviceVec<T>, part: usize) -> Result<()> {
    let (mut keys, index) = (x.iter().collect()?, case.len / part);
    case.ours_in_place(&mut keys, |keys| x.iter().write_to(keys), |keys| keys.select_nth(index))
}

fn scatter(case: &mut Case, count: usize, op: impl Op<(u32, u32), Output = u32>) -> Result<()> {
    let (indices, items) = (case.random_below(count as u64, 0)?, case.random_u32(1)?);
    let mut places = case.zeros::<u32>(count)?;
    case.ours(|| indices.iter().zip(items.iter()).scatter_reduce(&mut places, &op))
}
