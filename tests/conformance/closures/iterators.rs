//! Chains of iterators inside a body.

use anywarp::prelude::*;

use crate::support::*;

/// Depends on the order of the items, and on their number.
#[anywarp::function]
fn digest(items: impl IntoIterator<Item = u32>) -> u32 {
    let mut digest = 1u32;
    for item in items {
        digest = digest.wrapping_mul(31) ^ item;
    }
    digest
}

#[anywarp::function]
fn doubled(x: u32) -> u32 {
    2 * x
}

fn limits() -> Vec<(u8, u8, usize)> {
    let ends = [0, 1, 2, 7, 254, 255];
    ends.iter()
        .flat_map(|&a| ends.iter().flat_map(move |&b| [1, 2, 3, 300].map(|n| (a, b, n))))
        .collect()
}

#[test]
fn ranges_step_skip_and_turn() {
    assert_like_rust!(limits(), |(a, b, n): (u8, u8, usize)| {
        let open = [
            digest((a..b).step_by(n).map(u32::from)),
            digest((a..b).step_by(n).rev().map(u32::from)),
            digest((a..b).rev().step_by(n).skip(1).take(n).map(u32::from)),
            digest((a as u32..).step_by(n).take_while(|x| *x < b as u32)),
        ];
        let closed = [
            digest((a..=b).step_by(n).map(u32::from)),
            digest((a..=b).step_by(n).rev().map(u32::from)),
            digest((a as i8..=b as i8).rev().step_by(n).map(|x| x as u32)),
        ];
        let lengths = (
            (a..b).len(),
            (a..=b).step_by(n).len(),
            (a..=b).count(),
            (a..b).is_empty(),
            (a..).contains(&b),
        );
        (open, closed, lengths, (a..b).nth(n).unwrap_or(9), (a..=b).nth_back(n).unwrap_or(9))
    });
}

#[test]
fn adaptors_are_lazy_and_in_order() {
    let row = [5u32, 0, 7, 7, 2, 9, 4];
    assert_like_rust!(Vec::from_iter(0..=7usize), |len: usize| {
        let (row, mut calls) = (&row[..len], 0);
        let digests = [
            digest(row.iter().copied().map(doubled).filter(|x| x % 4 == 2).rev()),
            digest(row.iter().enumerate().rev().map(|(i, &x)| x * i as u32)),
            digest(row.iter().zip([3, 1, 4]).rev().map(|(a, b)| a * b)),
            digest(row.iter().filter_map(|x| x.checked_sub(3)).chain(0..2).skip_while(|&x| x > 1)),
            digest(row.iter().flat_map(|&x| 3..x)),
            digest(row.chunks(3).map(|chunk| chunk.iter().sum())),
            digest(row.chunks_exact(2).map(|chunk| chunk.iter().product())),
            digest(row.windows(2).map(|pair| pair[0].abs_diff(pair[1]))),
        ];
        let mut rest = row.iter().map(|x| {
            calls += 1;
            x + 1
        });
        let found = (
            rest.find(|x| *x > 6).unwrap_or(0),
            rest.position(|x| x == 3).unwrap_or(9),
            rest.any(|x| x > 9),
        );
        let mut scaled = [1, 2, 3];
        for (item, factor) in scaled.iter_mut().rev().zip(row) {
            *item *= factor;
        }
        (digests, found, calls, scaled)
    });
}

#[test]
#[allow(clippy::double_ended_iterator_last)]
fn consumers_break_ties_as_in_rust() {
    let row = [5u32, 0, 7, 7, 0, 9, 9];
    assert_like_rust!(Vec::from_iter(0..=7usize), |len: usize| {
        let row = &row[..len];
        let places = [
            (0..len).min_by_key(|&i| row[i]),
            (0..len).max_by_key(|&i| row[i]),
            (0..len).min_by(|&a, &b| (row[a] as f32).total_cmp(&(row[b] as f32))),
            (0..len).max_by(|&a, &b| row[a].cmp(&row[b])),
            (0..len).find_map(|i| (row[i] == 7).then_some(i * 10)),
            (0..len).filter(|i| row[*i] == 0).last(),
        ];
        let extremes =
            (row.iter().min().map_or(1, |x| *x), row.iter().copied().reduce(u32::max).unwrap_or(1));
        let floats: f32 = row.iter().map(|&x| -(x as f32)).filter(|x| *x > -1.0).sum();
        let highest = row.iter().map(|&x| x as f32).fold(f32::MIN, f32::max);
        (
            places.map(|place| place.unwrap_or(99)),
            extremes,
            floats.to_bits(),
            highest,
            row.iter().all(|x| *x < 9),
        )
    });
}
