//! The host radix sort against the standard library's stable sort.
#![allow(unsafe_code)] // The sort takes raw memory.

use std::cmp::Ordering;

use anywarp_cpu::algorithm::{KeyKind, RadixSort};

/// Either side of insertion, of one thread's cache, and of several blocks.
const SIZES: [usize; 13] = [0, 1, 2, 3, 4, 8, 9, 32, 64, 65, 1000, 20_001, 70_001];

fn random(index: usize) -> u128 {
    let mixed = (index as u128 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
    (mixed ^ mixed >> 67).wrapping_mul(0xda94_2042_e4dd_58b5_2545_f491_4f6c_dd1d).rotate_left(29)
}

const SHAPES: [fn(usize) -> u128; 7] = [
    random,
    |i| random(i) >> (random(i + 1) % 128),
    |i| random(i % 5),
    |i| random(i % 3) ^ (random(i) % 4),
    |i| (random(i) % 200).wrapping_sub(100),
    |i| if i == 777 { u128::MAX } else { i as u128 },
    |i| !(i as u128),
];

/// Sorts `keys`, with their indices as values, and compares every byte.
fn check<K: Copy>(keys: &[K], sort: RadixSort, compare: impl Fn(K, K) -> Ordering) {
    let value = |index: usize| (0..sort.value_bytes).map(move |b| (index >> (b % 3 * 8)) as u8);
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| match sort.descending {
        false => compare(keys[a], keys[b]),
        true => compare(keys[b], keys[a]),
    });
    let mut sorted = keys.to_vec();
    let mut values: Vec<u8> = (0..keys.len()).flat_map(value).collect();
    let mut scratch = vec![0u128; sort.scratch_bytes(keys.len()).div_ceil(16)];
    let (start, scratch) = (sorted.as_mut_ptr().cast(), scratch.as_mut_ptr().cast());
    // SAFETY: three separate vectors of the right lengths.
    unsafe { sort.run(start, values.as_mut_ptr(), keys.len(), scratch) };
    // SAFETY: the keys are numbers, with no padding.
    let bytes = |keys: &[K]| unsafe { keys.align_to::<u8>().1.to_vec() };
    let expected: Vec<K> = order.iter().map(|&index| keys[index]).collect();
    assert!(bytes(&sorted) == bytes(&expected), "keys: {} items, {sort:?}", keys.len());
    assert!(values.into_iter().eq(order.into_iter().flat_map(value)), "values: {sort:?}");
}

/// Every size and shape, with directions and sizes of value taken in rotation.
fn check_all<K: Copy>(kind: KeyKind, key: fn(u128) -> K, compare: fn(K, K) -> Ordering) {
    let key_bytes = size_of::<K>();
    let mut value_sizes = [0, 4, 8, 3, 20].into_iter().cycle().skip(key_bytes);
    for (case, (len, shape)) in SIZES.iter().flat_map(|&n| SHAPES.map(|s| (n, s))).enumerate() {
        let keys: Vec<K> = (0..len).map(shape).map(key).collect();
        let (bits, value_bytes) = (0..8 * key_bytes as u32, value_sizes.next().unwrap());
        let sort = RadixSort { key_bytes, kind, descending: case % 2 == 1, bits, value_bytes };
        check(&keys, sort, compare);
    }
}

#[test]
fn integers_of_every_width() {
    check_all(KeyKind::Unsigned, |x| x as u8, |a, b| a.cmp(&b));
    check_all(KeyKind::Signed, |x| x as i16, |a, b| a.cmp(&b));
    check_all(KeyKind::Unsigned, |x| x as u32, |a, b| a.cmp(&b));
    check_all(KeyKind::Signed, |x| x as i64, |a, b| a.cmp(&b));
    check_all(KeyKind::Unsigned, |x| x, |a, b| a.cmp(&b));
}

#[test]
fn floats_sort_by_value_or_with_ties_by_bits() {
    let key = |x: u128| match x % 64 {
        special @ 0..4 => [0.0, -0.0, f32::INFINITY, f32::NEG_INFINITY][special as usize],
        _ => f32::from_bits(x as u32),
    };
    let last = |x: f32| x.is_nan() && x.is_sign_negative();
    let kind = KeyKind::FloatBits { mantissa_bits: 23 };
    for (shape, descending) in SHAPES.into_iter().zip([false, true].into_iter().cycle()) {
        let keys: Vec<f32> = (0..70_001).map(shape).map(key).collect();
        let sort = RadixSort { key_bytes: 4, kind, descending, bits: 0..32, value_bytes: 0 };
        check(&keys, sort.clone(), |a, b| last(a).cmp(&last(b)).then(a.total_cmp(&b)));
        let sort = RadixSort { kind: KeyKind::Float { mantissa_bits: 23 }, value_bytes: 4, ..sort };
        check(&keys, sort, |a, b| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan())));
    }
}

#[test]
fn a_bit_range_ignores_the_other_bits() {
    for (bits, descending) in [(0..0, false), (5..6, true), (3..16, false), (20..64, true)] {
        for len in [20, 1000, 70_001] {
            let keys: Vec<u64> = (0..len).map(|i| random(i) as u64).collect();
            let field = |key: u64| (key >> bits.start) % (1 << bits.len());
            let (kind, bits) = (KeyKind::Unsigned, bits.clone());
            let sort = RadixSort { key_bytes: 8, kind, descending, bits, value_bytes: 0 };
            check(&keys, sort, |a, b| field(a).cmp(&field(b)));
        }
    }
}
