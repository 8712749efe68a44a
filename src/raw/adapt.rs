//! Readers that change or reject items, and leave them where they are.

use super::{Reader, extent_of, twin};
use crate::{
    Item,
    iter::Index,
    op::RawOp,
    runtime::{Fault, FaultKind},
    source::Param,
};

/// What an [`Adapt`] does to each item of type `T`.
pub trait Step<T>: Param {
    /// What it makes of one.
    type Output: Item;

    /// # Safety
    /// As for [`Extent::open`](super::Extent::open).
    unsafe fn open(&mut self) {}

    /// The result for item `index`, or `None` to reject it.
    ///
    /// # Safety
    /// It is open.
    unsafe fn apply(&self, index: usize, item: T) -> Option<Self::Output>;
}

/// Passes each item of `inner` through `step`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Adapt<R, S> {
    pub(crate) inner: R,
    pub(crate) step: S,
}

twin!([R: Reader, S: Step<R::Item>] Adapt<R, S> = "iter/map.h", "Adapt"<R, S, S::Output>);
extent_of!([R: Reader, S: Step<R::Item>] Adapt<R, S> = inner, opens step);

impl<R: Reader, S: Step<R::Item>> Reader for Adapt<R, S> {
    type Item = S::Output;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<S::Output> {
        // SAFETY: both parts were opened with this one.
        unsafe {
            #[allow(clippy::question_mark)] // Unoptimised, `?` is a call for each item.
            let Some(item) = self.inner.get(index) else { return None };
            self.step.apply(index, item)
        }
    }
}

/// A step that is an operator and what to do with its result.
macro_rules! op_step {
    (
        $(#[$doc:meta])*
        $Name:ident = $twin:literal, [$($generics:tt)*] $Input:ty => $Output:ty,
        |$op:ident, $item:ident| $body:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $Name<F>(pub(crate) F);

        twin!([F: Param] $Name<F> = "iter/map.h", $twin<F>);

        impl<$($generics)*> Step<$Input> for $Name<F> {
            type Output = $Output;

            unsafe fn open(&mut self) {
                // SAFETY: the operator is bound to the same call.
                unsafe { self.0.open() }
            }

            #[inline(always)]
            unsafe fn apply(&self, _: usize, $item: $Input) -> Option<$Output> {
                let $op = &self.0;
                // SAFETY: the operator was opened with this step.
                unsafe { $body }
            }
        }
    };
}

op_step! {
    /// Replaces an item by the operator's result.
    MapStep = "MapStep", [T, F: RawOp<(T,), Output: Item>] T => F::Output,
    |op, item| Some(op.call((item,)))
}
op_step! {
    /// Calls an operator of two parameters with the halves of a pair.
    PairStep = "PairStep", [A, B, F: RawOp<(A, B), Output: Item>] (A, B) => F::Output,
    |op, pair| Some(op.call(pair))
}
op_step! {
    /// Rejects the items for which the operator is false.
    FilterStep = "FilterStep", [T: Item, F: RawOp<(T,), Output = bool>] T => T,
    |op, item| if op.call((item,)) { Some(item) } else { None }
}
op_step! {
    /// Calls an operator for what it does, and passes the item on.
    InspectStep = "InspectStep", [T: Item, F: RawOp<(T,)>] T => T,
    |op, item| {
        op.call((item,));
        Some(item)
    }
}

/// Pairs an item with its index. Like every empty C++ struct, its twin is one byte.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct EnumerateStep(u8);

twin!([] EnumerateStep = "iter/map.h", "EnumerateStep");

impl<T: Item> Step<T> for EnumerateStep {
    type Output = (usize, T);

    #[inline(always)]
    unsafe fn apply(&self, index: usize, item: T) -> Option<(usize, T)> {
        Some((index, item))
    }
}

/// Replaces an item by the number one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct CountStep(u8);

twin!([] CountStep = "iter/map.h", "CountStep");

impl<T> Step<T> for CountStep {
    type Output = usize;

    #[inline(always)]
    unsafe fn apply(&self, _: usize, _: T) -> Option<usize> {
        Some(1)
    }
}

/// Looks each index up in `table`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct GatherStep<R> {
    pub(crate) table: R,
    /// Set by `open`.
    pub(crate) len: usize,
    pub(crate) fault: Fault,
}

twin!([R: Reader] GatherStep<R> = "iter/map.h", "GatherStep"<R>);

impl<X: Index, R: Reader> Step<X> for GatherStep<R> {
    type Output = R::Item;

    unsafe fn open(&mut self) {
        // SAFETY: the table is bound to the same call.
        self.len = unsafe { self.table.open() };
    }

    #[inline(always)]
    unsafe fn apply(&self, _: usize, index: X) -> Option<R::Item> {
        // SAFETY: the table is open and the index is checked. Zero bytes are a valid item.
        unsafe {
            if index.to_index() < self.len {
                return self.table.get(index.to_index());
            }
            self.fault.raise(FaultKind::IndexOutOfRange);
            Some(std::mem::zeroed())
        }
    }
}

/// Replaces the first half of a pair by what a step makes of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct FirstStep<S>(pub(crate) S);

twin!([S: Param] FirstStep<S> = "iter/map.h", "FirstStep"<S>);

impl<A, B: Item, S: Step<A>> Step<(A, B)> for FirstStep<S> {
    type Output = (S::Output, B);

    unsafe fn open(&mut self) {
        // SAFETY: the step is bound to the same call.
        unsafe { self.0.open() }
    }

    #[inline(always)]
    unsafe fn apply(&self, index: usize, (first, second): (A, B)) -> Option<Self::Output> {
        // SAFETY: the step was opened with this one.
        unsafe { self.0.apply(index, first) }.map(|first| (first, second))
    }
}

/// Widens an index. A negative one becomes larger than any length.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct IndexStep(u8);

twin!([] IndexStep = "iter/map.h", "IndexStep");

impl<X: Index> Step<X> for IndexStep {
    type Output = usize;

    #[inline(always)]
    unsafe fn apply(&self, _: usize, index: X) -> Option<usize> {
        Some(index.to_index())
    }
}

/// Widens a count. A negative one is a fault, and becomes zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountOfStep(pub(crate) Fault);

twin!([] CountOfStep = "iter/map.h", "CountOfStep");

impl<X: Index> Step<X> for CountOfStep {
    type Output = usize;

    #[inline(always)]
    unsafe fn apply(&self, _: usize, count: X) -> Option<usize> {
        if count < X::zero() {
            // SAFETY: the fault is bound to the running call.
            unsafe { self.0.raise(FaultKind::NegativeCount) };
        }
        Some(count.max(X::zero()).to_index())
    }
}

/// Passes a number of copies on. One above `limit` is a fault, and becomes zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LimitStep {
    pub(crate) limit: usize,
    pub(crate) too_many: Fault,
}

twin!([] LimitStep = "iter/map.h", "LimitStep");

impl Step<usize> for LimitStep {
    type Output = usize;

    unsafe fn apply(&self, _: usize, len: usize) -> Option<usize> {
        if len <= self.limit {
            return Some(len);
        }
        // SAFETY: the fault is bound to the running call.
        unsafe { self.too_many.raise(FaultKind::TooManyCopies) };
        Some(0)
    }
}
