//! Attributes and macros in and around a closure: each name means what it means in Rust.

use anywarp::prelude::*;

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
fn configured(#[cfg(any())] gone: String, x: u32, #[cfg(all())] unused: u32) -> u32 {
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
            #[cfg(all())]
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
