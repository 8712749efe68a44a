//! Readers that change or reject items, and leave them where they are.

use std::marker::PhantomData;

use super::{At, Open, RawOp, Reader, extent, mirror};
use crate::{
    item::{Index, Item, zeroed},
    runtime::{Cause, Fault, FaultKind},
};

/// What an [`Adapt`] does to each item of type `T`.
pub trait Step<T>: Open {
    /// What it makes of one.
    type Output: Item;

    /// The result for the item, or `None` to reject it.
    fn apply(&self, at: At, item: T) -> Option<Self::Output>;
}

/// Passes each item of `inner` through `step`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Adapt<R, S> {
    pub(crate) inner: R,
    pub(crate) step: S,
}

mirror!([R: Reader, S: Step<R::Item>] Adapt<R, S> { [inner, step] } = "iter/map.h", "Adapt"<R, S, S::Output>);
extent!([R: Reader, S: Step<R::Item>] Adapt<R, S> = inner, seek: |this, at| this.inner.seek(at));

impl<R: Reader, S: Step<R::Item>> Reader for Adapt<R, S> {
    type Item = S::Output;

    #[inline(always)]
    fn get(&self, at: At) -> Option<S::Output> {
        #[allow(clippy::question_mark)] // Unoptimised, `?` is a call for each item.
        let Some(item) = self.inner.get(at) else { return None };
        self.step.apply(at, item)
    }
}

/// Defines steps, each with its C++ struct of the same name in `kernels/iter/map.h`.
macro_rules! steps {
    ($(
        $(#[$attribute:meta])*
        $Name:ident $(<$P:ident: $Bound:ident>)? ($($Field:ty),+) { $($fields:tt)* }
        [$($generics:tt)*] |$this:ident, $at:pat_param, $item:tt: $Input:ty| -> $Output:ty $body:block
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $Name$(<$P>)?($(pub(crate) $Field),+);

        mirror!([$($P: $Bound)?] $Name$(<$P>)? { $($fields)* } = "iter/map.h",
            |_source| crate::item::template!(_source, stringify!($Name) $(, $P)?),
            writes: false $(|| $P::WRITES)?);

        impl<$($generics)*> Step<$Input> for $Name$(<$P>)? {
            type Output = $Output;

            #[inline(always)]
            fn apply(&$this, $at: At, $item: $Input) -> Option<$Output> $body
        }
    )+};
}

// A step with nothing in it has an unused byte, like every empty C++ struct.
steps! {
    /// Replaces an item by the operator's result.
    MapStep<F: Open>(F) { [0 as op] }
    [T, F: RawOp<(T,), Output: Item>] |self, at, item: T| -> F::Output {
        Some(self.0.call(at.host(), (item,)))
    }

    /// Calls an operator of two parameters with the halves of a pair.
    PairStep<F: Open>(F) { [0 as op] }
    [A, B, F: RawOp<(A, B), Output: Item>] |self, at, pair: (A, B)| -> F::Output {
        Some(self.0.call(at.host(), pair))
    }

    /// Rejects the items for which the operator is false.
    FilterStep<F: Open>(F) { [0 as keep] }
    [T: Item, F: RawOp<(T,), Output = bool>] |self, at, item: T| -> T {
        if self.0.call(at.host(), (item,)) { Some(item) } else { None }
    }

    /// Replaces an item by what is in the operator's option, and rejects it if there is nothing.
    FilterMapStep<F: Open>(F) { [0 as op] }
    [T, U: Item, F: RawOp<(T,), Output = Option<U>>] |self, at, item: T| -> U {
        self.0.call(at.host(), (item,))
    }

    /// Calls an operator for what it does, and passes the item on.
    InspectStep<F: Open>(F) { [0 as op] }
    [T: Item, F: RawOp<(T,)>] |self, at, item: T| -> T {
        self.0.call(at.host(), (item,));
        Some(item)
    }

    /// Pairs an item with its index.
    EnumerateStep(u8) { [] }
    [T: Item] |self, at, item: T| -> (usize, T) { Some((at.index(), item)) }

    /// Replaces an item by the number one.
    CountStep(u8) { [] }
    [T] |self, _, _: T| -> usize { Some(1) }

    /// The same for the few items of a sample.
    SampleStep(u8) { [] }
    [T] |self, _, _: T| -> usize { Some(1) }

    /// Looks each index up in a table. A kernel keeps the table's length in the second field.
    GatherStep<R: Reader>(R, usize, Fault) { [0 as table] 1 as len, 2 as fault }
    [X: Index, R: Reader] |self, at, index: X| -> R::Item {
        let Some(place) = at.host().within(&self.0, index.to_index()) else {
            at.host().raise(self.2, Cause::bad_index(index.to_index(), self.0.bound()));
            return Some(zeroed());
        };
        self.0.get(place)
    }

    /// Replaces the first half of a pair by what a step makes of it.
    FirstStep<S: Open>(S) { [0 as step] }
    [A, B: Item, S: Step<A>] |self, at, (first, second): (A, B)| -> (S::Output, B) {
        self.0.apply(at, first).map(|first| (first, second))
    }

    /// Widens an index. A negative one becomes larger than any length.
    IndexStep(u8) { [] }
    [X: Index] |self, _, index: X| -> usize { Some(index.to_index()) }

    /// Widens a count. A negative one is a fault, and becomes zero.
    CountOfStep(Fault) { [0 as negative] }
    [X: Index] |self, at, count: X| -> usize {
        if count < X::zero() {
            at.host().raise(self.0, FaultKind::NegativeCount);
        }
        Some(count.max(X::zero()).to_index())
    }

    /// Passes a number of copies on. One above the limit is a fault, and becomes zero.
    LimitStep(usize, Fault) { [] 0 as limit, 1 as too_many }
    [] |self, at, copies: usize| -> usize {
        if copies > self.0 {
            at.host().raise(self.1, FaultKind::TooManyCopies);
        }
        Some(if copies > self.0 { 0 } else { copies })
    }
}

/// Pairs an item with its index as a `J`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct NumberStep<J>(u8, PhantomData<J>);

mirror!([J: Index] NumberStep<J> { [] } = "iter/map.h", "NumberStep"<J>);

impl<J: Index, T: Item> Step<T> for NumberStep<J> {
    type Output = (J, T);

    #[inline(always)]
    fn apply(&self, at: At, item: T) -> Option<(J, T)> {
        Some((J::from_index(at.index()), item))
    }
}
