//! Which bits of a key count, and in which direction.

use std::ops::Bound;

use anywarp_cpu::algorithm::KeyKind;

use crate::{
    Result,
    item::{
        SortKey,
        key::{bits_of, is_float, sole_field},
    },
    runtime::invalid,
};

/// The kind of a key that is a float, or that is or holds just an integer, of up to 64 bits.
pub(super) fn plain_number<K: SortKey>() -> Option<KeyKind> {
    let field = sole_field::<K>().filter(|field| (8..=64).contains(&field.bits))?;
    let is_integer = matches!(field.kind, KeyKind::Unsigned | KeyKind::Signed);
    (is_integer || is_float::<K>()).then_some(field.kind)
}

/// `OrderFields` in `kernels/device/sort/data.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Order {
    pub begin: u32,
    pub width: u32,
    pub descending: u32,
    flip: u64,
    negative_flip: u64,
    offset: u64,
}

impl Order {
    pub fn whole<K: SortKey>(descending: bool) -> Self {
        let mut order = Self::of_bits(bits_of::<K>(), descending);
        let Some(kind) = plain_number::<K>() else { return order };
        let sign = 1 << (order.width - 1);
        if !matches!(kind, KeyKind::Unsigned) {
            order.flip ^= sign;
        }
        if let KeyKind::Float { mantissa_bits } = kind {
            let negative_nans = (1u64 << mantissa_bits) - 1;
            order.negative_flip = sign - 1;
            order.offset = if descending { negative_nans } else { negative_nans.wrapping_neg() };
        }
        order
    }

    /// The order of unsigned codes of `width` bits.
    pub fn of_bits(width: u32, descending: bool) -> Self {
        let flip = if descending { u64::MAX >> 64u32.saturating_sub(width) } else { 0 };
        Self { begin: 0, width, descending: descending.into(), flip, negative_flip: 0, offset: 0 }
    }

    /// The code of the plain number `K` whose bits are `raw`, as `AnyNumber` in the header gives it.
    #[inline(always)]
    pub fn code<K>(self, raw: u64) -> u64 {
        let spare = u64::BITS.saturating_sub(8 * size_of::<K>() as u32) % u64::BITS;
        let negative = ((raw << spare) as i64 >> (u64::BITS - 1)) as u64;
        (raw ^ negative & self.negative_flip ^ self.flip).wrapping_add(self.offset) << spare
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
