//! Readers that touch no memory.

use super::{Reader, fixed_extent, twin};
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

fixed_extent!([T: Item] RawRange<T>);
fixed_extent!([T: Item] RawRepeat<T>);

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
