//! The block primitives of the C++ library.

use std::cmp::Reverse;

use anywarp::kernel::Program;
use rstest::rstest;

use crate::primitives::{
    Oracle, Row, Shape, Tile, check, compose, each_kernel_device, inclusive, plus, row,
    special_float, sum, sums_from,
};
use crate::support::{Scale, scale, skipped};

const ORACLES: [Oracle; 8] = [
    ("reduces", reduces),
    ("scans", scans),
    ("moves", moves),
    ("neighbours", neighbours),
    ("merge_sorts", |tile| tile.sorts()),
    ("radix_sorts", radix_sorts),
    ("top_k", top_k),
    ("counts", counts),
];

#[rstest]
#[case::whole_warps([16, 4, 2], 4, 4, true, "raking", 8)]
#[case::a_partial_warp_and_own_storage([100, 1, 1], 3, 5, false, "warps", 4)]
#[case::huge_items_in_global_storage([40, 1, 1], 1, 1024, true, "raking", 5)]
fn primitives_match_the_oracle(
    #[case] block: [usize; 3],
    #[case] items: usize,
    #[case] item_bytes: usize,
    #[case] pass_storage: bool,
    #[case] method: &str,
    #[case] digit_bits: u32,
) {
    check_shape(block, (items, item_bytes, pass_storage), method, digit_bits);
}

#[rstest]
fn primitives_match_the_oracle_at_extreme_sizes(#[values(1, 7, 1000, 1024)] threads: usize) {
    if scale() < Scale::Large {
        return skipped(&format!("blocks of {threads} threads: set ANYWARP_TEST_SIZE=large"));
    }
    check_shape([threads, 1, 1], (2, 4, true), ["warps", "raking"][threads % 3 % 2], 6);
}

fn check_shape(
    block: [usize; 3],
    (items, item_bytes, pass_storage): (usize, usize, bool),
    method: &str,
    digit_bits: u32,
) {
    let team = block.iter().product();
    let shape = Shape { block, team, teams: 1, items, item_bytes, pass_storage };
    let program = Program::new("block.cu", include_str!("kernels/block.cu"))
        .define(format!("METHOD={method}"))
        .define(format!("DIGIT_BITS={digit_bits}"));
    each_kernel_device(|device| {
        check(device, program.clone(), shape, &ORACLES);
        Ok(())
    });
}

fn reduces(tile: &Tile<'_>) -> Vec<Row> {
    vec![
        row("reduce", [sum(tile.ones())]),
        row("reduce of some", [sum(tile.some_ones())]),
        row("reduce of a tile", [sum(tile.words)]),
        tile.in_every_thread("all_reduce", sum(tile.part())),
        row("Plus", [plus(tile.ones())]),
    ]
}

fn scans(tile: &Tile<'_>) -> Vec<Row> {
    let (initial, some, part) = (tile.words[0], tile.some_ones(), tile.part());
    let aggregate = tile.in_every_thread("aggregate", sum(part));
    let sums = sums_from(initial, part);
    vec![
        row("inclusive", inclusive(tile.ones())),
        row("exclusive", sums_from(initial, &some[..some.len() - 1])),
        tile.in_every_thread("exclusive's aggregate", sum(some)),
        aggregate.clone(),
        row("inclusive of a tile", inclusive(part)),
        aggregate.clone(),
        row("inclusive_from", sums[1..].to_vec()),
        aggregate.clone(),
        row("exclusive_chained", sums[..tile.valid].to_vec()),
        aggregate,
        row("inclusive_chained", sums_from(sums[tile.valid], part).split_off(1)),
        row("Plus", (0..some.len()).map(|end| plus(&some[..end]).wrapping_add(7))),
        tile.in_every_thread("Plus's aggregate", plus(some)),
    ]
}

/// What the threads hold, one after another, when `words` are warp-striped over them.
fn warp_striped(tile: &Tile<'_>, words: &[u32]) -> Vec<u32> {
    words.chunks(tile.warp_size * tile.items).flat_map(|warp| tile.striped(warp)).collect()
}

fn moves(tile: &Tile<'_>) -> Vec<Row> {
    let own = [
        row("blocked_to_warp_striped", warp_striped(tile, tile.words)),
        row("store warp_striped", tile.words.to_vec()),
        row("load warp_striped", tile.padded(tile.words)),
        row("store warp_transposed", tile.padded(tile.words)),
        row("load warp_transposed", tile.padded(tile.words)),
        row("load warp_transposed, with a rest", tile.with_rest()),
    ];
    tile.moves().into_iter().chain(own).collect()
}

fn neighbours(tile: &Tile<'_>) -> Vec<Row> {
    let (words, ones, part, outer) = (tile.words, tile.ones(), tile.part(), tile.words[0]);
    let mut rotated = ones.to_vec();
    rotated.rotate_right(tile.valid % tile.threads);
    let mut rows = vec![
        row("offset", (0..tile.threads).map(|i| *ones.get(i + 2).unwrap_or(&ones[i]))),
        row("rotate", rotated),
        tile.in_every_thread("up's last", words[tile.len() - 1]),
        row("up", [&[outer], &words[..tile.len() - 1]].concat()),
        tile.in_every_thread("down's first", words[0]),
        row("down", [&words[1..], &[outer]].concat()),
    ];
    for beyond in [None, Some(outer)] {
        let inner = || part.iter().copied().map(Some);
        let with_previous = || part.iter().zip([beyond].into_iter().chain(inner()));
        let with_next = || part.iter().zip(inner().skip(1).chain([beyond]));
        let flags =
            |flags: Vec<bool>| tile.padded(&Vec::from_iter(flags.into_iter().map(u32::from)));
        let heads = with_previous().map(|(item, other)| other.is_none_or(|o| o % 16 < item % 16));
        let tails = with_next().map(|(item, other)| other.is_none_or(|o| item % 16 < o % 16));
        let differ = |(&item, other): (&u32, Option<u32>)| other.map_or(item, |o| compose(item, o));
        let (heads, tails) = (flags(heads.collect()), flags(tails.collect()));
        let placed = |flags: &[u32], first: usize, alone: usize| -> Vec<u32> {
            let is_paired = |i| i != alone || beyond.is_some();
            let place = |i| if is_paired(i) { 2 * (first + i) as u32 } else { 0 };
            (0..tile.valid).map(|i| flags[i] + place(i)).collect()
        };
        rows.extend([
            row("heads", heads.clone()),
            row("tails", tails.clone()),
            row("heads_and_tails' heads", placed(&heads, 0, 0)),
            row("heads_and_tails' tails", placed(&tails, 1, tile.valid - 1)),
            row("left", with_previous().map(differ)),
            row("right", with_next().map(differ)),
        ]);
    }
    rows
}

fn radix_sorts(tile: &Tile<'_>) -> Vec<Row> {
    let mut rows = Vec::new();
    for mask in [u32::MAX, 0xff8, 0] {
        let (mut ascending, mut descending) = (tile.part().to_vec(), tile.part().to_vec());
        ascending.sort_by_key(|word| word & mask);
        descending.sort_by_key(|word| Reverse(word & mask));
        rows.extend([row("ascending keys", ascending.clone()), row("their values", ascending)]);
        rows.extend([row("descending keys", descending.clone()), row("their values", descending)]);
    }

    let mut signed: Vec<_> = tile.words.iter().map(|word| word << 2).collect();
    signed.sort_by_key(|word| word.cast_signed());
    let digits: Vec<_> = tile.words.iter().map(|word| word % 8).collect();
    let before = |key| digits.iter().copied().zip(0..).filter(|&other| other < key).count() as u32;
    let ranks: Vec<_> = digits.iter().copied().zip(0..).map(before).collect();
    rows.extend([
        row("sort_to_striped", tile.striped(&signed)),
        row("rank", warp_striped(tile, &ranks)),
        row("start_of", (0..tile.threads as u32).map(|thread| before((thread % 8, 0)))),
    ]);
    rows
}

/// The `k` of `words` with the least `key`, in their order.
fn least<K: Ord>(words: &[u32], k: usize, key: impl Fn(u32) -> K) -> Vec<u32> {
    let mut places = Vec::from_iter(0..words.len());
    places.sort_by_key(|&place| key(words[place]));
    places.truncate(k);
    places.sort_unstable();
    places.into_iter().map(|place| words[place]).collect()
}

fn top_k(tile: &Tile<'_>) -> Vec<Row> {
    let (valid, mut rows) = (tile.valid, Vec::new());
    for (m, mask) in [u32::MAX, 0x30003, 0].into_iter().enumerate() {
        for (c, k) in [1, valid / 3, valid - 1, valid + 1].into_iter().enumerate() {
            let flip = if (m + c) % 2 == 1 { u32::MAX } else { 0 };
            let chosen = least(tile.part(), k, |word| word & mask ^ flip);
            rows.push(row("keys", chosen.iter().map(|word| word & mask)));
            rows.push(row("values", chosen));
        }
    }

    let rank = |x: f32| if x.is_nan() { 2 } else { i8::from(x > 0.0) - i8::from(x < 0.0) };
    rows.push(row("values of floats", least(tile.words, valid, |word| -rank(special_float(word)))));
    let small = Vec::from_iter(tile.words.iter().map(|word| word % 512));
    rows.push(row("floats", least(&small, valid, |word| word)));
    rows
}

fn counts(tile: &Tile<'_>) -> Vec<Row> {
    let bins = |words: &[u32]| -> Vec<u32> {
        let count = |bin| words.iter().filter(|&word| word % 7 == bin + 1).count() as u32;
        (0..tile.threads as u32).map(|thread| count(thread % 5)).collect()
    };
    let runs = tile.part().iter().flat_map(|&word| (0..word % 4).map(move |rank| (word, rank)));
    let mut decoded: Vec<_> = runs.collect();
    let mut rows = vec![
        row("count", bins(tile.part())),
        row("add", bins(&[tile.part(), tile.words].concat())),
        tile.in_every_thread("length", decoded.len() as u32),
    ];
    decoded.resize(2 * tile.len(), (0, 0));
    for window in decoded.chunks(tile.len()) {
        rows.push(row("window", window.iter().map(|&(word, _)| word)));
        rows.push(row("ranks", window.iter().map(|&(_, rank)| rank)));
    }
    rows
}
