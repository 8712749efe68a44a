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

/// Sorts `matrix`, and writes one entry for each cell to the start of `merged`, by row and then by
/// column. Returns where each row starts and the last one ends. Nothing waits for the host, and the
/// sums have the same bits on every run.
pub fn compress(matrix: &mut Triplets, merged: &mut Triplets) -> Result<DeviceVec<i32>> {
    let Triplets { size, rows, columns, values } = matrix;
    (&mut *rows, &mut *columns).sort_pairs(&mut *values)?;

    let sums = values.iter().by_key(rows.iter().zip(columns.iter())).sum();
    let count = sums.write_to((&mut merged.rows, &mut merged.columns), &mut merged.values);
    let starts =
        merged.rows.prefix(&count).iter().lower_bound(rows.stream().range(0..=*size as i32));
    starts.map(op!(|start: usize| start as i32)).collect()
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
