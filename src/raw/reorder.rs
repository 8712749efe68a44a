//! Readers that choose or reorder by position. A kernel keeps a length in each `len` and `split`.
#![allow(unsafe_code)] // Each makes the index of its inner reader from its own.

use super::{At, Extent, Length, Reader, Writer, extent, mirror};
use crate::item::Item;

/// At most `take` items, from `skip` on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawWindow<R> {
    pub(crate) inner: R,
    pub(crate) skip: usize,
    pub(crate) take: Length,
}

/// Every `step`th item.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawStepBy<R> {
    pub(crate) inner: R,
    pub(crate) step: usize,
}

/// The items from last to first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRev<R> {
    pub(crate) inner: R,
    pub(crate) len: usize,
}

/// One reader's items, then another's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawChain<A, B> {
    pub(crate) first: A,
    pub(crate) second: B,
    pub(crate) split: usize,
}

/// The pairs of items that lie equally far from the two ends. It reads the later one first, and
/// writes it second: copied onto itself, it reverses the items.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Ends<C> {
    pub(crate) items: C,
    pub(crate) len: usize,
}

mirror!([R: Reader] RawWindow<R> { [inner, take] skip } = "iter/reorder.h", "Window"<R>);
mirror!([R: Reader] RawStepBy<R> { [inner] step } = "iter/reorder.h", "StepBy"<R>);
mirror!([R: Reader] RawRev<R> { [inner] len } = "iter/reorder.h", "Rev"<R>);
mirror!([A: Reader, B: Reader] RawChain<A, B> { [first, second] split } = "iter/reorder.h", "Chain"<A, B>);
mirror!([C: Reader] Ends<C> { [items] len } = "iter/neighbours.h", "Ends"<C, (C::Item, C::Item)>);

extent!([R: Reader] RawWindow<R> => |this, count| {
    this.inner.length(count).saturating_sub(this.skip).min(this.take.length(count))
}, seek: |this, at| {
    // SAFETY: as for `get`.
    this.inner.seek(unsafe { At::new(this.skip + at.index()) }) - this.skip
});
extent!([R: Reader] RawStepBy<R> => |this, count| this.inner.length(count).div_ceil(this.step));
extent!([R: Reader] RawRev<R> => |this, count| this.inner.length(count));
extent!([A: Reader, B: Reader] RawChain<A, B> => |this, count| {
    this.first.length(count) + this.second.length(count)
});
extent!([C: Reader] Ends<C> => |this, count| this.items.length(count) / 2);

/// Each run of `N` neighbours, where `N` is not zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawWindows<R, const N: usize> {
    pub(crate) inner: R,
}

mirror!([R: Reader, const N: usize] RawWindows<R, N> { [inner] } = "iter/windows.h",
    |source| format!("Windows<{}, {}, {N}>", R::declare(source), <[R::Item; N]>::declare(source)),
    writes: R::WRITES);
extent!([R: Reader, const N: usize] RawWindows<R, N> => |this, count| this.inner.length(count).saturating_sub(N - 1));

/// A reader that passes `get` on with another index.
macro_rules! reindexed {
    ($([$($generics:tt)*] $Raw:ty => $Item:ty, |$this:ident, $index:ident| $get:expr;)+) => {$(
        impl<R: Reader, $($generics)*> Reader for $Raw {
            type Item = $Item;

            #[inline(always)]
            fn get(&$this, at: At) -> Option<$Item> {
                let $index = at.index();
                // SAFETY: each length above is the one that keeps the new index in range.
                unsafe { $get }
            }
        }
    )+};
}

reindexed! {
    [] RawWindow<R> => R::Item, |self, index| self.inner.get(At::new(self.skip + index));
    [] RawStepBy<R> => R::Item, |self, index| self.inner.get(At::new(index * self.step));
    [] RawRev<R> => R::Item, |self, index| self.inner.get(At::new(self.bound() - 1 - index));
    [B: Reader<Item = R::Item>] RawChain<R, B> => R::Item, |self, index| {
        match index.checked_sub(self.first.bound()) {
            None => self.first.get(At::new(index)),
            Some(index) => self.second.get(At::new(index)),
        }
    };
    [const N: usize] RawWindows<R, N> => [R::Item; N], |self, index| {
        Some(std::array::from_fn(|k| self.inner.item(At::new(index + k))))
    };
    [] Ends<R> => (R::Item, R::Item), |self, index| {
        let later = At::new(self.items.bound() - 1 - index);
        Some((self.items.item(later), self.items.item(At::new(index))))
    };
}

impl<T: Item, C: Reader<Item = T> + Writer<Item = T>> Writer for Ends<C> {
    type Item = (T, T);

    #[inline(always)]
    fn put(&self, at: At, (front, back): (T, T)) {
        self.items.put(at, front);
        // SAFETY: `at` lies in the first half, and no other index has this place.
        self.items.put(unsafe { At::new(self.items.bound() - 1 - at.index()) }, back);
    }
}
