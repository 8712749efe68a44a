//! The scratch and the launches of `Split` and `Finish`: see `kernels/device/sort/plan.h`.

use std::ops::Range;

use anywarp_core::{Address, Arg};

use crate::{
    Result,
    runtime::{Arena, Launcher, Program},
};

/// Every place, as the range that a sort has to fill.
pub(crate) const EVERY_PLACE: Range<usize> = 0..usize::MAX;

// The first two kernels of every sort's recipe.
pub(crate) const SPLIT: usize = 0;
pub(crate) const FINISH: usize = 1;

/// Whether a sequence of `len` items has to be split. Most short inputs never compile that kernel.
pub(crate) fn is_long(program: &Program, len: usize) -> bool {
    program.exceeds_tile(FINISH, len)
}

/// `Plan` in the header, which asserts the sizes below.
#[repr(C)]
pub(crate) struct Plan {
    header: Address,
    buckets: [Address; 2],
    groups: Address,
    bucket_of_tile: Address,
    tile_counts: Address,
    range_prefixes: Address,
    codes: Address,
    codes_a_tile: u32,
    digits: u32,
    tile: u32,
    has_segments: u32,
    wanted: [usize; 2],
}

const HEADER_BYTES: usize = 64;
const LEVEL_BYTES: usize = 224;
const BUCKET_BYTES: usize = 48;
const GROUP_BYTES: usize = 16;

/// The most `sort_sampled_levels` of any tuning.
const SAMPLED_LEVELS: usize = 5;

/// More digits than a split takes for each group's worth of items.
const DIGITS_A_GROUP: usize = 3;

/// The digits that a split takes for even the smallest bucket.
const FEWEST_DIGITS: usize = 32;

/// What a sort is given.
#[derive(Clone, Copy)]
pub(crate) struct Input {
    pub len: usize,
    /// The most items that are sorted together.
    pub longest: usize,
    pub row_bytes: usize,
    /// The size of a key. Its code is no larger, in whole words, and has `bits` that count.
    pub key_bytes: usize,
    pub bits: u32,
    pub words: Option<WordCount>,
    /// In a sort of segments, how many can be too long for a warp. Otherwise `None`.
    pub segments: Option<usize>,
}

/// In a sort by words, the most that follow the first: in any key, and in all together.
#[derive(Clone, Copy)]
pub(crate) struct WordCount {
    pub longest: usize,
    pub all: usize,
}

/// The most that any keys can need of each part of a plan.
#[derive(Default)]
pub(crate) struct Sizes {
    len: usize,
    has_segments: bool,
    /// The blocks of `Split`, or zero if nothing is long. Then all but `groups` are zero too.
    pub splitters: usize,
    split_tile: usize,
    codes_a_tile: usize,
    digits: usize,
    levels: usize,
    buckets: usize,
    groups: usize,
    tiles: usize,
    code_bytes: usize,
}

impl Sizes {
    pub fn new(gpu: &Launcher<'_>, input: Input) -> Self {
        let Input { len, longest, row_bytes, key_bytes, bits, words, segments } = input;
        let has_segments = segments.is_some();
        if !is_long(gpu.program(), longest) {
            return Self { len, has_segments, groups: segments.unwrap_or(0), ..Self::default() };
        }
        let (mut split, finish) = (gpu.kernel(SPLIT), gpu.kernel(FINISH));
        // A level's buckets do not overlap, and none would fit in a group.
        let large = len / finish.tile;
        // `SplitShape::digits`, or fewer for a short input, or to keep the counts small beside
        // narrow rows.
        let digits = (1usize << split.threads.min(512).min(split.tile / 16).ilog2())
            .min((DIGITS_A_GROUP * (large + 1)).next_power_of_two().max(FEWEST_DIGITS))
            .min(if row_bytes < 8 { 256 } else { usize::MAX });

        // A short input has shorter tiles, so that every processor gets one.
        let share = len.div_ceil(gpu.properties().processors as usize).max(split.tile / 4);
        split.tile = share.next_multiple_of(split.threads).min(split.tile);

        // After the sampled levels, each takes a digit of the bits. One more finds a bucket's codes
        // equal, and copies it back or fetches its next words.
        let levels_a_word = SAMPLED_LEVELS + bits.div_ceil(digits.ilog2()) as usize + 1;
        // Any word that a bucket reaches, more than a group's worth of keys have.
        let later = words.filter(|_| large > 0).map_or(0, |words| words.all / finish.tile);
        let most_words = 1 + words.map_or(0, |words| words.longest.min(later));
        let all_buckets = levels_a_word * (large + later);
        // No code is in two buckets or two groups of one segment.
        let codes = match (words, segments) {
            (None, None) => 1usize.checked_shl(bits).unwrap_or(usize::MAX),
            _ => len,
        };
        let buckets = large.min(codes);
        let tiles = (split.tiles(len) + buckets).min(len / finish.tile.min(split.tile / 2));
        let first_tiles = if has_segments { tiles } else { split.tiles(len) };
        Self {
            len,
            has_segments,
            splitters: gpu.resident_blocks(split).min(first_tiles + 1),
            split_tile: split.tile,
            codes_a_tile: (DIGITS_A_GROUP * split.tile).div_ceil(finish.tile).max(FEWEST_DIGITS),
            digits,
            // Segments enter at level 1, and an empty level ends the loop.
            levels: levels_a_word * most_words + 2,
            buckets,
            // Two neighbouring groups would not fit in one, unless a bucket lies or ends between them.
            groups: (2 * (large + all_buckets) + segments.unwrap_or(0)).min(codes),
            tiles,
            code_bytes: key_bytes.max(1).next_multiple_of(size_of::<u32>()),
        }
    }

    /// Only the places in `wanted` will get their final items.
    pub fn plan(&self, arena: &mut Arena, wanted: Range<usize>) -> Plan {
        let ranges = self.splitters + (self.len >> 29);
        Plan {
            header: arena.take(self.header_bytes()),
            buckets: [(); 2].map(|()| arena.take(self.buckets * BUCKET_BYTES)),
            groups: arena.take(self.groups * GROUP_BYTES),
            bucket_of_tile: arena.take(self.tiles * size_of::<u32>()),
            tile_counts: arena.take(self.tiles * self.digits * size_of::<u32>()),
            range_prefixes: arena.take(ranges * self.digits * size_of::<u64>()),
            codes: arena.take(self.tiles * self.codes_a_tile * self.code_bytes),
            codes_a_tile: self.codes_a_tile as u32,
            digits: self.digits as u32,
            tile: self.split_tile as u32,
            has_segments: self.has_segments.into(),
            wanted: [wanted.start, wanted.end],
        }
    }

    /// The rows of the second copy, which only a split uses.
    pub fn spare_rows(&self) -> usize {
        if self.splitters > 0 { self.len } else { 0 }
    }

    /// A word that is free for the caller's use, and is cleared with the queues.
    pub fn flag(&self, plan: &Plan) -> Address {
        plan.header + self.header_bytes() - size_of::<u32>()
    }

    /// Empties the plan's queues.
    pub fn clear(&self, gpu: &mut Launcher<'_>, plan: &Plan) -> Result<()> {
        gpu.clear(plan.header, self.header_bytes())
    }

    /// Sorts a whole input. `args` are the data and the plan.
    pub fn launch(&self, gpu: &mut Launcher<'_>, plan: &Plan, args: &[Arg<'_>]) -> Result<()> {
        if self.splitters == 0 {
            return gpu.launch(gpu.kernel(FINISH), 1, args);
        }
        self.clear(gpu, plan)?;
        self.launch_cleared(gpu, args)
    }

    /// The same for a long input, once the plan has been cleared.
    pub fn launch_cleared(&self, gpu: &mut Launcher<'_>, args: &[Arg<'_>]) -> Result<()> {
        /// Groups are not full, so there is work for more blocks than tiles.
        const GROUPS_A_TILE: usize = 2;
        let finish = gpu.kernel(FINISH);
        gpu.launch(gpu.kernel(SPLIT), self.splitters, args)?;
        let groups = finish.tiles(self.len) * GROUPS_A_TILE;
        gpu.launch(finish, gpu.resident_blocks(finish).min(groups), args)
    }

    fn header_bytes(&self) -> usize {
        let has_queues = self.splitters > 0 || self.has_segments;
        if has_queues { HEADER_BYTES + self.levels * LEVEL_BYTES + size_of::<u32>() } else { 0 }
    }
}
