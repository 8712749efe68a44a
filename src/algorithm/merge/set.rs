//! Set operations: see `kernels/device/merge/set.h`.

use anywarp_cpu::algorithm::{self as cpu, Keep};

use super::{MERGE, Merge, TwoRuns};
use crate::{
    Result,
    algorithm::order::{Ascending, ByKey, Comparator, precedes},
    buffer::{DeviceVec, Pending},
    codegen::Source,
    item::{Param, template},
    iterator::{
        Access, IndexedIterator, Output, Revisited,
        consume::{collect, copy},
        discard,
    },
    raw::{Algorithm, Cell, Extent, Host, Length, Open, RawOp, Reader, Writer},
    runtime::{Arena, Fault, FaultKind, Launcher, Program, args},
};

/// A set operation that is waiting for somewhere to write. See
/// [`union`](super::SortedIterator::union) and its kin.
#[derive(Clone, Copy, Debug)]
#[must_use = "a set operation does nothing until it is collected or written"]
pub struct SetOperation<I, J, F = Ascending> {
    pub(super) merge: Merge<I, J, F>,
    pub(super) keep: Keep,
}

impl<I, J> SetOperation<I, J> {
    /// Takes the inputs to be in the order of `compare`. Two items match if neither is less.
    pub fn by<F>(self, compare: F) -> SetOperation<I, J, F> {
        SetOperation { merge: self.merge.by(compare), keep: self.keep }
    }

    /// Orders and matches the items by what `key` makes of them.
    ///
    /// ```
    /// # use anywarp::prelude::*;
    /// # let device = Device::from_env()?;
    /// let (new, old) = (device.upload(&[(2, 0.5)])?, device.upload(&[(1, 7.0), (2, 8.0)])?);
    /// let updated = new.iter().union(old.iter()).by_key(op!(|(id, _): (i32, f64)| id));
    /// assert_eq!(updated.collect()?.to_vec()?, [(1, 7.0), (2, 0.5)]);
    /// # Ok::<(), anywarp::Error>(())
    /// ```
    pub fn by_key<K>(self, key: K) -> SetOperation<I, J, ByKey<K>> {
        SetOperation { merge: self.merge.by_key(key), keep: self.keep }
    }
}

impl<I, J, F> SetOperation<I, J, F>
where
    I: IndexedIterator,
    J: IndexedIterator<Item = I::Item>,
    F: Comparator<I::Item>,
{
    /// The result in a new vector. Waits for its length.
    #[anywarp_macros::call]
    pub fn collect(self) -> Result<DeviceVec<I::Item>> {
        let (Merge { left, right, compare }, keep) = (&self.merge, self.keep);
        let borrowed = SetOperation { merge: Merge { left, right, compare }, keep };
        let len = most(keep, copy::len(left)?, copy::len(right)?);
        // A sample would miss the matches, so only a want of memory is worth a count.
        let count =
            |step| if step > 1 { Ok([len]) } else { Ok([borrowed.write_to(discard()).wait()?]) };
        let writes = copy::has_effects(left)? || copy::has_effects(right)? || F::Raw::WRITES;
        collect::counted(len, size_of::<I::Item>(), writes, count, |[room]| {
            let mut kept = DeviceVec::unwritten(left.stream(), room)?;
            let len = borrowed.write_to(&mut kept).wait()?;
            Ok(kept.shrunk(len))
        })
    }

    /// Writes the result to the start of `output`, and gives its length. An output that turns out
    /// too short is a fault.
    #[anywarp_macros::call]
    pub fn write_to(self, mut output: impl Output<Item = I::Item>) -> Pending<usize> {
        let Self { merge: Merge { left, right, compare }, keep } = self;
        Pending::of(left.stream(), |mut call, count| {
            let (left, right) = (&Revisited(&left), &Revisited(&right));
            let runs = TwoRuns::bind(left, right, &mut call)?;
            let bound = most(keep, runs.left.bound(), runs.right.bound());
            let output =
                output.bind_output(&mut call, Access::Overwrite(&Length { bound, count }))?;
            let (less, fault) = (precedes(&compare, &mut call)?, call.fault(None)?);
            call.run(SetJob { runs, output, less, keep, count, fault })
        })
    }
}

/// The most items that `keep` leaves of sorted inputs of these lengths.
fn most(keep: Keep, left: usize, right: usize) -> usize {
    match keep {
        Keep { lone_right: true, .. } => left.saturating_add(right),
        Keep { lone_left: true, .. } => left,
        _ => left.min(right),
    }
}

#[derive(Clone, Copy)]
struct SetJob<L, R, W, F> {
    runs: TwoRuns<L, R>,
    output: W,
    less: F,
    keep: Keep,
    count: Cell<usize>,
    fault: Fault,
}

impl<L, R, W, F> Algorithm for SetJob<L, R, W, F>
where
    L: Reader,
    R: Reader<Item = L::Item>,
    W: Writer<Item = L::Item>,
    F: RawOp<(L::Item, L::Item), Output = bool>,
{
    fn recipe(source: &mut Source) {
        source.include("device/merge/set.h");
        let operation = template!(source, "merge::SetOperation", TwoRuns<L, R>, W, F);
        source.kernel(format!("merge::CutTwo<{operation}>"));
        source.kernel(operation);
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        self.runs.needs(program, kernel)
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let Self { runs, output, less, keep, count, fault } = *self;
        let operation = gpu.kernel(MERGE);
        let tiles = operation.tiles(runs.bound()).max(1);
        let board = gpu.look_back_board(operation, tiles, size_of::<u64>())?;
        let cuts = runs.cut(gpu, less, tiles)?;
        let keep = [keep.matched_left, keep.lone_left, keep.lone_right];
        gpu.launch(operation, tiles, args![runs, output, less, cuts, keep, count, fault, board])
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut runs, mut output, less, keep, count, fault } = self;
        runs.open(host);
        let (room, less) = (host.open(&mut output), host.binary(less));
        let put = move |rank, item| {
            if rank < room {
                host.put(&output, rank, item);
            }
        };
        let kept = cpu::set_operation(host.run(runs.left), host.run(runs.right), keep, less, put);
        if kept > room {
            host.raise(fault, FaultKind::OutputTooShort);
        }
        // Last, since unsorted inputs can also give too many items.
        runs.check(host, less, fault);
        host.store(count, kept.min(room));
    }
}
