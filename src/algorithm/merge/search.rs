//! Binary searches, as an adaptor of the needles: see `kernels/device/merge/search.h`.

use std::marker::PhantomData;

use anywarp_cpu::algorithm::partition_point;

use crate::{
    Result,
    algorithm::order::{Ascending, Comparator, Precedes, precedes},
    item::{Item, Param},
    iterator::{DeviceIterator, IndexedIterator},
    raw::{Adapt, At, Open, RawOp, Reader, Step, mirror},
    runtime::{Call, Stream, invalid},
};

/// What a [`Search`] finds out about each needle.
pub trait Question: Copy + Send + Sync + 'static {
    /// What it yields.
    type Answer: Item;

    /// Its name in C++.
    const NAME: &'static str;

    /// The answer for `needle`, among the `len` items that `at` gives.
    fn answer<T: Copy>(
        len: usize,
        at: impl Fn(usize) -> T,
        less: impl Fn(T, T) -> bool,
        needle: T,
    ) -> Self::Answer;
}

macro_rules! questions {
    ($(
        $Name:ident = $name:ident -> $Answer:ty, |$len:ident, $at:ident, $less:ident, $needle:ident| $answer:expr;
    )+) => {$(
        #[doc = concat!("In the type of a [`Search`], says that it comes from [`", stringify!($name), "`](super::SortedIterator::", stringify!($name), ").")]
        #[derive(Clone, Copy, Debug)]
        pub enum $Name {}

        impl Question for $Name {
            type Answer = $Answer;
            const NAME: &'static str = stringify!($name);

            #[inline(always)]
            fn answer<T: Copy>(
                $len: usize,
                $at: impl Fn(usize) -> T,
                $less: impl Fn(T, T) -> bool,
                $needle: T,
            ) -> $Answer {
                $answer
            }
        }
    )+};
}

questions! {
    LowerBound = lower_bound -> usize,
    |len, at, less, needle| partition_point(0..len, |i| less(at(i), needle));

    UpperBound = upper_bound -> usize,
    |len, at, less, needle| partition_point(0..len, |i| !less(needle, at(i)));

    Contains = contains -> bool,
    |len, at, less, needle| {
        let bound = LowerBound::answer(len, &at, &less, needle);
        bound < len && !less(needle, at(bound))
    };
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
    type Raw = Adapt<J::Raw, SearchStep<I::Raw, Precedes<F::Raw>, Q>>;

    fn stream(&self) -> &Stream {
        self.haystack.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<Self::Raw> {
        if I::Raw::WRITES {
            return Err(invalid(
                "a search reads its haystack many times, and a closure in this one writes memory; \
                 `collect` the haystack first",
            ));
        }
        let (haystack, less) = (self.haystack.bind(call)?, precedes(&self.compare, call)?);
        let step = SearchStep { haystack, less, len: 0, question: PhantomData };
        Ok(Adapt { inner: self.needles.bind(call)?, step })
    }
}

/// Looks each item up in `haystack`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SearchStep<R, F, Q> {
    haystack: R,
    less: F,
    /// Set by `open`.
    len: usize,
    question: PhantomData<Q>,
}

mirror!([R: Reader, F: Open, Q: Question] SearchStep<R, F, Q> { [haystack, less] len } = "device/merge/search.h",
    |source| {
        let (haystack, less) = (R::declare(source), F::declare(source));
        format!("merge::SearchStep<{haystack}, {less}, merge::Question::{}>", Q::NAME)
    },
    writes: F::WRITES);

impl<R, F, Q> Step<R::Item> for SearchStep<R, F, Q>
where
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = bool>,
    Q: Question,
{
    type Output = Q::Answer;

    #[inline(always)]
    fn apply(&self, at: At, needle: R::Item) -> Option<Q::Answer> {
        let (host, len) = (at.host(), self.haystack.bound());
        let less = |a, b| self.less.call(host, (a, b));
        Some(Q::answer(len, |i| host.item(&self.haystack, i), less, needle))
    }
}
