//! Instructions that work on both halves of their operands, or on a mix of `f16` and `f32`.

use half::f16;

use super::operand::{Destination, Field, Source};
use super::operation::{Kind, Value};
use super::syntax::Instruction;
use super::vector::Computation;
use super::{Decoded, plain};
use crate::Fault;

pub fn decode(instruction: &mut Instruction) -> Decoded {
    match instruction.name {
        "v_fma_mix_f32" => decode_mixed(instruction, Field::WHOLE),
        "v_fma_mixlo_f16" => decode_mixed(instruction, Field::LOW),
        "v_fma_mixhi_f16" => decode_mixed(instruction, Field::HIGH),
        "v_swap_b32" | "v_swap_b16" => decode_swap(instruction),
        name => name.strip_prefix("v_pk_").map_or(Ok(None), |name| decode_pair(name, instruction)),
    }
}

/// A modifier with one bit for each source.
fn bits(instruction: &mut Instruction, name: &str, default: bool) -> Result<[bool; 3], Fault> {
    let list = instruction.list(name)?.unwrap_or_default();
    Ok([0, 1, 2].map(|source| list.get(source).map_or(default, |&bit| bit == 1)))
}

/// `op_sel` picks the sources' halves for the low result, and `op_sel_hi` for the high one.
fn decode_pair(name: &str, instruction: &mut Instruction) -> Decoded {
    let mut again = instruction.clone();
    let low = Computation::lookup(name, instruction)?;
    let (Some(mut low), Some(mut high)) = (low, Computation::lookup(name, &mut again)?) else {
        return Ok(None);
    };
    let to = Destination::parse(instruction.word()?)?;
    let kinds = low.operation.sources;
    let width = kinds[0].bits();
    let picks = [bits(instruction, "op_sel", false)?, bits(instruction, "op_sel_hi", true)?];
    let negations = [bits(instruction, "neg_lo", false)?, bits(instruction, "neg_hi", false)?];
    let half = |mut source: Source, pick: bool, negate: bool| {
        source.field = Some(Field { shift: u32::from(pick) * width, bits: width });
        source.negate = negate;
        source
    };
    for (index, &kind) in kinds.iter().enumerate() {
        let source = Source::parse(instruction.word()?, kind)?;
        low.sources.push(half(source, picks[0][index], negations[0][index]));
        high.sources.push(half(source, picks[1][index], negations[1][index]));
    }
    if name == "mov_b32" {
        // This one takes a half from each of two sources.
        let second = Source::parse(instruction.word()?, kinds[0])?;
        high.sources = vec![half(second, picks[0][1], false)];
    }
    plain(move |wave, buffers| {
        low.read(wave, buffers);
        low.apply(wave, buffers);
        buffers.held = buffers.values;
        high.read(wave, buffers);
        high.apply(wave, buffers);
        for (both, high) in buffers.held.iter_mut().zip(&buffers.values) {
            *both |= high << width;
        }
        to.write(wave, &buffers.held, wave.exec());
    })
}

/// An `f32` multiply-add. `op_sel_hi` marks the sources that are `f16`, and `op_sel` their halves.
fn decode_mixed(instruction: &mut Instruction, field: Field) -> Decoded {
    let Some(mut fma) = Computation::lookup("fma_f32", instruction)? else { return Ok(None) };
    let to = Destination { field, ..Destination::parse(instruction.word()?)? };
    let high = bits(instruction, "op_sel", false)?;
    let narrow = bits(instruction, "op_sel_hi", false)?;
    for (narrow, high) in narrow.into_iter().zip(high) {
        let kind = Kind::Float(if narrow { 16 } else { 32 });
        let mut source = Source::parse(instruction.word()?, kind)?;
        source.field = (narrow && high).then_some(Field::HIGH);
        fma.sources.push(source);
    }
    plain(move |wave, buffers| {
        fma.read(wave, buffers);
        for (lanes, _) in buffers.sources.iter_mut().zip(narrow).filter(|(_, narrow)| *narrow) {
            *lanes = lanes.map(|raw| f16::from_raw(raw).to_f32().raw());
        }
        fma.apply(wave, buffers);
        if field != Field::WHOLE {
            buffers.values = buffers.values.map(|raw| f16::from_f32(f32::from_raw(raw)).raw());
        }
        to.write(wave, &buffers.values, wave.exec());
    })
}

fn decode_swap(instruction: &mut Instruction) -> Decoded {
    let [first, second] = [instruction.word()?, instruction.word()?];
    let from = [Source::parse(first, u32::KIND)?, Source::parse(second, u32::KIND)?];
    let to = [Destination::parse(second)?, Destination::parse(first)?];
    plain(move |wave, buffers| {
        from.iter().zip(&mut buffers.sources).for_each(|(from, lanes)| from.read(wave, lanes));
        to.iter().zip(&buffers.sources).for_each(|(to, lanes)| to.write(wave, lanes, wave.exec()));
    })
}
