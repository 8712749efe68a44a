//! Vector integer arithmetic. Shifts named `rev` take the distance first.

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingSub};

use super::operation::{Lane, Operation, Value, compare, op};

/// Where `count` finds the first set bit, or all ones if there is none.
pub fn position_or_none<T: PrimInt>(value: T, count: impl Fn(T) -> u32) -> u32 {
    if value.is_zero() { u32::MAX } else { count(value) }
}

pub fn leading_sign_bits<T: PrimInt>(value: T) -> u32 {
    position_or_none(if value < T::zero() { !value } else { value }, T::leading_zeros)
}

fn product_u24(a: u32, b: u32) -> u64 {
    u64::from(a & 0xff_ffff) * u64::from(b & 0xff_ffff)
}

fn product_i24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

fn join(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn low_bits(count: u32) -> u32 {
    (1 << (count & 31)) - 1
}

/// Each byte of `selectors` picks a byte of `high` and `low`, a sign, or a constant.
fn permute_bytes(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = join(high, low);
    u32::from_le_bytes(selectors.to_le_bytes().map(|selector| match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 8)) as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

/// `start` plus the `term` of each pair of bytes.
fn sum_bytes(a: u32, b: u32, start: u32, term: impl Fn(u8, u8) -> i32) -> u32 {
    let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
    pairs.fold(start, |sum, (a, b)| sum.wrapping_add_signed(term(a, b)))
}

fn add3(a: u32, b: u32, c: u32) -> u32 {
    a.wrapping_add(b).wrapping_add(c)
}

pub fn lookup(name: &str) -> Option<Operation> {
    moves_and_bits(name).or_else(|| arithmetic(name)).or_else(|| match name.rsplit_once('_')? {
        (stem, "u16") => common::<u16>(stem),
        (stem, "i16") => common::<i16>(stem),
        (stem, "u32") => common::<u32>(stem),
        (stem, "i32") => common::<i32>(stem),
        (stem, "u64") => compare::<u64>(stem.strip_prefix("cmp_")?),
        (stem, "i64") => compare::<i64>(stem.strip_prefix("cmp_")?),
        _ => None,
    })
}

/// The forms with the `clamp` modifier.
pub fn lookup_saturating(name: &str) -> Option<Operation> {
    fn saturating<T: PrimInt + Value>(stem: &str) -> Option<Operation> {
        Some(match stem {
            "add" => op(T::saturating_add),
            "sub" => op(T::saturating_sub),
            "subrev" => op(|a: T, b: T| b.saturating_sub(a)),
            _ => return None,
        })
    }
    match name.rsplit_once('_')? {
        (stem, "u16") => saturating::<u16>(stem),
        (stem, "i16") => saturating::<i16>(stem),
        (stem, "u32") => saturating::<u32>(stem),
        (stem, "i32") => saturating::<i32>(stem),
        _ => None,
    }
}

/// What exists for 16 and 32 bits, signed and unsigned.
fn common<T>(stem: &str) -> Option<Operation>
where
    T: PrimInt + Value + WrappingAdd + WrappingSub + WrappingMul,
{
    Some(match stem {
        "add" => op(|a: T, b: T| a.wrapping_add(&b)),
        "sub" => op(|a: T, b: T| a.wrapping_sub(&b)),
        "subrev" => op(|a: T, b: T| b.wrapping_sub(&a)),
        "mul_lo" => op(|a: T, b: T| a.wrapping_mul(&b)),
        "mad" | "mad_legacy" => op(|a: T, b: T, c: T| a.wrapping_mul(&b).wrapping_add(&c)),
        "min" => op(T::min),
        "max" => op(T::max),
        "min3" => op(|a: T, b: T, c: T| a.min(b).min(c)),
        "max3" => op(|a: T, b: T, c: T| a.max(b).max(c)),
        "med3" => op(|a: T, b: T, c: T| a.min(b).max(a.max(b).min(c))),
        "minmax" => op(|a: T, b: T, c: T| a.min(b).max(c)),
        "maxmin" => op(|a: T, b: T, c: T| a.max(b).min(c)),
        _ => return compare::<T>(stem.strip_prefix("cmp_")?),
    })
}

fn moves_and_bits(name: &str) -> Option<Operation> {
    Some(match name {
        "mov_b16" => op(|a: u16| a),
        "mov_b32" | "movrels_b32" | "movreld_b32" | "movrelsd_b32" | "accvgpr_read_b32"
        | "accvgpr_write_b32" | "accvgpr_mov_b32" => op(|a: u32| a),
        "mov_b64" => op(|a: u64| a),
        "cndmask_b16" => op(|a: u16, b: u16, second: bool| if second { b } else { a }),
        "cndmask_b32" => op(|a: u32, b: u32, second: bool| if second { b } else { a }),
        "not_b16" => op(|a: u16| !a),
        "and_b16" => op(|a: u16, b: u16| a & b),
        "or_b16" => op(|a: u16, b: u16| a | b),
        "xor_b16" => op(|a: u16, b: u16| a ^ b),
        "not_b32" => op(|a: u32| !a),
        "and_b32" => op(|a: u32, b: u32| a & b),
        "or_b32" => op(|a: u32, b: u32| a | b),
        "xor_b32" => op(|a: u32, b: u32| a ^ b),
        "xnor_b32" => op(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => op(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => op(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => op(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => op(|a: u32, by: u32, c: u32| a.wrapping_shl(by) | c),
        "lshlrev_b16" => op(|by: u16, a: u16| a.wrapping_shl(by.into())),
        "lshrrev_b16" => op(|by: u16, a: u16| a.wrapping_shr(by.into())),
        "ashrrev_i16" => op(|by: u16, a: i16| a.wrapping_shr(by.into())),
        "lshlrev_b32" => op(|by: u32, a: u32| a.wrapping_shl(by)),
        "lshrrev_b32" => op(|by: u32, a: u32| a.wrapping_shr(by)),
        "ashrrev_i32" => op(|by: u32, a: i32| a.wrapping_shr(by)),
        "lshlrev_b64" => op(|by: u32, a: u64| a.wrapping_shl(by)),
        "lshrrev_b64" => op(|by: u32, a: u64| a.wrapping_shr(by)),
        "ashrrev_i64" => op(|by: u32, a: i64| a.wrapping_shr(by)),
        "alignbit_b32" => op(|a: u32, b: u32, by: u32| (join(a, b) >> (by & 31)) as u32),
        "alignbyte_b32" => op(|a: u32, b: u32, by: u32| (join(a, b) >> (8 * (by & 3))) as u32),
        "perm_b32" => op(permute_bytes),
        "bfe_u32" => op(|a: u32, at: u32, width: u32| a.wrapping_shr(at) & low_bits(width)),
        "bfe_i32" => op(|a: i32, at: u32, width: u32| {
            let unused = 32 - (width & 31);
            a.wrapping_shr(at).unbounded_shl(unused).wrapping_shr(unused)
        }),
        "bfi_b32" => op(|mask: u32, a: u32, b: u32| mask & a | !mask & b),
        "bfm_b32" => op(|width: u32, at: u32| low_bits(width).wrapping_shl(at)),
        "bfrev_b32" => op(u32::reverse_bits),
        "bcnt_u32_b32" => op(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "ffbh_u32" | "clz_i32_u32" => op(|a: u32| position_or_none(a, u32::leading_zeros)),
        "ffbl_b32" | "ctz_i32_b32" => op(|a: u32| position_or_none(a, u32::trailing_zeros)),
        "ffbh_i32" | "cls_i32" => op(leading_sign_bits::<i32>),
        "mbcnt_lo_u32_b32" => op(|mask: u32, b: u32, Lane(lane)| {
            (u64::from(mask) & ((1 << lane) - 1)).count_ones().wrapping_add(b)
        }),
        "mbcnt_hi_u32_b32" => op(|mask: u32, b: u32, Lane(lane)| {
            (join(mask, 0) & ((1 << lane) - 1)).count_ones().wrapping_add(b)
        }),
        "cvt_u32_u16" => op(|a: u16| u32::from(a)),
        "cvt_i32_i16" => op(|a: i16| i32::from(a)),
        "sat_pk_u8_i16" => {
            op(|a: i32| ((a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8) as u16)
        }
        "cvt_pk_u16_u32" => op(|a: u32, b: u32| a.min(0xffff) | b.min(0xffff) << 16),
        "cvt_pk_i16_i32" => {
            op(|a: i32, b: i32| a.clamp(-0x8000, 0x7fff) & 0xffff | b.clamp(-0x8000, 0x7fff) << 16)
        }
        _ => return None,
    })
}

fn arithmetic(name: &str) -> Option<Operation> {
    Some(match name {
        "add_co_u32" => op(u32::overflowing_add),
        "sub_co_u32" => op(u32::overflowing_sub),
        "subrev_co_u32" => op(|a: u32, b: u32| b.overflowing_sub(a)),
        "addc_co_u32" | "add_co_ci_u32" => op(u32::carrying_add),
        "subb_co_u32" | "sub_co_ci_u32" => op(u32::borrowing_sub),
        "subbrev_co_u32" | "subrev_co_ci_u32" => op(|a: u32, b: u32, c| b.borrowing_sub(a, c)),
        "add3_u32" => op(add3),
        "xad_u32" => op(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "add_lshl_u32" => op(|a: u32, b: u32, by: u32| a.wrapping_add(b).wrapping_shl(by)),
        "lshl_add_u32" => op(|a: u32, by: u32, c: u32| a.wrapping_shl(by).wrapping_add(c)),
        "lshl_add_u64" => op(|a: u64, by: u32, c: u64| (a << (by & 7)).wrapping_add(c)),
        "mul_hi_u32" => op(|a: u32, b: u32| a.carrying_mul(b, 0).1),
        "mul_hi_i32" => op(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_u32_u24" => op(|a, b| product_u24(a, b) as u32),
        "mul_i32_i24" => op(|a, b| product_i24(a, b) as i32),
        "mul_hi_u32_u24" => op(|a, b| (product_u24(a, b) >> 32) as u32),
        "mul_hi_i32_i24" => op(|a, b| (product_i24(a, b) >> 32) as i32),
        "mad_u32_u24" => op(|a, b, c: u32| c.wrapping_add(product_u24(a, b) as u32)),
        "mad_i32_i24" => op(|a, b, c: i32| c.wrapping_add(product_i24(a, b) as i32)),
        "mad_u32_u16" => op(|a: u16, b: u16, c: u32| c.wrapping_add(a as u32 * b as u32)),
        "mad_i32_i16" => op(|a: i16, b: i16, c: i32| c.wrapping_add(a as i32 * b as i32)),
        "mad_u64_u32" => op(|a: u32, b: u32, c: u64| c.overflowing_add(a as u64 * b as u64)),
        "mad_i64_i32" => op(|a: i32, b: i32, c: i64| {
            let sum = i128::from(c) + i128::from(a as i64 * b as i64);
            (sum as i64, sum < 0)
        }),
        "sad_u32" => op(|a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c)),
        "sad_u16" => op(|a: u32, b: u32, c: u32| {
            add3((a & 0xffff).abs_diff(b & 0xffff), (a >> 16).abs_diff(b >> 16), c)
        }),
        "sad_u8" => op(|a, b, c| sum_bytes(a, b, c, |a, b| a.abs_diff(b).into())),
        "dot4_u32_u8" => op(|a, b, c| sum_bytes(a, b, c, |a, b| a as i32 * b as i32)),
        "dot4_i32_i8" | "dot4c_i32_i8" => {
            op(|a, b, c| sum_bytes(a, b, c, |a, b| a as i8 as i32 * b as i8 as i32))
        }
        "dot2_i32_i16" | "dot2c_i32_i16" => op(|a: i32, b: i32, c: i32| {
            let (low, high) = ((a << 16 >> 16) * (b << 16 >> 16), (a >> 16) * (b >> 16));
            low.wrapping_add(high).wrapping_add(c)
        }),
        "dot2_u32_u16" => {
            op(|a: u32, b: u32, c: u32| add3((a & 0xffff) * (b & 0xffff), (a >> 16) * (b >> 16), c))
        }
        _ => return None,
    })
}
