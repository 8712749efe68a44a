//! The device forms of the traits of `std::iter`.

use std::cmp::Ordering;

use anywarp_macros::{builtins, device_only};

use super::{Ord, adaptors::*};
use crate::{Number, Value};

/// An iterator in device code.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an iterator on a device",
    note = "use a range or a slice's `iter()`, or mark the `impl Iterator` with `#[anywarp::function]`"
)]
#[device_only]
pub trait Iterator: Value {
    type Item: Value;

    // NVRTC does not thread jumps. A loop over a `next` that branches would test each `Option` twice,
    // and could not be unrolled. So loops take two steps, and most iterators branch in neither.

    /// What `look` passes to `advance`.
    #[doc(hidden)]
    type Found: Value;

    /// Whether `look` changes nothing and cannot fault.
    #[doc(hidden)]
    const LOOKS_FREELY: bool = false;

    /// Whether nothing shows when its items are skipped.
    #[doc(hidden)]
    const SKIPS_FREELY: bool = false;

    fn look(&mut self) -> Option<Self::Found>;

    fn advance(&mut self, found: Self::Found) -> Self::Item;

    fn next(&mut self) -> Option<Self::Item> {
        let found = Self::look(self)?;
        Some(Self::advance(self, found))
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next()?;
        }
        self.next()
    }

    fn map<B: Value, F: FnMut(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        self::adapt(self, f, ())
    }

    fn filter<F: FnMut(&Self::Item) -> bool>(self, keep: F) -> Filter<Self, F> {
        self::adapt(self, keep, ())
    }

    fn filter_map<B: Value, F: FnMut(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        self::adapt(self, f, ())
    }

    fn flat_map<U: IntoIterator, F: FnMut(Self::Item) -> U>(
        self,
        f: F,
    ) -> FlatMap<Self, F, U::IntoIter> {
        self::adapt(self, f, None)
    }

    fn take_while<F: FnMut(&Self::Item) -> bool>(self, keep: F) -> TakeWhile<Self, F> {
        self::adapt(self, keep, true)
    }

    fn skip_while<F: FnMut(&Self::Item) -> bool>(self, skip: F) -> SkipWhile<Self, F> {
        self::adapt(self, skip, true)
    }

    fn copied<'a, T: Value + Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self::adapt(self, (), ())
    }

    fn cloned<'a, T: Value + Copy + 'a>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &'a T>,
    {
        self::adapt(self, (), ())
    }

    fn enumerate(self) -> Enumerate<Self> {
        self::adapt(self, (), 0)
    }

    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        self::adapt(self, U::into_iter(other), ())
    }

    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        self::adapt(self, U::into_iter(other), true)
    }

    fn rev(self) -> Rev<Self> {
        self::adapt(self, (), ())
    }

    fn take(self, count: usize) -> Take<Self> {
        self::adapt(self, (), count)
    }

    fn skip(self, count: usize) -> Skip<Self> {
        self::adapt(self, (), count)
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        self::adapt(self, step, 0)
    }

    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut total: B, mut f: F) -> B {
        for item in self {
            total = f(total, item);
        }
        total
    }

    fn reduce<F: FnMut(Self::Item, Self::Item) -> Self::Item>(
        mut self,
        mut f: F,
    ) -> Option<Self::Item> {
        let first = self.next()?;
        Some(self.fold(first, |total, item| f(total, item)))
    }

    fn for_each<F: FnMut(Self::Item)>(self, mut f: F) {
        self.fold((), |_, item| f(item));
    }

    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }

    fn last(self) -> Option<Self::Item> {
        self.reduce(|_, item| item)
    }

    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }

    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }

    fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn find<F: FnMut(&Self::Item) -> bool>(&mut self, mut test: F) -> Option<Self::Item> {
        self.find_map(|item| test(&item).then_some(item))
    }

    fn position<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> Option<usize> {
        let mut index = 0;
        for item in self {
            if test(item) {
                return Some(index);
            }
            index += 1;
        }
        None
    }

    fn any<F: FnMut(Self::Item) -> bool>(&mut self, test: F) -> bool {
        self.position(test).is_some()
    }

    fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        !self.any(|item| !test(item))
    }

    fn min_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a })
    }

    fn max_by<F: FnMut(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b })
    }

    fn min_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).min_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn max_by_key<K: Ord, F: FnMut(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(self.map(|item| (key(&item), item)).max_by(|a, b| K::cmp(&a.0, &b.0))?.1)
    }

    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| std::cmp::min(a, b))
    }

    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.reduce(|a, b| std::cmp::max(a, b))
    }
}

/// One that can go backwards.
#[device_only]
pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn nth_back(&mut self, skipped: usize) -> Option<Self::Item> {
        for _ in 0..skipped {
            self.next_back()?;
        }
        self.next_back()
    }
}

/// One that knows its length.
#[device_only]
pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize;
}

/// What a `for` loop can run over in device code.
#[diagnostic::on_unimplemented(
    message = "a device cannot loop over `{Self}`",
    note = "use a range, an array or a slice, or mark the `impl Iterator` with `#[anywarp::function]`"
)]
#[device_only]
pub trait IntoIterator: Sized {
    type Item: Value;
    type IntoIter: Iterator<Item = Self::Item>;

    fn into_iter(self) -> Self::IntoIter;
}

builtins! {
    #[diagnostic::do_not_recommend]
    impl<I: Iterator> IntoIterator for I {
        type Item = I::Item;
        type IntoIter = I;

        #[cpp("identity")] #[unpeeled] #[cost(0)] fn into_iter(self) -> I { self }
    }

    /// What a sum starts from. For floats that is -0.0, which changes no term.
    #[constant(T::negated(T::zero()))]
    fn empty_sum<T: Number>() -> T { T::negated(T::zero()) }
}

#[device_only]
impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;
    type Found = I::Found;
    const LOOKS_FREELY: bool = I::LOOKS_FREELY;

    fn look(&mut self) -> Option<I::Found> {
        I::look(*self)
    }

    fn advance(&mut self, found: I::Found) -> I::Item {
        I::advance(*self, found)
    }
}

/// `sum` in device code.
#[device_only]
pub trait Sum<A = Self>: Value {
    fn sum<I: Iterator<Item = A>>(items: I) -> Self;
}

/// `product` in device code.
#[device_only]
pub trait Product<A = Self>: Value {
    fn product<I: Iterator<Item = A>>(items: I) -> Self;
}

#[device_only]
impl<T: Number> Sum for T {
    fn sum<I: Iterator<Item = T>>(items: I) -> T {
        items.fold(self::empty_sum(), |sum: T, item| sum + item)
    }
}

#[device_only]
impl<'a, T: Number> Sum<&'a T> for T {
    fn sum<I: Iterator<Item = &'a T>>(items: I) -> T {
        items.copied().sum()
    }
}

#[device_only]
impl<T: Number> Product for T {
    fn product<I: Iterator<Item = T>>(items: I) -> T {
        items.fold(T::one(), |product, item| product * item)
    }
}

#[device_only]
impl<'a, T: Number> Product<&'a T> for T {
    fn product<I: Iterator<Item = &'a T>>(items: I) -> T {
        items.copied().product()
    }
}
