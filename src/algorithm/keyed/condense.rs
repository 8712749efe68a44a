//! Combines rows of equal keys before they are sorted: see `kernels/device/groups/condense.h`.

use std::{
    marker::PhantomData,
    sync::atomic::{AtomicUsize, Ordering},
};

use anywarp_core::Address;
use anywarp_cpu::algorithm as cpu;

use super::{
    combining::{Combining, OnHost},
    sample::{self, Sample},
};
use crate::{
    Result,
    buffer::Pending,
    codegen::Source,
    item::{Param, zeroed},
    iterator::{
        Access, DeviceIterator, ItemCount, Kind, Output,
        consume::{collect::SMALL_BYTES, copy},
    },
    raw::{Algorithm, Cell, Extent, Host, Length, Reader, Writer},
    runtime::{Arena, Call, Launcher, Program, args},
};

/// The widest row that tables take.
pub(super) const WIDEST: usize = 256;

/// The rows that a condensed input has room for.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub rows: usize,
    /// Whether the first tables are expected to take all the groups.
    has_few_groups: bool,
}

impl Room {
    /// Enough for any keys.
    pub fn for_all(rows: &impl DeviceIterator) -> Result<Self> {
        Ok(Self { rows: copy::bound(rows)?, has_few_groups: false })
    }

    /// Very likely enough. It waits for a sample of a large input.
    pub fn likely<I: DeviceIterator, C: Combining<I::Item>>(rows: &I) -> Result<Self> {
        let (all, row_bytes) = (Self::for_all(rows)?, size_of::<I::Item>());
        if all.rows.saturating_mul(row_bytes) <= SMALL_BYTES || I::Raw::WRITES {
            return Ok(all);
        }
        let (estimate, device) =
            (sample::estimate::<I, C>(rows, all.rows)?, rows.stream().device().info());
        let fits_a_table =
            |groups: &usize| groups * (4 * row_bytes + 16) <= device.max_shared_bytes();
        Ok(match estimate.groups.filter(fits_a_table) {
            // Each table is emptied a few times. The rest is for rare keys, and on `cpu` for long chains.
            Some(groups) => {
                let rest = (estimate.rows / 16).max(estimate.rows.min(1 << 17));
                let rows = 4 * groups * device.processors() + rest;
                Self { rows: rows.min(all.rows), has_few_groups: true }
            }
            None if I::Kind::FILTERS => Self { rows: estimate.rows, ..all },
            None => all,
        })
    }
}

/// What `fill` writes, and how many rows that is. It waits for that, so that what follows is no larger
/// than it need be, and runs again if `room` proves too little.
pub(super) fn counted<T>(
    rows: &impl DeviceIterator,
    room: Room,
    fill: impl Fn(Room) -> Result<(T, Option<Pending<usize>>)>,
) -> Result<(T, ItemCount)> {
    /// So many are sorted in one short launch.
    const SHORT: usize = 4096;
    let ((filled, count), all) = (fill(room)?, Room::for_all(rows)?);
    match count {
        Some(count) if all.rows > SHORT => match count.wait()? {
            bound if bound <= room.rows => Ok((filled, ItemCount { bound, count: None })),
            _ => {
                drop(filled);
                counted(rows, all, fill)
            }
        },
        count => Ok((filled, ItemCount { bound: room.rows, count })),
    }
}

/// Writes rows that have the same groups and totals as `rows`, as far as `output` has `room`, and counts
/// them all.
pub(super) fn write<I: DeviceIterator, C: Combining<I::Item>>(
    rows: &I,
    bind: impl FnOnce(&mut Call) -> Result<C>,
    (output, room): (&mut impl Output<Item = I::Item>, Room),
) -> Pending<usize> {
    Pending::of(rows.stream(), |mut call, count: Cell<usize>| {
        let (input, combining) = (rows.bind(&mut call)?, bind(&mut call)?);
        let written = Length { bound: room.rows, count };
        let output = output.bind_output(&mut call, Access::Overwrite(&written))?;
        assert!(output.is_exact() && output.bound() == room.rows);
        assert!(room.has_few_groups || I::Kind::FILTERS || room.rows >= input.bound());
        let (list, kind) = (List { output, room: room.rows, count }, PhantomData::<I::Kind>);
        call.run(CondenseJob { input, combining, list, has_few_groups: room.has_few_groups, kind })
    })
}

#[derive(Clone, Copy)]
struct CondenseJob<R, C, W, K> {
    input: R,
    combining: C,
    list: List<W>,
    has_few_groups: bool,
    kind: PhantomData<K>,
}

const DRAW_SAMPLE: usize = 0;
const CONDENSE: usize = 1;
const CONDENSE_PARTS: usize = 2;
const LIST_ALL: usize = 3;

/// `Partitions` in the kernels.
#[repr(C)]
struct Partitions {
    rows: Address,
    room: usize,
    sent: Address,
}

/// `List` in the kernels.
#[derive(Clone, Copy)]
#[repr(C)]
struct List<W> {
    output: W,
    room: usize,
    count: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// The input is so short that tables would take longer than its sort.
    List,
    Tables,
    /// Tables and partitions, or the list if a sample says so.
    Any,
}

impl<R: Reader, C, W, K> CondenseJob<R, C, W, K> {
    fn method(&self, program: &Program) -> Method {
        const SHORT_SHARE: usize = 1024;
        const TILES_FOR_PARTITIONS: usize = 4;
        let share = self.input.bound() / program.processors();
        match self.has_few_groups {
            false if share < SHORT_SHARE => Method::List,
            false if program.exceeds_tile(CONDENSE, share / TILES_FOR_PARTITIONS) => Method::Any,
            _ => Method::Tables,
        }
    }
}

impl<R, C, W, K> Algorithm for CondenseJob<R, C, W, K>
where
    R: Reader,
    C: Combining<R::Item>,
    W: Writer<Item = R::Item>,
    K: Kind,
{
    const TAKES_MUCH_SCRATCH: bool = true;

    fn recipe(source: &mut Source) {
        Sample::recipe::<R, C>(source);
        let (input, rows, output) = (R::declare(source), C::declare(source), W::declare(source));
        source.kernel(format!("groups::Condense<{input}, {rows}, {output}>"));
        source.kernel(format!("groups::CondenseParts<{rows}, {output}>"));
        source.kernel(format!("groups::ListAll<{input}, {rows}, {output}, {}>", K::FILTERS));
    }

    fn needs(&self, program: &Program, kernel: usize) -> bool {
        match self.method(program) {
            Method::List => kernel == LIST_ALL,
            Method::Tables => kernel == CONDENSE,
            Method::Any => !R::WRITES || kernel == CONDENSE || kernel == CONDENSE_PARTS,
        }
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (Self { input, list, .. }, len) = (*self, self.input.bound());
        let method = self.method(gpu.program());
        let partitions = (method == Method::Any).then(|| gpu.kernel(CONDENSE_PARTS));
        let count = partitions.map_or(0, |kernel| gpu.max_blocks(kernel));
        // Hashing shares the groups out nearly evenly.
        let room =
            (list.room + list.room / 16).checked_div(count).unwrap_or(0).next_multiple_of(16);
        let (sent_bytes, samples) = (count * size_of::<u64>(), method == Method::Any && !R::WRITES);
        let zeroed_bytes = sent_bytes + if samples { Sample::bytes(len) } else { 0 };
        let (sent, rows) = gpu.scratch(|arena| {
            (arena.take(zeroed_bytes), arena.take(count * room * size_of::<R::Item>()))
        })?;
        let (parts, mut sample) = (Partitions { rows, room, sent }, Sample::default());

        gpu.clear(sent, zeroed_bytes)?;
        gpu.clear(list.count.address, size_of::<usize>())?;
        if samples {
            sample = Sample::draw(gpu, gpu.kernel(DRAW_SAMPLE), input, sent + sent_bytes)?;
        }
        if samples || method == Method::List {
            // Enough blocks to even their work out, and few enough to leave soon if they have none.
            let all = gpu.kernel(LIST_ALL);
            let blocks = all.tiles(len).min(4 * gpu.resident_blocks(all));
            gpu.launch(all, blocks, args![input, sample, list])?;
        }
        if method != Method::List {
            let condense = gpu.kernel(CONDENSE);
            let blocks = condense.tiles(len).min(gpu.resident_blocks(condense));
            gpu.launch(condense, blocks, args![input, sample, parts, list])?;
        }
        partitions.map_or(Ok(()), |kernel| gpu.launch(kernel, count, args![parts, list]))
    }

    fn run_on_host(self, host: Host, _: Arena) {
        let Self { mut input, combining, list: List { output, room, count }, .. } = self;
        let (len, grouper) = (host.open(&mut input), OnHost(host, combining));
        let get = move |index| host.get(&input, index);
        let put = move |at, row| _ = (at < room).then(|| host.put(&output, at, row));
        let hash = |index| get(index).map(|row| cpu::Grouper::hash(grouper, &row));
        let total = if self.has_few_groups || R::WRITES || cpu::favours_tables(len, &hash) {
            let total = AtomicUsize::new(0);
            cpu::condense(len, get, (grouper, zeroed()), &|rows| {
                let first = total.fetch_add(rows.len(), Ordering::Relaxed);
                (first..).zip(rows).for_each(|(at, &row)| put(at, row));
            });
            total.into_inner()
        } else if const { K::FILTERS } {
            host.compact::<_, 1, false>(input, |_| 0, move |_, rank, row| put(rank, row))[0]
        } else {
            host.copy(input, output);
            len
        };
        host.store(count, total);
    }
}

#[cfg(all(test, feature = "cpu", feature = "sim", target_os = "linux"))]
mod tests {
    use super::*;
    use crate::{Device, DeviceVec, algorithm::keyed::combining::Keys};

    /// No input is known that misleads a sample.
    #[test]
    fn a_room_that_proves_too_small_is_replaced() -> Result<()> {
        for name in ["cpu", "sim32"] {
            let device = Device::open(name)?;
            let keys = device.range(0u32..5000);
            let fill = |room: Room| {
                let mut found = DeviceVec::scratch(keys.stream(), room.rows)?;
                let count = write(&keys, |_| Ok(Keys), (&mut found, room));
                Ok((found, Some(count)))
            };
            let (found, count) = counted(&keys, Room { rows: 100, has_few_groups: true }, fill)?;
            let mut found = found.to_vec()?;
            found.sort_unstable();
            assert_eq!((found, count.bound), (Vec::from_iter(0..5000), 5000));
        }
        Ok(())
    }
}
