//! The device's part, which the benchmark also times.

use anywarp::{Result, prelude::*};

/// The entries of a square matrix of `size` rows, in any order. Those of one cell add up.
#[derive(Clone)]
pub struct Triplets {
    pub size: usize,
    pub rows: DeviceVec<i32>,
    pub columns: DeviceVec<i32>,
    pub values: DeviceVec<f32>,
}

/// Leaves one entry for each cell, by row and then by column, and returns where each row starts and
/// the last one ends. The sums have the same bits on every run.
pub fn compress(matrix: &mut Triplets) -> Result<DeviceVec<i32>> {
    let Triplets { size, rows, columns, values } = matrix;

    // `(rows, columns).sort_pairs(values)` does the same, but one narrow key sorts faster than two.
    let shift = size.next_power_of_two().ilog2();
    let pack = op!(|(row, column): (i32, i32)| (row as u64) << shift | column as u64);
    let unpack = op!(|cell: u64| ((cell >> shift) as i32, (cell & ((1 << shift) - 1)) as i32));
    let (mut cells, mut terms) =
        rows.iter().zip(columns.iter()).map(pack).zip(values.iter()).unzip()?;
    cells.sort_pairs(&mut terms)?;

    let sums = terms.iter().by_key(cells.iter().map(unpack)).sum();
    let count = sums.write_to((&mut *rows, &mut *columns), &mut *values);
    let starts = rows.prefix(&count).iter().lower_bound(rows.stream().range(0..=*size as i32));
    let offsets = starts.map(op!(|start: usize| start as i32)).collect()?;

    let count = count.wait()?;
    rows.truncate(count);
    columns.truncate(count);
    values.truncate(count);
    Ok(offsets)
}

/// `count` entries, 16 to a row, within 32 columns of the diagonal, as a mesh's are. The values are
/// quarters, so that their sums are exact in any order.
pub fn generate(stream: &Stream, count: usize) -> Result<Triplets> {
    let size = count.div_ceil(16);
    let cell = op!(|bits: u64| {
        let row = (bits >> 6) as usize % size;
        (row as i32, (row + (bits % 64) as usize).saturating_sub(32).min(size - 1) as i32)
    });
    let (rows, columns) = stream.random(count, 1).map(cell).unzip()?;
    let values = stream.random(count, 2).map(op!(|bits: i8| bits as f32 / 4.0)).collect()?;
    Ok(Triplets { size, rows, columns, values })
}
