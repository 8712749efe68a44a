//! Copy, compaction, reduction, scan, and the map of one result. Each has an
//! [`Algorithm`](crate::raw::Algorithm): its kernels, their launch, and the same work on the host.

mod apply;
pub(crate) mod collect;
pub(crate) mod compact;
pub(crate) mod copy;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod scan_forms;

use crate::{
    Result,
    raw::{Extent, RawOp},
    runtime::{Call, Fault, Kernel, Launcher, invalid},
};

/// Refuses an output that the host can see is too short for `input`, and otherwise gives the device
/// somewhere to report one, if there could be a need.
pub(crate) fn check_room(
    call: &mut Call,
    input: &impl Extent,
    output: &impl Extent,
) -> Result<Fault> {
    let (len, room) = (input.bound(), output.bound());
    if input.is_exact() && room < len {
        return Err(invalid(format!("the output has room for {room} items, but there are {len}")));
    }
    call.fault_if(room < len || !output.is_exact())
}

/// The tile shape of a kernel of `family`, unless its grouping shows.
pub(crate) fn shape<F: RawOp<(T, T)>, T>(family: &str) -> String {
    if F::GROUPING.shows() { "Tree".into() } else { format!("tuning::{family}") }
}

/// A recipe's one kernel, and its blocks for `len` items. `kernels/device/block_tile.h` cuts the
/// tiles as short as the grid allows: the last in up to eight.
pub(crate) fn kernel_and_blocks(gpu: &Launcher<'_>, len: usize) -> (Kernel, usize) {
    /// With fewer waves of blocks, double tiles lose more at the end than they gain.
    const WAVES: usize = 4;
    let kernel = gpu.kernel(0);
    let (tiles, resident) = (kernel.tiles(len).max(1), gpu.resident_blocks(kernel));
    let singles = tiles << usize::from(kernel.doubles);
    let finer = resident.min(4 * singles).max(singles);
    (kernel, if tiles <= WAVES * resident { finer } else { tiles } + 7)
}
