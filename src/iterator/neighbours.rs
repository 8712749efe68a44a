//! Adaptors that look at an item and the one before it.

use super::{DeviceIterator, Filtered, Indexed, IndexedIterator, Revisited};
use crate::{
    Result,
    op::Op,
    raw::{Adjacent, Firsts, Length, RawWindow, RawZip, Settled},
    runtime::{Call, Stream},
};

/// See [`Select::dedup_by`](crate::iter::Select::dedup_by).
#[derive(Clone, Copy, Debug)]
pub struct Dedup<I, F> {
    pub(crate) inner: I,
    pub(crate) op: F,
}

/// See [`Rearrange::adjacent_difference`](crate::iter::Rearrange::adjacent_difference).
#[derive(Clone, Copy, Debug)]
pub struct AdjacentDifference<I, F> {
    pub(crate) inner: I,
    pub(crate) op: F,
}

macro_rules! with_previous {
    ($($Name:ident: $Kind:ty, $Output:ty => $Raw:ident),+) => {$(
        impl<I: IndexedIterator, F: Op<(I::Item, I::Item), Output = $Output>> DeviceIterator for $Name<I, F> {
            type Item = I::Item;
            type Kind = $Kind;
            type Raw = $Raw<Settled<I::Raw>, F::Raw>;

            fn stream(&self) -> &Stream {
                self.inner.stream()
            }

            fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
                Ok($Raw { inner: Revisited(&self.inner).bind(call)?, op: self.op.bind(call)? })
            }
        }
    )+};
}
with_previous!(Dedup: Filtered, bool => Firsts, AdjacentDifference: Indexed, I::Item => Adjacent);

/// Each item but the last, with the next.
pub(crate) struct Neighbours<I>(pub I);

impl<I: IndexedIterator> DeviceIterator for Neighbours<I> {
    type Item = (I::Item, I::Item);
    type Kind = Indexed;
    type Raw = RawZip<(Settled<I::Raw>, RawWindow<Settled<I::Raw>>), Self::Item>;

    fn stream(&self) -> &Stream {
        self.0.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let inner = Revisited(&self.0).bind(call)?;
        Ok(RawZip::shortest((inner, RawWindow { inner, skip: 1, take: Length::exact(usize::MAX) })))
    }
}
