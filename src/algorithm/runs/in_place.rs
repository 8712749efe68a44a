//! Scans of runs of equal keys, where the values lie.

use super::job::RawRuns;
use crate::{
    Result,
    algorithm::select::{Select, equality},
    buffer::Initial,
    item::Key,
    iterator::{Columns, Dedup, DeviceIterator, IndexedIterator, consume::scan::NoStart},
    op::Op,
};

/// Groups a vector, a mutable slice or prefix, or a tuple of those, to scan each run in place. No
/// call waits.
///
/// ```
/// # use anywarp::prelude::*;
/// # let device = Device::from_env()?;
/// let (keys, mut values) = (device.upload(b"aaba")?, device.upload(&[1, 2, 3, 4])?);
/// values.by_key_mut(keys.iter()).inclusive_scan_in_place(Sum)?;
/// assert_eq!(values.to_vec()?, [1, 3, 3, 4]);
///
/// let rising = op!(|a: u8, b: u8| a <= b);
/// values.by_key_with_mut(keys.iter(), rising).exclusive_scan_in_place(0, Sum)?;
/// assert_eq!(values.to_vec()?, [0, 1, 4, 0]);
/// # Ok::<(), anywarp::Error>(())
/// ```
pub trait GroupInPlace: Columns {
    /// The runs that [`by_key`](super::Group::by_key) would make.
    #[doc(alias = "scan_by_key")]
    fn by_key_mut<K: IndexedIterator<Item: Key>>(
        &mut self,
        keys: K,
    ) -> RunsMut<'_, Self, K, impl Op<(K::Item, K::Item), Output = bool> + Copy> {
        self.by_key_with_mut(keys, equality())
    }

    /// The runs that [`by_key_with`](super::Group::by_key_with) would make.
    fn by_key_with_mut<K, E>(&mut self, keys: K, same: E) -> RunsMut<'_, Self, K, E>
    where
        K: IndexedIterator,
        E: Op<(K::Item, K::Item), Output = bool>,
    {
        RunsMut { values: self, heads: keys.dedup_by(same) }
    }
}

impl<C: Columns + ?Sized> GroupInPlace for C {}

/// Columns in runs. See [`GroupInPlace`].
#[derive(Debug)]
#[must_use = "this only marks the runs; scan them"]
pub struct RunsMut<'a, C: ?Sized, K, E> {
    values: &'a mut C,
    heads: Dedup<K, E>,
}

impl<C, K, E> RunsMut<'_, C, K, E>
where
    C: Columns + ?Sized,
    K: IndexedIterator,
    E: Op<(K::Item, K::Item), Output = bool>,
{
    /// [`inclusive_scan`](super::Runs::inclusive_scan), over its own items.
    #[anywarp_macros::call]
    pub fn inclusive_scan_in_place(
        self,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
    ) -> Result<()> {
        self.scan::<false>(op, NoStart)
    }

    /// [`exclusive_scan`](super::Runs::exclusive_scan), over its own items.
    #[anywarp_macros::call]
    pub fn exclusive_scan_in_place(
        self,
        initial: impl Initial<C::Item>,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
    ) -> Result<()> {
        self.scan::<true>(op, initial)
    }

    fn scan<const EXCLUSIVE: bool>(
        self,
        op: impl Op<(C::Item, C::Item), Output = C::Item>,
        start: impl Initial<C::Item>,
    ) -> Result<()> {
        let (mut call, values) = self.values.begin_update()?;
        let (heads, op) = (self.heads.bind(&mut call)?, op.bind(&mut call)?);
        let start = start.bind_start(&mut call)?;
        RawRuns::new(&mut call, heads, values, op)?.scan::<EXCLUSIVE>(call, values, start)
    }
}
