//! References, slices, constant tables and closures inside a body.
#![allow(clippy::unnecessary_lazy_evaluations, clippy::unnecessary_literal_unwrap)]

use std::{
    cmp::{self, Reverse},
    mem,
    ops::Range,
};

use anywarp::{ErrorKind, Random, Value, prelude::*};

use crate::support::*;

#[anywarp::function]
fn advance(state: &mut u32) -> u32 {
    *state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    *state >> 24
}

#[anywarp::function]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if a.count_ones() > b.count_ones() { a } else { b }
}

#[anywarp::function]
fn second_of<A, B>(pair: &mut (A, B)) -> &mut B {
    &mut pair.1
}

#[anywarp::function]
fn insertion_sort<T: Number>(items: &mut [T]) {
    for i in 1..items.len() {
        let mut at = i;
        while at > 0 && items[at] < items[at - 1] {
            items.swap(at, at - 1);
            at -= 1;
        }
    }
}

#[test]
#[allow(clippy::explicit_auto_deref)]
fn references_reach_what_they_borrow() {
    assert_like_rust!([0u32, 1, 77, u32::MAX], |seed: u32| {
        let (mut state, mut other) = (seed, 5);
        let mut drawn = [advance(&mut state), advance(&mut state), 0, advance(&mut other), 3];
        *larger(&mut state, &mut other) ^= 9;
        let alias = &mut drawn[2];
        advance(alias);
        advance(alias);
        insertion_sort(&mut drawn[1..]);
        let mut pair = (state, [other, 4]);
        let (first, [second, _]) = &mut pair;
        mem::swap(first, second);
        let old = mem::replace(&mut pair.1[1], 8);
        (*second_of(&mut pair))[0] += 1;
        let twice = &&pair;
        (drawn, twice.0, twice.1, old, cmp::max((state, 1), (other, 2)))
    });
}

#[test]
fn a_receiver_is_read_before_its_arguments_run() {
    assert_like_rust!([1u32, 200], |seed: u32| {
        let mut x = seed;
        let least = x.min(advance(&mut x));
        let below = x < {
            x = 7;
            8
        };
        (least, below, x)
    });
}

const SQUARES: [u16; 8] = [0, 1, 4, 9, 16, 25, 36, 49];
const WEIGHTS: [[f32; 2]; 3] = [[0.5, -0.0], [f32::INFINITY, 3.0], [1e-40, 7.0]];
const PRIMES: &[u8] = &[2, 3, 5, 7];
const GAPS: [Option<u8>; 3] = [Some(4), None, Some(6)];
static PADDED: [(u8, u64); 2] = [(1, 2), (3, u64::MAX)];

#[anywarp::function]
fn name_of(kind: usize) -> &'static [u8] {
    match kind {
        0 => b"BUILDING",
        1 => b"",
        _ => &PRIMES[1..],
    }
}

#[anywarp::function]
fn weights_of(kind: usize) -> &'static [f32; 2] {
    &WEIGHTS[kind]
}

#[test]
fn constants_can_be_indexed_and_borrowed() {
    assert_like_rust!([0usize, 1, 2], |i: usize| {
        let row = &WEIGHTS[i];
        let found = SQUARES.get(i * 5).unwrap_or(&1000);
        let name = name_of(i);
        let tests = [
            name == b"BUILDING",
            name[..i / 2] == *b"\x03",
            name.starts_with(b"BU"),
            name < &b"A"[..],
        ];
        let bits = (row[0].to_bits(), weights_of(2 - i)[1].to_bits(), (i, 1).max((1, 0)));
        (bits, *found, PRIMES[i], GAPS[i].unwrap_or(0), PADDED[i % 2], name.len(), tests, b"abc"[i])
    });
}

#[anywarp::function]
fn kind_of(text: &[u8]) -> u8 {
    match text {
        [] => 0,
        b"to" => 1,
        [b'0'..=b'9', .., last] | [last] => *last,
        [first, middle @ .., _] if middle.len() > 1 => first.to_ascii_uppercase(),
        _ => 2,
    }
}

#[test]
fn slices_are_cut_searched_and_matched() {
    let text = *b"to 42 be\tor-not";
    let sorted = [1u32, 3, 3, 3, 8, 20, 20];
    let cuts: Vec<_> =
        (0..=text.len()).flat_map(|a| (a..=text.len()).map(move |b| (a, b))).collect();
    assert_like_rust!(cuts, |(a, b): (usize, usize)| {
        let cut = a..b;
        let word = &text[cut];
        let (front, back) = word.split_at(word.len() / 2);
        let ends = (word.first().copied().unwrap_or(0), word.last().map_or(0, |byte| *byte));
        let searched = match sorted[..a.min(7)].binary_search(&(b as u32)) {
            Ok(at) => (true, at),
            Err(at) => (false, at),
        };
        let point = sorted.partition_point(|&x| (x as usize) < a + b);
        let tests =
            [word.contains(&b' '), word.ends_with(b"t"), front == back, text[a..][..0].is_empty()];
        let mut copy = [0; 4];
        copy[..front.len().min(4)].copy_from_slice(&front[..front.len().min(4)]);
        copy.reverse();
        copy[..=0].fill(1);
        (
            kind_of(word),
            front.cmp(back) as i8,
            ends,
            searched,
            point,
            tests,
            u32::from_be_bytes(copy),
        )
    });
}

#[test]
fn bytes_have_their_methods() {
    assert_like_rust!(Vec::from_iter(0..=255u8), |b: u8| {
        let kinds = [
            b.is_ascii(),
            b.is_ascii_digit(),
            b.is_ascii_hexdigit(),
            b.is_ascii_alphabetic(),
            b.is_ascii_control(),
        ];
        let more = [
            b.is_ascii_alphanumeric(),
            b.is_ascii_whitespace(),
            b.is_ascii_punctuation(),
            b.is_ascii_graphic(),
        ];
        let cases = (
            b.is_ascii_uppercase(),
            b.is_ascii_lowercase(),
            b.to_ascii_uppercase(),
            b.to_ascii_lowercase(),
        );
        let number = (b as i64 - 99).wrapping_mul(0x0123_4567_89ab);
        let float = f32::from_le_bytes([b, 1, 2, 3]).to_be_bytes();
        (
            kinds,
            more,
            cases,
            number.to_le_bytes(),
            i64::from_be_bytes(number.to_ne_bytes()),
            float,
            Reverse(b) < Reverse(9),
        )
    });
}

#[anywarp::function]
fn twice<F: FnMut(u32) -> u32>(mut f: F, x: u32) -> u32 {
    let once = f(x);
    f(once)
}

#[anywarp::function]
fn visit(items: &[u32], visitor: &mut impl FnMut(&[u32])) {
    for pair in items.windows(2) {
        visitor(pair);
    }
}

#[anywarp::function]
fn halved(x: u32) -> Option<u32> {
    let half = x.is_multiple_of(2).then(|| x / 2)?;
    half.checked_sub(1).filter(|rest| *rest != 2)
}

#[test]
fn closures_capture_as_in_rust() {
    assert_like_rust!([0u32, 2, 3, 6, 10], |x: u32| {
        let (mut calls, mut offset) = (0, 10);
        let frozen = move |y: u32| y + offset;
        offset += 1;
        let mut counting = |y| {
            calls += 1;
            if y > 5 {
                return y;
            }
            frozen(y) + offset
        };
        let results = (counting(x), twice(&mut counting, 1), twice(|y| y * x, 3));
        let mut rises = 0;
        visit(&[1, x, 4, 9], &mut |pair| rises += (pair[0] < pair[1]) as u32);
        let mut option = halved(x);
        let helpers = [
            option.map(|y| y + 1).unwrap_or_default(),
            option.and_then(halved).or(Some(x)).expect("it is there"),
            option.zip(halved(4)).map_or_else(|| 7, |(a, b)| a * b),
            option.or_else(|| halved(x + 1)).is_some_and(|y| y > 0) as u32,
            option.take().unwrap_or_else(|| 99) + option.is_none() as u32,
        ];
        (
            results,
            calls,
            rises,
            helpers,
            [x, 2].map(|y| y as f32 / 2.0),
            std::array::from_fn::<_, 3, _>(|i| i as u32 * x),
        )
    });
}

#[derive(Value)]
struct Cursor<'a> {
    items: &'a [u32],
    rest: Range<usize>,
    last: Option<u32>,
}

#[anywarp::function]
impl Iterator for Cursor<'_> {
    type Item = u32;

    /// Skips repeats.
    fn next(&mut self) -> Option<u32> {
        loop {
            let item = Some(self.items[self.rest.next()?]);
            if mem::replace(&mut self.last, item) != item {
                return item;
            }
        }
    }
}

#[test]
fn a_struct_can_hold_references_and_be_an_iterator() {
    let items = [4u32, 4, 5, 5, 5, 4, 9];
    assert_like_rust!([0usize, 1, 3, 7], |start: usize| {
        let cursor = Cursor { items: &items, rest: start..items.len(), last: None };
        cursor.enumerate().map(|(i, x)| x << (4 * i)).sum::<u32>()
    });
}

#[test]
fn generators_give_the_hosts_numbers() {
    assert_like_rust!(Vec::from_iter(0..50u64), |stream: u64| {
        let mut random = Random::new(7, stream);
        (
            random.u32(),
            random.f32(),
            random.f64(),
            random.below(usize::MAX),
            random.normal_f32(),
            random.normal_f64(),
        )
    });
    let mut random = Random::new(7, 0);
    for bound in [0, 1, 6, usize::MAX / 3] {
        let bits = { random }.u64();
        assert_eq!(random.below(bound) as u128, (bits as u128 * bound as u128) >> 64);
    }
}

#[anywarp::function]
fn checked(x: u32, row: &[u32]) -> u32 {
    assert!(x != 1, "one is refused");
    assert_ne!(x, 2);
    debug_assert!(x != 7);
    match x {
        3 => unreachable!(),
        4 => panic!("a quote \" and an @1@ are just text"),
        5 => row[2..x as usize].len() as u32,
        6 => None.expect("six is missing"),
        _ => x,
    }
}

#[test]
fn a_panic_is_a_fault_with_its_message() {
    each_device(|device| {
        let row = device.upload(&[1u32, 2, 3])?;
        let sum = |x: u32| device.range(x..x + 1).map(op!(|x| checked(x, &row))).sum().wait();
        let messages = [
            "one is refused",
            "assert_ne!(x, 2)",
            "unreachable!",
            "\" and an @1@ are",
            "out of range",
            "six is",
        ];
        for (x, message) in (1..).zip(messages) {
            assert_fails(sum(x), ErrorKind::Fault, message);
        }
        assert_eq!(sum(7)?, 7);
        Ok(())
    });
}

#[anywarp::function]
fn is_even(x: u32) -> bool {
    x == 0 || is_odd(x - 1)
}

#[anywarp::function]
fn is_odd(x: u32) -> bool {
    x != 0 && is_even(x - 1)
}

#[test]
fn recursion_is_refused_on_every_backend() {
    each_device(|device| {
        assert_fails(
            device.range(0u32..3).filter(op!(is_even)).count().wait(),
            ErrorKind::Unsupported,
            "is_even` calls itself",
        );
        Ok(())
    });
}

/// Each level calls the one below twice, so inlining them all would double the code each time.
macro_rules! levels {
    ($below:ident $name:ident $($above:ident)*) => {
        #[anywarp::function]
        fn $name(x: u32) -> u32 {
            if x.is_multiple_of(3) { $below(x / 3) } else { $below(x + 7) ^ 1 }
        }
        levels!($name $($above)*);
    };
    ($top:ident) => {};
}
#[anywarp::function]
fn l0(x: u32) -> u32 {
    x
}
levels!(l0 l1 l2 l3 l4 l5 l6 l7 l8 l9 l10 l11 l12 l13 l14 l15 l16 l17 l18 l19 l20 l21 l22 l23 l24);

/// Doubles a sum for each `!`.
macro_rules! with_terms {
    ($x:ident [$($terms:tt)*] ! $($more:tt)*) => { with_terms!($x [$($terms)* $($terms)*] $($more)*) };
    ($x:ident [$($terms:tt)*]) => { assert_like_rust!([1u64, 5], |$x: u64| $x $($terms)*) };
}

#[test]
fn deep_calls_and_long_sums_build() {
    assert_like_rust!([0u32, 5, 1000], |x: u32| l24(x));
    with_terms!(x [+ x * 3 - 1] ! ! ! ! ! !);
}
