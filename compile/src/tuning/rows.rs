//! The rows of a tuning table: what each wants of a card, and which values a tuning may give it.

use super::Processor;

/// One kernel's shape, or one number.
pub struct Row {
    pub name: &'static str,
    pub kind: Kind,
    /// Its values where a processor is short of nothing. Sweeps on Hopper chips chose most.
    pub wanted: &'static [u32],
    /// What a tuning may give each of the first fields. Where there are none, the row is not tuned.
    pub choices: &'static [&'static [u32]],
    pub staging: Staging,
    /// Whether it uses all the registers that its wanted shape leaves a thread. Others spare a fifth.
    pub is_tight: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Threads, bytes a thread and blocks a processor, and then any bytes of shared memory.
    Bytes,
    /// Threads, items a thread and blocks a processor, and then any bins a thread.
    Items,
    Number,
}

/// What a block keeps in shared memory.
#[derive(Clone, Copy)]
pub enum Staging {
    Little,
    /// Its tile, which may take so many eighths of what a block can have.
    Tile(u32),
    /// So many bytes for each item, and so many for each thread. The kernel drops items to fit.
    Items(u32, u32),
    /// The row's fourth field.
    Table,
}

const fn bytes(name: &'static str, wanted: &'static [u32]) -> Row {
    Row { name, kind: Kind::Bytes, wanted, choices: &[], staging: Staging::Little, is_tight: false }
}

const fn items(name: &'static str, wanted: &'static [u32]) -> Row {
    Row { kind: Kind::Items, ..bytes(name, wanted) }
}

const fn number(name: &'static str, wanted: &'static [u32]) -> Row {
    Row { kind: Kind::Number, ..bytes(name, wanted) }
}

const BLOCKS: &[u32] = &[1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16];
const POWERS: &[u32] = &[128, 256, 512];
const ONE_PASS: &[&[u32]] = &[
    &[128, 192, 256, 320, 384, 448, 512],
    &[64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256],
    BLOCKS,
];
const TREE: &[&[u32]] = &[POWERS, &[128, 160, 256], BLOCKS];
const BINS: &[&[u32]] = &[&[256, 512, 1024], &[32, 64, 128], BLOCKS];
const MERGE: &[&[u32]] = &[POWERS, &[7, 11, 15, 19, 23, 27, 31, 33], BLOCKS];
const SPLIT: &[&[u32]] = &[&[256, 512], &[12, 16, 20, 24, 28, 30, 32], BLOCKS];
const FINISH: &[&[u32]] = &[&[256], &[10, 14, 18, 22, 26, 30, 34], BLOCKS, &[12, 20]];

/// In C++ a row of `Bytes` is a type, as `tuning::WideTree`, and any other a constant of its name.
pub static ROWS: &[Row] = &[
    bytes("copy", &[256, 32, 4]).tuned(&[&[128, 256], &[16, 32, 48, 64, 128], BLOCKS]),
    bytes("reduce", &[256, 128, 4]).tuned(&[POWERS, &[32, 64, 128, 256], BLOCKS]),
    bytes("scan", &[384, 192, 2]).tight().tuned(ONE_PASS),
    bytes("compact", &[256, 224, 3]).tight().tuned(ONE_PASS).staging(Staging::Tile(4)),
    bytes("runs", &[384, 256, 2]).tight().tuned(ONE_PASS).staging(Staging::Tile(4)),
    bytes("run_lengths", &[512, 192, 2]).tuned(ONE_PASS).staging(Staging::Tile(4)),
    // Scans whose grouping shows take `tree`, or `wide_tree` if a thread's items overrun its bytes.
    bytes("tree", &[512, 160, 2]).tight().tuned(TREE),
    bytes("wide_tree", &[256, 256, 3]).tight().tuned(TREE).staging(Staging::Items(1, 0)),
    // How many words of the blocks' sums each thread of a reduction's last block reads.
    number("reduce_batch", &[8]),
    // The tiles in a group of the look-back: a power of two from 4. A warp's lanes are the most.
    number("look_back_group", &[64]),
    // How far ahead a block prefetches, on a target that can, for each of the card's processors.
    number("prefetch_kib", &[39]).tuned(&[&[0, 16, 28, 39, 50, 64, 80, 100, 128]]),
    //
    bytes("few_bins", &[512, 64, 2, 32 << 10]).tuned(BINS).staging(Staging::Table),
    bytes("many_bins", &[1024, 64, 1, 227 << 10]).tuned(BINS).staging(Staging::Table),
    bytes("cached_bins", &[512, 64, 2, 32 << 10]).tuned(BINS).staging(Staging::Table),
    // Grouping by key: its tables, and the pass that goes without.
    bytes("groups", &[1024, 64, 1, 195 << 10])
        .tight()
        .tuned(&[&[512, 1024], &[32, 48, 64], &[1]])
        .staging(Staging::Tile(3)),
    bytes("list_all", &[256, 32, 8]),
    number("group_partitions", &[256]),
    // Merges and comparison sorts count items of 4 bytes, and scale that for wider ones.
    items("first_sort", &[256, 33, 4]).tuned(MERGE).staging(Staging::Items(4, 0)),
    items("sort_pass", &[128, 31, 8]).tight().tuned(MERGE).staging(Staging::Items(4, 0)),
    items("merge", &[256, 23, 4]).tuned(MERGE).staging(Staging::Items(4, 0)),
    items("set", &[384, 31, 3])
        .tight()
        .tuned(&[&[128, 256, 384, 512], &[7, 11, 15, 19, 23, 27, 31], BLOCKS])
        .staging(Staging::Items(4, 0)),
    number("merge_cut_threads", &[256]),
    // Radix sorts. A row named `_8` serves items of up to 8 bytes that no narrower row does. Few
    // large tiles beat more small ones, even where that leaves a processor one block.
    items("split_4", &[512, 32, 2]).tight().tuned(SPLIT).staging(Staging::Items(4, 24)),
    items("split_8", &[512, 32, 1]).tight().tuned(SPLIT).staging(Staging::Items(8, 28)),
    // Two more items would take half of the first-level cache that is left.
    items("stable_split_4", &[512, 30, 1]).tight().tuned(SPLIT).staging(Staging::Items(12, 20)),
    items("stable_split_8", &[512, 32, 1]).tight().tuned(SPLIT).staging(Staging::Items(16, 28)),
    items("split_wide", &[256, 32, 2]).staging(Staging::Items(8, 36)),
    // A thread of `Split` takes fewer items than its row says if they would exceed this.
    number("split_most_bytes", &[256]),
    items("finish_4", &[256, 34, 3, 20]).tight().tuned(FINISH).staging(Staging::Items(4, 80)),
    items("finish_8", &[256, 18, 3, 20]).tight().tuned(FINISH).staging(Staging::Items(8, 80)),
    items("finish_12", &[256, 18, 2, 20]).staging(Staging::Items(16, 80)),
    items("finish_16", &[256, 10, 2, 12]).staging(Staging::Items(20, 48)),
    // The samples that a split draws for each splitter.
    number("sort_oversampling", &[14]),
    // The splits after which a bucket is no longer sampled: at most five.
    number("sort_sampled_levels", &[5]),
    //
    bytes("top_k", &[256, 128, 4]).tuned(&[&[256], &[64, 128], BLOCKS]),
    // The kernel that ends a top-k, for words of up to 8 bytes and for wider ones. It has the
    // threads of `top_k`, and no more blocks.
    items("top_k_select_8", &[256, 18, 2]).staging(Staging::Items(8, 16)),
    items("top_k_select_wide", &[256, 10, 2]).staging(Staging::Items(16, 16)),
    bytes("segmented_top_k", &[128, 128, 6]).tuned(&[&[128], &[64, 128], BLOCKS]),
    // `select_nth`: its sample, how many samples either side of the wanted rank its pivots lie,
    // which is 3.5 standard deviations of a median's rank, and its pass.
    items("pivots", &[512, 16, 1]),
    number("pivot_margin", &[160]),
    bytes("narrow", &[128, 64, 4]).tuned(&[&[128, 256], &[64], BLOCKS]),
    //
    bytes("segmented_reduce", &[128, 128, 6])
        .tuned(&[&[128, 256], &[64, 128], BLOCKS])
        .staging(Staging::Items(1, 0)),
    // Ending a segment takes about as long as reading this many items.
    number("segment_weight", &[4]),
    // The sort of segments that fit a warp. Its items are a power of two.
    items("short_4", &[128, 16, 8])
        .tuned(&[&[128, 256], &[16], BLOCKS])
        .staging(Staging::Items(4, 8)),
    items("short_8", &[128, 16, 4]).staging(Staging::Items(8, 8)),
    items("short_16", &[128, 8, 3]).staging(Staging::Items(16, 8)),
    items("short_wide", &[128, 4, 3]).staging(Staging::Items(32, 8)),
];

impl Row {
    const fn tuned(self, choices: &'static [&'static [u32]]) -> Self {
        Self { choices, ..self }
    }

    const fn staging(self, staging: Staging) -> Self {
        Self { staging, ..self }
    }

    const fn tight(self) -> Self {
        Self { is_tight: true, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        ROWS.iter().find(|row| row.name == name)
    }

    /// The wanted values, cut down to what `processor` has.
    pub fn derive(&self, processor: &Processor) -> Vec<u32> {
        let mut values = self.wanted.to_vec();
        if self.kind == Kind::Number {
            return values;
        }
        let (threads, blocks) = (values[0], values[2]);
        let percent = processor.register_cost * if self.is_tight { 5 } else { 4 } / 5;
        let registers = ((64 << 10) / (threads * blocks) * percent / 100).min(256);
        let is_short = threads * blocks * registers > processor.registers;
        let overflows = |values: &[u32]| values[0] * values[1] > self.most_tile_bytes(processor);

        // A block that is alone on its processor takes fewer items, and any other fewer threads.
        if is_short && blocks == 1 && threads <= 512 && self.is_tight {
            values[1] = values[1].min(20);
        } else if is_short && self.is_tight || overflows(&values) {
            values[0] = (threads / 2).max(threads.min(256));
        }
        while overflows(&values) {
            values[1] -= 16;
        }
        let by_registers = (processor.registers / (values[0] * registers)).max(1);
        values[2] = blocks.min(by_registers).min(self.most_blocks(&values, processor));
        values
    }

    fn most_tile_bytes(&self, processor: &Processor) -> u32 {
        match self.staging {
            Staging::Tile(eighths) => processor.block_shared_bytes / 8 * eighths,
            _ => u32::MAX,
        }
    }

    /// How many blocks of this shape the threads and the shared memory of `processor` hold.
    fn most_blocks(&self, values: &[u32], processor: &Processor) -> u32 {
        let (threads, each) = (values[0], values[1]);
        let shared = match self.staging {
            Staging::Little => 1,
            Staging::Tile(_) => threads * each,
            Staging::Items(item, thread) => threads * (each * item + thread),
            Staging::Table => self.wanted[3],
        };
        (processor.threads / threads)
            .min(processor.shared_bytes / shared.min(processor.block_shared_bytes))
    }

    /// Why a tuning may not give these values to its first fields on `processor`, if it may not.
    pub fn check(&self, values: &[u32], processor: &Processor) -> Result<(), String> {
        let fields: &[&str] = match self.kind {
            Kind::Bytes => &["threads", "bytes", "blocks"],
            Kind::Items => &["threads", "items", "blocks", "bins"],
            Kind::Number => &["value"],
        };
        if values.len() != self.choices.len() {
            return Err(format!("it takes {} numbers", self.choices.len()));
        }
        for ((field, value), choices) in fields.iter().zip(values).zip(self.choices) {
            if !choices.contains(value) {
                return Err(format!("its {field} must be one of {choices:?}"));
            }
        }
        let &[threads, each, blocks, ..] = values else { return Ok(()) };
        let most = self.most_blocks(values, processor);
        let held = if self.kind == Kind::Bytes { each / 4 } else { each };
        if threads * each > self.most_tile_bytes(processor) {
            Err(format!("its tile can have {} bytes", self.most_tile_bytes(processor)))
        } else if blocks > most {
            Err(format!("a processor's threads and shared memory hold {most} such blocks"))
        } else if threads * blocks * held > processor.registers {
            Err(format!("its items need more than a processor's {} registers", processor.registers))
        } else {
            Ok(())
        }
    }
}
