//! What a sort moves: columns of keys, and perhaps of values.

use anywarp_core::Address;

use crate::{
    codegen::Source,
    item::{Item, for_each_tuple},
    raw::{RawSlice, RawZip, Reader},
};

/// One slice, or a zip of them: memory whose columns can be listed, and pointed elsewhere.
pub trait RawColumns: Reader {
    /// Visits each column's address and the size of its items.
    fn for_each_column(&mut self, visit: &mut dyn FnMut(&mut Address, usize));
}

impl<T: Item> RawColumns for RawSlice<T> {
    fn for_each_column(&mut self, visit: &mut dyn FnMut(&mut Address, usize)) {
        visit(&mut self.address, size_of::<T>());
    }
}

macro_rules! zip {
    ($($C:ident $i:tt),+) => {
        impl<$($C: RawColumns),+> RawColumns for RawZip<($($C,)+), ($(<$C as Reader>::Item,)+)> {
            fn for_each_column(&mut self, visit: &mut dyn FnMut(&mut Address, usize)) {
                $(self.columns.$i.for_each_column(visit);)+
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

/// Each column's address and the size of its items.
pub(super) fn list(mut columns: impl RawColumns) -> smallvec::SmallVec<[(Address, usize); 4]> {
    let mut listed = smallvec::SmallVec::new();
    columns.for_each_column(&mut |address, bytes| listed.push((*address, bytes)));
    listed
}
