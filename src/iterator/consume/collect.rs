//! Collecting results whose number only the device knows, in memory that follows that number.
//!
//! A small input simply gets room for all its items. A large one is sampled first, and gets room for
//! somewhat more than the estimate. If that proves too little, or is not to be had, the results are
//! counted and written again.

use crate::{
    ErrorKind, Result,
    iterator::{DeviceIterator, Filtered, adapt::SampledOnes},
    raw::RawStepBy,
    runtime::{Call, Stream},
    store,
};

/// Up to here, room for every item costs less than the wait for a sample.
pub(crate) const SMALL_BYTES: usize = 32 << 20;

/// So many samples tell a share to within half a percent of the input.
const SAMPLES: usize = 1 << 16;

/// Has `write` fill new vectors with room for so many results each, out of at most `len` of
/// `item_bytes`. `count(step)` counts each vector's results among every `step`th item.
///
/// A closure that `writes` memory must meet each item once, so then there is room for all.
pub(crate) fn counted<T, const N: usize>(
    len: usize,
    item_bytes: usize,
    writes: bool,
    count: impl Fn(usize) -> Result<[usize; N]>,
    write: impl Fn([usize; N]) -> Result<T>,
) -> Result<T> {
    if writes {
        return write([len; N]);
    }
    let mut rooms = [len; N];
    if len.saturating_mul(item_bytes) > SMALL_BYTES {
        let step = sampling_step(len);
        rooms = count(step)?.map(|found| likely_room(found, step, len));
    } else if store::is_recording() {
        // A recording also covers the kernels of larger inputs.
        count(1)?;
    }
    match write(rooms) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => write(count(1)?),
        Err(error) if error.kind() == ErrorKind::Fault && rooms != [len; N] => write(count(1)?),
        outcome => outcome,
    }
}

/// Very likely enough for the results among `len` items, if one item in `step` gave `found` of them.
pub(crate) fn likely_room(found: usize, step: usize, len: usize) -> usize {
    // Three standard deviations of the count, and an eighth for clusters.
    (found + found / 8 + 3 * found.isqrt() + 16).saturating_mul(step).min(len)
}

/// A step that shares no small factor with the period of a pattern.
fn sampling_step(len: usize) -> usize {
    let is_coprime = |step: &usize| [2, 3, 5, 7, 11, 13].iter().all(|&p| !step.is_multiple_of(p));
    (len / SAMPLES..).find(is_coprime).expect("the numbers do not end")
}

/// Waits for the number of `items` that pass their filters, among every `step`th of those tested.
pub(crate) fn count_every(step: usize, items: impl DeviceIterator) -> Result<usize> {
    SampledOnes { inner: Sample { items, step } }.sum().wait()
}

/// Every `step`th item that some filters test, if it passes.
pub(crate) struct Sample<I> {
    pub items: I,
    pub step: usize,
}

impl<I: DeviceIterator> DeviceIterator for Sample<I> {
    type Item = I::Item;
    type Kind = Filtered;
    type Raw = RawStepBy<I::Raw>;

    fn stream(&self) -> &Stream {
        self.items.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        Ok(RawStepBy { inner: self.items.bind(call)?, step: self.step })
    }
}
