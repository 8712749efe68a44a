//! Binary searches, as adaptors of the needles: see `kernels/device/merge/search.h`.

use std::marker::PhantomData;

use anywarp_cpu::algorithm::partition_point;

use crate::{
    Result,
    algorithm::order::{Ascending, Comparator, Precedes, precedes},
    item::{Item, Param},
    iterator::{DeviceIterator, IndexedIterator},
    raw::{At, Host, Open, RawOp, Reader, extent, mirror},
    runtime::{Call, Stream, invalid},
};

/// What a [`Search`] finds out about each needle.
pub trait Question: Copy + Send + Sync + 'static {
    /// What it yields.
    type Answer: Item;

    /// Its name in C++.
    const NAME: &'static str;

    /// Whether the items that equal a needle count as before it.
    #[doc(hidden)]
    const PASSES_EQUAL: bool;

    /// The answer, given how many items come before the needle, and whether the next equals it.
    #[doc(hidden)]
    fn answer(bound: usize, is_there: impl FnOnce() -> bool) -> Self::Answer;
}

macro_rules! questions {
    ($(
        $Name:ident = $name:ident -> $Answer:ty, $passes_equal:literal, |$bound:tt, $is_there:tt| $answer:expr;
    )+) => {$(
        #[doc = concat!("In the type of a [`Search`], says that it comes from [`", stringify!($name), "`](super::SortedIterator::", stringify!($name), ").")]
        #[derive(Clone, Copy, Debug)]
        pub enum $Name {}

        impl Question for $Name {
            type Answer = $Answer;
            const NAME: &'static str = stringify!($name);
            const PASSES_EQUAL: bool = $passes_equal;

            #[inline(always)]
            fn answer($bound: usize, $is_there: impl FnOnce() -> bool) -> $Answer {
                $answer
            }
        }
    )+};
}

questions! {
    LowerBound = lower_bound -> usize, false, |bound, _| bound;
    UpperBound = upper_bound -> usize, true, |bound, _| bound;
    Contains = contains -> bool, false, |_, is_there| is_there();
}

/// A lazy search for each of some needles. See [`lower_bound`](super::SortedIterator::lower_bound)
/// and its kin.
#[derive(Clone, Copy, Debug)]
pub struct Search<I, J, Q, F = Ascending> {
    haystack: I,
    needles: J,
    compare: F,
    question: PhantomData<Q>,
}

impl<I, J, Q> Search<I, J, Q> {
    pub(super) fn new(haystack: I, needles: J) -> Self {
        Self { haystack, needles, compare: Ascending, question: PhantomData }
    }

    /// Takes the haystack to be in the order of `compare`. To search by a key, `map` the haystack.
    pub fn by<F>(self, compare: F) -> Search<I, J, Q, F> {
        Search { haystack: self.haystack, needles: self.needles, compare, question: PhantomData }
    }
}

impl<I, J, Q, F> DeviceIterator for Search<I, J, Q, F>
where
    I: IndexedIterator,
    J: DeviceIterator<Item = I::Item>,
    Q: Question,
    F: Comparator<I::Item>,
{
    type Item = Q::Answer;
    type Kind = J::Kind;
    type Raw = RawSearch<J::Raw, I::Raw, Precedes<F::Raw>, Q>;

    fn stream(&self) -> &Stream {
        self.haystack.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        let (haystack, less) =
            (bind_haystack(&self.haystack, call)?, precedes(&self.compare, call)?);
        let needles = self.needles.bind(call)?;
        Ok(RawSearch {
            needles,
            haystack,
            less,
            len: 0,
            needle_count: 0,
            near: [0; 2],
            question: PhantomData,
        })
    }
}

pub(crate) fn bind_haystack<I: IndexedIterator>(haystack: &I, call: &mut Call) -> Result<I::Raw> {
    if I::Raw::WRITES {
        return Err(invalid(
            "a search reads its haystack many times, and a closure in this one writes memory; \
             `collect` the haystack first",
        ));
    }
    haystack.bind(call)
}

/// Looks each of `needles` up in `haystack`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawSearch<N, R, F, Q> {
    needles: N,
    haystack: R,
    less: F,
    /// Set by `open`.
    len: usize,
    /// For a kernel to keep their number in.
    needle_count: usize,
    /// The least and the greatest answer that the host expects of the next needles.
    near: [usize; 2],
    question: PhantomData<Q>,
}

mirror!([N: Reader, R: Reader, F: Open, Q: Question] RawSearch<N, R, F, Q>
    { [needles, haystack, less] len, needle_count, near as host_only } = "device/merge/search.h",
    |source| {
        let types = [N::declare, R::declare, F::declare].map(|declare| declare(source));
        format!("merge::Search<{}, merge::Question::{}>", types.join(", "), Q::NAME)
    },
    writes: N::WRITES || F::WRITES,
    open: |this, _| (this.len, this.near) = (this.haystack.bound(), [0, this.haystack.bound()]));
extent!([N: Reader<Item = R::Item>, R: Reader, F: RawOp<(R::Item, R::Item), Output = bool>, Q: Question]
    RawSearch<N, R, F, Q> = needles, seek: |this, at| this.expect_batch(at));

impl<N, R, F, Q> RawSearch<N, R, F, Q>
where
    N: Reader<Item = R::Item>,
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = bool>,
    Q: Question,
{
    #[inline(always)]
    fn precedes(&self, host: Host, index: usize, needle: R::Item) -> bool {
        let item = host.item(&self.haystack, index);
        match Q::PASSES_EQUAL {
            true => !self.less.call(host, (needle, item)),
            false => self.less.call(host, (item, needle)),
        }
    }

    /// Looks up the first and the last of a batch of needles, and returns its end. If they are close
    /// together, the others probably lie between.
    #[inline(always)]
    fn expect_batch(&mut self, at: At) -> usize {
        const BATCH: usize = 64;
        let (host, len) = (at.host(), self.len);
        let end = self.needles.seek(at).min(self.needles.bound()).min(at.index() + BATCH);
        self.near = [0, len];
        if N::WRITES || len <= BATCH || end - at.index() < BATCH / 4 {
            return end;
        }
        if let (Some(first), Some(last)) = (self.needles.get(at), host.get(&self.needles, end - 1))
        {
            let bound = |needle| partition_point(0..len, |i| self.precedes(host, i, needle));
            let (first, last) = (bound(first), bound(last));
            if first.abs_diff(last) < len / BATCH {
                self.near = [first.min(last), first.max(last)];
            }
        }
        end
    }
}

impl<N, R, F, Q> Reader for RawSearch<N, R, F, Q>
where
    N: Reader<Item = R::Item>,
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = bool>,
    Q: Question,
{
    type Item = Q::Answer;

    #[inline(always)]
    fn get(&self, at: At) -> Option<Q::Answer> {
        let (host, needle, len, [low, high]) =
            (at.host(), self.needles.get(at)?, self.len, self.near);
        let holds = |i| self.precedes(host, i, needle);
        let is_near = (low == 0 || holds(low - 1)) && (high == len || !holds(high));
        let bound = partition_point(if is_near { low..high } else { 0..len }, holds);
        let item = || host.item(&self.haystack, bound);
        Some(Q::answer(bound, || bound < len && !self.less.call(host, (needle, item()))))
    }
}
