//! Hash maps and sets that are built once, and read from any closure. They are all device Rust.
//!
//! Entries lie in the slots of an open-addressed table, so a look-up is mostly one load. A free slot
//! holds a copy of the first entry, the *filler*. A search for any other key stops at that, and a search
//! for the filler's own key finds the right value there. So no key is reserved.

use std::{
    fmt,
    hash::{BuildHasher, RandomState},
};

use crate::{
    BackendKind, Capture, Item, Result,
    buffer::DeviceVec,
    function,
    item::{SortKey, zeroed},
    iterator::{DeviceIterator, IndexedIterator},
    op,
    op::rust,
    runtime::Call,
};

/// Its alignment lets one load fetch a small key and its value.
#[derive(Clone, Copy, Item)]
#[repr(align(8))]
pub struct Entry<K, V> {
    key: K,
    value: V,
}

/// A power of two of slots for entries `E`, or none.
#[derive(Capture)]
pub struct Table<K: SortKey, E: Item> {
    slots: DeviceVec<E>,
    filler: K,
    /// Random, so that nobody can choose keys that collide.
    seed: u64,
    shift: u32,
    len: usize,
}

impl<K: SortKey, E: Item> Table<K, E> {
    /// `entries` have the distinct `keys`.
    fn new(
        keys: &DeviceVec<K>,
        entries: impl IndexedIterator<Item = E>,
        key_of: fn(E) -> K,
    ) -> Result<Self> {
        let (stream, len) = (keys.stream(), keys.len());
        // A table is sparser while it fits a GPU's first-level cache. On the host, where each collision
        // is a mispredicted branch, that pays for longer.
        let is_on_host = Call::dry_run(stream).backend() == BackendKind::Cpu;
        let sparse_bytes: usize = if is_on_host { 4 << 20 } else { 64 << 10 };
        let first = (&entries).take(1).collect()?.to_vec()?.pop();
        let sparse = (sparse_bytes / size_of::<E>().next_power_of_two()).min(16 * len);
        let count = sparse.max(2 * len).next_power_of_two() * usize::from(len > 0);
        let (seed, shift) = (RandomState::new().hash_one(len), count.max(2).leading_zeros() + 1);

        let mut slots = stream.filled(count, first.unwrap_or(zeroed()))?;
        let mut taken = stream.filled(count.div_ceil(32), 0u32)?;
        let rows = keys.iter().zip(entries).skip(1);
        rows.for_each(op!(|(key, entry): (K, E)| {
            let mut at = (rust::hash_of(key, seed) >> shift) as usize;
            while taken[at / 32].fetch_or(1 << (at % 32)) >> (at % 32) & 1 == 1 {
                at = (at + 1) & (count - 1);
            }
            slots[at] = entry;
        }))?;
        Ok(Self { slots, filler: first.map_or(zeroed(), key_of), seed, shift, len })
    }
}

#[function]
impl<K: SortKey, E: Item> TableView<'_, K, E> {
    fn find(&self, key: K, key_of: impl Fn(E) -> K) -> Option<E> {
        let mut at = (rust::hash_of(key, self.seed) >> self.shift) as usize;
        loop {
            let entry = *self.slots.get(at)?;
            if rust::ties(key_of(entry), key) {
                return Some(entry);
            }
            if rust::ties(key_of(entry), self.filler) {
                return None;
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }
}

/// A hash map on a device. A closure that captures it sees a [`DeviceMapView`]. See
/// [`collect_map`](super::Keyed::collect_map).
#[derive(Capture)]
#[doc(alias = "HashMap", alias = "static_map")]
pub struct DeviceMap<K: SortKey, V: Item> {
    table: Table<K, Entry<K, V>>,
}

impl<K: SortKey, V: Item> DeviceMap<K, V> {
    pub(super) fn of_distinct(keys: &DeviceVec<K>, values: &DeviceVec<V>) -> Result<Self> {
        let entries =
            keys.iter().zip(values.iter()).map(op!(|(key, value): (K, V)| Entry { key, value }));
        Ok(Self { table: Table::new(keys, entries, |entry| entry.key)? })
    }
}

#[function]
impl<K: SortKey, V: Item> DeviceMapView<'_, K, V> {
    /// The value of `key`.
    pub fn get(&self, key: K) -> Option<V> {
        Some(self.table.find(key, |entry: Entry<K, V>| entry.key)?.value)
    }

    /// Whether `key` has a value.
    pub fn contains_key(&self, key: K) -> bool {
        self.get(key).is_some()
    }
}

/// A hash set on a device. A closure that captures it sees a [`DeviceSetView`]. See
/// [`collect_set`](super::Keyed::collect_set).
#[derive(Capture)]
#[doc(alias = "HashSet", alias = "static_set")]
pub struct DeviceSet<K: SortKey> {
    table: Table<K, K>,
}

impl<K: SortKey> DeviceSet<K> {
    pub(super) fn of_distinct(keys: &DeviceVec<K>) -> Result<Self> {
        Ok(Self { table: Table::new(keys, keys.iter(), |key| key)? })
    }
}

#[function]
impl<K: SortKey> DeviceSetView<'_, K> {
    /// Whether it has `key`.
    #[doc(alias = "isin")]
    pub fn contains(&self, key: K) -> bool {
        self.table.find(key, |key: K| key).is_some()
    }
}

/// What maps and sets share, on the host and in their views.
macro_rules! sized {
    ($($Owner:ident $View:ident <$K:ident $(, $V:ident)?>),+) => {$(
        impl<$K: SortKey $(, $V: Item)?> $Owner<$K $(, $V)?> {
            /// The number of its keys.
            pub fn len(&self) -> usize {
                self.table.len
            }

            /// Whether it has no key.
            pub fn is_empty(&self) -> bool {
                self.table.len == 0
            }
        }

        #[function]
        impl<$K: SortKey $(, $V: Item)?> $View<'_, $K $(, $V)?> {
            /// The number of its keys.
            pub fn len(&self) -> usize {
                self.table.len
            }

            /// Whether it has no key.
            pub fn is_empty(&self) -> bool {
                self.table.len == 0
            }
        }

        impl<$K: SortKey $(, $V: Item)?> fmt::Debug for $Owner<$K $(, $V)?> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($Owner)).field("len", &self.len()).finish_non_exhaustive()
            }
        }
    )+};
}
sized!(DeviceMap DeviceMapView<K, V>, DeviceSet DeviceSetView<K>);
