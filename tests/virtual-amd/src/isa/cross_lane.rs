//! Instructions that move values between the lanes of a wave.

use super::operand::{Destination, Operand};
use super::operation::Lanes;
use super::syntax::{Instruction, bad};
use super::{Decoded, plain};
use crate::Fault;
use crate::wave::{MAX_LANES, Wave, lanes_of};

/// For each lane, the lane that it reads, if there is one.
type Pattern = [Option<u8>; MAX_LANES];

fn pattern(source: impl Fn(i64) -> Option<i64>) -> Pattern {
    let exists = |lane: &i64| (0..MAX_LANES as i64).contains(lane);
    std::array::from_fn(|lane| source(lane as i64).filter(exists).map(|lane| lane as u8))
}

/// Data-parallel primitives: a modifier that takes the first source from another lane.
/// A row is 16 lanes, and a bank is 4 lanes of each row.
pub struct Dpp {
    pattern: Pattern,
    /// The lanes that the row and bank masks let write.
    enabled: u64,
    /// Whether a lane with no active source reads zero. If not, it does not write.
    zero_if_missing: bool,
    read_inactive: bool,
}

impl Dpp {
    pub fn decode(instruction: &mut Instruction) -> Result<Option<Self>, Fault> {
        let in_eights = instruction.list("dpp8")?;
        let pattern = match &in_eights {
            Some(picks) => Some(pattern(|lane| Some(lane & !7 | picks[lane as usize & 7] as i64))),
            None => Self::decode_pattern(instruction)?,
        };
        let Some(pattern) = pattern else { return Ok(None) };
        let rows = instruction.number("row_mask")?.unwrap_or(0xf);
        let banks = instruction.number("bank_mask")?.unwrap_or(0xf);
        let enabled = |lane: usize| (rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1) as u64;
        Ok(Some(Dpp {
            pattern,
            enabled: (0..MAX_LANES).map(|lane| enabled(lane) << lane).sum(),
            zero_if_missing: instruction.flag("bound_ctrl") || in_eights.is_some(),
            read_inactive: instruction.flag("fi"),
        }))
    }

    fn decode_pattern(instruction: &mut Instruction) -> Result<Option<Pattern>, Fault> {
        type Rule = fn(i64, i64) -> Option<i64>;
        const RULES: [(&str, Rule); 13] = [
            ("row_shl", |lane, by| (lane % 16 + by < 16).then_some(lane + by)),
            ("row_shr", |lane, by| (lane % 16 >= by).then_some(lane - by)),
            ("row_ror", |lane, by| Some(lane & !15 | (lane - by) & 15)),
            ("row_mirror", |lane, _| Some(lane ^ 15)),
            ("row_half_mirror", |lane, _| Some(lane ^ 7)),
            ("row_xmask", |lane, mask| Some(lane ^ mask)),
            ("row_share", |lane, from| Some(lane & !15 | from)),
            ("row_newbcast", |lane, from| Some(lane & !15 | from)),
            ("row_bcast", |lane, last| Some((lane & !last) - 1)),
            ("wave_shl", |lane, _| Some(lane + 1)),
            ("wave_shr", |lane, _| Some(lane - 1)),
            ("wave_rol", |lane, _| Some((lane + 1) & 63)),
            ("wave_ror", |lane, _| Some((lane - 1) & 63)),
        ];
        if let Some(picks) = instruction.list("quad_perm")? {
            return Ok(Some(pattern(|lane| Some(lane & !3 | picks[lane as usize & 3] as i64))));
        }
        for (name, rule) in RULES {
            if let Some(text) = instruction.modifier(name) {
                let amount = if text.is_empty() { Ok(0) } else { text.parse() };
                let amount = amount.map_err(|_| bad(name, text))?;
                return Ok(Some(pattern(|lane| rule(lane, amount))));
            }
        }
        Ok(None)
    }

    /// Rearranges `values`, and returns the lanes that write.
    pub fn shuffle(&self, values: &mut Lanes, exec: u64) -> u64 {
        let (before, mut writing) = (*values, exec & self.enabled);
        let readable = if self.read_inactive { u64::MAX } else { exec };
        for lane in lanes_of(writing) {
            match self.pattern[lane].filter(|from| readable >> from & 1 == 1) {
                Some(from) => values[lane] = before[usize::from(from)],
                None if self.zero_if_missing => values[lane] = 0,
                None => writing &= !(1 << lane),
            }
        }
        writing
    }
}

pub fn decode(instruction: &mut Instruction) -> Decoded {
    match instruction.name {
        "v_readfirstlane_b32" | "v_readlane_b32" => {
            let to = instruction.operand()?.scalar()?.first;
            let from = instruction.operand()?.vector()?.first;
            let named = instruction.name == "v_readlane_b32";
            let lane = named.then(|| instruction.operand()).transpose()?;
            plain(move |wave, _| {
                let first_active = u64::from(wave.exec().trailing_zeros());
                let lane = lane.map_or(first_active, |lane| lane.uniform(wave));
                wave.scalars[to] = wave.vectors[from][lane as usize % wave.lanes];
            })
        }
        "v_writelane_b32" => {
            let to = instruction.operand()?.vector()?.first;
            let value = instruction.operand()?.typed(super::operation::Kind::Unsigned(32));
            let lane = instruction.operand()?;
            plain(move |wave, _| {
                let lane = lane.uniform(wave) as usize % wave.lanes;
                wave.vectors[to][lane] = value.uniform(wave) as u32;
            })
        }
        "v_permlane16_b32" => decode_row_permute(instruction, 0),
        "v_permlanex16_b32" => decode_row_permute(instruction, 16),
        "ds_swizzle_b32" => decode_swizzle(instruction),
        "ds_bpermute_b32" | "ds_permute_b32" => decode_permute(instruction),
        _ => Ok(None),
    }
}

/// Each lane of a row picks a lane of the row at `lane ^ row_flip`, by four bits of two scalars.
fn decode_row_permute(instruction: &mut Instruction, row_flip: i64) -> Decoded {
    let (to, from) = (Destination::parse(instruction.word()?)?, instruction.operand()?);
    let (low, high) = (instruction.operand()?, instruction.operand()?);
    let flags = instruction.list("op_sel")?.unwrap_or(vec![0, 0]);
    let (read_inactive, zero_if_missing) = (flags[0] == 1, flags[1] == 1);
    plain(move |wave, buffers| {
        let picks = (low.uniform(wave) & 0xffff_ffff | high.uniform(wave) << 32) as i64;
        let pattern = pattern(|lane| Some(lane & !15 ^ row_flip | picks >> (lane % 16 * 4) & 15));
        let dpp = Dpp { pattern, enabled: u64::MAX, zero_if_missing, read_inactive };
        gather(wave, &dpp, from, to, &mut buffers.values);
    })
}

fn gather(wave: &mut Wave, dpp: &Dpp, from: Operand, to: Destination, values: &mut Lanes) {
    from.read(wave, values);
    let writing = dpp.shuffle(values, wave.exec());
    to.write(wave, values, writing);
}

fn decode_swizzle(instruction: &mut Instruction) -> Decoded {
    let (to, from) = (Destination::parse(instruction.word()?)?, instruction.operand()?);
    let text = instruction.modifier("offset").unwrap_or_default();
    let code = i64::from(instruction.immediate);
    let (and, or, xor) = (code & 31, code >> 5 & 31, code >> 10 & 31);
    let pattern = match code >> 8 {
        ..0x80 => pattern(|lane| Some(lane & 32 | (lane & and | or) ^ xor)),
        0x80 => pattern(|lane| Some(lane & !3 | code >> (lane % 4 * 2) & 3)),
        _ => return Err(bad("offset", text)),
    };
    let dpp = Dpp { pattern, enabled: u64::MAX, zero_if_missing: true, read_inactive: false };
    plain(move |wave, buffers| gather(wave, &dpp, from, to, &mut buffers.values))
}

/// Each lane names another by four times its number, and reads from it (`b`) or sends to it.
fn decode_permute(instruction: &mut Instruction) -> Decoded {
    let to = Destination::parse(instruction.word()?)?;
    let names = instruction.operand()?.vector()?.first;
    let from = instruction.operand()?.vector()?.first;
    let offset = instruction.number("offset")?.unwrap_or(0) as usize;
    let backward = instruction.name == "ds_bpermute_b32";
    plain(move |wave, buffers| {
        let exec = wave.exec();
        buffers.values.fill(0);
        for lane in lanes_of(exec) {
            let other = ((wave.vectors[names][lane] as usize + offset) / 4) & (wave.lanes - 1);
            let (sender, receiver) = if backward { (other, lane) } else { (lane, other) };
            if exec >> sender & 1 == 1 {
                buffers.values[receiver] = wave.vectors[from][sender].into();
            }
        }
        to.write(wave, &buffers.values, exec);
    })
}
