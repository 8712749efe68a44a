//! Readers and writers that take another's items as the rows of a matrix: see `kernels/iter/matrix.h`.

use super::{At, Extent, Reader, Writer, extent, mirror};
use crate::runtime::{Fault, FaultKind};

/// Items that make rows of `width`, which is not zero. If they do not, that is a fault.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WholeRows<R> {
    pub(crate) inner: R,
    pub(crate) width: usize,
    pub(crate) ragged: Fault,
}

mirror!([R: Extent] WholeRows<R> { [inner] width, ragged } = "iter/matrix.h", "WholeRows"<R>,
open: |this, host| {
    if !this.inner.bound().is_multiple_of(this.width) {
        host.raise(this.ragged, FaultKind::RaggedRows);
    }
});
extent!([R: Extent] WholeRows<R> => |this, count| this.inner.length(count) / this.width * this.width);

impl<R: Reader> Reader for WholeRows<R> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        self.inner.get(at)
    }
}

impl<W: Writer> Writer for WholeRows<W> {
    type Item = W::Item;

    #[inline(always)]
    fn put(&self, at: At, item: W::Item) {
        self.inner.put(at, item);
    }
}

/// The items of `rows`, column after column. Opening works out their `height`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawTransposed<R> {
    pub(crate) rows: WholeRows<R>,
    pub(crate) height: usize,
}

mirror!([R: Reader] RawTransposed<R> { [rows] height } = "iter/matrix.h", "Transposed"<WholeRows<R>>,
    open: |this, _| this.height = this.rows.bound() / this.rows.width);
extent!([R: Reader] RawTransposed<R> => |this, count| this.rows.length(count));

impl<R: Reader> Reader for RawTransposed<R> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        let (column, row) = (at.index() / self.height, at.index() % self.height);
        at.host().get(&self.rows.inner, row * self.rows.width + column)
    }
}
