//! The integers that count and that index.

use crate::Number;

/// An integer that a range can be made of.
pub trait Integer: Number + Ord {
    /// `index as Self`.
    #[doc(hidden)]
    fn from_index(index: usize) -> Self;

    /// How far `end`, which is not below it, lies above it.
    #[doc(hidden)]
    fn steps_to(self, end: Self) -> u128;
}

/// An integer of up to 64 bits, as an index or an offset. A negative one is out of range.
pub trait Index: Integer {
    /// `self as usize`.
    #[doc(hidden)]
    fn to_index(self) -> usize;
}

macro_rules! integers {
    (indices: $($Index:ty),+; others: $($Other:ty),+) => {
        integers!($($Index,)+ $($Other),+);
        $(impl Index for $Index {
            #[inline(always)]
            fn to_index(self) -> usize {
                self as usize
            }
        })+
    };
    ($($T:ty),+) => {$(
        impl Integer for $T {
            #[inline(always)]
            fn from_index(index: usize) -> Self {
                index as Self
            }

            fn steps_to(self, end: Self) -> u128 {
                end.abs_diff(self) as u128
            }
        }
    )+};
}
integers!(indices: u8, u16, u32, u64, usize, i8, i16, i32, i64, isize; others: u128, i128);
