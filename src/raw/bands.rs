//! Sums each column of a matrix in bands of rows: see `kernels/iter/bands.h`.
#![allow(unsafe_code)] // A band's items go unchecked, so that the loop over its columns vectorises.

use super::{At, Extent, Open, RawOp, Reader, WholeRows, extent, mirror};

/// The rows in a band of `T`s: `most`, a power of two up to 16, unless they would overrun a thread's
/// registers.
pub const fn band_height<T>(most: usize) -> usize {
    if size_of::<T>() <= 32 { most } else { 2 }
}

/// A row for each band of up to `MOST` rows, with the pairwise sum of each column in it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawBands<R, F, const MOST: usize> {
    rows: WholeRows<R>,
    op: F,
    /// Once it is open, the number of `rows`.
    height: usize,
    /// Once it is open, the index of the last row's first item.
    last_row: usize,
    sought: Band,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Band {
    is_found: bool,
    number: usize,
    /// The index after its last sum.
    end: usize,
}

mirror!([R: Reader, F: Open, const MOST: usize] RawBands<R, F, MOST>
{ [rows, op] height, last_row as host_only } = "iter/bands.h",
|source| format!("Bands<{}, {}, {}>", WholeRows::<R>::declare(source), F::declare(source), Self::ROWS),
writes: R::WRITES || F::WRITES,
open: |this, _| {
    this.height = this.rows.bound() / this.rows.width;
    this.last_row = this.height.saturating_sub(1) * this.rows.width;
});
extent!([R: Reader, F: Open, const MOST: usize] RawBands<R, F, MOST> => |this, count| {
    (this.rows.inner.length(count) / this.rows.width).div_ceil(Self::ROWS) * this.rows.width
}, seek: |this, at| {
    let (Band { is_found, number, end }, width) = (this.sought, this.rows.width);
    let number = if is_found && at.index() == end { number + 1 } else { at.index() / width };
    this.sought = Band { is_found: true, number, end: (number + 1) * width };
    this.sought.end
});

impl<R: Reader, F, const MOST: usize> RawBands<R, F, MOST> {
    const ROWS: usize = band_height::<R::Item>(MOST);

    pub(crate) fn new(rows: WholeRows<R>, op: F) -> Self {
        Self { rows, op, height: 0, last_row: 0, sought: Band::default() }
    }
}

impl<R, F, const MOST: usize> Reader for RawBands<R, F, MOST>
where
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        let width = self.rows.width;
        let band = if self.sought.is_found { self.sought.number } else { at.index() / width };
        let top = band * Self::ROWS;
        let (column, count) = (at.index() - band * width, Self::ROWS.min(self.height - top));
        // Vector code makes masked loads for the rows that are missing, which are a hundred times
        // slower unless their memory exists.
        // SAFETY: the row and the column are in the matrix.
        let place = |k| unsafe { At::new(self.last_row.min((top + k) * width) + column) };
        // A constant count leaves no branches, and a low one few.
        Some(match count {
            _ if count == Self::ROWS => self.sixteen(0, Self::ROWS, place),
            _ if count <= 4 => self.four(0, count, place),
            _ => self.sixteen(0, count, place),
        })
    }
}

/// Pairwise sums of the items from `k` on, out of `count`.
macro_rules! sums {
    ($($name:ident = 2 * $half:ident($size:literal)),+) => {$(
        #[inline(always)]
        fn $name(&self, k: usize, count: usize, place: impl Fn(usize) -> At + Copy) -> R::Item {
            let upper = self.$half(k, count, place);
            if k + $size >= count {
                return upper;
            }
            self.op.call(place(k).host(), (upper, self.$half(k + $size, count, place)))
        }
    )+};
}

impl<R, F, const MOST: usize> RawBands<R, F, MOST>
where
    R: Reader,
    F: RawOp<(R::Item, R::Item), Output = R::Item>,
{
    #[inline(always)]
    fn one(&self, k: usize, _: usize, place: impl Fn(usize) -> At) -> R::Item {
        self.rows.item(place(k))
    }

    sums!(two = 2 * one(1), four = 2 * two(2), eight = 2 * four(4), sixteen = 2 * eight(8));
}
