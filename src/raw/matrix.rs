//! Readers that take another's items as the rows of a matrix: see `kernels/iter/matrix.h`.

use super::{At, Extent, Length, Open, RawOp, RawSlice, Reader, extent, mirror};
use crate::{
    item::zeroed,
    runtime::{Fault, FaultKind},
};

/// A reader whose items make rows of `width`, which is not zero. If they do not, that is a fault.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct WholeRows<R> {
    pub(crate) inner: R,
    pub(crate) width: usize,
    pub(crate) ragged: Fault,
}

mirror!([R: Reader] WholeRows<R> { [inner] width, ragged } = "iter/matrix.h", "WholeRows"<R>,
open: |this, host| {
    if !this.inner.bound().is_multiple_of(this.width) {
        host.raise(this.ragged, FaultKind::RaggedRows);
    }
});
extent!([R: Reader] WholeRows<R> => |this, count| this.inner.length(count) / this.width * this.width);

impl<R: Reader> Reader for WholeRows<R> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        self.inner.get(at)
    }
}

/// For each of `starts`, a line of `count` items that lie `step` apart from there on. Opening
/// works out `limit`, the least start whose line passes the end.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawLines<R, S> {
    pub(crate) inner: R,
    pub(crate) starts: S,
    pub(crate) count: Length,
    pub(crate) step: usize,
    pub(crate) limit: usize,
    pub(crate) outside: Fault,
}

mirror!([R: Reader, S: Reader] RawLines<R, S> { [inner, starts, count] step, limit, outside }
= "iter/matrix.h", "Lines"<R, S>, open: |this, _| {
    this.limit = this.inner.bound().saturating_sub(this.count.bound.saturating_sub(1) * this.step);
});
extent!([R: Reader, S: Reader] RawLines<R, S> => |this, count| {
    this.starts.length(count) * this.count.length(count)
});

impl<R: Reader, S: Reader<Item = usize>> Reader for RawLines<R, S> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        let (host, count) = (at.host(), self.count.bound);
        let start = host.item(&self.starts, at.index() / count);
        if start >= self.limit {
            host.raise(self.outside, FaultKind::IndexOutOfRange);
            return Some(zeroed());
        }
        host.get(&self.inner, start + at.index() % count * self.step)
    }
}

/// Each column's items, combined pairwise in bands of `HEIGHT` rows: a row of totals for each band.
/// If it is `RUNNING` it has every row instead, combined with those above it in its band, after the
/// row of `above` that stands for all the earlier bands.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawBands<R: Reader, F, const HEIGHT: usize, const RUNNING: bool> {
    pub(crate) rows: WholeRows<R>,
    pub(crate) op: F,
    pub(crate) above: RawSlice<R::Item>,
    pub(crate) row_count: usize,
}

mirror!([R: Reader, F: Open, const HEIGHT: usize, const RUNNING: bool] RawBands<R, F, HEIGHT, RUNNING>
    { [rows, op, above] row_count } = "iter/matrix.h",
    |source| format!("Bands<{}, {}, {HEIGHT}, {RUNNING}>", WholeRows::<R>::declare(source), F::declare(source)),
    writes: R::WRITES || F::WRITES,
    open: |this, _| this.row_count = this.rows.bound() / this.rows.width);
extent!([R: Reader, F: Open, const HEIGHT: usize, const RUNNING: bool] RawBands<R, F, HEIGHT, RUNNING> => |this, count| {
    let (len, width) = (this.rows.length(count), this.rows.width);
    if RUNNING { len } else { (len / width).div_ceil(HEIGHT) * width }
});

impl<R, F, const HEIGHT: usize, const RUNNING: bool> Reader for RawBands<R, F, HEIGHT, RUNNING>
where
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    type Item = R::Item;

    #[inline]
    fn get(&self, at: At) -> Option<R::Item> {
        let (host, width) = (at.host(), self.rows.width);
        let (row, column) = (at.index() / width, at.index() % width);
        let band = if RUNNING { row / HEIGHT } else { row };
        let top = band * HEIGHT;
        let count = if RUNNING { row - top + 1 } else { HEIGHT.min(self.row_count - top) };
        let mut items = [zeroed(); HEIGHT];
        for (k, item) in items[..count].iter_mut().enumerate() {
            *item = host.item(&self.rows.inner, (top + k) * width + column);
        }
        for span in (0..HEIGHT.ilog2()).map(|level| 1 << level) {
            for k in (span..count).step_by(2 * span) {
                items[k - span] = self.op.call(host, (items[k - span], items[k]));
            }
        }
        if RUNNING && band > 0 {
            let above = host.item(&self.above, (band - 1) * width + column);
            return Some(self.op.call(host, (above, items[0])));
        }
        Some(items[0])
    }
}
