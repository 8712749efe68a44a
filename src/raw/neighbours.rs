//! Readers that look at two items at once.

use super::{At, Open, RawOp, RawSlice, Reader, extent, mirror};

/// A reader that may be asked for an item twice: `direct`, or if that has effects, a copy of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Settled<R: Reader> {
    pub(crate) direct: R,
    pub(crate) stored: RawSlice<R::Item>,
}

mirror!([R: Reader] Settled<R> { [direct] stored } = "iter/neighbours.h",
    |source| format!("Settled<{}, {}>", R::declare(source), R::WRITES), writes: false);
extent!([R: Reader] Settled<R> = direct);

impl<R: Reader> Reader for Settled<R> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        if R::WRITES { at.host().get(&self.stored, at.index()) } else { self.direct.get(at) }
    }
}

/// The first item of each run: those that are not the same, by `op`, as the one before.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Firsts<R, F> {
    pub(crate) inner: R,
    pub(crate) op: F,
}

mirror!([R: Reader, F: Open] Firsts<R, F> { [inner, op as same] } = "iter/neighbours.h", "Firsts"<R, F>);
extent!([R: Reader, F: Open] Firsts<R, F> = inner);

impl<R: Reader, F: RawOp<(R::Item, R::Item), Output = bool>> Reader for Firsts<R, F> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        let item = self.inner.item(at);
        match at.previous() {
            Some(before) if self.op.call(at.host(), (self.inner.item(before), item)) => None,
            _ => Some(item),
        }
    }
}

/// The first item, and then `op` of each item and the one before.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Adjacent<R, F> {
    pub(crate) inner: R,
    pub(crate) op: F,
}

mirror!([R: Reader, F: Open] Adjacent<R, F> { [inner, op] } = "iter/neighbours.h", "Adjacent"<R, F>);
extent!([R: Reader, F: Open] Adjacent<R, F> = inner);

impl<R: Reader, F: RawOp<(R::Item, R::Item), Output = R::Item>> Reader for Adjacent<R, F> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        let item = self.inner.item(at);
        let Some(before) = at.previous() else { return Some(item) };
        Some(self.op.call(at.host(), (item, self.inner.item(before))))
    }
}
