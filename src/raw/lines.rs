//! Equal stretches of another's items: see `kernels/iter/lines.h`.
#![allow(unsafe_code)] // A line is checked once, and its items then go without.

use super::{At, Extent, Reader, Writer, extent, mirror};
use crate::{
    item::zeroed,
    runtime::{Cause, Fault},
};

/// What is written to a line that starts here is dropped.
pub const NOWHERE: usize = usize::MAX;

/// For each of `starts`, a line of `count` items from there on: neighbours if `STEP` is one, and the
/// same item if it is zero. Lines that are written do not overlap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawLines<R, S, const STEP: usize> {
    inner: R,
    starts: S,
    count: usize,
    /// Once it is open, the least start whose line passes the end.
    limit: usize,
    outside: Fault,
    sought: Line,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Line {
    is_found: bool,
    number: usize,
    /// The index of its first item among those of all lines, and in `inner`.
    first: usize,
    start: usize,
}

mirror!([R: Extent, S: Reader, const STEP: usize] RawLines<R, S, STEP>
    { [inner, starts] count, limit, outside, sought as host_only } = "iter/lines.h",
    |source| format!("Lines<{}, {}, {STEP}>", R::declare(source), S::declare(source)),
    writes: R::WRITES || S::WRITES,
    open: |this, _| this.limit = this.inner.bound().saturating_sub(this.count.saturating_sub(1) * STEP));
extent!([R: Extent, S: Reader<Item = usize>, const STEP: usize] RawLines<R, S, STEP>
=> |this, count| this.starts.length(count) * this.count, seek: |this, at| {
    let Line { number, first, .. } = this.sought;
    let is_next = at.index() == first + this.count;
    this.sought = this.line(at, if is_next { number + 1 } else { at.index() / this.count });
    this.sought.first + this.count
});

impl<R: Extent, S: Reader<Item = usize>, const STEP: usize> RawLines<R, S, STEP> {
    pub(crate) fn new(inner: R, starts: S, count: usize, outside: Fault) -> Self {
        Self { inner, starts, count, limit: 0, outside, sought: Line::default() }
    }

    /// The line of `at`, given its `number`.
    #[inline(always)]
    fn line(&self, _: At, number: usize) -> Line {
        // SAFETY: there is a start for each line.
        let start = self.starts.item(unsafe { At::new(number) });
        Line { is_found: true, number, first: number * self.count, start }
    }

    /// Where the item is in `inner`, or else where its line starts.
    #[inline(always)]
    fn place(&self, at: At) -> Result<At, usize> {
        let Line { first, start, .. } =
            if self.sought.is_found { self.sought } else { self.line(at, at.index() / self.count) };
        if start >= self.limit {
            return Err(start);
        }
        // SAFETY: `at` is in this line, all of which lies before the end.
        Ok(unsafe { At::new(start + (at.index() - first) * STEP) })
    }
}

impl<R: Reader, S: Reader<Item = usize>, const STEP: usize> Reader for RawLines<R, S, STEP> {
    type Item = R::Item;

    #[inline(always)]
    fn get(&self, at: At) -> Option<R::Item> {
        match self.place(at) {
            Ok(place) => self.inner.get(place),
            Err(start) => {
                at.host().raise(self.outside, Cause::bad_index(start, self.limit));
                Some(zeroed())
            }
        }
    }
}

impl<W: Writer, S: Reader<Item = usize>> Writer for RawLines<W, S, 1> {
    type Item = W::Item;

    #[inline(always)]
    fn put(&self, at: At, item: W::Item) {
        match self.place(at) {
            Ok(place) => self.inner.put(place, item),
            Err(NOWHERE) => {}
            Err(start) => at.host().raise(self.outside, Cause::bad_index(start, self.limit)),
        }
    }
}
