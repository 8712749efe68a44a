//! Memory that is a slice, or slices side by side.

use std::mem::offset_of;

use anywarp_core::Address;
use smallvec::SmallVec;

use super::{RawSlice, RawZip, Reader};
use crate::{
    codegen::Source,
    item::{Item, Param, for_each_tuple},
};

/// One slice of a [`RawColumns`].
#[derive(Clone, Copy)]
pub struct Column {
    pub(crate) address: Address,
    /// The size of its items, and where each lies in a row.
    pub(crate) bytes: usize,
    pub(crate) offset: usize,
}

pub(crate) type ColumnList = SmallVec<[Column; 4]>;

/// One slice, or a zip of them: memory whose columns can be listed, and pointed elsewhere.
pub trait RawColumns: Reader {
    const IS_SLICE: bool = false;

    /// Visits the fields of each [`Column`], as if a row lay at `offset`.
    fn for_each_column(&mut self, offset: usize, visit: &mut dyn FnMut(&mut Address, usize, usize));

    /// Its C++ type, for a kernel that only moves the items. Slices of items of one size and
    /// alignment get the same, and so share that kernel.
    fn declare_opaque(source: &mut Source) -> String {
        Self::declare(source)
    }

    fn columns(mut self) -> ColumnList {
        let mut all = ColumnList::new();
        self.for_each_column(0, &mut |&mut address, bytes, offset| {
            all.push(Column { address, bytes, offset });
        });
        all
    }
}

impl<T: Item> RawColumns for RawSlice<T> {
    const IS_SLICE: bool = true;

    fn for_each_column(
        &mut self,
        offset: usize,
        visit: &mut dyn FnMut(&mut Address, usize, usize),
    ) {
        visit(&mut self.address, size_of::<T>(), offset);
    }

    fn declare_opaque(source: &mut Source) -> String {
        source.include("iter/slice.h");
        let (word, count) = (format!("u{}", 8 * align_of::<T>()), size_of::<T>() / align_of::<T>());
        match count {
            _ if count == 0 || align_of::<T>() > size_of::<u64>() => Self::declare(source),
            1 => format!("Slice<{word}>"),
            _ => format!("Slice<Array<{word}, {count}>>"),
        }
    }
}

macro_rules! zip {
    ($($C:ident $i:tt),+) => {
        impl<$($C: RawColumns),+> RawColumns for RawZip<($($C,)+), ($(<$C as Reader>::Item,)+)> {
            fn for_each_column(&mut self, offset: usize, visit: &mut dyn FnMut(&mut Address, usize, usize)) {
                $(self.columns.$i.for_each_column(offset + offset_of!(<Self as Reader>::Item, $i), visit);)+
            }
        }
    };
}
for_each_tuple!(zip);
