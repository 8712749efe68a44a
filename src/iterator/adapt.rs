//! Adaptors that change or reject items, and leave them where they are.

use super::{DeviceIterator, Filtered, IndexedIterator};
use crate::{
    Result,
    item::{Arithmetic, Index, Item, check_result_size},
    op::Op,
    raw::{
        Adapt, CountOfStep, CountStep, EnumerateStep, FilterMapStep, FilterStep, FirstStep,
        GatherStep, IndexStep, InspectStep, LimitStep, MapStep, PairStep, SampleStep, Step,
    },
    runtime::{Call, Indices, Stream},
};

/// Defines an adaptor over the iterator `inner: I`, which binds to an [`Adapt`] with this step.
macro_rules! adaptor {
    (
        $(#[$doc:meta])*
        $vis:vis $Name:ident<I $(, $F:ident)?> { $($field:ident)? } $(for<$U:ident>)? where [$($bounds:tt)*],
        $Kind:ty, $Item:ty, $Step:ty, |$this:ident, $call:ident| $step:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $vis struct $Name<I $(, $F)?> {
            pub(crate) inner: I,
            $(pub(crate) $field: $F,)?
        }

        impl<I: DeviceIterator $(, $F)? $(, $U)?> DeviceIterator for $Name<I $(, $F)?> where $($bounds)* {
            type Item = $Item;
            type Kind = $Kind;
            type Raw = Adapt<I::Raw, $Step>;

            fn stream(&self) -> &Stream {
                self.inner.stream()
            }

            fn bind(&$this, $call: &mut Call) -> Result<Self::Raw> {
                Ok(Adapt { inner: $this.inner.bind($call)?, step: $step })
            }
        }
    };
}

adaptor! {
    /// See [`DeviceIterator::map`].
    pub Map<I, F> { op } where [F: Op<(I::Item,), Output: Item>],
    I::Kind, F::Output, MapStep<F::Raw>, |self, call| MapStep(check_result_size::<F::Output>().and_then(|()| self.op.bind(call))?)
}
adaptor! {
    /// See [`DeviceIterator::filter`].
    pub Filter<I, F> { op } where [F: Op<(I::Item,), Output = bool>],
    Filtered, I::Item, FilterStep<F::Raw>, |self, call| FilterStep(self.op.bind(call)?)
}
adaptor! {
    /// See [`DeviceIterator::filter_map`].
    pub FilterMap<I, F> { op } for<U> where [U: Item, F: Op<(I::Item,), Output = Option<U>>],
    Filtered, U, FilterMapStep<F::Raw>, |self, call| FilterMapStep(check_result_size::<U>().and_then(|()| self.op.bind(call))?)
}
adaptor! {
    /// See [`DeviceIterator::inspect`].
    pub Inspect<I, F> { op } where [F: Op<(I::Item,)>],
    I::Kind, I::Item, InspectStep<F::Raw>, |self, call| InspectStep(self.op.bind(call)?)
}
adaptor! {
    /// See [`IndexedIterator::enumerate`].
    pub Enumerate<I> {} where [],
    I::Kind, (usize, I::Item), EnumerateStep, |self, call| EnumerateStep(0)
}
adaptor! {
    /// Each item after its index before any filter, in the type of the step `S`.
    pub(crate) Numbered<I, S> { step } for<J> where [J: Index, S: Step<I::Item, Output = (J, I::Item)>],
    I::Kind, (J, I::Item), S, |self, call| self.step
}
adaptor! {
    /// The number one for each item.
    pub(crate) Ones<I> {} where [],
    I::Kind, usize, CountStep, |self, call| CountStep(0)
}
adaptor! {
    /// The same for the few items of a sample.
    pub(crate) SampledOnes<I> {} where [],
    I::Kind, usize, SampleStep, |self, call| SampleStep(0)
}

adaptor! {
    /// Each index as a `usize`.
    pub(crate) AsIndices<I> {} where [I: DeviceIterator<Item: Index>],
    I::Kind, usize, IndexStep, |self, call| IndexStep(0)
}
adaptor! {
    /// Each count as a `usize`. A negative one is a fault.
    pub(crate) AsCounts<I> {} where [I: DeviceIterator<Item: Index>],
    I::Kind, usize, CountOfStep, |self, call| CountOfStep(call.fault_if(I::Item::IS_SIGNED)?)
}
adaptor! {
    /// An operator of two parameters on each pair.
    pub(crate) MapPairs<I, F> { op } where [I: DeviceIterator<Item: Item>, F: Op<I::Item, Output: Item>, PairStep<F::Raw>: Step<I::Item, Output = F::Output>],
    I::Kind, F::Output, PairStep<F::Raw>, |self, call| PairStep(self.op.bind(call)?)
}
adaptor! {
    /// Lengths, of which one above `limit` is a fault.
    pub(crate) AtMost<I, L> { limit } where [I: DeviceIterator<Item = usize>, L: Copy + Into<usize>],
    I::Kind, usize, LimitStep, |self, call| LimitStep(self.limit.into(), call.fault(None)?)
}
adaptor! {
    /// Pairs, with the index that is their first half replaced by that item of `table`.
    pub(crate) LookUpFirst<I, J> { table } where [I: DeviceIterator<Item = (usize, usize)>, J: IndexedIterator],
    I::Kind, (J::Item, usize), FirstStep<GatherStep<J::Raw>>, |self, call| FirstStep(look_up(&self.table, Indices::Unsigned, call)?)
}

fn look_up<I: IndexedIterator>(
    table: &I,
    indices: Indices,
    call: &mut Call,
) -> Result<GatherStep<I::Raw>> {
    Ok(GatherStep(table.bind(call)?, 0, call.index_fault(indices)?))
}

/// See [`IndexedIterator::gather`].
#[derive(Clone, Copy, Debug)]
pub struct Gather<I, J> {
    pub(super) table: I,
    pub(super) indices: J,
}

impl<I: IndexedIterator, J: DeviceIterator<Item: Index>> DeviceIterator for Gather<I, J> {
    type Item = I::Item;
    type Kind = J::Kind;
    type Raw = Adapt<J::Raw, GatherStep<I::Raw>>;

    fn stream(&self) -> &Stream {
        self.table.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let step = look_up(&self.table, Indices::of::<J::Item>(), call)?;
        Ok(Adapt { inner: self.indices.bind(call)?, step })
    }
}

/// See [`DeviceIterator::on`].
#[derive(Clone, Debug)]
pub struct On<I> {
    pub(super) inner: I,
    pub(super) stream: Stream,
}

impl<I: DeviceIterator> DeviceIterator for On<I> {
    type Item = I::Item;
    type Kind = I::Kind;
    type Raw = I::Raw;

    fn stream(&self) -> &Stream {
        &self.stream
    }

    fn bind(&self, call: &mut Call) -> Result<I::Raw> {
        self.inner.bind(call)
    }
}

/// An iterator can be consumed by reference, and so more than once.
impl<I: DeviceIterator> DeviceIterator for &I {
    type Item = I::Item;
    type Kind = I::Kind;
    type Raw = I::Raw;

    fn stream(&self) -> &Stream {
        I::stream(self)
    }

    fn bind(&self, call: &mut Call) -> Result<I::Raw> {
        I::bind(self, call)
    }
}
