//! Transposing: see `kernels/device/transpose.h`.

use anywarp_cpu::algorithm as cpu;

use super::lines::Matrix;
use crate::{
    Result,
    codegen::Source,
    item::template,
    iterator::{Access, DeviceIterator, Indexed, IndexedIterator, Output, consume::check_room},
    raw::{Algorithm, Extent, Host, RawTransposed, Reader, WholeRows, Writer},
    runtime::{Arena, Call, Fault, Launcher, Stream, args},
};

/// The items of a matrix, column after column.
pub(super) struct ByColumn<I>(pub Matrix<I>);

impl<I: IndexedIterator> DeviceIterator for ByColumn<I> {
    type Item = I::Item;
    type Kind = Indexed;
    type Raw = RawTransposed<I::Raw>;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        Ok(RawTransposed { rows: self.0.bind(call)?, height: 0 })
    }

    fn write_each(&self, output: &mut impl Output<Item = I::Item>) -> Result<()> {
        let mut call = Call::new(self.stream());
        let rows = self.0.bind(&mut call)?;
        let output = output.bind_output(&mut call, Access::Overwrite(&rows))?;
        let too_short = check_room(&mut call, &rows, &output)?;
        call.run(TransposeJob { rows, output, too_short })
    }
}

#[derive(Clone, Copy)]
struct TransposeJob<R, W> {
    rows: WholeRows<R>,
    output: W,
    too_short: Fault,
}

impl<R: Reader, W: Writer<Item = R::Item>> Algorithm for TransposeJob<R, W> {
    fn recipe(source: &mut Source) {
        source.include("device/transpose.h");
        let kernel = template!(source, "Transpose", WholeRows<R>, W);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let kernel = gpu.kernel(0);
        // Tiles at the edges are not full, so a block may take several.
        let blocks = kernel.tiles(self.rows.bound()).clamp(1, gpu.max_blocks(kernel));
        gpu.launch(kernel, blocks, args![self.rows, self.output, self.too_short])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        /// A tile is at most so wide, and so large. Its rows then stay in the first-level cache.
        const WIDE: usize = 16;
        const TILE: usize = 512;
        let Self { mut rows, mut output, too_short } = self;
        let (len, width) = (host.open(&mut rows), rows.width);
        if !host.open_for(&mut output, len, too_short) || len == 0 {
            return;
        }
        let (height, tall) = (len / width, TILE / width.min(WIDE));
        let across = width.div_ceil(WIDE);
        let each = TILE.min(height * WIDE);
        // Chunks are counted in items, and a tile goes to that in which it would start.
        cpu::for_each_chunk(height.div_ceil(tall) * across * each, &|chunk| {
            let (input, output) = (rows.inner, output);
            for tile in chunk.start.div_ceil(each)..chunk.end.div_ceil(each) {
                let (top, left) = (tile / across * tall, tile % across * WIDE);
                let count = tall.min(height - top);
                for column in left..width.min(left + WIDE) {
                    let first = column * height + top;
                    let put = host.places(&output, first..first + count);
                    for k in 0..count {
                        put(k, host.item(&input, (top + k) * width + column));
                    }
                }
            }
        });
    }
}
