//! A hash map that is built on a device, and read from any closure.

use std::marker::PhantomData;

pub use anywarp;
use anywarp::{Result, Shared, on_device::Equatable, prelude::*};

/// A way to hash keys of type `K`.
#[anywarp::function]
pub trait Hasher<K>: Send + Sync + 'static {
    /// Any bits that are the same for equal keys.
    fn hash(key: &K) -> u64;
}

/// Marks a slot that no row has.
const FREE: u32 = u32::MAX;

/// Rows of keys and values, and an open-addressed table of their numbers.
#[derive(Capture)]
pub struct Map<K: Item + Equatable, V: Item, H: Hasher<K>> {
    rows: DeviceVec<(K, V)>,
    slots: DeviceVec<u32>,
    hasher: PhantomData<H>,
}

/// Calls `visit` for each slot that a key may be in, until it returns something.
#[anywarp::function]
fn probe<R>(hash: u64, slots: usize, visit: impl FnMut(usize) -> Option<R>) -> R {
    let first = (hash.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
    (first..first + slots).map(|slot| slot % slots).find_map(visit).expect("a map has a free slot")
}

#[anywarp::function]
fn claim(slots: &[Shared<u32>], hash: u64, row: u32) {
    probe(hash, slots.len(), |slot| {
        (slots[slot].compare_exchange(FREE, row) == FREE).then_some(())
    });
}

impl<K: Item + Equatable, V: Item, H: Hasher<K>> Map<K, V, H> {
    /// The keys are distinct.
    pub fn new(rows: DeviceVec<(K, V)>) -> Result<Self> {
        let mut slots = rows.stream().filled(2 * rows.len() + 1, FREE)?;
        let insert =
            op!(|(row, (key, _)): (usize, (K, V))| claim(&mut slots, H::hash(&key), row as u32));
        rows.iter().enumerate().for_each(insert)?;
        Ok(Self { rows, slots, hasher: PhantomData })
    }
}

#[anywarp::function]
impl<'a, K: Item + Equatable, V: Item, H: Hasher<K>> MapView<'a, K, V, H> {
    /// The value of `key`.
    pub fn get(&self, key: &K) -> Option<&'a V> {
        probe(H::hash(key), self.slots.len(), |slot| {
            match self.rows.get(self.slots[slot] as usize) {
                Some((found, value)) => (found == key).then_some(Some(value)),
                None => Some(None),
            }
        })
    }
}
