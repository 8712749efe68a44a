//! Adaptors that choose or reorder by position.

use super::{DeviceIterator, Indexed, IndexedIterator, source::checked_len};
use crate::{
    Result,
    buffer::Pending,
    raw::{Cell, Extent, Length, RawChain, RawRev, RawStepBy, RawWindow},
    runtime::{Call, Stream, invalid},
};

/// See [`IndexedIterator::skip`], [`IndexedIterator::take`] and [`IndexedIterator::prefix`].
#[derive(Clone, Debug)]
pub struct Window<I> {
    pub(crate) inner: I,
    pub(crate) skip: usize,
    pub(crate) take: usize,
    pub(crate) count: Option<Pending<usize>>,
}

/// See [`IndexedIterator::step_by`].
#[derive(Clone, Copy, Debug)]
pub struct StepBy<I> {
    pub(super) inner: I,
    pub(super) step: usize,
}

/// See [`IndexedIterator::rev`].
#[derive(Clone, Copy, Debug)]
pub struct Rev<I> {
    pub(super) inner: I,
}

/// See [`IndexedIterator::chain`].
#[derive(Clone, Copy, Debug)]
pub struct Chain<I, J> {
    pub(super) first: I,
    pub(super) second: J,
}

macro_rules! reordering {
    ($([$($generics:tt)*] $Name:ty => $Raw:ty, $first:ident, |$this:ident, $call:ident| $bind:expr;)+) => {$(
        impl<I: IndexedIterator, $($generics)*> DeviceIterator for $Name {
            type Item = I::Item;
            type Kind = Indexed;
            type Raw = $Raw;

            fn stream(&self) -> &Stream {
                self.$first.stream()
            }

            fn bind(&$this, $call: &mut Call) -> Result<$Raw> {
                $bind
            }
        }
    )+};
}

reordering! {
    [] Window<I> => RawWindow<I::Raw>, inner, |self, call| {
        let count = self.count.as_ref().map_or(Ok(Cell::NONE), |count| count.bind(call))?;
        let take = Length { bound: self.take, count };
        Ok(RawWindow { inner: self.inner.bind(call)?, skip: self.skip, take })
    };
    [] StepBy<I> => RawStepBy<I::Raw>, inner, |self, call| match self.step {
        0 => Err(invalid("the step of `step_by` must be at least one")),
        step => Ok(RawStepBy { inner: self.inner.bind(call)?, step }),
    };
    [] Rev<I> => RawRev<I::Raw>, inner, |self, call| Ok(RawRev { inner: self.inner.bind(call)?, len: 0 });
    [J: IndexedIterator<Item = I::Item>] Chain<I, J> => RawChain<I::Raw, J::Raw>, first, |self, call| {
        let (first, second) = (self.first.bind(call)?, self.second.bind(call)?);
        checked_len(first.bound() as u128 + second.bound() as u128)?;
        Ok(RawChain { first, second, split: 0 })
    };
}
