//! The operators that find extremes: see `kernels/device/extreme.h`.

use super::order::{Comparator, Precedes, precedes};
use crate::{
    Number, Op, Result,
    op::{Grouping, RawOp},
    raw::twin,
    runtime::Call,
    source::{Param, Source},
};

/// Of two pairs of an index and a number, the earlier, unless the later is more extreme.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct ArgExtreme<const MAX: bool>(u8);

// SAFETY: the twin is an empty struct, which takes one byte.
unsafe impl<const MAX: bool> Param for ArgExtreme<MAX> {
    fn declare(source: &mut Source) -> String {
        source.include("device/extreme.h");
        format!("ArgExtreme<{MAX}>")
    }
}

impl<T: Number, const MAX: bool> Op<((usize, T), (usize, T))> for ArgExtreme<MAX> {
    type Output = (usize, T);
    type Raw = Self;

    fn bind(&self, _: &mut Call) -> Result<Self> {
        Ok(*self)
    }
}

impl<T: Number, const MAX: bool> RawOp<((usize, T), (usize, T))> for ArgExtreme<MAX> {
    type Output = (usize, T);
    const GROUPING: Grouping = Grouping::ByIndex;

    #[inline(always)]
    unsafe fn call(&self, (a, b): ((usize, T), (usize, T))) -> (usize, T) {
        if T::beats::<MAX>(b.1, a.1) { b } else { a }
    }
}

/// Combines two pairs of a least and a greatest number.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct MinMax(u8);

twin!([] MinMax = "device/extreme.h", "MinMax");

impl<T: Number> Op<((T, T), (T, T))> for MinMax {
    type Output = (T, T);
    type Raw = Self;

    fn bind(&self, _: &mut Call) -> Result<Self> {
        Ok(*self)
    }
}

impl<T: Number> RawOp<((T, T), (T, T))> for MinMax {
    type Output = (T, T);
    const GROUPING: Grouping = Grouping::Free;

    #[inline(always)]
    unsafe fn call(&self, (a, b): ((T, T), (T, T))) -> (T, T) {
        let least = if T::beats::<false>(b.0, a.0) { b.0 } else { a.0 };
        (least, if T::beats::<true>(b.1, a.1) { b.1 } else { a.1 })
    }
}

/// Of two items, the earlier, unless a comparator finds the later more extreme.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct ExtremeBy<F, const MAX: bool>(pub F);

// SAFETY: the twin has the same one member.
unsafe impl<F: Param, const MAX: bool> Param for ExtremeBy<F, MAX> {
    const WRITES: bool = F::WRITES;

    fn declare(source: &mut Source) -> String {
        source.include("device/extreme.h");
        format!("ExtremeBy<{}, {MAX}>", F::declare(source))
    }
}

impl<T: Param, F: Comparator<T>, const MAX: bool> Op<(T, T)> for ExtremeBy<F, MAX> {
    type Output = T;
    type Raw = ExtremeBy<Precedes<F::Raw>, MAX>;

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        precedes(&self.0, call).map(ExtremeBy)
    }
}

impl<T: Param, F: RawOp<(T, T), Output = bool>, const MAX: bool> RawOp<(T, T)>
    for ExtremeBy<F, MAX>
{
    type Output = T;

    unsafe fn open(&mut self) {
        // SAFETY: the comparator is bound to the same call.
        unsafe { self.0.open() }
    }

    #[inline(always)]
    unsafe fn call(&self, (a, b): (T, T)) -> T {
        // SAFETY: the comparator was opened with this one.
        if unsafe { self.0.call(if MAX { (a, b) } else { (b, a) }) } { b } else { a }
    }
}
