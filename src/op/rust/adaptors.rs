//! The iterators that wrap another. They hold closures, which C++ cannot name, so all are one struct
//! that C++ deduces: `Adaptor` in `kernels/rust/variants.h`.
#![allow(unsafe_code)] // `Value` promises a mirror.

use std::marker::PhantomData;

use anywarp_macros::{builtins, device_only};

use crate::{
    Value,
    codegen::{Source, template::UNNAMED},
    op::meaning::Record,
};

pub struct Adaptor<Kind, I, With, State> {
    inner: I,
    /// A closure, another iterator or a number.
    with: With,
    state: State,
    kind: PhantomData<Kind>,
}

// SAFETY: C++ uses this name only to count references.
unsafe impl<Kind, I, With, State> Value for Adaptor<Kind, I, With, State> {
    type Peeled = Self;
    const SAME_LAYOUT: bool = false;
    const IS_NAMED: bool = false;

    fn cpp_type(_: &mut Source) -> String {
        UNNAMED.to_owned()
    }

    fn cpp_value(&self, _: &mut Source) -> String {
        unreachable!("no constant has this type")
    }
}

impl<Kind, I, With, State> Record for Adaptor<Kind, I, With, State> {
    type Fields = Self;
}

builtins! {
    #[unpeeled]
    fn only_if<T>(option: Option<T>, is_kept: bool) -> Option<T> { option.filter(|_| is_kept) }

    #[unpeeled] #[cost(0)]
    pub(super) fn adapt<Kind, I, With, State>(inner: I, with: With, state: State) -> Adaptor<Kind, I, With, State> {
        Adaptor { inner, with, state, kind: PhantomData }
    }
}

macro_rules! adaptors {
    ($($(#[$doc:meta])* $Name:ident<$($T:ident),*> = $With:ty, $State:ty;)+) => {
        mod kind {
            $(pub struct $Name;)+
        }
        $($(#[$doc])* pub type $Name<I, $($T),*> = Adaptor<kind::$Name, I, $With, $State>;)+
    };
}
adaptors! {
    Map<F> = F, ();
    Filter<F> = F, ();
    FilterMap<F> = F, ();
    /// The state is what is left of the last result.
    FlatMap<F, J> = F, Option<J>;
    /// The state is whether the test has always held.
    TakeWhile<F> = F, bool;
    /// The same.
    SkipWhile<F> = F, bool;
    Copied<> = (), ();
    /// The state is the next index.
    Enumerate<> = (), usize;
    Zip<J> = J, ();
    /// The state is whether the first may have more.
    Chain<J> = J, bool;
    Rev<> = (), ();
    /// The state is how many are still to be taken.
    Take<> = (), usize;
    /// The state is how many to skip before the next.
    Skip<> = (), usize;
    /// The same.
    StepBy<> = usize, usize;
}

#[device_only]
impl<I: Iterator, B: Value, F: FnMut(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;
    type Found = I::Found;
    const LOOKS_FREELY: bool = I::LOOKS_FREELY;

    fn look(&mut self) -> Option<I::Found> {
        self.inner.look()
    }

    fn advance(&mut self, found: I::Found) -> B {
        (self.with)(self.inner.advance(found))
    }
}

#[device_only]
impl<I: DoubleEndedIterator, B: Value, F: FnMut(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        Some((self.with)(self.inner.next_back()?))
    }
}

#[device_only]
impl<I: ExactSizeIterator, B: Value, F: FnMut(I::Item) -> B> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[device_only]
impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for Filter<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        I::find(&mut self.inner, &mut self.with)
    }

    fn fold<B, G: FnMut(B, I::Item) -> B>(self, start: B, mut f: G) -> B {
        let mut keep = self.with;
        self.inner.fold(start, |total, item| if keep(&item) { f(total, item) } else { total })
    }
}

#[device_only]
impl<I: DoubleEndedIterator, F: FnMut(&I::Item) -> bool> DoubleEndedIterator for Filter<I, F> {
    fn next_back(&mut self) -> Option<I::Item> {
        loop {
            let item = self.inner.next_back()?;
            if (self.with)(&item) {
                return Some(item);
            }
        }
    }
}

#[device_only]
impl<I: Iterator, B: Value, F: FnMut(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        I::find_map(&mut self.inner, &mut self.with)
    }
}

#[device_only]
impl<I: Iterator, U: IntoIterator + Value, F: FnMut(I::Item) -> U> Iterator
    for FlatMap<I, F, U::IntoIter>
{
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(rest) = &mut self.state
                && let Some(item) = rest.next()
            {
                return Some(item);
            }
            self.state = Some(U::into_iter((self.with)(self.inner.next()?)));
        }
    }
}

#[device_only]
impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.state.then_some(())?;
        let item = self.inner.next()?;
        self.state = (self.with)(&item);
        self.state.then_some(item)
    }
}

#[device_only]
impl<I: Iterator, F: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, F> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        loop {
            let item = self.inner.next()?;
            self.state = self.state && (self.with)(&item);
            if !self.state {
                return Some(item);
            }
        }
    }
}

#[device_only]
impl<'a, T: Value + Copy + 'a, I: Iterator<Item = &'a T>> Iterator for Copied<I> {
    type Item = T;
    type Found = I::Found;
    const LOOKS_FREELY: bool = I::LOOKS_FREELY;

    fn look(&mut self) -> Option<I::Found> {
        self.inner.look()
    }

    fn advance(&mut self, found: I::Found) -> T {
        *self.inner.advance(found)
    }

    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.inner.nth(skipped).copied()
    }
}

#[device_only]
impl<'a, T: Value + Copy + 'a, I: DoubleEndedIterator<Item = &'a T>> DoubleEndedIterator
    for Copied<I>
{
    fn next_back(&mut self) -> Option<T> {
        self.inner.next_back().copied()
    }
}

#[device_only]
impl<'a, T: Value + Copy + 'a, I: ExactSizeIterator<Item = &'a T>> ExactSizeIterator for Copied<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[device_only]
impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);
    type Found = I::Found;
    const LOOKS_FREELY: bool = I::LOOKS_FREELY;

    fn look(&mut self) -> Option<I::Found> {
        self.inner.look()
    }

    fn advance(&mut self, found: I::Found) -> (usize, I::Item) {
        self.state += 1;
        (self.state - 1, self.inner.advance(found))
    }
}

#[device_only]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.inner.next_back()?;
        Some((self.state + self.inner.len(), item))
    }
}

#[device_only]
impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[device_only]
impl<I: Iterator, J: Iterator> Iterator for Zip<I, J> {
    type Item = (I::Item, J::Item);
    type Found = (I::Found, J::Found);
    const LOOKS_FREELY: bool = I::LOOKS_FREELY && J::LOOKS_FREELY;

    fn look(&mut self) -> Option<(I::Found, J::Found)> {
        let first = self.inner.look();
        let second = if J::LOOKS_FREELY || first.is_some() { self.with.look() } else { None };
        first.zip(second)
    }

    fn advance(&mut self, found: (I::Found, J::Found)) -> (I::Item, J::Item) {
        (self.inner.advance(found.0), self.with.advance(found.1))
    }
}

#[device_only]
impl<I: DoubleEndedIterator + ExactSizeIterator, J: DoubleEndedIterator + ExactSizeIterator>
    DoubleEndedIterator for Zip<I, J>
{
    fn next_back(&mut self) -> Option<(I::Item, J::Item)> {
        let (first, second) = (self.inner.len(), self.with.len());
        Some((
            self.inner.nth_back(first.saturating_sub(second))?,
            self.with.nth_back(second.saturating_sub(first))?,
        ))
    }
}

#[device_only]
impl<I: ExactSizeIterator, J: ExactSizeIterator> ExactSizeIterator for Zip<I, J> {
    fn len(&self) -> usize {
        self.inner.len().min(self.with.len())
    }
}

#[device_only]
impl<I: Iterator, J: Iterator<Item = I::Item>> Iterator for Chain<I, J> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.state
            && let Some(item) = self.inner.next()
        {
            return Some(item);
        }
        self.state = false;
        self.with.next()
    }
}

#[device_only]
impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.next_back()
    }

    fn nth(&mut self, skipped: usize) -> Option<I::Item> {
        self.inner.nth_back(skipped)
    }
}

#[device_only]
impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.inner.next()
    }

    fn nth_back(&mut self, skipped: usize) -> Option<I::Item> {
        self.inner.nth(skipped)
    }
}

#[device_only]
impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.inner.len()
    }
}

#[device_only]
impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    type Found = I::Found;
    const LOOKS_FREELY: bool = I::LOOKS_FREELY;

    fn look(&mut self) -> Option<I::Found> {
        let found = if I::LOOKS_FREELY || self.state > 0 { self.inner.look() } else { None };
        self::only_if(found, self.state > 0)
    }

    fn advance(&mut self, found: I::Found) -> I::Item {
        self.state -= 1;
        self.inner.advance(found)
    }
}

#[device_only]
impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.inner.nth(std::mem::replace(&mut self.state, 0))
    }
}

#[device_only]
impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    type Found = I::Found;

    fn look(&mut self) -> Option<I::Found> {
        if !I::SKIPS_FREELY && self.state > 0 {
            self.inner.nth(std::mem::replace(&mut self.state, 0) - 1)?;
        }
        self.inner.look()
    }

    // Skipping at once leaves a loop one variable, which the compiler can count.
    fn advance(&mut self, found: I::Found) -> I::Item {
        let item = self.inner.advance(found);
        if !I::SKIPS_FREELY {
            self.state = self.with - 1;
        } else if self.with > 1 {
            self.inner.nth(self.with - 2);
        }
        item
    }
}

#[device_only]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let after_first = self.inner.len().checked_sub(self.state)?.checked_sub(1)?;
        self.inner.nth_back(after_first.checked_rem(self.with)?)
    }
}

#[device_only]
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize {
        self.inner.len().saturating_sub(self.state).div_ceil(self.with)
    }
}
