//! Puts columns in the order of some indices: see `kernels/device/sort/move_rows.h`.

use std::ops::Range;

use anywarp_core::Address;

use super::host;
use crate::{
    Result,
    codegen::Source,
    iterator::{Access, Output, Stored},
    raw::{Algorithm, Column, ColumnList, Extent, Host, Length, RawColumns, RawSlice},
    runtime::{Arena, Call, Launcher, args},
};

/// Moves each of `rows` from its index to its place. `sorted` may hold the first column, already in
/// order. They are bound to `call`, and no shorter than `indices`.
pub(super) fn run(
    mut call: Call,
    mut indices: Stored<u32>,
    rows: impl RawColumns,
    sorted: Option<Address>,
) -> Result<()> {
    let indices = indices.bind_output(&mut call, Access::Update)?;
    call.run(MoveRowsJob { indices, rows, sorted })
}

#[derive(Clone, Copy)]
struct MoveRowsJob<R> {
    indices: RawSlice<u32>,
    rows: R,
    sorted: Option<Address>,
}

impl<R: RawColumns> MoveRowsJob<R> {
    /// The column that is copied, with its source, and those that are gathered, the widest last.
    fn columns(&self) -> (Option<(Column, Address)>, ColumnList) {
        let mut columns = self.rows.columns();
        let copied = self.sorted.map(|sorted| (columns.remove(0), sorted));
        columns.retain(|column| column.bytes > 0);
        columns.sort_by_key(|column| column.bytes);
        (copied, columns)
    }
}

impl<R: RawColumns> Algorithm for MoveRowsJob<R> {
    fn recipe(source: &mut Source) {
        source.include("device/sort/move_rows.h");
        source.kernel("sort::MoveRows".into());
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (copied, columns) = self.columns();
        launch(gpu, self.indices, copied, &columns)
    }

    fn host_scratch(&self) -> usize {
        let widest = self.columns().1.last().map_or(0, |column| column.bytes);
        Arena::measure(|arena| arena.take(self.indices.bound() * widest))
    }

    fn run_on_host(mut self, host: Host, mut scratch: Arena) {
        let ((copied, columns), spare) = (self.columns(), scratch.take(self.host_scratch()));
        let len = host.open(&mut self.indices);
        if let Some((column, sorted)) = copied {
            host::copy_rows(host, column, sorted, len);
        }
        columns.into_iter().for_each(|column| host::permute(host, column, self.indices, spare));
    }
}

/// Gathers each column into scratch, and copies it back. The last rows of the last column go where
/// the indices of the others were, so the scratch and the indices together are one copy of it.
fn launch(
    gpu: &mut Launcher<'_>,
    indices: RawSlice<u32>,
    copied: Option<(Column, Address)>,
    columns: &[Column],
) -> Result<()> {
    let len = indices.bound();
    let first_part = |number: usize| match columns[number].bytes {
        bytes if number + 1 == columns.len() => (len * bytes).div_ceil(bytes + size_of::<u32>()),
        _ => len,
    };
    let parts = (0..columns.len()).map(|number| first_part(number) * columns[number].bytes);
    let spare = gpu.scratch(|arena| arena.take(parts.clone().max().unwrap_or(0)))?;

    let mut mover = Mover { gpu, length: indices.length };
    if let Some((column, sorted)) = copied {
        mover.run(column, [column.address, sorted, 0], 0..len)?;
    }
    for (number, &column) in columns.iter().enumerate() {
        let cut = first_part(number);
        let parts = [(spare, 0..cut), (indices.address, cut..len)];
        for (place, rows) in parts.clone() {
            mover.run(column, [place, column.address, indices.address], rows)?;
        }
        for (place, rows) in parts {
            mover.run(column, [column.address, place, 0], rows)?;
        }
    }
    Ok(())
}

struct Mover<'a, 'b> {
    gpu: &'a mut Launcher<'b>,
    length: Length,
}

impl Mover<'_, '_> {
    /// One launch. Of `to` and `from`, one is `column`, and the other is aligned for any piece.
    fn run(
        &mut self,
        column: Column,
        [to, from, indices]: [Address; 3],
        rows: Range<usize>,
    ) -> Result<()> {
        let piece_bytes = 1u32 << (column.address | column.bytes | 16).trailing_zeros();
        let (kernel, pieces) = (self.gpu.kernel(0), column.bytes as u32 / piece_bytes);
        let blocks =
            rows.len().div_ceil(kernel.tile / pieces as usize).min(self.gpu.max_blocks(kernel));
        let args = args![to, from, indices, self.length, rows.start, rows.end, pieces, piece_bytes];
        self.gpu.launch(kernel, blocks, args)
    }
}
