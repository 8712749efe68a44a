//! Adaptors that change or reject items, and leave them where they are.

use super::{DeviceIterator, Filtered, Index, IndexedIterator};
use crate::{
    Item, Op, Result, Stream,
    raw::{Adapt, CountStep, EnumerateStep, FilterStep, GatherStep, InspectStep, MapStep},
    runtime::Call,
};

/// Defines an adaptor over the iterator `inner: I`, which binds to an [`Adapt`] with this step.
macro_rules! adaptor {
    (
        $(#[$doc:meta])*
        $vis:vis $Name:ident<I $(, $F:ident)?> { $($field:ident)? } where [$($bounds:tt)*],
        $Kind:ty, $Item:ty, $Step:ty, |$this:ident, $call:ident| $step:expr
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        $vis struct $Name<I $(, $F)?> {
            pub(crate) inner: I,
            $(pub(crate) $field: $F,)?
        }

        impl<I: DeviceIterator, $($bounds)*> DeviceIterator for $Name<I $(, $F)?> {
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
    I::Kind, F::Output, MapStep<F::Raw>, |self, call| MapStep(self.op.bind(call)?)
}
adaptor! {
    /// See [`DeviceIterator::filter`].
    pub Filter<I, F> { op } where [F: Op<(I::Item,), Output = bool>],
    Filtered, I::Item, FilterStep<F::Raw>, |self, call| FilterStep(self.op.bind(call)?)
}
adaptor! {
    /// See [`DeviceIterator::inspect`].
    pub Inspect<I, F> { op } where [F: Op<(I::Item,)>],
    I::Kind, I::Item, InspectStep<F::Raw>, |self, call| InspectStep(self.op.bind(call)?)
}
adaptor! {
    /// See [`IndexedIterator::enumerate`].
    pub Enumerate<I> {} where [],
    I::Kind, (usize, I::Item), EnumerateStep, |self, call| EnumerateStep::default()
}
adaptor! {
    /// The number one for each item.
    pub(crate) Ones<I> {} where [],
    I::Kind, usize, CountStep, |self, call| CountStep::default()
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
        let step = GatherStep { table: self.table.bind(call)?, len: 0, fault: call.fault(None)? };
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
