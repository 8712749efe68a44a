//! The merge of two inputs: see `kernels/device/merge/merge.h`.

use anywarp_cpu::algorithm as cpu;

use super::{MERGE, TwoRuns};
use crate::{
    Result,
    algorithm::order::{Ascending, ByKey, Comparator, precedes},
    buffer::DeviceVec,
    codegen::Source,
    item::template,
    iterator::{
        Access, IndexedIterator, Output, Revisited,
        consume::{check_room, copy},
    },
    raw::{Algorithm, Extent, Host, RawOp, Reader, Writer},
    runtime::{Arena, Call, Fault, Launcher, Program, args},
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
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let len = copy::len(&self.left)?.saturating_add(copy::len(&self.right)?);
        let mut merged = DeviceVec::unwritten(self.left.stream(), len)?;
        self.write_to(&mut merged)?;
        Ok(merged)
    }

    /// Writes the merged items to the start of `output`, which may be longer.
    #[anywarp_macros::call]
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

impl<L, R, W, F> Algorithm for MergeJob<L, R, W, F>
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

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        self.runs.needs(program, kernel)
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { runs, output, less, too_short, unsorted } = *self;
        let merge = gpu.kernel(MERGE);
        let tiles = merge.tiles(runs.bound()).max(1);
        gpu.check_grid(merge, tiles)?;
        let cuts = runs.cut(gpu, less, tiles)?;
        gpu.launch(merge, tiles, args![runs, output, less, cuts, too_short, unsorted])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut runs, mut output, less, too_short, unsorted } = self;
        let (len, less) = (host.open(&mut runs), host.binary(less));
        runs.check(host, less, unsorted);
        if host.open_for(&mut output, len, too_short) {
            let put = move |i, item| host.put(&output, i, item);
            cpu::merge(host.run(runs.left), host.run(runs.right), less, put);
        }
    }
}
