//! The comparison sort: see `kernels/device/merge/sort.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::scratch_for_cuts;
use crate::{
    Columns, Result,
    algorithm::order::{ByKey, Comparator, PairKey, precedes},
    op::RawOp,
    raw::{Reader, Writer},
    runtime::{Fault, Job, Launcher, args},
    source::Source,
};

/// Sorts by comparison. Where the order is that of some key, `sort` and `sort_by_key` are faster.
///
/// The sorts are stable, do not wait, and take scratch for one copy of the items. If the comparator
/// is no order, the items end up in an unspecified order, and none is lost.
pub trait SortBy: Columns {
    /// Sorts its items by `compare`.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (cost, mut order) = (device.upload(&[5u32, 3, 5, 1])?, device.range(0u32..4).collect()?);
    /// order.sort_by(op!(|a: u32, b: u32| cost[b as usize].cmp(&cost[a as usize])))?;
    /// assert_eq!(order.to_vec()?, [0, 2, 1, 3]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "stable_sort", alias = "merge_sort", alias = "StableSortKeys")]
    fn sort_by(&mut self, compare: impl Comparator<Self::Item>) -> Result<()> {
        let (mut call, columns) = self.begin_update()?;
        let less = precedes(&compare, &mut call)?;
        call.run(SortJob { columns, less })
    }

    /// Sorts its items by `compare`, and moves each of `values`, which is as long, with its key.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (mut keys, mut names) = (device.upload(&[-3i32, 2, -1])?, device.upload(b"abc")?);
    /// keys.sort_pairs_by(&mut names, op!(|a: i32, b: i32| a.abs() < b.abs()))?;
    /// assert_eq!((keys.to_vec()?, names.to_vec()?), (vec![-1, 2, -3], b"cba".to_vec()));
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    #[doc(alias = "stable_sort_by_key", alias = "StableSortPairs")]
    fn sort_pairs_by(
        &mut self,
        values: impl Columns,
        compare: impl Comparator<Self::Item>,
    ) -> Result<()> {
        (self, values).sort_by(ByKey { key: PairKey::default(), compare })
    }
}

impl<C: Columns + ?Sized> SortBy for C {}

/// How many runs a pass merges into one.
const WAYS: usize = 4;

/// The items, or their copy in scratch.
#[derive(Clone, Copy)]
#[repr(C)]
struct Side<C> {
    columns: C,
    /// Zero for the items themselves.
    copy: Address,
    rows: usize,
}

/// The input of a pass.
#[derive(Clone, Copy)]
#[repr(C)]
struct EqualRuns<C> {
    side: Side<C>,
    run_length: usize,
    crossed: Address,
    tiles_in_merge: u32,
}

#[derive(Clone, Copy)]
struct SortJob<C, F> {
    columns: C,
    less: F,
}

impl<C, T: Copy, F> Job for SortJob<C, F>
where
    C: Reader<Item = T> + Writer<Item = T>,
    F: RawOp<(T, T), Output = bool>,
{
    fn recipe(source: &mut Source) {
        source.include("device/merge/sort.h");
        let (side, less) = (format!("merge::Side<{}>", C::declare(source)), F::declare(source));
        let merge = format!("merge::Merge<merge::EqualRuns<{side}, {WAYS}>, {side}, {less}>");
        source.kernel(format!("merge::SortTiles<{side}, {less}>"));
        source.kernel(format!("merge::CutMany<{merge}>"));
        source.kernel(merge);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// A whole number of these keeps each column of the copy aligned.
        const ROWS: usize = 128;
        let Self { columns, less } = *self;
        let (first, cut, merge) = (gpu.kernel(0), gpu.kernel(1), gpu.kernel(2));
        let len = columns.bound();

        // For each pass: its runs' length, the tiles in one of its merges, and those in all.
        let passes = std::iter::successors(Some(first.tile), |run| run.checked_mul(WAYS))
            .take_while(|&run| run < len)
            .map(|run| {
                let merged = run.saturating_mul(WAYS).min(len);
                let in_merge = merge.tiles(merged);
                (run, in_merge, len / merged * in_merge + merge.tiles(len % merged))
            });
        let count = passes.clone().count();

        let items = Side { columns, copy: 0, rows: len.next_multiple_of(ROWS) };
        let (mut copy, mut cuts, mut flags) = (items, 0, 0);
        if let Some(tiles) = passes.clone().map(|(_, _, tiles)| tiles).max() {
            cuts = scratch_for_cuts(gpu, merge, tiles, WAYS)?;
            flags = gpu.scratch(count * size_of::<u32>())?;
            copy.copy = gpu.scratch(items.rows * size_of::<T>())?;
        }

        let (mut from, mut to) =
            if count.is_multiple_of(2) { (items, copy) } else { (copy, items) };
        gpu.launch(first, first.tiles(len).max(1), args![items, from, less, flags, count as u32])?;
        for (pass, (run_length, in_merge, tiles)) in passes.enumerate() {
            let crossed = flags + (pass * size_of::<u32>()) as Address;
            let runs =
                EqualRuns { side: from, run_length, crossed, tiles_in_merge: in_merge as u32 };
            gpu.launch(cut, cut.tiles(tiles), args![runs, less, cuts])?;
            gpu.launch(merge, tiles, args![runs, to, less, cuts, Fault::NEVER, Fault::NEVER])?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    fn host_scratch(&self) -> usize {
        self.columns.bound() * size_of::<T>()
    }

    unsafe fn run_on_host(self, scratch: Address) {
        let Self { mut columns, mut less } = self;
        // SAFETY: the call is running, indices are below the length, and the scratch holds a copy.
        unsafe {
            let len = columns.open();
            less.open();
            let (get, put) = (move |i| columns.at(i), move |i, item| columns.put(i, item));
            host::sort_by(len, get, put, move |a, b| less.call((a, b)), scratch as *mut T);
        }
    }
}
