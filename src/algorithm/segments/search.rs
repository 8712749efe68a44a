//! Looks needles up in sorted segments: see `kernels/device/segments/search.h`.

use anywarp_cpu::algorithm::partition_point;

use crate::{
    Result,
    algorithm::{
        merge::bind_haystack,
        order::{Ascending, RawAscending},
    },
    item::{Index, SortKey},
    iterator::{DeviceIterator, Indexed, IndexedIterator, Stored},
    op::Op,
    raw::{Adapt, At, Extent, RawOp, RawSlice, Reader, Step, mirror},
    runtime::{Call, Cause, Fault, Indices, Stream},
};

/// See [`Segments::lower_bound`](super::Segments::lower_bound).
pub(super) struct Search<I, J> {
    pub haystack: I,
    pub offsets: Stored<usize>,
    pub needles: J,
}

impl<T: SortKey, X: Index, I, J> DeviceIterator for Search<I, J>
where
    I: IndexedIterator<Item = T>,
    J: IndexedIterator<Item = (X, T)>,
{
    type Item = usize;
    type Kind = Indexed;
    type Raw = Adapt<J::Raw, SearchStep<I::Raw>>;

    fn stream(&self) -> &Stream {
        self.haystack.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let (haystack, offsets) = (bind_haystack(&self.haystack, call)?, self.offsets.bind(call)?);
        let less = Op::<(T, T)>::bind(&Ascending, call)?;
        let outside = call.index_fault(Indices::of::<X>())?;
        let step = SearchStep { haystack, offsets, less, len: 0, segments: 0, outside };
        Ok(Adapt { inner: self.needles.bind(call)?, step })
    }
}

/// Takes a segment's index and a needle. A kernel keeps two lengths in `len` and `segments`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct SearchStep<R: Reader> {
    haystack: R,
    offsets: RawSlice<usize>,
    less: RawAscending<R::Item>,
    len: usize,
    segments: usize,
    outside: Fault,
}

mirror!([R: Reader<Item: SortKey>] SearchStep<R> { [haystack, offsets, less] len, segments, outside }
    = "device/segments/search.h", "segments::SearchStep"<R, RawSlice<usize>, RawAscending<R::Item>>);

impl<X: Index, R: Reader<Item: SortKey>> Step<(X, R::Item)> for SearchStep<R> {
    type Output = usize;

    #[inline(always)]
    fn apply(&self, at: At, (segment, needle): (X, R::Item)) -> Option<usize> {
        let (host, segment) = (at.host(), segment.to_index());
        let segments = self.offsets.bound().saturating_sub(1);
        if segment >= segments {
            host.raise(self.outside, Cause::bad_index(segment, segments));
            return Some(0);
        }
        let end = host.item(&self.offsets, segment + 1).min(self.haystack.bound());
        let begin = host.item(&self.offsets, segment).min(end);
        let holds = |i| self.less.call(host, (host.item(&self.haystack, i), needle));
        Some(partition_point(begin..end, holds) - begin)
    }
}
