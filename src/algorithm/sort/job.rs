//! Launches a radix sort: see `kernels/device/sort/split.h`.

use std::ops::{Bound, Range};

use anywarp_core::Address;

use super::{
    host,
    rows::{Key, Rows},
};
use crate::{
    Error, ErrorKind, Result,
    codegen::Source,
    item::{
        Param, SortKey,
        key::{bits_of, declare_radix_key, is_float},
    },
    raw::{Algorithm, Host, Reader},
    runtime::{Arena, Call, Kernel, Launcher, args, invalid},
};

/// The largest key, in bytes, that fits every device's shared memory often enough.
const WIDEST_KEY: usize = 32;

/// Every place, as the range that a sort has to fill.
pub(super) const EVERY_PLACE: Range<usize> = 0..usize::MAX;

/// Which bits of a key's code count, and in which direction: `WholeKey` and `SomeBits` in
/// `kernels/device/sort/data.h`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Order {
    pub begin: u32,
    pub width: u32,
    pub descending: u32,
}

impl Order {
    pub fn whole<K: SortKey>(descending: bool) -> Self {
        Self { begin: 0, width: bits_of::<K>(), descending: descending.into() }
    }

    /// Whether it leaves out some bits of `K`.
    pub fn is_narrowed<K: SortKey>(self) -> bool {
        self.width < bits_of::<K>()
    }

    /// The same direction, over some of a whole key's bits.
    pub fn narrowed(self, bits: (Bound<u32>, Bound<u32>)) -> Result<Self> {
        let begin = match bits.0 {
            Bound::Included(bit) => bit,
            Bound::Excluded(bit) => bit.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match bits.1 {
            Bound::Included(bit) => bit.saturating_add(1),
            Bound::Excluded(bit) => bit,
            Bound::Unbounded => self.width,
        };
        if begin > end || end > self.width {
            let message = format!("bits {begin}..{end} are not a range within 0..{}", self.width);
            return Err(invalid(message + ", the bits of this key"));
        }
        // An empty range may start at the key's width, which is too far to shift by.
        Ok(Self { begin: if begin < end { begin } else { 0 }, width: end - begin, ..self })
    }
}

pub(crate) fn check_key<K>() -> Result<()> {
    if size_of::<K>() <= WIDEST_KEY {
        return Ok(());
    }
    let message = format!(
        "a sort key has at most {WIDEST_KEY} bytes, and this one has {}; use `sort_by`, or \
         `sort_by_key` with the part that decides",
        size_of::<K>()
    );
    Err(Error::new(ErrorKind::Unsupported, message))
}

/// Sorts `rows`, at least so far that the places in `wanted` have their final items.
pub(crate) fn run<R>(call: Call, rows: R, order: Order, wanted: Range<usize>) -> Result<()>
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    check_key::<Key<R>>()?;
    let wanted = [wanted.start, wanted.end];
    if order.is_narrowed::<Key<R>>() {
        call.run(RadixSortJob::<R, true> { rows, order, wanted })
    } else {
        call.run(RadixSortJob::<R, false> { rows, order, wanted })
    }
}

#[derive(Clone, Copy)]
struct RadixSortJob<R, const SOME_BITS: bool> {
    rows: R,
    order: Order,
    wanted: [usize; 2],
}

/// `Data` in `kernels/device/sort/data.h`.
#[repr(C)]
pub(crate) struct Data<R> {
    order: Order,
    data: R,
    scratch: R,
}

/// Whether the rows are floats with no values. Those are ordered by their bits, so that equal codes
/// mean equal rows and the sort need not be stable.
pub(super) fn are_bare_floats<R: Rows<Keys: Reader<Item: SortKey>>>() -> bool {
    !R::HAS_VALUES && is_float::<Key<R>>()
}

/// The C++ type of [`Data`].
pub(crate) fn declare_data<R>(source: &mut Source, some_bits: bool) -> String
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    let mut key = declare_radix_key::<Key<R>>(source);
    if are_bare_floats::<R>() {
        key = format!("sort::FloatBits<{}>", Key::<R>::declare(source));
    }
    let order = if some_bits { "SomeBits" } else { "WholeKey" };
    let (rows, parts) = (R::declare(source), R::declare_parts(source));
    format!("sort::Data<sort::{order}<{key}>, {rows}, {parts}>")
}

impl<R, const SOME_BITS: bool> Algorithm for RadixSortJob<R, SOME_BITS>
where
    R: Rows<Keys: Reader<Item: SortKey>>,
{
    fn recipe(source: &mut Source) {
        source.include("device/sort/split.h");
        let data = declare_data::<R>(source, SOME_BITS);
        source.kernel(format!("sort::Split<{data}>"));
        source.kernel(format!("sort::Finish<{data}>"));
    }

    fn launch(&self, gpu: &mut Launcher<'_>) -> Result<()> {
        let (split, finish, len) = (gpu.kernel(0), gpu.kernel(1), self.rows.bound());
        let splitters = gpu.resident_blocks(split).min(split.tiles(len) + 1);
        let sizes = Sizes::new(len, self.order.width, [split, finish], splitters);
        let (data, plan) = sizes.allocate(gpu, self.rows, self.order, self.wanted)?;

        let mut finishers = 1;
        if len > finish.tile {
            sizes.clear(gpu, &plan)?;
            gpu.launch(split, splitters, args![data, plan])?;
            finishers = gpu.resident_blocks(finish).min(finish.tiles(len) * GROUPS_A_TILE);
        }
        gpu.launch(finish, finishers, args![data, plan])
    }

    fn host_scratch(&self) -> usize {
        host::scratch_bytes(&self.rows, self.order, self.rows.bound())
    }

    fn run_on_host(mut self, host: Host, scratch: Arena) {
        let all = 0..host.open(&mut self.rows);
        host::sort_ranges(host, self.rows, &mut std::iter::once(all), self.order, scratch);
    }
}

/// Uneven keys make groups smaller than a tile, and so work for more blocks.
const GROUPS_A_TILE: usize = 8;

/// `Plan` in `kernels/device/sort/plan.h`, which asserts the sizes below.
#[repr(C)]
pub(crate) struct Plan {
    header: Address,
    buckets: [Address; 2],
    groups: Address,
    owners: Address,
    running: Address,
    carries: Address,
    wanted: [usize; 2],
}

const DIGIT_BITS: usize = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
const HEADER_BYTES: usize = 64;
const LEVEL_BYTES: usize = 224;
const BUCKET_BYTES: usize = 40;
const GROUP_BYTES: usize = 16;

/// The most that any keys can need of each part of a plan.
pub(crate) struct Sizes {
    header_bytes: usize,
    buckets: usize,
    groups: usize,
    tiles: usize,
    ranges: usize,
}

impl Sizes {
    fn new(len: usize, bits: u32, [split, finish]: [Kernel; 2], splitters: usize) -> Self {
        let bits = (bits as usize).max(1);
        let digits = bits.div_ceil(DIGIT_BITS);
        // A level counts one digit, or counts it again lower down, and a scaled digit may come first.
        // Two more levels: one copies finished buckets back to the caller's buffer, and an empty one
        // ends the loop.
        let levels = 2 * (digits + 1) + 2;
        // A level's buckets do not overlap, and none would fit in a group. Codes of two digits
        // are never scaled, and their last makes no new ones.
        let large = len / finish.tile;
        let buckets = if digits <= 2 { large.min(DIGITS.pow(digits as u32 - 1)) } else { large };
        Self {
            header_bytes: HEADER_BYTES + levels * LEVEL_BYTES,
            buckets,
            // In the binary tree of the codes, groups hang from the paths to large buckets, or
            // come from a scaled digit.
            groups: (bits + 1) * large + DIGITS * large.min(1),
            tiles: split.tiles(len) + buckets,
            ranges: splitters + (len >> 29),
        }
    }

    /// For segments that enter at level 1, of which at most `queued` are too long for a warp.
    pub fn of_segments(
        len: usize,
        bits: u32,
        kernels @ [split, finish]: [Kernel; 2],
        splitters: usize,
        queued: usize,
    ) -> Self {
        let (whole, buckets) = (Self::new(len, bits, kernels, splitters), len / finish.tile);
        Self {
            header_bytes: whole.header_bytes + LEVEL_BYTES + size_of::<u32>(),
            buckets,
            groups: whole.groups + queued,
            tiles: split.tiles(len) + buckets,
            ranges: whole.ranges,
        }
    }

    /// Takes scratch for a plan and a second copy of `data`.
    pub fn allocate<R: Rows>(
        &self,
        gpu: &mut Launcher<'_>,
        data: R,
        order: Order,
        wanted: [usize; 2],
    ) -> Result<(Data<R>, Plan)> {
        gpu.scratch(|arena| {
            let (plan, mut scratch) = (self.plan(arena, wanted), data);
            scratch.for_each_column(&mut |at, bytes| *at = arena.take(data.bound() * bytes));
            (Data { order, data, scratch }, plan)
        })
    }

    /// In a plan for segments, a word that is free for the caller's use, and is cleared with the lists.
    pub fn flag(&self, plan: &Plan) -> Address {
        plan.header + self.header_bytes - size_of::<u32>()
    }

    /// Empties the plan's lists.
    pub fn clear(&self, gpu: &mut Launcher<'_>, plan: &Plan) -> Result<()> {
        gpu.clear(plan.header, self.header_bytes)
    }

    fn plan(&self, arena: &mut Arena, wanted: [usize; 2]) -> Plan {
        Plan {
            header: arena.take(self.header_bytes),
            buckets: [(); 2].map(|()| arena.take(self.buckets * BUCKET_BYTES)),
            groups: arena.take(self.groups * GROUP_BYTES),
            owners: arena.take(self.tiles * size_of::<u32>()),
            running: arena.take(self.tiles * DIGITS * size_of::<u32>()),
            carries: arena.take(self.ranges * DIGITS * size_of::<u64>()),
            wanted,
        }
    }
}
