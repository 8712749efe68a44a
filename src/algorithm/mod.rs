//! The algorithms. Each module has a [`Job`](crate::runtime::Job): its kernels, their launch, and
//! the same work on the host.
#![allow(unsafe_code)] // A job on the host goes through its raw arguments, for the whole tree.

pub(crate) mod collect;
pub(crate) mod compact;
pub(crate) mod copy;
pub(crate) mod extreme;
pub(crate) mod find;
pub(crate) mod histogram;
pub(crate) mod merge;
pub(crate) mod order;
pub(crate) mod reduce;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod segments;
pub(crate) mod sort;

use crate::{
    Result,
    op::RawOp,
    raw::Extent,
    runtime::{Call, Fault, Kernel, Launcher, invalid},
};

/// Refuses an output that the host can see is too short for `input`, and otherwise gives the device
/// somewhere to report one, if there could be a need.
pub(crate) fn check_room(
    call: &mut Call,
    input: &impl Extent,
    output: &impl Extent,
) -> Result<Fault> {
    room(call, (input.bound(), input.is_exact()), (output.bound(), output.is_exact()))
}

fn room(
    call: &mut Call,
    (len, len_is_exact): (usize, bool),
    (room, room_is_exact): (usize, bool),
) -> Result<Fault> {
    if len_is_exact && room < len {
        return Err(invalid(format!("the output has room for {room} items, but there are {len}")));
    }
    call.fault_if(room < len || !room_is_exact)
}

/// The tile shape of a kernel of `family`, unless its grouping shows.
pub(crate) fn shape<F: RawOp<(T, T)>, T>(family: &str) -> String {
    if F::GROUPING.shows() { "Tree".into() } else { format!("tuning::{family}") }
}

/// A recipe's one kernel, and its blocks for `len` items, as `kernels/device/block_tile.h` shares them
/// out: in quarter tiles, if the device holds all those at once.
pub(crate) fn pieces_of(gpu: &Launcher<'_>, len: usize) -> (Kernel, usize) {
    let kernel = gpu.kernel(0);
    let tiles = kernel.tiles(len).max(1);
    (kernel, if tiles <= gpu.resident_blocks(kernel) / 4 { 4 * tiles } else { tiles + 3 })
}
