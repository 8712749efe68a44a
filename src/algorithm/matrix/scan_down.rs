//! Scans down the columns: see `kernels/device/scan_down.h`.
//!
//! It sums bands of rows, scans those sums in the same way, and then scans each band from the sum of
//! all above it.

use anywarp_cpu::algorithm as cpu;

use super::{
    columns::{BAND, totals},
    lines::Matrix,
};
use crate::{
    Result,
    algorithm::segments::{RowOffsets, Segments},
    buffer::DeviceVec,
    codegen::Source,
    item::{Item, Param, zeroed},
    iterator::{
        Access, DeviceIterator, IndexedIterator, ItemCount, Output, Reusable, Stored,
        consume::{check_room, copy},
    },
    op::Op,
    raw::{Algorithm, Extent, Host, RawOp, RawSlice, Reader, WholeRows, Writer, band_height},
    runtime::{Arena, Call, Fault, Launcher, args},
    store,
};

impl<T: Item, I: IndexedIterator<Item = T>> Segments<I, RowOffsets> {
    /// For each item, those above it in its column and itself, combined by `op`, in the same rows.
    /// It reads the items twice, and takes scratch for sums of bands of rows.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let sums = device.range(1u32..7).rows(2).scan_down(Sum).collect()?;
    /// assert_eq!(sums.to_vec()?, [1, 2, 4, 6, 9, 12]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "cumsum")]
    pub fn scan_down<F: Op<(T, T), Output = T>>(self, op: F) -> ScanDown<I, F> {
        ScanDown { rows: self.into_matrix(), op }
    }
}

/// A scan of each column, waiting for somewhere to write. See [`Segments::scan_down`].
#[derive(Clone, Copy, Debug)]
#[must_use = "a scan does nothing until it is collected or written"]
pub struct ScanDown<I, F> {
    rows: Matrix<I>,
    op: F,
}

impl<I: IndexedIterator, F: Op<(I::Item, I::Item), Output = I::Item>> ScanDown<I, F> {
    /// The results in a new vector. Waits only if the length lives on the device.
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let mut results = DeviceVec::unwritten(self.rows.stream(), copy::len(&self.rows)?)?;
        self.write_to(&mut results)?;
        Ok(results)
    }

    /// Writes the results to the start of `output`, which may be longer.
    #[anywarp_macros::call]
    pub fn write_to(self, mut output: impl Output<Item = I::Item>) -> Result<()> {
        let rows = Matrix { items: Reusable::new(self.rows.items)?, width: self.rows.width };
        // A recording also covers the kernels of taller matrices.
        scan(&rows, &self.op, &mut output, if store::is_recording() { 2 } else { 0 })
    }
}

/// It recurses at least `levels` times.
fn scan<T: Item>(
    rows: &Matrix<impl IndexedIterator<Item = T>>,
    op: &impl Op<(T, T), Output = T>,
    output: &mut impl Output<Item = T>,
    levels: usize,
) -> Result<()> {
    let (stream, width) = (rows.stream(), rows.width);
    let mut sums = Stored { items: DeviceVec::scratch(stream, 0)?, len: None };
    if copy::bound(rows)? / width > band_height::<T>(BAND) || levels > 0 {
        let items = totals::<_, BAND>(&rows.items, width, op)?;
        sums = ItemCount { bound: items.items.len(), count: items.len.clone() }.room(stream)?;
        scan(&Matrix { items, width }, op, &mut sums, levels.saturating_sub(1))?;
    }
    let mut call = Call::new(stream);
    let (rows, op, sums) = (rows.bind(&mut call)?, op.bind(&mut call)?, sums.bind(&mut call)?);
    let output = output.bind_output(&mut call, Access::Overwrite(&rows))?;
    let too_short = check_room(&mut call, &rows, &output)?;
    call.run(ScanDownJob { rows, output, op, sums, too_short })
}

#[derive(Clone, Copy)]
struct ScanDownJob<R: Reader, W, F> {
    rows: WholeRows<R>,
    output: W,
    op: F,
    /// A row for each band, unless there is only one, which combines that band and all above it.
    sums: RawSlice<R::Item>,
    too_short: Fault,
}

impl<R: Reader, W, F> ScanDownJob<R, W, F> {
    const ROWS: usize = band_height::<R::Item>(BAND);

    /// The number of columns in all bands.
    fn strips(&self) -> usize {
        (self.rows.bound() / self.rows.width).div_ceil(Self::ROWS) * self.rows.width
    }
}

impl<R, W, F> Algorithm for ScanDownJob<R, W, F>
where
    R: Reader,
    W: Writer<Item = R::Item>,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    fn recipe(source: &mut Source) {
        source.include("device/scan_down.h");
        let types =
            [WholeRows::<R>::declare, W::declare, F::declare].map(|declare| declare(source));
        source.kernel(format!("ScanDown<{}, {}>", types.join(", "), Self::ROWS));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (Self { rows, output, op, sums, too_short }, kernel) = (*self, gpu.kernel(0));
        // A large flat matrix has short strips, so each thread takes several.
        let enough = kernel.tiles(rows.bound() / Self::ROWS).max(64 * gpu.resident_blocks(kernel));
        let blocks = kernel.tiles(self.strips()).min(enough).clamp(1, gpu.max_blocks(kernel));
        gpu.launch(kernel, blocks, args![rows, output, op, sums, too_short])
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        /// Neighbouring strips go down together, so that the loop along a row vectorises.
        const TOGETHER: usize = 64;
        let (len, width) = (host.open(&mut self.rows), self.rows.width);
        if !host.open_for(&mut self.output, len, self.too_short) {
            return;
        }
        let (op, height) = (host.binary(self.op), len / width);
        let scan_strips = |mut i: usize, end: usize| {
            let Self { rows: WholeRows { inner: input, .. }, output, sums: above, .. } = self;
            let (mut top, mut column) = (i / width * Self::ROWS, i % width);
            let mut sums = [zeroed(); TOGETHER];
            while i < end {
                let count = TOGETHER.min(width - column).min(end - i);
                if top > 0 {
                    let get = host.items(&above, i - width..i - width + count);
                    (0..count).for_each(|k| sums[k] = get(k));
                }
                for row in top..height.min(top + Self::ROWS) {
                    let range = row * width + column..row * width + column + count;
                    let (get, put) =
                        (host.items(&input, range.clone()), host.places(&output, range));
                    for (k, sum) in sums[..count].iter_mut().enumerate() {
                        *sum = if row > 0 { op(*sum, get(k)) } else { get(k) };
                        put(k, *sum);
                    }
                }
                (i, column) = (i + count, column + count);
                if column == width {
                    (top, column) = (top + Self::ROWS, 0);
                }
            }
        };
        cpu::for_each_chunk(self.strips(), &|strips| scan_strips(strips.start, strips.end));
    }
}
