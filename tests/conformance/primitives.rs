//! What the warp and block tests share: the Rust side of `kernels/harness.h`.
#![allow(unsafe_code)] // Launches the test kernels.

use anywarp::kernel::{Module, Program};
use anywarp::{BackendKind, prelude::*};

use crate::support::{device_names, each_tuned_device, random};

/// As in `harness.h`.
const ROWS: usize = 32;
const SCRATCH_BYTES: usize = 1 << 20;

/// What a call should give at each place of a tile. `None` is a result that is unspecified.
pub type Row = (&'static str, Vec<Option<u32>>);

/// The sizes that a test program is compiled for.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub block: [usize; 3],
    /// The threads that work together, and how many such teams the block has.
    pub team: usize,
    pub teams: usize,
    pub items: usize,
    pub item_bytes: usize,
    pub pass_storage: bool,
}

/// One team's input.
pub struct Tile<'a> {
    pub words: &'a [u32],
    pub threads: usize,
    pub items: usize,
    pub valid: usize,
    pub warp_size: usize,
}

/// A kernel's name, and the rows that it should write.
pub type Oracle = (&'static str, fn(&Tile<'_>) -> Vec<Row>);

/// Runs `test` on each device but `cpu`, whose kernels are those of `sim32` without its checks.
/// If `cpu` is the only device, it runs there.
pub fn each_kernel_device(test: impl Fn(&Device) -> anywarp::Result<()>) {
    each_tuned_device(|device| match device.backend() {
        BackendKind::Cpu if device_names().len() > 1 => Ok(()),
        _ => test(device),
    });
}

pub fn warp_size(device: &Device) -> usize {
    device.info().warp_size()
}

/// Compiles `program` for `shape`, and checks each kernel at valid counts around every edge.
pub fn check(device: &Device, program: Program, shape: Shape, oracles: &[Oracle]) {
    let program = oracles.iter().fold(program, |program, (kernel, _)| program.kernel(*kernel));
    let module = program
        .header("harness.h", include_str!("kernels/harness.h"))
        .define(format!("THREADS={}", shape.block.iter().product::<usize>()))
        .define(format!("ITEMS={}", shape.items))
        .define(format!("BYTES={}", shape.item_bytes))
        .define(format!("PASS_STORAGE={}", u8::from(shape.pass_storage)))
        .define(format!("SCRATCH_BYTES={SCRATCH_BYTES}"))
        .compile(device)
        .unwrap_or_else(|error| panic!("{device}, {shape:?}: {error}"));

    let (tile, warp) = (shape.team * shape.items, warp_size(device) * shape.items);
    let mut counts = vec![1, shape.items + 1, tile / 2, warp, warp + 1, tile - 1, tile];
    if shape.item_bytes > 64 {
        counts = vec![tile - 1, tile];
    }
    counts.retain(|count| (1..=tile).contains(count));
    counts.sort_unstable();
    counts.dedup();
    for oracle in oracles {
        counts.iter().for_each(|&valid| check_one(device, &module, shape, oracle, valid));
    }
}

fn check_one(device: &Device, module: &Module, shape: Shape, oracle: &Oracle, valid: usize) {
    let (kernel, rows_of) = *oracle;
    let tile = shape.team * shape.items;
    // An odd scale keeps every operand visible in a sum.
    let words = random(shape.teams * tile + valid, |bits| 1 << 30 | 1 << 15 | bits as u32 >> 2)
        .split_off(valid);

    let run = || -> anywarp::Result<_> {
        let input = device.upload(&words)?;
        let mut output = device.filled(shape.teams * ROWS * tile, 0u32)?;
        let mut strays = device.filled(1, 0u32)?;
        let mut scratch = device.filled(SCRATCH_BYTES / 4, 0u32)?;
        let kernel = module.kernel(kernel)?;
        let launch = kernel.launch(1, shape.block).arg(&input).arg(&mut output).arg(&mut strays);
        // SAFETY: the kernels take these arguments, and stay within these sizes.
        unsafe { launch.arg(&mut scratch).arg(valid as i32).run()? };
        Ok((output.to_vec()?, strays.to_vec()?[0]))
    };
    let case = format!("{device}, {kernel}, {shape:?}, {valid} valid");
    let (output, strays) = run().unwrap_or_else(|error| panic!("{case}: {error}"));
    assert_eq!(strays, 0, "{case}: an operator saw items that are not real");

    for (words, table) in words.chunks(tile).zip(output.chunks(ROWS * tile)) {
        let (threads, items, warp_size) = (shape.team, shape.items, warp_size(device));
        let rows = rows_of(&Tile { words, threads, items, valid, warp_size });
        assert!(rows.len() <= ROWS);
        for ((name, expected), got) in rows.iter().zip(table.chunks(tile)) {
            assert!(expected.len() <= tile);
            for (place, (&expected, &got)) in expected.iter().zip(got).enumerate() {
                assert_eq!(got, expected.unwrap_or(got), "{case}: {name}, at {place}");
            }
        }
    }
}

/// A row that starts with `words`, and is unspecified after them.
pub fn row(name: &'static str, words: impl IntoIterator<Item = u32>) -> Row {
    (name, words.into_iter().map(Some).collect())
}

/// `Compose` of `harness.h`.
pub fn compose(a: u32, b: u32) -> u32 {
    let (scale, shift) = ((a >> 15).wrapping_mul(b >> 15), a.wrapping_mul(b >> 15).wrapping_add(b));
    1 << 30 | (scale & 0x7fff) << 15 | shift & 0x7fff
}

pub fn sum(words: &[u32]) -> u32 {
    words.iter().copied().reduce(compose).expect("a valid count is at least one")
}

pub fn plus(words: &[u32]) -> u32 {
    words.iter().copied().fold(0, u32::wrapping_add)
}

/// As in `harness.h`.
pub fn special_float(word: u32) -> f32 {
    f32::from_bits(word << 31 | ((word & 2) * 0x3fe0_0000) | (word & 4) << 21)
}

pub fn inclusive(words: &[u32]) -> Vec<u32> {
    let mut sums = words.to_vec();
    (1..sums.len()).for_each(|i| sums[i] = compose(sums[i - 1], sums[i]));
    sums
}

/// `initial`, and then its sum with each prefix of `words`.
pub fn sums_from(initial: u32, words: &[u32]) -> Vec<u32> {
    inclusive(&[&[initial], words].concat())
}

impl Tile<'_> {
    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The valid items.
    pub fn part(&self) -> &[u32] {
        &self.words[..self.valid]
    }

    /// One item for each thread.
    pub fn ones(&self) -> &[u32] {
        &self.words[..self.threads]
    }

    /// One item for each thread that holds valid items.
    pub fn some_ones(&self) -> &[u32] {
        &self.words[..self.valid.div_ceil(self.items)]
    }

    pub fn in_every_thread(&self, name: &'static str, word: u32) -> Row {
        row(name, vec![word; self.threads])
    }

    /// The valid items, and zeros after them.
    pub fn padded(&self, words: &[u32]) -> Vec<u32> {
        (0..self.len()).map(|place| if place < self.valid { words[place] } else { 0 }).collect()
    }

    /// The valid items, and sevens after them.
    pub fn with_rest(&self) -> Vec<u32> {
        [self.part(), &vec![7; self.len() - self.valid]].concat()
    }

    /// What the threads hold, one after another, when `words` are striped over them.
    pub fn striped(&self, words: &[u32]) -> Vec<u32> {
        let threads = words.len() / self.items;
        (0..words.len()).map(|i| words[i / self.items + i % self.items * threads]).collect()
    }

    /// What a striped store makes of the blocked tile.
    pub fn unstriped(&self) -> Vec<u32> {
        let word = |i| self.words[i % self.threads * self.items + i / self.threads];
        (0..self.len()).map(word).collect()
    }

    /// The places of the valid items, in the order of `ByLowBits`.
    pub fn sorted_places(&self) -> Vec<usize> {
        let mut places: Vec<_> = (0..self.valid).collect();
        places.sort_by_key(|&place| self.words[place] % 16);
        places
    }

    /// The rows that both comparison sorts write.
    pub fn sorts(&self) -> Vec<Row> {
        let mut descending = self.words.to_vec();
        descending.sort_by(|a, b| b.cmp(a));
        vec![
            row("keys", self.sorted_places().into_iter().map(|place| self.words[place])),
            row("values", self.sorted_places().into_iter().map(|place| place as u32)),
            row("descending", descending),
        ]
    }

    /// The rows of `move_tiles` in `harness.h`.
    pub fn moves(&self) -> Vec<Row> {
        let (words, padded) = (self.words, self.padded(self.words));
        let mut dropped = row("scatter_to_striped", self.striped(words));
        dropped.1[self.len() - 1] = None;
        vec![
            row("store vectorized", padded.clone()),
            row("load vectorized", padded.clone()),
            row("store misaligned", padded.clone()),
            row("load misaligned", padded.clone()),
            row("store striped", self.padded(&self.unstriped())),
            row("store transposed", padded.clone()),
            row("store direct", words.to_vec()),
            row("load direct", padded.clone()),
            row("load transposed", padded.clone()),
            row("load striped", self.striped(&padded)),
            row("load vectorized, with a rest", self.with_rest()),
            row("load transposed, with a rest", self.with_rest()),
            row("load striped, with a rest", self.striped(&self.with_rest())),
            row("store with a cache mode", padded),
            row("blocked_to_striped", self.striped(words)),
            row("striped_to_blocked", words.to_vec()),
            row("scatter_to_blocked", words.iter().rev().copied()),
            dropped,
        ]
    }
}
