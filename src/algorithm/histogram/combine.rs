//! `scatter_reduce` by an operator that takes any order: a histogram whose totals are the places.

use super::{
    job::{HistogramJob, Weighing},
    rule::{RawRule, Single},
};
use crate::{
    Result,
    codegen::Source,
    item::{Index, Item, template},
    iterator::{Access, Columns, DeviceIterator},
    op::Op,
    raw::{Adapt, Extent, FirstStep, Grouping, Host, IndexStep, Length, RawOp, Writer, mirror},
    runtime::{Call, Cause, Fault, Indices},
};

/// Whether atomics can do the work of `F`.
pub(crate) const fn takes<T: Item, F: RawOp<(T, T)>>() -> bool {
    matches!(F::GROUPING, Grouping::Free) && matches!(size_of::<T>(), 4 | 8) && T::ANY_BITS
}

/// Does nothing, and returns false, unless `places` is one slice that bins can number.
pub(crate) fn run<X: Index, C: Columns, F: Op<(C::Item, C::Item), Output = C::Item>>(
    pairs: &impl DeviceIterator<Item = (X, C::Item)>,
    places: &mut C,
    op: &F,
) -> Result<bool> {
    let found = places.bind_rows(&mut Call::dry_run(pairs.stream()))?.as_slice();
    let fits = found.is_some_and(|places| places.bound() < u32::MAX as usize);
    let Some(neutral) = F::Raw::neutral().filter(|_| fits) else { return Ok(false) };

    let mut call = Call::new(pairs.stream());
    let input = Adapt { inner: pairs.bind(&mut call)?, step: FirstStep(IndexStep(0)) };
    let totals = places.bind_output(&mut call, Access::Update)?.as_slice().expect("it is a slice");
    let out_of_range = call.index_fault(Indices::of::<X>())?;
    let bins = Single(Places { places: totals.length, out_of_range, count: 0 });
    let weighing = Combined { neutral, op: op.bind(&mut call)? };
    call.run(HistogramJob { input, bins, totals, too_short: Fault::NEVER, weighing }).map(|()| true)
}

/// Each sample is the index of its bin.
#[derive(Clone, Copy)]
#[repr(C)]
struct Places {
    places: Length,
    out_of_range: Fault,
    /// For a kernel to keep their number in.
    count: u32,
}

mirror!([] Places { [places] out_of_range, count } = "device/bins.h", "PlaceBins");

impl RawRule for Places {
    type Sample = usize;

    #[inline(always)]
    fn count(&self) -> usize {
        self.places.bound()
    }

    #[inline(always)]
    fn bin(&self, host: Host, index: usize) -> Option<u32> {
        if index >= self.count() {
            host.raise(self.out_of_range, Cause::bad_index(index, self.count()));
            return None;
        }
        Some(index as u32)
    }
}

/// A built-in operator, which has nothing to open.
#[derive(Clone, Copy)]
#[repr(C)]
struct Combined<T, F> {
    neutral: T,
    op: F,
}

impl<T: Item, F: RawOp<(T, T), Output = T>> Weighing<(usize, T)> for Combined<T, F> {
    type Samples = usize;
    type Total = T;
    const CLEARS: bool = false;

    fn declare(source: &mut Source) -> String {
        template!(source, "Combined", F)
    }

    #[inline(always)]
    fn split(pair: (usize, T)) -> (usize, T) {
        pair
    }

    fn zero(self) -> T {
        self.neutral
    }

    #[inline(always)]
    fn plus(self, host: Host, a: T, b: T) -> T {
        self.op.call(host, (a, b))
    }
}
