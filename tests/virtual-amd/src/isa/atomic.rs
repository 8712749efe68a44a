//! What each atomic instruction makes of the value in memory.

use num_traits::{PrimInt, WrappingAdd, WrappingSub};

use super::float::{Real, max, min};
use super::operation::Value;

/// Takes the old value, the data and the value to compare with, and gives the new value.
pub type Change = fn(u64, u64, u64) -> u64;

/// The change, and the bytes that it covers. The name may be in CDNA's or RDNA's spelling.
pub fn lookup(name: &str) -> Option<(Change, usize)> {
    let name = name.replace("_rtn", "");
    let (stem, suffix) = name.split_once('_').unwrap_or((&name, "u32"));
    let change = match (stem, suffix) {
        ("smin" | "smax", "u32") => integer::<i32>(&stem[1..]),
        ("smin" | "smax", "x2") => integer::<i64>(&stem[1..]),
        (_, "u32" | "b32") => integer::<u32>(stem),
        (_, "u64" | "b64" | "x2") => integer::<u64>(stem),
        (_, "i32") => integer::<i32>(stem),
        (_, "i64") => integer::<i64>(stem),
        (_, "f32") => float::<f32>(stem),
        (_, "f64") => float::<f64>(stem),
        _ => None,
    };
    Some((change?, if suffix.ends_with("32") { 4 } else { 8 }))
}

/// A `Change` from an expression in the old value and the data, both of type `T`.
macro_rules! change {
    (|$old:ident, $data:ident| $new:expr) => {
        |old, data, _| {
            let ($old, $data) = (T::from_raw(old), T::from_raw(data));
            T::raw($new)
        }
    };
}

fn integer<T: PrimInt + Value + WrappingAdd + WrappingSub>(stem: &str) -> Option<Change> {
    Some(match stem {
        "add" => change!(|old, data| old.wrapping_add(&data)),
        "sub" => change!(|old, data| old.wrapping_sub(&data)),
        "rsub" => change!(|old, data| data.wrapping_sub(&old)),
        "min" | "umin" => change!(|old, data| old.min(data)),
        "max" | "umax" => change!(|old, data| old.max(data)),
        "and" => change!(|old, data| old & data),
        "or" => change!(|old, data| old | data),
        "xor" => change!(|old, data| old ^ data),
        "inc" => change!(|old, limit| if old >= limit { T::zero() } else { old + T::one() }),
        "dec" => {
            change!(|old, limit| if old.is_zero() || old > limit { limit } else { old - T::one() })
        }
        "swap" | "wrxchg" | "storexchg" => |_, data, _| data,
        "cmpswap" | "cmpst" | "cmpstore" => {
            |old, data, expected| if old == expected { data } else { old }
        }
        _ => return None,
    })
}

fn float<T: Real>(stem: &str) -> Option<Change> {
    Some(match stem {
        "add" => change!(|old, data| old + data),
        "min" => change!(|old, data| min(old, data)),
        "max" => change!(|old, data| max(old, data)),
        _ => return None,
    })
}
