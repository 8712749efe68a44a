//! Readers that touch no memory.

use super::{At, Reader, extent, mirror};
use crate::item::{Integer, Item};

/// The integers from `start` on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRange<T> {
    pub(crate) start: T,
    pub(crate) len: usize,
}

mirror!([T: Item] RawRange<T> { [] start, len } = "iter/generate.h", "Range"<T>);
extent!([T: Item] RawRange<T> => |this, _| this.len);

impl<T: Integer> Reader for RawRange<T> {
    type Item = T;

    #[inline(always)]
    fn get(&self, at: At) -> Option<T> {
        Some(T::plus(self.start, T::from_index(at.index())))
    }
}

/// One value, many times.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RawRepeat<T> {
    pub(crate) value: T,
    pub(crate) len: usize,
}

mirror!([T: Item] RawRepeat<T> { [] value, len } = "iter/generate.h", "Repeat"<T>);
extent!([T: Item] RawRepeat<T> => |this, _| this.len);

impl<T: Item> Reader for RawRepeat<T> {
    type Item = T;

    #[inline(always)]
    fn get(&self, _: At) -> Option<T> {
        Some(self.value)
    }
}
