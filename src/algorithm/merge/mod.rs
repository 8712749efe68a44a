//! What is built on merge path: merges, set operations, searches and the comparison sort. The
//! kernels are in `kernels/device/merge/`.

mod pairwise;
mod search;
mod set;
mod sort;

pub use pairwise::Merge;
pub(super) use search::bind_haystack;
pub use search::{Contains, LowerBound, Search, UpperBound};
pub use set::SetOperation;
pub use sort::SortBy;

use anywarp_core::Address;
use anywarp_cpu::algorithm::{Keep, is_sorted};

use super::order::{Ascending, ByKey};
use crate::{
    Result,
    item::Param,
    iterator::{DeviceIterator, IndexedIterator},
    op::builtin::First,
    raw::{Extent, Host, Reader, extent, mirror},
    runtime::{Arena, Call, Fault, FaultKind, Launcher, Program, args, invalid},
};

/// What can be done with an iterator whose items are sorted.
///
/// Each call takes its inputs to be in the order of `sort`, unless `by` or `by_key` on its result
/// names another. In a merge or a set operation, an input that is not in that order is a fault. A
/// search reads too little of its haystack to tell, and its answers then mean nothing. A sorted input is read more than once. If a closure in it writes memory, a merge or a set
/// operation therefore stores it first, and a search refuses it.
///
/// The set operations take repeated items as C++ does: the `n`th copy in one input is matched with
/// the `n`th copy in the other.
pub trait SortedIterator: IndexedIterator {
    /// Its items and those of `other`, in order. Of equal items its own come first.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, b) = (device.upload(&[1, 4, 4])?, device.upload(&[2, 4])?);
    /// assert_eq!(a.iter().merge(b.iter()).collect()?.to_vec()?, [1, 2, 4, 4, 4]);
    ///
    /// let downward = a.iter().rev().merge(b.iter().rev()).by(op!(|x: i32, y: i32| x > y));
    /// assert_eq!(downward.collect()?.to_vec()?, [4, 4, 4, 2, 1]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "MergeKeys")]
    fn merge<J: IndexedIterator<Item = Self::Item>>(self, other: J) -> Merge<Self, J> {
        Merge { left: self, right: other, compare: Ascending }
    }

    /// [`merge`](Self::merge) for pairs of a key and a value, which compares only the keys.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, a_names) = (device.upload(&[1, 4])?, device.upload(b"yz")?);
    /// let (b, b_names) = (device.upload(&[1, 2])?, device.upload(b"ab")?);
    /// let (mut keys, mut names) = (device.filled(4, 0)?, device.filled(4, 0u8)?);
    /// let merged = a.iter().zip(a_names.iter()).merge_pairs(b.iter().zip(b_names.iter()));
    /// merged.write_to((&mut keys, &mut names))?;
    /// assert_eq!((keys.to_vec()?, names.to_vec()?), (vec![1, 1, 2, 4], b"yabz".to_vec()));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "merge_by_key", alias = "MergePairs")]
    fn merge_pairs<J>(self, other: J) -> Merge<Self, J, ByKey<First>>
    where
        J: IndexedIterator<Item = Self::Item>,
    {
        self.merge(other).by_key(First)
    }

    /// Its items, and those of `other` that have no match among them.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, b) = (device.upload(&[1, 4, 4])?, device.upload(&[2, 4])?);
    /// assert_eq!(a.iter().union(b.iter()).collect()?.to_vec()?, [1, 2, 4, 4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "set_union", alias = "set_union_by_key")]
    fn union<J: IndexedIterator<Item = Self::Item>>(self, other: J) -> SetOperation<Self, J> {
        let keep = Keep { matched_left: true, lone_left: true, lone_right: true };
        SetOperation { merge: self.merge(other), keep }
    }

    /// Its items that have a match in `other`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, b) = (device.upload(&[1, 4, 4])?, device.upload(&[2, 4])?);
    /// assert_eq!(a.iter().intersection(b.iter()).collect()?.to_vec()?, [4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "set_intersection", alias = "set_intersection_by_key")]
    fn intersection<J: IndexedIterator<Item = Self::Item>>(
        self,
        other: J,
    ) -> SetOperation<Self, J> {
        let keep = Keep { matched_left: true, lone_left: false, lone_right: false };
        SetOperation { merge: self.merge(other), keep }
    }

    /// Its items that have no match in `other`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, b) = (device.upload(&[1, 4, 4])?, device.upload(&[2, 4])?);
    /// assert_eq!(a.iter().difference(b.iter()).collect()?.to_vec()?, [1, 4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "set_difference", alias = "set_difference_by_key")]
    fn difference<J: IndexedIterator<Item = Self::Item>>(self, other: J) -> SetOperation<Self, J> {
        let keep = Keep { matched_left: false, lone_left: true, lone_right: false };
        SetOperation { merge: self.merge(other), keep }
    }

    /// The items of either input that have no match in the other.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (a, b) = (device.upload(&[1, 4, 4])?, device.upload(&[2, 4])?);
    /// assert_eq!(a.iter().symmetric_difference(b.iter()).collect()?.to_vec()?, [1, 2, 4]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "set_symmetric_difference", alias = "set_symmetric_difference_by_key")]
    fn symmetric_difference<J>(self, other: J) -> SetOperation<Self, J>
    where
        J: IndexedIterator<Item = Self::Item>,
    {
        let keep = Keep { matched_left: false, lone_left: true, lone_right: true };
        SetOperation { merge: self.merge(other), keep }
    }

    /// For each of `needles`, in any order, how many of its items are less.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let rows = device.upload(&[0u32, 0, 2, 2, 2])?;
    /// let offsets = rows.iter().lower_bound(device.range(0u32..4)).collect()?;
    /// assert_eq!(offsets.to_vec()?, [0, 2, 2, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "searchsorted", alias = "LowerBound")]
    fn lower_bound<J: DeviceIterator<Item = Self::Item>>(
        self,
        needles: J,
    ) -> Search<Self, J, LowerBound> {
        Search::new(self, needles)
    }

    /// For each of `needles`, in any order, how many of its items are less or equal.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let rows = device.upload(&[0u32, 0, 2, 2, 2])?;
    /// let ends = rows.iter().upper_bound(device.range(0u32..3)).collect()?;
    /// assert_eq!(ends.to_vec()?, [2, 2, 5]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "UpperBound")]
    fn upper_bound<J: DeviceIterator<Item = Self::Item>>(
        self,
        needles: J,
    ) -> Search<Self, J, UpperBound> {
        Search::new(self, needles)
    }

    /// For each of `needles`, in any order, whether one of its items is equal.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let rows = device.upload(&[0u32, 0, 2, 2, 2])?;
    /// let found = rows.iter().contains(device.range(0u32..3)).collect()?;
    /// assert_eq!(found.to_vec()?, [true, false, true]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "binary_search", alias = "isin")]
    fn contains<J: DeviceIterator<Item = Self::Item>>(
        self,
        needles: J,
    ) -> Search<Self, J, Contains> {
        Search::new(self, needles)
    }
}

impl<I: IndexedIterator> SortedIterator for I {}

/// The two inputs of a merge or a set operation.
#[derive(Clone, Copy)]
#[repr(C)]
struct TwoRuns<L, R> {
    left: L,
    right: R,
}

extent!([L: Reader, R: Reader] TwoRuns<L, R> => |this, count| {
    this.left.length(count) + this.right.length(count)
});
mirror!([L: Reader, R: Reader] TwoRuns<L, R> { [left, right] } = "device/merge/tile.h", "merge::TwoRuns"<L, R>);

impl<L: Reader, R: Reader<Item = L::Item>> TwoRuns<L, R> {
    fn bind<I, J>(left: &I, right: &J, call: &mut Call) -> Result<Self>
    where
        I: DeviceIterator<Raw = L>,
        J: DeviceIterator<Raw = R>,
    {
        let (left, right) = (left.bind(call)?, right.bind(call)?);
        match left.bound().checked_add(right.bound()) {
            Some(_) => Ok(Self { left, right }),
            None => Err(invalid("together the two inputs have too many items; split them")),
        }
    }

    /// Reports a fault unless both inputs, which are open, are sorted.
    fn check(
        self,
        host: Host,
        less: impl Fn(L::Item, L::Item) -> bool + Copy + Sync,
        unsorted: Fault,
    ) {
        if !is_sorted(host.run(self.left), less) || !is_sorted(host.run(self.right), less) {
            host.raise(unsorted, FaultKind::Unsorted);
        }
    }
}

/// Scratch for where each of `tiles` tiles of `kernel` starts in each of `ways` runs.
fn take_cuts(arena: &mut Arena, tiles: usize, ways: usize) -> Address {
    arena.take(tiles * ways * size_of::<u64>())
}

// The kernels of a merge or a set operation, in the order of the recipe.
const CUT: usize = 0;
const MERGE: usize = 1;

impl<L: Reader, R: Reader<Item = L::Item>> TwoRuns<L, R> {
    /// One tile needs no cuts.
    fn needs(&self, program: &Program, kernel: usize) -> bool {
        kernel == MERGE || program.exceeds_tile(MERGE, self.bound())
    }

    /// Finds where each of `tiles` starts, in scratch that it returns.
    fn cut(self, gpu: &mut Launcher<'_>, less: impl Param, tiles: usize) -> Result<Address> {
        const LANES_A_PROCESSOR: usize = 512;
        if tiles == 1 {
            return Ok(0);
        }
        let (cut, processors) = (gpu.kernel(CUT), gpu.program().processors());
        let cuts = gpu.scratch(|arena| take_cuts(arena, tiles, 2))?;
        let lane_bits = (LANES_A_PROCESSOR * processors / tiles).clamp(1, cut.threads).ilog2();
        gpu.launch(cut, cut.tiles(tiles << lane_bits), args![self, less, cuts, lane_bits])?;
        Ok(cuts)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/merging.md")]
struct MergingPage;
