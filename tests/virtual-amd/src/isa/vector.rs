//! Ordinary vector instructions, and their modifiers: SDWA, `op_sel`, DPP, `clamp` and dual issue.

use half::f16;

use super::cross_lane::Dpp;
use super::float::{self, Real};
use super::operand::{Destination, Field, Operand, Source};
use super::operation::{Buffers, Kind, Lanes, Operation};
use super::syntax::{Instruction, bad};
use super::{Action, Decoded, Flow, integer, plain};
use crate::Fault;
use crate::chip::{CHIP, Chip};
use crate::wave::{EXEC, M0, Wave};

/// An operation with its inputs, and what happens to its value before it is stored.
pub struct Computation {
    pub operation: Operation,
    pub sources: Vec<Source>,
    multiplier: f64,
    clamp: bool,
}

impl Computation {
    /// Finds the operation, and takes the output modifiers. The caller supplies the sources.
    pub fn lookup(name: &str, instruction: &mut Instruction) -> Result<Option<Self>, Fault> {
        let Some(mut operation) = integer::lookup(name).or_else(|| float::lookup(name)) else {
            return Ok(None);
        };
        let (mut multiplier, mut clamp) = (1.0, false);
        if let Some(Kind::Float(_)) = operation.value {
            clamp = instruction.flag("clamp");
            multiplier *= instruction.number("mul")?.unwrap_or(1) as f64;
            multiplier /= instruction.number("div")?.unwrap_or(1) as f64;
        } else if let Some(saturating) = integer::lookup_saturating(name)
            && instruction.flag("clamp")
        {
            operation = saturating;
        }
        Ok(Some(Computation { operation, sources: Vec::new(), multiplier, clamp }))
    }

    #[inline]
    pub fn read(&self, wave: &Wave, buffers: &mut Buffers) {
        for (source, lanes) in self.sources.iter().zip(&mut buffers.sources) {
            source.read(wave, lanes);
        }
    }

    #[inline]
    pub fn apply(&self, wave: &Wave, buffers: &mut Buffers) {
        (self.operation.apply)(buffers, wave.lanes);
        if self.clamp || self.multiplier != 1.0 {
            match self.operation.value {
                Some(Kind::Float(16)) => self.finish::<f16>(&mut buffers.values),
                Some(Kind::Float(32)) => self.finish::<f32>(&mut buffers.values),
                _ => self.finish::<f64>(&mut buffers.values),
            }
        }
    }

    fn finish<T: Real>(&self, values: &mut Lanes) {
        for raw in values {
            let value = T::from_raw(*raw).into() * self.multiplier;
            let clamped = if value > 0.0 { value.min(1.0) } else { 0.0 };
            *raw = T::nearest(if self.clamp { clamped } else { value }).raw();
        }
    }
}

struct VectorOp {
    computation: Computation,
    to: Option<Destination>,
    /// The lane masks that receive the flags.
    flags_to: Vec<usize>,
    dpp: Option<Dpp>,
    /// Operands that this instruction always displaces: see `Wave::indexed_operands`.
    indexed_operands: u8,
}

impl VectorOp {
    fn decode(name: &str, instruction: &mut Instruction) -> Result<Option<Self>, Fault> {
        let writes_exec = name.starts_with("cmpx_");
        let mut name = name.replace("cmpx_", "cmp_").replace("_nc_", "_");
        // Here `neg_lo` marks the sources whose bytes are signed.
        if name == "dot4_i32_iu8" && instruction.modifier("neg_lo") == Some("[1,1,0]") {
            name = "dot4_i32_i8".into();
        }
        let Some(mut computation) = Computation::lookup(&name, instruction)? else {
            return Ok(None);
        };
        if ["fmac_", "dot2c_", "dot4c_"].iter().any(|stem| name.starts_with(stem)) {
            instruction.repeat_destination(instruction.operands_left());
        }
        let Operation { sources: kinds, value, flag, .. } = computation.operation;
        let mut to = value.map(|_| Destination::parse(instruction.word()?)).transpose()?;
        let mut flags_to = if writes_exec { vec![EXEC] } else { Vec::new() };
        if flag && (!writes_exec || instruction.operands_left() > kinds.len()) {
            flags_to.push(instruction.operand()?.scalar()?.first);
        }
        for &kind in kinds {
            let text = match kind {
                Kind::LaneNumber => "null",
                Kind::Flag if instruction.operands_left() == 0 => "vcc",
                _ => instruction.word()?,
            };
            computation.sources.push(Source::parse(text, kind)?);
        }
        if let Some(to) = &mut to
            && value.is_some_and(|kind| kind.bits() == 16)
        {
            to.field.bits = 16;
            // CDNA's older 16-bit instructions zero the other half of the register.
            to.preserve = *CHIP == Chip::Gfx1100 || kinds.len() == 3 && !name.contains("legacy");
        }
        select_halves(instruction, &mut computation.sources, to.as_mut())?;
        select_fields(instruction, &mut computation.sources, to.as_mut())?;
        let indexed_operands = match name.as_str() {
            "movrels_b32" => 0b0001,
            "movreld_b32" => 0b1000,
            "movrelsd_b32" => 0b1001,
            _ => 0,
        };
        let dpp = Dpp::decode(instruction)?;
        Ok(Some(VectorOp { computation, to, flags_to, dpp, indexed_operands }))
    }

    fn run(&self, wave: &mut Wave, buffers: &mut Buffers) {
        let (mut active, mut to) = (wave.exec(), self.to);
        self.computation.read(wave, buffers);
        let indexed = self.indexed_operands | wave.indexed_operands;
        if indexed != 0 {
            self.displace(indexed, wave, buffers, &mut to);
        }
        if let Some(dpp) = &self.dpp {
            active = dpp.shuffle(&mut buffers.sources[0], active);
        }
        self.computation.apply(wave, buffers);
        if let Some(to) = to {
            to.write(wave, &buffers.values, active);
        }
        for &register in &self.flags_to {
            let flags = buffers.flags[..wave.lanes].iter().enumerate();
            let mask = flags.fold(0, |mask, (lane, flag)| mask | flag << lane);
            wave.set_mask(register, mask & active);
        }
    }

    /// Moves operands by `m0` registers. As on the hardware, an index past the last register reads
    /// `v0`: compilers use such a move for a lane whose result they then discard.
    #[cold]
    fn displace(&self, which: u8, wave: &Wave, into: &mut Buffers, to: &mut Option<Destination>) {
        let moved = |first: usize| {
            Some(first + wave.scalars[M0] as usize).filter(|&first| first < wave.vectors.len())
        };
        for (index, mut source) in self.computation.sources.iter().copied().enumerate() {
            if let (1, Operand::Vector(registers)) = (which >> index & 1, &mut source.operand) {
                registers.first = moved(registers.first).unwrap_or(0);
                source.read(wave, &mut into.sources[index]);
            }
        }
        if which & 0b1000 != 0 {
            *to = to.and_then(|mut to| {
                to.registers.first = moved(to.registers.first)?;
                Some(to)
            });
        }
    }
}

/// `op_sel`: one bit for each source, then one for the result, picks a register's high half.
fn select_halves(
    instruction: &mut Instruction,
    sources: &mut [Source],
    to: Option<&mut Destination>,
) -> Result<(), Fault> {
    let Some(high) = instruction.list("op_sel")? else { return Ok(()) };
    for (source, _) in sources.iter_mut().zip(&high).filter(|(_, high)| **high == 1) {
        source.field = Some(Field::HIGH);
    }
    if let (Some(to), Some(1)) = (to, high.last()) {
        (to.field, to.preserve) = (Field::HIGH, true);
    }
    Ok(())
}

/// SDWA: the sources and the result may each be any byte or half of a register.
fn select_fields(
    instruction: &mut Instruction,
    sources: &mut [Source],
    to: Option<&mut Destination>,
) -> Result<(), Fault> {
    let mut field = |modifier| match instruction.modifier(modifier) {
        None => Ok(None),
        Some("DWORD") => Ok(Some(Field::WHOLE)),
        Some("WORD_0") => Ok(Some(Field::LOW)),
        Some("WORD_1") => Ok(Some(Field::HIGH)),
        Some(text) => match text.strip_prefix("BYTE_").map(str::parse::<u32>) {
            Some(Ok(byte)) => Ok(Some(Field { shift: 8 * byte, bits: 8 })),
            _ => Err(bad(modifier, text)),
        },
    };
    for (source, modifier) in sources.iter_mut().zip(["src0_sel", "src1_sel"]) {
        source.field = field(modifier)?.or(source.field);
    }
    if let Some(to) = to
        && let Some(field) = field("dst_sel")?
    {
        to.field = field;
        to.preserve = match instruction.modifier("dst_unused").unwrap_or_default() {
            "UNUSED_PAD" => false,
            "UNUSED_PRESERVE" => true,
            text => return Err(bad("dst_unused", text)),
        };
    }
    Ok(())
}

pub fn decode(instruction: &mut Instruction) -> Decoded {
    let Some(name) = instruction.name.strip_prefix("v_") else { return Ok(None) };
    let Some(op) = VectorOp::decode(name, instruction)? else { return Ok(None) };
    plain(move |wave, buffers| op.run(wave, buffers))
}

/// Two instructions issued as one: both read their sources before either writes.
pub fn decode_dual(halves: [&str; 2]) -> Result<Action, Fault> {
    let [first, second] = halves.map(|text| {
        let mut instruction = Instruction::parse(text, &[]);
        let name = instruction.name.trim_start_matches("v_dual_");
        let op = VectorOp::decode(name, &mut instruction)?.ok_or_else(|| instruction.unknown())?;
        instruction.finish().map(|()| op)
    });
    let (first, second) = (first?, second?);
    let first_to = first.to.ok_or("half of a dual instruction has no result")?;
    Ok(Box::new(move |wave, context| {
        let buffers = &mut *context.buffers;
        first.computation.read(wave, buffers);
        first.computation.apply(wave, buffers);
        buffers.held = buffers.values;
        second.run(wave, buffers);
        first_to.write(wave, &buffers.held, wave.exec());
        Ok(Flow::Next)
    }))
}
