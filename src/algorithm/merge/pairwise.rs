//! The merge of two inputs: see `kernels/device/merge/merge.h`.

use anywarp_core::Address;
use anywarp_cpu::algorithm as host;

use super::{TwoRuns, open_run, scratch_for_cuts};
use crate::{
    DeviceVec, IndexedIterator, Output, Result,
    algorithm::{
        check_room, copy,
        order::{Ascending, ByKey, Comparator, precedes},
    },
    iter::{Access, Revisited},
    op::RawOp,
    raw::{Extent, Reader, Writer},
    runtime::{Call, Fault, Job, Launcher, args},
    source::{Source, template},
};

/// A merge that is waiting for somewhere to write. See [`merge`](super::SortedIterator::merge).
#[derive(Clone, Copy, Debug)]
#[must_use = "a merge does nothing until it is collected or written"]
pub struct Merge<I, J, F = Ascending> {
    pub(super) left: I,
    pub(super) right: J,
    pub(super) compare: F,
}

impl<I, J> Merge<I, J> {
    /// Takes the inputs to be in the order of `compare`.
    pub fn by<F>(self, compare: F) -> Merge<I, J, F> {
        Merge { left: self.left, right: self.right, compare }
    }

    /// Takes the inputs to be in the order of what `key` makes of their items.
    pub fn by_key<K>(self, key: K) -> Merge<I, J, ByKey<K>> {
        self.by(ByKey { key, compare: Ascending })
    }
}

impl<I, J, K> Merge<I, J, ByKey<K>> {
    /// Takes the keys to be in the order of `compare`.
    pub fn by<F>(self, compare: F) -> Merge<I, J, ByKey<K, F>> {
        let compare = ByKey { key: self.compare.key, compare };
        Merge { left: self.left, right: self.right, compare }
    }
}

impl<I, J, F> Merge<I, J, F>
where
    I: IndexedIterator,
    J: IndexedIterator<Item = I::Item>,
    F: Comparator<I::Item>,
{
    /// The merged items in a new vector. Waits only if a length lives on the device.
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let len = copy::len(&self.left)?.saturating_add(copy::len(&self.right)?);
        let mut merged = DeviceVec::unwritten(self.left.stream(), len)?;
        self.write_to(&mut merged)?;
        Ok(merged)
    }

    /// Writes the merged items to the start of `output`, which may be longer.
    pub fn write_to(self, mut output: impl Output<Item = I::Item>) -> Result<()> {
        let (left, right) = (&Revisited(&self.left), &Revisited(&self.right));
        let mut call = Call::new(self.left.stream());
        let runs = TwoRuns::bind(left, right, &mut call)?;
        let output = output.bind_output(&mut call, Access::Overwrite(&runs))?;
        let too_short = check_room(&mut call, &runs, &output)?;
        let (less, unsorted) = (precedes(&self.compare, &mut call)?, call.fault(None)?);
        call.run(MergeJob { runs, output, less, too_short, unsorted })
    }
}

#[derive(Clone, Copy)]
struct MergeJob<L, R, W, F> {
    runs: TwoRuns<L, R>,
    output: W,
    less: F,
    too_short: Fault,
    unsorted: Fault,
}

impl<L, R, W, F> Job for MergeJob<L, R, W, F>
where
    L: Reader,
    R: Reader<Item = L::Item>,
    W: Writer<Item = L::Item>,
    F: RawOp<(L::Item, L::Item), Output = bool>,
{
    fn recipe(source: &mut Source) {
        source.include("device/merge/merge.h");
        let merge = template!(source, "merge::Merge", TwoRuns<L, R>, W, F);
        source.kernel(format!("merge::CutTwo<{merge}>"));
        source.kernel(merge);
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { runs, output, less, too_short, unsorted } = *self;
        let (cut, merge) = (gpu.kernel(0), gpu.kernel(1));
        let tiles = merge.tiles(runs.bound()).max(1);
        let cuts = scratch_for_cuts(gpu, merge, tiles, 2)?;
        gpu.launch(cut, cut.tiles(tiles), args![runs, less, cuts])?;
        gpu.launch(merge, tiles, args![runs, output, less, cuts, too_short, unsorted])
    }

    unsafe fn run_on_host(self, _: Address) {
        let Self { mut runs, mut output, mut less, too_short, unsorted } = self;
        // SAFETY: the call is running, the output has room, and each index is one thread's.
        unsafe {
            less.open();
            runs.check(less, unsorted);
            if output.open_for(runs.open(), too_short) {
                let (left, right) = (open_run(runs.left), open_run(runs.right));
                host::merge(
                    left,
                    right,
                    move |a, b| less.call((a, b)),
                    move |i, item| output.put(i, item),
                );
            }
        }
    }
}
