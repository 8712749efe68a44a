//! Distributions of keys, of the kinds that real data has.

use anywarp::function;

/// In the order of [`key`]'s `shape`.
pub const NAMES: [&str; 18] = [
    "even",
    "reversed",
    "nearly_sorted",
    "bit_reversed",
    "four_frequent",
    "one_in_99_of_100",
    "zipf_hashed",
    "each_100_times",
    "even_in_log",
    "and_of_three",
    "text",
    "dna",
    "small_and_outlier",
    "row_and_column",
    "sorted_runs",
    "clusters",
    "bell",
    "two_keys",
];

const EACH_BYTE: u64 = u64::MAX / 255;

/// SplitMix64.
#[function]
fn hash(seed: u64) -> u64 {
    let mut bits = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// The key at `index` among `len`, in the low `width` bits.
#[function]
pub fn key(shape: usize, index: u64, len: u64, width: u32) -> u64 {
    let (a, b, c) = (hash(index), hash(hash(index)), hash(hash(hash(index))));
    let (unused, half) = (64 - width, width / 2);
    match shape {
        0 => a,
        1 => len - index,
        2 => index + a % 64,
        3 => index.reverse_bits() >> unused,
        4 if b % 10 > 0 => hash(c % 4),
        5 if b % 100 > 0 => hash(7),
        4 | 5 => a,
        // Each doubling of the rank, up to 2^25, has the same share.
        6 => hash((1 << 24 | a >> 40) >> (b % 25)),
        7 => hash(a % (len / 100 + 1)),
        8 => a << unused >> unused >> (b % width as u64),
        9 => a & b & c,
        10 => (0x60 * EACH_BYTE) | (a & b & (0x1f * EACH_BYTE)),
        11 => (0x41 * EACH_BYTE) | (a & (0x06 * EACH_BYTE)),
        12 if index == len / 2 + 1 => u64::MAX,
        12 => a % 65_536,
        13 => (index / 4700) << half | c >> (64 - half),
        14 => (index % 100_000 * (u64::MAX / 100_000) + a % (u64::MAX / 100_000)) >> unused,
        15 => hash(a % 1000) ^ b >> (64 - half),
        16 => (a / 3 + b / 3 + c / 3) >> unused,
        _ => hash(a % 2),
    }
}
