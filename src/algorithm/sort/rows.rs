//! What a sort moves: columns of keys, and perhaps of values.

use std::mem::offset_of;

use anywarp_core::Address;
use smallvec::SmallVec;

use crate::{
    codegen::Source,
    item::{Item, for_each_tuple},
    raw::{RawSlice, RawZip, Reader},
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
    /// Visits the fields of each [`Column`], as if a row lay at `offset`.
    fn for_each_column(&mut self, offset: usize, visit: &mut dyn FnMut(&mut Address, usize, usize));

    fn columns(mut self) -> ColumnList {
        let mut all = ColumnList::new();
        self.for_each_column(0, &mut |&mut address, bytes, offset| {
            all.push(Column { address, bytes, offset });
        });
        all
    }
}

impl<T: Item> RawColumns for RawSlice<T> {
    fn for_each_column(
        &mut self,
        offset: usize,
        visit: &mut dyn FnMut(&mut Address, usize, usize),
    ) {
        visit(&mut self.address, size_of::<T>(), offset);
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

/// A zip of keys alone, or of keys and values.
pub(crate) trait Rows: RawColumns {
    type Keys: RawColumns;
    const HAS_VALUES: bool;

    fn keys(&self) -> Self::Keys;

    /// The C++ types of its one or two parts.
    fn declare_parts(source: &mut Source) -> String;
}

pub(crate) type Key<R> = <<R as Rows>::Keys as Reader>::Item;

impl<K: RawColumns> Rows for RawZip<(K,), (K::Item,)> {
    type Keys = K;
    const HAS_VALUES: bool = false;

    fn declare_parts(source: &mut Source) -> String {
        K::declare(source)
    }

    fn keys(&self) -> K {
        self.columns.0
    }
}

impl<K: RawColumns, V: RawColumns> Rows for RawZip<(K, V), (K::Item, V::Item)> {
    type Keys = K;
    const HAS_VALUES: bool = true;

    fn declare_parts(source: &mut Source) -> String {
        [K::declare(source), V::declare(source)].join(", ")
    }

    fn keys(&self) -> K {
        self.columns.0
    }
}
