//! Moves a reader's items to a writer: map, fill, gather, scatter and `for_each` are all this.

use super::check_room;
use crate::{
    Result,
    buffer::Pending,
    codegen::Source,
    item::template,
    iterator::{Access, DeviceIterator, Output},
    raw::{Algorithm, Cell, Extent, Host, Reader, Writer},
    runtime::{Arena, Call, Fault, Launcher, args},
};

/// Writes each item to its own index of `output`.
pub(crate) fn write<I: DeviceIterator>(
    items: &I,
    output: &mut impl Output<Item = I::Item>,
) -> Result<()> {
    let mut call = Call::new(items.stream());
    let input = items.bind(&mut call)?;
    let output = output.bind_output(&mut call, Access::Overwrite(&input))?;
    run(call, input, output)
}

/// The same, for a reader and a writer that are bound.
pub(crate) fn run<R: Reader>(
    mut call: Call,
    input: R,
    output: impl Writer<Item = R::Item>,
) -> Result<()> {
    let too_short = check_room(&mut call, &input, &output)?;
    call.run(CopyJob::<_, _, false> { input, output, too_short })
}

/// The same, where `input` reads each index of `output` and is no longer.
pub(crate) fn in_place<R: Reader>(
    call: Call,
    input: R,
    output: impl Writer<Item = R::Item>,
) -> Result<()> {
    call.run(CopyJob::<_, _, true> { input, output, too_short: Fault::NEVER })
}

/// The length of `items` before any filter. Waits if that lives on the device.
pub(crate) fn len<I: DeviceIterator>(items: &I) -> Result<usize> {
    device_len(items)?.map_or_else(|| bound(items), |len| len.wait())
}

/// The length of `items` before any filter, on the device, unless it is their [`bound`].
pub(crate) fn device_len<I: DeviceIterator>(items: &I) -> Result<Option<Pending<usize>>> {
    let is_exact = items.bind(&mut Call::dry_run(items.stream()))?.is_exact();
    Ok((!is_exact).then(|| measure(items)))
}

/// The most items that `items` can have.
pub(crate) fn bound<I: DeviceIterator>(items: &I) -> Result<usize> {
    Ok(items.bind(&mut Call::dry_run(items.stream()))?.bound())
}

/// Whether a closure in `items` writes memory.
pub(crate) fn has_effects<I: DeviceIterator>(items: &I) -> Result<bool> {
    let mut call = Call::dry_run(items.stream());
    items.bind(&mut call).map(|_| call.updates_memory())
}

/// The length of `items` before any filter, on the device.
pub(crate) fn measure<I: DeviceIterator>(items: &I) -> Pending<usize> {
    Pending::of(items.stream(), |mut call, len| {
        call.reads_items = false;
        let input = items.bind(&mut call)?;
        call.run(MeasureJob { input, len })
    })
}

#[derive(Clone, Copy)]
struct CopyJob<R, W, const IN_PLACE: bool> {
    input: R,
    output: W,
    too_short: Fault,
}

impl<R: Reader, W: Writer<Item = R::Item>, const IN_PLACE: bool> Algorithm
    for CopyJob<R, W, IN_PLACE>
{
    fn recipe(source: &mut Source) {
        source.include("device/copy.h");
        let kernel = template!(source, "Copy", R, W);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// A heavy closure has short tiles. Once the device has many waves of blocks, each takes
        /// several tiles, to spread the cost of starting over so many items.
        const ITEMS_A_BLOCK: usize = 2048;
        const WAVES: usize = 16;
        let (kernel, len) = (gpu.kernel(0), self.input.bound());
        let mut blocks = kernel.tiles(len);
        if kernel.tile < ITEMS_A_BLOCK / 2 {
            blocks = blocks.min((len / ITEMS_A_BLOCK).max(WAVES * gpu.resident_blocks(kernel)));
        }
        // One block even for no items, which reports lengths that differ.
        let blocks = blocks.clamp(1, gpu.max_blocks(kernel));
        gpu.launch(kernel, blocks, args![self.input, self.output, self.too_short])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, mut output, too_short } = self;
        if !host.open_for(&mut output, host.open(&mut input), too_short) {
            return;
        }
        if IN_PLACE && size_of::<R::Item>() <= 16 {
            host.update(input, output)
        } else {
            host.copy(input, output)
        }
    }
}

#[derive(Clone, Copy)]
struct MeasureJob<R> {
    input: R,
    len: Cell<usize>,
}

impl<R: Reader> Algorithm for MeasureJob<R> {
    fn recipe(source: &mut Source) {
        source.include("device/copy.h");
        let kernel = template!(source, "Measure", R);
        source.kernel(kernel);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        gpu.launch(gpu.kernel(0), 1, args![self.input, self.len])
    }

    fn run_on_host(mut self, host: Host, _: Arena) {
        host.store(self.len, host.open(&mut self.input));
    }
}
