//! Readers that touch no memory.

use super::{Extent, Reader, twin};
use crate::{Item, iter::Integer};

/// The integers from `start` on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRange<T> {
    pub(crate) start: T,
    pub(crate) len: usize,
}

/// One value, many times.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRepeat<T> {
    pub(crate) value: T,
    pub(crate) len: usize,
}

twin!([T: Item] RawRange<T> = "iter/generate.h", "Range"<T>);
twin!([T: Item] RawRepeat<T> = "iter/generate.h", "Repeat"<T>);

macro_rules! fixed_extent {
    ($($Raw:ident),+) => {$(
        impl<T: Item> Extent for $Raw<T> {
            fn bound(&self) -> usize {
                self.len
            }

            fn is_exact(&self) -> bool {
                true
            }

            unsafe fn open(&mut self) -> usize {
                self.len
            }
        }
    )+};
}
fixed_extent!(RawRange, RawRepeat);

impl<T: Integer> Reader for RawRange<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn get(&self, index: usize) -> Option<T> {
        Some(T::plus(self.start, T::from_index(index)))
    }
}

impl<T: Item> Reader for RawRepeat<T> {
    type Item = T;

    #[inline(always)]
    unsafe fn get(&self, _: usize) -> Option<T> {
        Some(self.value)
    }
}
