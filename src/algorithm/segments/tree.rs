//! Reduces each segment reproducibly, as a run: only the by-key kernel follows the fixed tree.

use super::{offsets::Cuts, survey::Survey};
use crate::{
    DeviceIterator, DeviceVec, IndexedIterator, Item, Op, Output, Pending, Result, Sum,
    algorithm::{copy, runs::RawRuns},
    discard,
    iter::{Access, AsIndices, Index, Rearrange, Stored},
    op,
};

/// The sum of each stretch of `items` between two different offsets, or before or after them all;
/// and offsets that give each segment its own sum, or none if it is empty.
pub(super) fn sums<T: Item>(
    items: &impl IndexedIterator<Item = T>,
    cuts: &Cuts<impl IndexedIterator<Item: Index>>,
    op: &impl Op<(T, T), Output = T>,
) -> Result<(Stored<T>, Cuts<Stored<usize>>)> {
    let (stream, bound) = (items.stream(), copy::bound(&cuts.offsets)?);
    let survey = Survey::with_heads(items, cuts)?;
    let mut sums = DeviceVec::unwritten(stream, bound + 1)?;
    let count = Pending::of::<usize>(stream, |mut call, count| {
        let (heads, values) = (survey.heads(&mut call)?, items.bind(&mut call)?);
        let runs = RawRuns::with_spare_values(heads, values, op.bind(&mut call)?);
        let access = Access::Overwrite(bound + 1);
        let keys = discard().bind_output(&mut call, access)?;
        let sums = sums.bind_output(&mut call, access)?;
        runs.reduce(call, keys, sums, count)
    });

    let mut ranks = DeviceVec::unwritten(stream, bound)?;
    AsIndices { inner: &cuts.offsets }
        .adjacent_difference(op!(|end: usize, start: usize| end.wrapping_sub(start)))
        .map(op!(|len: usize| (len > 0) as usize))
        .on(stream)
        .inclusive_scan(Sum)
        .write_to(&mut ranks)?;
    let ranks = Stored { items: ranks, len: copy::device_len(&cuts.offsets)? };
    Ok((Stored { items: sums, len: Some(count) }, Cuts::at(ranks)))
}
