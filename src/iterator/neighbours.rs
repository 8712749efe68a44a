//! Adaptors that look at an item and its neighbours.

use super::{DeviceIterator, Filtered, Indexed, IndexedIterator, Revisited};
use crate::{
    Result,
    item::check_item_size,
    op::Op,
    raw::{Adjacent, Firsts, Length, RawWindow, RawWindows, RawZip, Settled},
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

/// See [`Neighbouring::windows`](crate::iter::Neighbouring::windows).
#[derive(Clone, Copy, Debug)]
pub struct Windows<I, const N: usize> {
    pub(crate) inner: I,
}

impl<I: IndexedIterator, const N: usize> DeviceIterator for Windows<I, N> {
    type Item = [I::Item; N];
    type Kind = Indexed;
    type Raw = RawWindows<Settled<I::Raw>, N>;

    fn stream(&self) -> &Stream {
        self.inner.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        const { assert!(N > 0, "a window needs at least one item") };
        check_item_size::<Self::Item>()?;
        Ok(RawWindows { inner: Revisited(&self.inner).bind(call)? })
    }
}
