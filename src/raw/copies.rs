//! The copies that some counts ask for: see `kernels/iter/copies.h`.

use anywarp_cpu::algorithm::partition_point;

use super::{At, Extent, Host, Length, RawSlice, Reader, extent, mirror};

/// The copies from one mark to the next. The host mostly walks from count to count, and so needs few.
pub const GPU_SPACING: usize = 32;
pub const HOST_SPACING: usize = 512;

/// For each of `len` copies, the index of its count and its rank. `ends` has the counts' running
/// totals, and `marks` that index for every so many copies, up to one past the last.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawCopies {
    len: Length,
    ends: RawSlice<usize>,
    marks: RawSlice<usize>,
    sought: Owner,
}

/// A count, whose copies are `begin..end`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Owner {
    is_found: bool,
    index: usize,
    begin: usize,
    end: usize,
}

mirror!([] RawCopies { [len, ends] marks, sought as host_only } = "iter/copies.h",
    |source| format!("Copies<{}, {GPU_SPACING}>", <(usize, usize)>::declare(source)), writes: false);
extent!([] RawCopies => |this, count| this.len.length(count), seek: |this, at| {
    const TRIES: usize = 8;
    let (host, copy, mut owner) = (at.host(), at.index(), this.sought);
    for _ in 0..if owner.is_found { TRIES } else { 0 } {
        if owner.end > copy {
            break;
        }
        owner = this.owner(host, owner.index + 1, owner.end);
    }
    this.sought = if (owner.begin..owner.end).contains(&copy) { owner } else { this.owner_of(at) };
    this.sought.end.max(copy + 1)
});

impl RawCopies {
    pub(crate) fn new(len: Length, ends: RawSlice<usize>, marks: RawSlice<usize>) -> Self {
        Self { len, ends, marks, sought: Owner::default() }
    }

    #[inline(always)]
    fn owner(&self, host: Host, index: usize, begin: usize) -> Owner {
        let end = host.within(&self.ends, index).map_or(usize::MAX, |at| self.ends.item(at));
        Owner { is_found: true, index, begin, end }
    }

    #[inline(always)]
    fn owner_of(&self, at: At) -> Owner {
        let (host, copy) = (at.host(), at.index());
        let (mark, end) = (|i| host.item(&self.marks, i), |i| host.item(&self.ends, i));
        let high = mark(copy / HOST_SPACING + 1).min(self.ends.bound());
        let index = partition_point(mark(copy / HOST_SPACING).min(high)..high, |i| end(i) <= copy);
        self.owner(host, index, index.checked_sub(1).map_or(0, end))
    }
}

impl Reader for RawCopies {
    type Item = (usize, usize);

    #[inline(always)]
    fn get(&self, at: At) -> Option<(usize, usize)> {
        let owner = if self.sought.is_found { self.sought } else { self.owner_of(at) };
        Some((owner.index, at.index().wrapping_sub(owner.begin)))
    }
}
