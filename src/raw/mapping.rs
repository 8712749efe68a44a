//! A writer that changes items on their way to another.

use std::marker::PhantomData;

use super::{At, Open, RawOp, Writer, extent, mirror};
use crate::item::Item;

/// Gives `inner` what `op` makes of each `T`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawMapping<W, F, T> {
    pub(crate) inner: W,
    pub(crate) op: F,
    pub(crate) items: PhantomData<T>,
}

mirror!([W: Writer, F: Open, T: Item] RawMapping<W, F, T> { [inner, op] } = "iter/mapping.h", "Mapping"<W, F, T>);
extent!([W: Writer, F: Open, T: Item] RawMapping<W, F, T> = inner, seek: |this, at| this.inner.seek(at));

impl<W: Writer, F: RawOp<(T,), Output = W::Item>, T: Item> Writer for RawMapping<W, F, T> {
    type Item = T;

    #[inline(always)]
    fn put(&self, at: At, item: T) {
        self.inner.put(at, self.op.call(at.host(), (item,)));
    }
}
