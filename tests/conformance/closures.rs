//! The language of `op!`: its constructs, its faults, and the built-in operators.
//! `tests/differential` tries every operator and method on every type.

use std::cmp::Ordering;

use anywarp::{ErrorKind, ops, prelude::*};
use num_traits::{AsPrimitive, Float, PrimInt};

use crate::support::*;

/// Asserts that a closure gives the same in `op!` as in plain Rust.
macro_rules! assert_like_rust {
    ($items:expr, $closure:expr) => {{
        let items = $items;
        let expected: Vec<_> = items.iter().copied().map($closure).collect();
        each_device(|device| {
            let found = device.upload(&items)?.iter().map(op!($closure)).collect()?.to_vec()?;
            assert_same(&found, &expected);
            Ok(())
        });
    }};
}

mod enums;
mod iterators;
mod maths;
mod methods;
mod names;
mod references;

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Awkward {
    class: u8,
    größe: u32,
    r#for: Metres,
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Metres(i16, bool);

const LIMIT: u32 = 40;
const ORIGIN: Awkward = Awkward { class: 1, größe: 2, r#for: Metres(-3, true) };
const PRIMES: [u8; 4] = [2, 3, 5, 7];

mod helpers {
    #[anywarp::function]
    pub fn gcd(mut a: u32, mut b: u32) -> u32 {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    }

    #[anywarp::function]
    pub fn half_of(x: u32) -> Option<u32> {
        if x > 0 && gcd(x, 2) == 2 { Some(x / 2) } else { None }
    }
}
use helpers::half_of;

#[test]
fn loops_and_branches() {
    assert_like_rust!(random(300, |bits| bits as u32 % 100), |n: u32| {
        let mut sum = 0;
        'rows: for row in (1..=n).rev().step_by(3) {
            for column in 0..row {
                match (row % 4, column) {
                    (0, 2) => continue 'rows,
                    (1 | 2, c) if c > 5 => break,
                    (_, LIMIT..) => break 'rows,
                    _ => sum += column,
                }
            }
        }
        let mut odd = n;
        while let Some(half) = half_of(odd) {
            odd = half;
        }
        let factor = 'search: {
            for prime in PRIMES {
                if n % prime as u32 == 1 {
                    break 'search prime;
                }
            }
            0
        };
        let Some(less) = n.checked_sub(9) else { return (sum, odd, factor, 0) };
        let late;
        if let Some(half) = half_of(less)
            && (3..LIMIT).contains(&half)
        {
            late = helpers::gcd(half, 12);
        } else if matches!(less, 1..=9 | LIMIT) {
            return (1, 2, 3, 4);
        } else {
            late = 99;
        }
        (sum, odd, factor, late)
    });
}

#[test]
fn order_of_evaluation_and_shadowing() {
    assert_like_rust!(random(70, |bits| bits as i32 % 1000), |x: i32| {
        let mut y = x;
        let before = y - {
            y *= 3;
            y
        };
        let mut grid = [[x; 3]; 2];
        let mut i = 0;
        grid[i][2] = {
            i += 1;
            7
        };
        grid[1][x.rem_euclid(3) as usize] += 10;
        grid[{
            i += 1;
            i % 2
        }][0] = 5;
        let skipped = x > 0 || {
            y = 0;
            x % 2 == 0
        };
        let x = x as i64;
        let x = {
            let x = x * 2;
            x + 1
        } + x;
        let [first, ..] = grid;
        (before, y, grid, i, skipped, x, first < grid[1], Some(y) > y.checked_div(y))
    });
}

#[test]
fn structs_with_names_that_cpp_would_refuse() {
    let make = |bits| Awkward { class: bits as u8, größe: 7, r#for: Metres(5, bits & 256 == 0) };
    assert_like_rust!(random(70, make), |template: Awkward| {
        let Awkward { class: int, r#for: Metres(λ, _), .. } = template;
        let mut new = Awkward { größe: int as u32 + ORIGIN.größe, ..template };
        new.r#for.0 = λ * ORIGIN.r#for.0;
        match new {
            Awkward { r#for: Metres(_, true), class: 0..100, .. } => ORIGIN,
            Awkward { class: 200.., .. } => Awkward { r#for: Metres(1, false), ..new },
            this => this,
        }
    });
}

#[test]
#[allow(clippy::unnecessary_cast)] // The cast is what gives the literal its type.
fn literals_take_their_types_as_in_rust() {
    assert_like_rust!([1.5f32, -0.3], |x: f32| {
        let wide = u64::from(x.to_bits()) ^ 0x9E37_79B9 as u64 ^ (-1i8) as u64;
        (x * 0.1, x as f64 * 0.1, wide, 1 << 40 | wide, f32::max(x, 0.0), b'a', i128::MIN)
    });
}

#[test]
fn methods_of_arrays_options_and_orderings() {
    assert_like_rust!([0u8, 2, 3, 9], |x: u8| {
        let mut digits = 0u32;
        for digit in [x, 1, const { 2 + 2 }] {
            digits = digits * 10 + u32::from(digit);
        }
        let (order, wide): (_, f64) = (x.cmp(&2), x.into());
        let is = [order.is_eq(), order.is_ne(), order.is_lt(), order.is_le(), order.is_ge()];
        let large = (x > 3).then_some(x);
        let prime = PRIMES.get(x as usize).copied().unwrap_or(large.unwrap_or(1));
        let half = half::f16::from_f32(wide as f32 / 7.0).to_f64();
        (
            digits,
            is,
            prime,
            half,
            is.is_empty(),
            is.len(),
            (2..=3).contains(&x),
            std::cmp::max(x, 1),
        )
    });
}

#[test]
fn integers_wrap_in_every_build() {
    each_device(|device| {
        let wrapped = op!(|x: u8| {
            let (big, lowest) = (x as u16 * 300, i32::MIN + (x as i32 - 200));
            ((x + x) / 2, big * big, x << 9, -lowest, lowest.abs(), lowest - 1, x.pow(2))
        });
        let found = device.repeat(200u8, 1).map(wrapped).collect()?.to_vec()?;
        assert_eq!(found, [(72, 41984, 144, i32::MIN, i32::MIN, i32::MAX, 64)]);
        Ok(())
    });
}

#[anywarp::function]
fn norm<T: Number + Float, const N: usize>(vector: [T; N]) -> T {
    let mut sum = T::zero();
    for i in 0..N {
        sum += vector[i] * vector[i];
    }
    sum.sqrt()
}

fn mixer<T, U>(key: T) -> impl Op<(T,), Output = U> + Copy + Send + Sync
where
    T: Number + PrimInt + AsPrimitive<U>,
    U: Number + Float,
{
    op!(|x: T| norm([((x ^ key).rotate_left(1) / (T::one() + T::one())).as_(), U::zero()]))
}

#[test]
fn generic_code() {
    each_device(|device| {
        let narrow = device.range(0u8..3).map(mixer::<_, f32>(0x81)).collect()?;
        let wide = device.range(0i64..3).map(&mixer::<_, f64>(5)).collect()?;
        assert_eq!((narrow.to_vec()?, wide.to_vec()?), (vec![1.0, 0.0, 3.0], vec![5.0, 4.0, 7.0]));
        Ok(())
    });
}

#[test]
fn what_panics_in_rust_faults_and_names_the_closure() {
    let line = line!() + 1;
    let risky = op!(|(case, x): (u8, i32)| match case {
        0 => PRIMES[x as usize] as i32,
        1 => 7 / x,
        2 => i32::MIN % x,
        3 => 1.clamp(2, x),
        4 => x.checked_add(1).unwrap(),
        5 => helpers::gcd(1, 1 / x as u32) as i32,
        // A fault must end the loop.
        _ => loop {
            if 1 / x == 1 {
                break 1;
            }
        },
    });
    each_device(|device| {
        for (case, good, bad, words) in [
            (0, 3, 4, "index out of range"),
            (1, 1, 0, "division by zero"),
            (2, 1, -1, "division overflow"),
            (3, 2, 1, "would panic"),
            (4, 0, i32::MAX, "would panic"),
            (5, 1, 0, "division by zero"),
            (6, 1, 0, "division by zero"),
        ] {
            let damaged =
                device.upload(&[(case, good), (case, bad)])?.iter().map(risky).collect()?;
            let sound = device.upload(&[(case, good)])?.iter().map(risky).collect()?;
            assert_eq!(sound.to_vec()?.len(), 1);
            assert_fails(damaged.to_vec(), ErrorKind::Fault, words);
            assert_fails(damaged.to_vec(), ErrorKind::Fault, &format!("{}:{line}", file!()));
        }
        Ok(())
    });
}

#[test]
fn a_constant_divisor_or_index_can_still_fault() {
    const MINUS_ONE: i8 = -1;
    each_device(|device| {
        let lowest = || device.repeat(i8::MIN, 1);
        assert_fails(
            lowest().map(op!(|x| x / MINUS_ONE)).collect()?.to_vec(),
            ErrorKind::Fault,
            "overflow",
        );
        assert_fails(
            lowest().map(op!(|x| [x; 2][2])).collect()?.to_vec(),
            ErrorKind::Fault,
            "index",
        );
        Ok(())
    });
}

#[test]
fn a_comparator_can_return_an_ordering() {
    assert_like_rust!([(1u8, 2.0f32), (2, -0.0), (2, 0.0)], |(a, x): (u8, f32)| {
        match a.cmp(&2).then(x.total_cmp(&0.0)) {
            Ordering::Less => -1,
            order => order.is_gt() as i8,
        }
    });
}

#[test]
fn built_in_operators() {
    each_device(|device| {
        let pairs = device.upload(&[(-128i8, 3i8), (7, 7), (100, -9)])?;
        let of = || pairs.iter();
        let first = || of().map(ops::First);
        let numbers = zip((
            of().map(Sum),
            of().map(ops::Difference),
            of().map(Product),
            of().map(ops::Quotient),
            of().map(ops::Remainder),
            of().map(Min),
            of().map(Max),
            of().map(ops::Second).map(ops::Identity),
        ));
        let bits = zip((
            of().map(ops::BitAnd),
            of().map(ops::BitOr),
            of().map(ops::BitXor),
            first().map(ops::Not),
            first().map(ops::Negate),
            first().map(ops::Square),
        ));
        let truths = zip((
            of().map(ops::Equal),
            of().map(ops::NotEqual),
            of().map(ops::Less),
            of().map(ops::LessEqual),
            of().map(ops::Greater),
            of().map(ops::GreaterEqual),
            of().map(ops::Less).zip(of().map(ops::Equal)).map(ops::BitOr).map(ops::Not),
        ));
        let expected: Vec<_> = (pairs.to_vec()?.into_iter())
            .map(|(a, b)| {
                let (sum, difference) = (a.wrapping_add(b), a.wrapping_sub(b));
                (
                    (sum, difference, a.wrapping_mul(b), a / b, a % b, a.min(b), a.max(b), b),
                    (a & b, a | b, a ^ b, !a, a.wrapping_neg(), a.wrapping_mul(a)),
                    (a == b, a != b, a < b, a <= b, a > b, a >= b, a > b),
                )
            })
            .collect();
        assert_same(&zip((numbers, bits, truths)).collect()?.to_vec()?, &expected);

        let by_zero = device.repeat((1u32, 0u32), 1).map(ops::Quotient).collect()?;
        assert_fails(by_zero.to_vec(), ErrorKind::Fault, "division by zero");
        Ok(())
    });
}

#[test]
fn min_and_max_let_a_nan_win_and_order_the_zeros() {
    each_device(|device| {
        let pairs = device.upload(&[(0.0, -0.0), (-0.0, 0.0), (f32::NAN, 1.0), (1.0, f32::NAN)])?;
        let found = pairs.iter().map(Min).zip(pairs.iter().map(Max)).collect()?.to_vec()?;
        assert_eq!(format!("{found:?}"), "[(-0.0, 0.0), (-0.0, 0.0), (NaN, NaN), (NaN, NaN)]");
        Ok(())
    });
}
