//! Scalar arithmetic. A `bool` argument or result is SCC.

use num_traits::PrimInt;

use super::integer::{leading_sign_bits, position_or_none};
use super::operand::{Operand, Registers};
use super::operation::{Kind, Operation, Value, compare, op};
use super::syntax::Instruction;
use super::{Decoded, plain};
use crate::wave::{EXEC, M0, SCC, Wave};

pub fn decode(instruction: &mut Instruction) -> Decoded {
    let Some(name) = instruction.name.strip_prefix("s_") else { return Ok(None) };
    if let Some((logic, width)) = name.split_once("_saveexec") {
        return decode_save_exec(instruction, &format!("{logic}{width}"));
    }
    if name.starts_with("movrel") {
        return decode_relative_move(instruction);
    }
    let Some(operation) = lookup(name) else { return Ok(None) };
    if ["addk", "mulk", "bitset", "cmov"].iter().any(|stem| name.starts_with(stem)) {
        instruction.repeat_destination(1);
    }
    let to = operation.value.map(|_| instruction.operand()?.scalar()).transpose()?;
    let source = |&kind| match kind {
        Kind::Flag => Operand::parse("src_scc"),
        _ => Ok(instruction.operand()?.typed(kind)),
    };
    let sources: Vec<Operand> = operation.sources.iter().map(source).collect::<Result<_, _>>()?;
    plain(move |wave, buffers| {
        for (source, lanes) in sources.iter().zip(&mut buffers.sources) {
            lanes[0] = source.uniform(wave);
        }
        (operation.apply)(buffers, 1);
        if let Some(to) = to {
            write(wave, to, buffers.values[0]);
        }
        if operation.flag {
            wave.scalars[SCC] = buffers.flags[0] as u32;
        }
    })
}

fn write(wave: &mut Wave, to: Registers, value: u64) {
    match to.count {
        1 => wave.scalars[to.first] = value as u32,
        _ => wave.set_pair(to.first, value),
    }
}

/// Saves EXEC, and replaces it with `source LOGIC exec`.
fn decode_save_exec(instruction: &mut Instruction, logic: &str) -> Decoded {
    let Some(operation) = lookup(logic) else { return Ok(None) };
    let to = instruction.operand()?.scalar()?;
    let source = instruction.operand()?.typed(operation.sources[0]);
    let exec = Registers { first: EXEC, count: to.count };
    plain(move |wave, buffers| {
        let old = wave.pair(EXEC);
        (buffers.sources[0][0], buffers.sources[1][0]) = (source.uniform(wave), old);
        (operation.apply)(buffers, 1);
        write(wave, to, old);
        write(wave, exec, buffers.values[0]);
        wave.scalars[SCC] = buffers.flags[0] as u32;
    })
}

/// Moves whose source (`s_movrels`) or destination (`s_movreld`) is displaced by `m0`.
fn decode_relative_move(instruction: &mut Instruction) -> Decoded {
    let (to, from) = (instruction.operand()?.scalar()?, instruction.operand()?);
    let displaced = |registers: Registers, wave: &Wave| Registers {
        first: registers.first + wave.scalars[M0] as usize,
        ..registers
    };
    match instruction.name {
        "s_movreld_b32" | "s_movreld_b64" => {
            let from = from.typed(Kind::Unsigned(32 * to.count as u32));
            plain(move |wave, _| write(wave, displaced(to, wave), from.uniform(wave)))
        }
        "s_movrels_b32" | "s_movrels_b64" => {
            let from = from.scalar()?;
            plain(move |wave, _| write(wave, to, wave.pair(displaced(from, wave).first)))
        }
        _ => Ok(None),
    }
}

fn nonzero<T: PrimInt>(value: T) -> (T, bool) {
    (value, !value.is_zero())
}

fn shift_add(a: u32, shift: u32, b: u32) -> (u32, bool) {
    let sum = (u64::from(a) << shift) + u64::from(b);
    (sum as u32, sum >> 32 != 0)
}

fn lookup(name: &str) -> Option<Operation> {
    Some(match name {
        "add_u32" => op(u32::overflowing_add),
        "sub_u32" => op(u32::overflowing_sub),
        "add_i32" => op(i32::overflowing_add),
        "sub_i32" => op(i32::overflowing_sub),
        "addc_u32" => op(u32::carrying_add),
        "subb_u32" => op(u32::borrowing_sub),
        "mul_i32" => op(i32::wrapping_mul),
        "mul_hi_u32" => op(|a: u32, b: u32| a.carrying_mul(b, 0).1),
        "mul_hi_i32" => op(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "abs_i32" => op(|a: i32| nonzero(a.wrapping_abs())),
        "absdiff_i32" => op(|a: i32, b: i32| nonzero(a.wrapping_sub(b).wrapping_abs())),
        "min_i32" => op(|a: i32, b: i32| (a.min(b), a < b)),
        "min_u32" => op(|a: u32, b: u32| (a.min(b), a < b)),
        "max_i32" => op(|a: i32, b: i32| (a.max(b), a > b)),
        "max_u32" => op(|a: u32, b: u32| (a.max(b), a > b)),
        "movk_i32" => op(|k: i16| i32::from(k)),
        "addk_i32" => op(|a: i32, k: i16| a.overflowing_add(k.into())),
        "mulk_i32" => op(|a: i32, k: i16| a.wrapping_mul(k.into())),
        "cmovk_i32" => op(|old: i32, k: i16, scc: bool| if scc { k.into() } else { old }),
        "sext_i32_i8" => op(|a: i32| i32::from(a as i8)),
        "sext_i32_i16" => op(|a: i32| i32::from(a as i16)),
        "lshl1_add_u32" => op(|a, b| shift_add(a, 1, b)),
        "lshl2_add_u32" => op(|a, b| shift_add(a, 2, b)),
        "lshl3_add_u32" => op(|a, b| shift_add(a, 3, b)),
        "lshl4_add_u32" => op(|a, b| shift_add(a, 4, b)),
        "ashr_i32" => op(|a: i32, by: u32| nonzero(a.wrapping_shr(by))),
        "ashr_i64" => op(|a: i64, by: u32| nonzero(a.wrapping_shr(by))),
        "bfe_u32" => op(extract::<u32>),
        "bfe_i32" => op(extract::<i32>),
        "bfe_u64" => op(extract::<u64>),
        "bfe_i64" => op(extract::<i64>),
        "flbit_i32" | "cls_i32" => op(leading_sign_bits::<i32>),
        "flbit_i32_i64" | "cls_i32_i64" => op(leading_sign_bits::<i64>),
        "pack_ll_b32_b16" => op(|a: u32, b: u32| a & 0xffff | b << 16),
        "pack_lh_b32_b16" => op(|a: u32, b: u32| a & 0xffff | b & !0xffff),
        "pack_hl_b32_b16" => op(|a: u32, b: u32| a >> 16 | b << 16),
        "pack_hh_b32_b16" => op(|a: u32, b: u32| a >> 16 | b & !0xffff),
        _ => return lookup_by_type(name),
    })
}

fn lookup_by_type(name: &str) -> Option<Operation> {
    let (stem, suffix) = name.rsplit_once('_')?;
    match (stem.split_once('_'), suffix) {
        (Some(("cmp", relation)), "i32") => compare::<i32>(relation),
        (Some(("cmp" | "cmpk", relation)), "u32") => compare::<u32>(relation),
        (Some(("cmp", relation)), "u64") => compare::<u64>(relation),
        (Some(("cmpk", relation)), "i32") => {
            let wide = compare::<i32>(relation)?;
            let apply = Box::new(move |buffers: &mut super::Buffers, lanes| {
                buffers.sources[1][0] = buffers.sources[1][0] as i16 as u64;
                (wide.apply)(buffers, lanes);
            });
            Some(Operation { apply, ..wide })
        }
        (_, "b32" | "u32") => bitwise::<u32>(stem),
        (_, "b64" | "u64") => bitwise::<u64>(stem),
        _ => None,
    }
}

/// The field whose offset is in the low bits of `control`, and whose width is in bits 16 to 22.
fn extract<T: PrimInt + Value>(value: T, control: u32) -> (T, bool) {
    let bits = T::KIND.bits();
    let unused = bits.saturating_sub(control >> 16 & 0x7f) as usize;
    let shifted = value >> (control % bits) as usize;
    nonzero(if unused == bits as usize { T::zero() } else { shifted << unused >> unused })
}

fn bitwise<T: PrimInt + Value>(stem: &str) -> Option<Operation> {
    let place = |index: u32| (index % T::KIND.bits()) as usize;
    let bit = move |index: u32| T::one() << place(index);
    Some(match stem {
        "mov" => op(|a: T| a),
        "cmov" => op(|old: T, a: T, scc: bool| if scc { a } else { old }),
        "cselect" => op(|a: T, b: T, scc: bool| if scc { a } else { b }),
        "not" => op(|a: T| nonzero(!a)),
        "and" => op(|a: T, b: T| nonzero(a & b)),
        "or" => op(|a: T, b: T| nonzero(a | b)),
        "xor" => op(|a: T, b: T| nonzero(a ^ b)),
        "nand" => op(|a: T, b: T| nonzero(!(a & b))),
        "nor" => op(|a: T, b: T| nonzero(!(a | b))),
        "xnor" => op(|a: T, b: T| nonzero(!(a ^ b))),
        // CDNA counts operands from 1 and RDNA from 0.
        "andn1" | "and_not0" => op(|a: T, b: T| nonzero(!a & b)),
        "andn2" | "and_not1" => op(|a: T, b: T| nonzero(a & !b)),
        "orn1" | "or_not0" => op(|a: T, b: T| nonzero(!a | b)),
        "orn2" | "or_not1" => op(|a: T, b: T| nonzero(a | !b)),
        "lshl" => op(move |a: T, by: u32| nonzero(a << place(by))),
        "lshr" => op(move |a: T, by: u32| nonzero(a >> place(by))),
        "bfm" => op(move |width: u32, offset: u32| (bit(width) - T::one()) << place(offset)),
        "brev" => op(T::reverse_bits),
        "bitset0" => op(move |old: T, index: u32| old & !bit(index)),
        "bitset1" => op(move |old: T, index: u32| old | bit(index)),
        "bitcmp0" => op(move |a: T, index: u32| (a & bit(index)).is_zero()),
        "bitcmp1" => op(move |a: T, index: u32| !(a & bit(index)).is_zero()),
        "bcnt0_i32" => op(|a: T| nonzero(a.count_zeros())),
        "bcnt1_i32" => op(|a: T| nonzero(a.count_ones())),
        "ff0_i32" => op(|a: T| position_or_none(!a, T::trailing_zeros)),
        "ff1_i32" | "ctz_i32" => op(|a: T| position_or_none(a, T::trailing_zeros)),
        "flbit_i32" | "clz_i32" => op(|a: T| position_or_none(a, T::leading_zeros)),
        _ => return None,
    })
}
