//! Writes the items that passed a filter: see `kernels/device/compact.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::kernel_for;
use crate::{
    DeviceIterator, Output, Pending, Result,
    iter::Access,
    raw::{Extent, Reader, Writer},
    runtime::{Call, Fault, FaultKind, Job, Launcher, args},
    source::Source,
};

/// Writes `items` to the start of `output`, and counts them.
pub(crate) fn write<I: DeviceIterator>(
    items: &I,
    output: &mut impl Output<Item = I::Item>,
) -> Pending<usize> {
    Pending::of::<usize>(items.stream(), |mut call, count| {
        let input = items.bind(&mut call)?;
        let output = output.bind_output(&mut call, Access::Overwrite(input.bound()))?;
        run(call, input, output, count)
    })
}

/// `output` may be the memory that `input` reads, index for index. `count` is a cell for a `usize`.
pub(crate) fn run<R: Reader>(
    mut call: Call,
    input: R,
    output: impl Writer<Item = R::Item>,
    count: Address,
) -> Result<()> {
    let too_short = call.fault_if(output.bound() < input.bound() || !output.is_exact())?;
    call.run(CompactJob { input, output, count, too_short })
}

#[derive(Clone, Copy)]
struct CompactJob<R, W> {
    input: R,
    output: W,
    count: Address,
    too_short: Fault,
}

impl<R: Reader, W: Writer<Item = R::Item>> Job for CompactJob<R, W> {
    fn recipe(source: &mut Source) {
        source.include("device/compact.h");
        let types = [R::declare(source), W::declare(source)].join(", ");
        for shape in ["SmallCompact", "Compact"] {
            source.kernel(format!("Compact<{types}, tuning::{shape}>"));
        }
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let kernel = kernel_for(gpu, self.input.bound());
        let tiles = kernel.tiles(self.input.bound()).max(1);
        let board = gpu.look_back_board(kernel, tiles, size_of::<u64>())?;
        gpu.launch(kernel, tiles, args![self.input, self.output, self.count, self.too_short, board])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut input, mut output, count, too_short } = self;
        // SAFETY: the call is running, indices are below the lengths, and each is one thread's.
        unsafe {
            let (len, room) = (input.open(), output.open());
            let put = move |rank, item| {
                if rank < room {
                    output.put(rank, item);
                }
            };
            let kept = host::compact(len, move |i| input.get(i), put);
            if kept > room {
                too_short.raise(FaultKind::OutputTooShort);
            }
            (count as *mut usize).write(kept.min(room));
        }
    }
}
