//! The comparison sort: see `kernels/device/merge/sort.h`.

use anywarp_core::Address;

use super::take_cuts;
use crate::{
    Result,
    algorithm::order::{ByKey, Comparator, precedes},
    codegen::Source,
    item::Item,
    iterator::Columns,
    op::builtin::First,
    raw::{Algorithm, Host, RawOp, Reader, Writer},
    runtime::{Arena, Fault, Kernel, Launcher, Program, args},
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
    #[anywarp_macros::call]
    fn sort_by(&mut self, compare: impl Comparator<Self::Item>) -> Result<()> {
        let (mut call, columns) = self.begin_update()?;
        let less = precedes(&compare, &mut call)?;
        call.run(MergeSortJob { columns, less })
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
    #[anywarp_macros::call]
    fn sort_pairs_by(
        &mut self,
        values: impl Columns,
        compare: impl Comparator<Self::Item>,
    ) -> Result<()> {
        (self, values).sort_by(ByKey { key: First, compare })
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
    descends: Address,
    crossed: Address,
    tiles_in_merge: u32,
}

#[derive(Clone, Copy)]
struct MergeSortJob<C, F> {
    columns: C,
    less: F,
}

// The kernels, in the order of the recipe.
const SORT_TILES: usize = 0;
const CUT: usize = 1;
const MERGE: usize = 2;
const FIND_DESCENT: usize = 3;
const SORT_BRIEF_TILES: usize = 4;

/// From so many items up, looking for a descent first costs next to nothing.
const CHECKED_LEN: usize = 1 << 20;

/// The lengths of the runs that each pass merges, if the first ones have `tile` of the `len` items.
fn run_lengths(tile: usize, len: usize) -> impl Iterator<Item = usize> + Clone {
    std::iter::successors(Some(tile), |run| run.checked_mul(WAYS)).take_while(move |&run| run < len)
}

impl<C: Reader, F> MergeSortJob<C, F> {
    /// Whether there is about a tile for each processor at most.
    fn is_short(&self, program: &Program) -> bool {
        const TILE_BYTES: usize = 32 << 10;
        self.columns.bound() <= program.processors() * TILE_BYTES / size_of::<C::Item>().max(4)
    }

    /// The kernel that makes the first runs: a short input gets brief tiles, unless they add a pass.
    fn first_kernel(&self, gpu: &Launcher<'_>) -> Kernel {
        if !self.is_short(gpu.program()) {
            return gpu.kernel(SORT_TILES);
        }
        let passes = |kernel: Kernel| run_lengths(kernel.tile, self.columns.bound()).count();
        let brief = gpu.kernel(SORT_BRIEF_TILES);
        let saves_a_pass = passes(brief) > 0 && passes(gpu.kernel(SORT_TILES)) < passes(brief);
        if saves_a_pass { gpu.kernel(SORT_TILES) } else { brief }
    }
}

impl<C, T: Item, F> Algorithm for MergeSortJob<C, F>
where
    C: Reader<Item = T> + Writer<Item = T>,
    F: RawOp<(T, T), Output = bool>,
{
    fn recipe(source: &mut Source) {
        source.include("device/merge/sort.h");
        let (side, less) = (format!("merge::Side<{}>", C::declare(source)), F::declare(source));
        let merge = format!("merge::Merge<merge::EqualRuns<{side}, {WAYS}>, {side}, {less}>");
        source.kernel(format!("merge::SortTiles<{side}, {less}, false>"));
        source.kernel(format!("merge::CutMany<{merge}>"));
        source.kernel(merge);
        source.kernel(format!("merge::FindDescent<{side}, {less}>"));
        source.kernel(format!("merge::SortTiles<{side}, {less}, true>"));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        let len = self.columns.bound();
        match kernel {
            SORT_BRIEF_TILES => self.is_short(program),
            SORT_TILES => !self.is_short(program) || program.exceeds_tile(SORT_BRIEF_TILES, len),
            CUT | MERGE => program.exceeds_tile(SORT_TILES, len),
            _ => len >= CHECKED_LEN,
        }
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        /// A whole number of these keeps each column of the copy aligned.
        const ROWS: usize = 128;
        const NONE: Address = 0;
        let Self { columns, less } = *self;
        let (first, len) = (self.first_kernel(gpu), columns.bound());
        let items = Side { columns, copy: 0, rows: len.next_multiple_of(ROWS) };
        if len <= first.tile {
            return gpu.launch(first, 1, args![items, items, less, NONE, NONE, 0u32]);
        }
        let (cut, merge) = (gpu.kernel(CUT), gpu.kernel(MERGE));

        // For each pass: its runs' length, the tiles in one of its merges, and those in all.
        let passes = run_lengths(first.tile, len).map(|run| {
            let merged = run.saturating_mul(WAYS).min(len);
            let in_merge = merge.tiles(merged);
            (run, in_merge, len / merged * in_merge + merge.tiles(len % merged))
        });
        let count = passes.clone().count();

        let most_tiles = passes.clone().map(|(_, _, tiles)| tiles).max().unwrap_or(0);
        gpu.check_grid(merge, most_tiles)?;
        let is_checked = len >= CHECKED_LEN;
        let (copy, cuts, flags, descends) = gpu.scratch(|arena| {
            let copy = arena.take(items.rows * size_of::<T>());
            let cuts = take_cuts(arena, most_tiles, WAYS);
            let descends = if is_checked { arena.take(size_of::<u32>()) } else { 0 };
            (Side { copy, ..items }, cuts, arena.take(count * size_of::<u32>()), descends)
        })?;
        if is_checked {
            let find = gpu.kernel(FIND_DESCENT);
            gpu.clear(descends, size_of::<u32>())?;
            let blocks = find.tiles(len).min(gpu.resident_blocks(find));
            gpu.launch(find, blocks, args![items, less, descends])?;
        }

        let (mut from, mut to) =
            if count.is_multiple_of(2) { (items, copy) } else { (copy, items) };
        gpu.launch(
            first,
            first.tiles(len),
            args![items, from, less, descends, flags, count as u32],
        )?;
        for (pass, (run_length, in_merge, tiles)) in passes.enumerate() {
            let crossed = flags + (pass * size_of::<u32>()) as Address;
            let runs = EqualRuns {
                side: from,
                run_length,
                descends,
                crossed,
                tiles_in_merge: in_merge as u32,
            };
            gpu.launch(cut, cut.tiles(tiles), args![runs, less, cuts])?;
            gpu.launch(merge, tiles, args![runs, to, less, cuts, Fault::NEVER, Fault::NEVER])?;
            (from, to) = (to, from);
        }
        Ok(())
    }

    fn host_scratch(&self) -> usize {
        Arena::measure(|arena| arena.take(self.columns.bound() * size_of::<T>()))
    }

    fn run_on_host(mut self, host: Host, scratch: Arena) {
        self.columns.open(host);
        host.sort_by(self.columns, host.binary(self.less), scratch);
    }
}
