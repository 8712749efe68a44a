//! Attributes, macros and constants: each name in a closure means what it means in Rust.

use std::ops::Deref;

use anywarp::prelude::*;
use num_traits::{Bounded, Float, One, Zero};

use crate::support::*;

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Sample {
    kept: u32,
    #[cfg(any())]
    gone: String,
}

#[anywarp::function]
#[inline]
#[allow(unused_variables)]
fn configured(#[cfg(any())] gone: String, x: u32, #[cfg(test)] unused: u32) -> u32 {
    #[cfg(not(test))]
    return 0;
    #[cfg(test)]
    {
        x + 1
    }
    #[cfg(any())]
    {
        gone.len()
    }
}

#[test]
fn cfg_leaves_code_out() {
    assert_like_rust!([1u32, 2, 3], |#[cfg(any())] gone: u8, x: u32| {
        let mut y = x;
        #[cfg(any())]
        let mut y = missing;
        #[cfg(any())]
        {
            y += 100;
        }
        #[cfg(all(test, not(any())))]
        {
            y *= 10;
        }
        {
            #![cfg(any())]
            y = 0;
        }
        #[cfg(any())]
        println!("{y}");
        #[cfg_attr(test, allow(unused), cfg(any()))]
        for _ in 0..3 {
            y += 1;
        }
        #[cfg_attr(any(), cfg(any()))]
        if x == 2 {
            y += 2;
        }
        #[allow(unused_variables)]
        let unused = 0;
        let Sample {
            kept,
            #[cfg(any())]
            gone,
        } = Sample {
            #[cfg(any())]
            kept: 0,
            #[cfg(test)]
            kept: y,
        };
        let arm = match x {
            #[cfg(any())]
            1 => 50,
            #[cfg(test)]
            3 => 60,
            _ => x,
        };
        #[rustfmt::skip]
        let lists = (
            [#[cfg(any())] 7, x, #[cfg(test)] 8],
            (x, #[cfg(any())] y),
            configured(#[cfg(any())] 0, x, y),
            x.max(#[cfg(any())] 9, 2),
        );
        (kept, arm, lists)
    });
}

#[test]
fn what_cfg_leaves_out_captures_nothing() {
    each_device(|device| {
        let mut x = device.upload(&[1u32, 2])?;
        let doubled = op!(|item: u32| {
            #[cfg(any())]
            {
                x[0] = 9;
            }
            item * 2
        });
        x.resize(3, 5)?;
        assert_eq!(x.iter().map(doubled).collect()?.to_vec()?, [2, 4, 10]);
        Ok(())
    });
}

#[test]
fn a_macros_variables_are_not_its_callers() {
    let (x, y) = (100u32, 1000);
    macro_rules! check {
        ($own:ident, $by:expr) => {
            assert_like_rust!([1u32, 2, 3], |x: u32| {
                let before = x + $by;
                let mut $own = x * 2;
                let x = x + 7;
                $own += x;
                let bound = match (x, 5) {
                    (y, $own) => y * $own,
                };
                (before, x, $own, $by, y, bound)
            })
        };
    }
    // This `y` is not the one that the macro sees, and both are captured.
    let y = y + 1;
    check!(x, x + y);
    check!(y, x * y);
}

#[test]
fn a_macros_labels_are_not_its_callers() {
    macro_rules! check {
        ($label:tt, $leave:expr) => {
            assert_like_rust!([1u32, 2, 3], |n: u32| {
                let mut steps = 0;
                $label: for _ in 0..3 {
                    'rows: for column in 0..5 {
                        steps += 1;
                        if column == n {
                            $leave
                        } else if column == 2 {
                            break 'rows;
                        }
                    }
                }
                steps
            })
        };
    }
    check!('rows, break 'rows);
}

macro_rules! define {
    ($name:ident($x:ident), $sum:expr, $term:expr) => {
        #[anywarp::function]
        fn $name($x: u32) -> [u32; 4] {
            let x = $x + 10;
            [x * $term, $sum * 2, const { $sum * 2 }, [0u8; $sum * 2].len() as u32]
        }
    };
}
define!(defined(x), 1 + 2, x + 1);

#[test]
fn a_macros_arguments_keep_their_names_and_their_precedence() {
    assert_eq!(defined(1), [22, 6, 6, 6]);
    assert_like_rust!([1u32, 2], |x: u32| defined(x));
}

#[allow(non_upper_case_globals)]
mod constants {
    pub const kOne: u32 = 1;
    pub const _TWO: u32 = 2;
    pub const Ω: u32 = 3;
    pub const kPair: (u32, bool) = (4, true);
    pub const kZero: f32 = 0.0;
    pub const kFive: Option<u32> = Some(5);

    pub struct Flags;
    impl Flags {
        pub const None: u32 = 6;
    }
}
use constants::*;

#[anywarp::function]
#[allow(non_upper_case_globals)]
fn steps_down_to_one(mut x: u32) -> u32 {
    let mut steps = 0;
    while !matches!(x, 0 | kOne) {
        (x, steps) = (x - kOne, steps + 1);
    }
    steps
}

#[test]
#[allow(non_upper_case_globals)]
fn a_constant_in_a_pattern_is_one_whatever_its_name() {
    assert_like_rust!([0u32, 1, 2, 3, 4, 5, 6, 7, u32::MAX], |x: u32| {
        let arm = match (x, x.is_multiple_of(2)) {
            (kOne, even) => kOne + even as u32,
            (_TWO | Ω, _) => 20,
            kPair => kPair.0 * 10,
            (Flags::None, _) => Flags::None * 10,
            (<u32>::MAX, _) => 70,
            (other, _) => other + 100,
        };
        let sign = if let kZero = -(x as f32) { kZero.to_bits() } else { 1 };
        let is = [matches!(x, kOne), matches!(Some(x), kFive), matches!([x, 2], [Ω, _TWO])];
        let Some(kOne) = x.checked_sub(1) else { return (arm, sign, is, 0) };
        (arm, sign, is, steps_down_to_one(x + 5))
    });
}

#[anywarp::function]
fn landmarks<T: Number + Float>() -> [T; 8] {
    let limits: [T; 2] = [Bounded::min_value(), <T as Float>::max_value()];
    let is_nan = if T::nan().is_nan() { T::one() } else { T::zero() };
    [
        limits[0],
        limits[1],
        T::infinity(),
        T::neg_infinity(),
        T::epsilon(),
        is_nan,
        T::default(),
        One::one(),
    ]
}

#[anywarp::function]
fn limits<T: Number>() -> (T, T) {
    (T::min_value(), T::max_value())
}

#[test]
#[allow(clippy::legacy_numeric_constants, clippy::unnecessary_literal_unwrap)]
fn standard_functions_stand_in_for_literals() {
    assert_like_rust!([3u8], |x: u8| {
        let defaults: (bool, [u8; 2], Option<u8>) = Default::default();
        let typed = (Some::<u8>(200).unwrap_or(1), std::cmp::min::<u8>(x, 2));
        let concrete = (u32::max_value(), <i8>::min_value(), u64::zero(), f32::epsilon());
        let generic = (landmarks::<f32>(), landmarks::<half::f16>(), limits::<i16>());
        (defaults.0, defaults.1, defaults.2.is_none(), typed, concrete, generic)
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Item)]
struct Wrapper(Sample);

impl Deref for Wrapper {
    type Target = Sample;

    fn deref(&self) -> &Sample {
        &self.0
    }
}

#[test]
fn an_item_with_a_deref_keeps_its_own_fields() {
    assert_like_rust!([Wrapper(Sample { kept: 4 })], |mut wrapper: Wrapper| {
        wrapper.0.kept += 1;
        wrapper.0.kept
    });
}
