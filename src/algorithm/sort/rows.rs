//! What a sort moves: columns of keys, and perhaps of values.

use crate::{
    raw::{RawColumns, RawZip, Reader},
    runtime::Fault,
};

/// A zip of keys alone, or of keys and values.
pub(crate) trait Rows: RawColumns {
    type Keys: RawColumns;
    /// Without values, these are the keys again, and are not used.
    type Values: RawColumns;
    const HAS_VALUES: bool;

    fn keys(&self) -> Self::Keys;

    fn values(&self) -> Self::Values;

    /// Raised if the two differ in length.
    fn unequal(&self) -> Fault;
}

pub(crate) type Key<R> = <<R as Rows>::Keys as Reader>::Item;

impl<K: RawColumns> Rows for RawZip<(K,), (K::Item,)> {
    type Keys = K;
    type Values = K;
    const HAS_VALUES: bool = false;

    fn keys(&self) -> K {
        self.columns.0
    }

    fn values(&self) -> K {
        self.columns.0
    }

    fn unequal(&self) -> Fault {
        self.unequal
    }
}

impl<K: RawColumns, V: RawColumns> Rows for RawZip<(K, V), (K::Item, V::Item)> {
    type Keys = K;
    type Values = V;
    const HAS_VALUES: bool = true;

    fn keys(&self) -> K {
        self.columns.0
    }

    fn values(&self) -> V {
        self.columns.1
    }

    fn unequal(&self) -> Fault {
        self.unequal
    }
}
