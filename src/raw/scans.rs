//! What turns a scan round, and what keeps its last result.

use std::marker::PhantomData;

use super::{At, Extent, Grouping, Host, Length, Open, RawOp, RawSlice, Writer, extent, mirror};
use crate::item::Item;

/// An operator on `T`s, with its operands exchanged.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawFlipped<F, T>(pub(crate) F, pub(crate) PhantomData<T>);

mirror!([F: Open, T: Item] RawFlipped<F, T> { [0 as op] } = "iter/scans.h", "Flipped"<F, T>);

impl<T: Item, F: RawOp<(T, T), Output = T>> RawOp<(T, T)> for RawFlipped<F, T> {
    type Output = T;
    const GROUPING: Grouping = F::GROUPING;

    #[inline(always)]
    fn neutral() -> Option<T> {
        F::neutral()
    }

    #[inline(always)]
    fn call(&self, host: Host, (a, b): (T, T)) -> T {
        self.0.call(host, (b, a))
    }
}

/// Writes the first `len` places of `inner`, from last to first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Backwards<W> {
    pub(crate) inner: W,
    pub(crate) len: Length,
}

mirror!([W: Writer] Backwards<W> { [inner, len] } = "iter/scans.h", "Backwards"<W>);
extent!([W: Writer] Backwards<W> => |this, count| this.inner.length(count).min(this.len.length(count)));

impl<W: Writer> Writer for Backwards<W> {
    type Item = W::Item;

    #[inline(always)]
    fn put(&self, at: At, item: W::Item) {
        at.host().put(&self.inner, self.bound() - 1 - at.index(), item);
    }
}

/// Writes to `inner`, and the last of `len` items to `last` too.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct KeepLast<W: Writer> {
    pub(crate) inner: W,
    pub(crate) len: Length,
    pub(crate) last: RawSlice<W::Item>,
}

mirror!([W: Writer] KeepLast<W> { [inner, len] last } = "iter/scans.h", "KeepLast"<W>);
extent!([W: Writer] KeepLast<W> = inner);

impl<W: Writer> Writer for KeepLast<W> {
    type Item = W::Item;

    #[inline(always)]
    fn put(&self, at: At, item: W::Item) {
        self.inner.put(at, item);
        if at.index() + 1 == self.len.bound {
            at.host().put(&self.last, 0, item);
        }
    }
}
