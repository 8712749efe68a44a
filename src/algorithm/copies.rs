//! The copies that some counts ask for: see `kernels/iter/copies.h`.

use super::{merge::SortedIterator, rearrange::indices};
use crate::{
    BackendKind, Result,
    item::Index,
    iterator::{AsCounts, AtMost, DeviceIterator, Indexed, IndexedIterator, ItemCount, Stored},
    op,
    raw::{GPU_SPACING, HOST_SPACING, RawCopies},
    runtime::{Call, Stream},
};

/// For each copy, the index of its count and its rank.
pub(super) struct Copies {
    len: ItemCount,
    ends: Stored<usize>,
    marks: Stored<usize>,
}

impl Copies {
    /// With a count for each of `items`. Unless it has a `capacity`, it waits for their total.
    pub fn of(
        items: &impl IndexedIterator,
        counts: impl IndexedIterator<Item: Index>,
        capacity: Option<usize>,
    ) -> Result<Self> {
        let counts = indices(items)?.zip(AsCounts { inner: counts });
        let ends = running_totals(counts.map(op!(|pair: (usize, usize)| pair.1)))?;
        let limit = capacity.unwrap_or(isize::MAX as usize);
        let total = AtMost { inner: (&ends).rev().take(1), limit }.sum();
        let len = match capacity {
            Some(bound) => ItemCount { bound, count: Some(total) },
            None => ItemCount { bound: total.wait()?, count: None },
        };
        Self::among(ends, len)
    }

    /// The first `len` copies, given the running totals.
    pub fn among(ends: Stored<usize>, len: ItemCount) -> Result<Self> {
        let is_on_host = Call::dry_run(ends.stream()).backend() == BackendKind::Cpu;
        let spacing = if is_on_host { HOST_SPACING } else { GPU_SPACING };
        let marked = ends.stream().range(0..len.bound / spacing + 2);
        let marks = (&ends).upper_bound(marked.map(op!(|mark: usize| mark * spacing)));
        Ok(Self { len, marks: Stored::of(&marks)?, ends })
    }
}

impl DeviceIterator for Copies {
    type Item = (usize, usize);
    type Kind = Indexed;
    type Raw = RawCopies;

    fn stream(&self) -> &Stream {
        self.ends.stream()
    }

    fn bind(&self, call: &mut Call) -> Result<RawCopies> {
        Ok(RawCopies::new(self.len.bind(call)?, self.ends.bind(call)?, self.marks.bind(call)?))
    }
}

/// They saturate, so that a total which would wrap is too large.
pub(super) fn running_totals(counts: impl IndexedIterator<Item = usize>) -> Result<Stored<usize>> {
    let mut ends = ItemCount::of(&counts)?.room(counts.stream())?;
    counts.inclusive_scan(op!(|a: usize, b: usize| a.saturating_add(b))).write_to(&mut ends)?;
    Ok(ends)
}
