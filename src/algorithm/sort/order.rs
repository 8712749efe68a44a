//! Which bits of a key count, and in which direction.

use std::ops::Bound;

use crate::{
    Result,
    item::{SortKey, key::bits_of},
    runtime::invalid,
};

/// `WholeKey` and `SomeBits` in `kernels/device/sort/data.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Order {
    pub begin: u32,
    pub width: u32,
    pub descending: u32,
}

impl Order {
    pub fn whole<K: SortKey>(descending: bool) -> Self {
        Self { begin: 0, width: bits_of::<K>(), descending: descending.into() }
    }

    /// Whether it leaves out some bits of `K`.
    pub fn is_narrowed<K: SortKey>(self) -> bool {
        self.width < bits_of::<K>()
    }

    /// The same direction, over some of a whole key's bits.
    pub fn narrowed(self, bits: (Bound<u32>, Bound<u32>)) -> Result<Self> {
        let begin = match bits.0 {
            Bound::Included(bit) => bit,
            Bound::Excluded(bit) => bit.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bits.1 {
            Bound::Included(bit) => bit.saturating_add(1),
            Bound::Excluded(bit) => bit,
            Bound::Unbounded => self.width,
        };
        if begin > end || end > self.width {
            let message = format!("bits {begin}..{end} are not a range within 0..{}", self.width);
            return Err(invalid(message + ", the bits of this key"));
        }
        // An empty range may start at the key's width, which is too far to shift by.
        Ok(Self { begin: if begin < end { begin } else { 0 }, width: end - begin, ..self })
    }
}
