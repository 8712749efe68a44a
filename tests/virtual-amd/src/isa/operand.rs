//! Operands: what they name, and how their values get into and out of `Lanes`.

use half::f16;

use super::load_store::{PRIVATE_APERTURE, SHARED_APERTURE};
use super::operation::{Kind, Lanes, Value};
use super::syntax::number;
use crate::Fault;
use crate::wave::{DISCARD, EXEC, FIRST_ACCUMULATOR, M0, MAX_LANES, SCC, VCC, Wave};

/// Consecutive registers.
#[derive(Clone, Copy)]
pub struct Registers {
    pub first: usize,
    pub count: usize,
}

#[derive(Clone, Copy)]
pub enum Operand {
    Scalar(Registers),
    Vector(Registers),
    /// A small integer, sign-extended to whatever width is wanted.
    Integer(i64),
    /// One of the few inline floats, in whatever format is wanted.
    Float(f64),
    /// The 32 bits after the instruction.
    Literal(u32),
    /// Reads as zero, and takes writes without effect.
    Null,
}

impl Operand {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let scalar = |first, count| Some(Operand::Scalar(Registers { first, count }));
        match text {
            "vcc" => scalar(VCC, 2),
            "vcc_lo" => scalar(VCC, 1),
            "vcc_hi" => scalar(VCC + 1, 1),
            "exec" => scalar(EXEC, 2),
            "exec_lo" => scalar(EXEC, 1),
            "exec_hi" => scalar(EXEC + 1, 1),
            "m0" => scalar(M0, 1),
            "src_scc" => scalar(SCC, 1),
            "null" | "off" => Some(Operand::Null),
            "src_shared_base" => Some(Operand::Integer(SHARED_APERTURE as i64)),
            "src_private_base" => Some(Operand::Integer(PRIVATE_APERTURE as i64)),
            _ => Self::numbered(unwrap(text, "lit(", ")").unwrap_or(text)),
        }
        .ok_or_else(|| format!("unknown operand {text}"))
    }

    fn numbered(text: &str) -> Option<Self> {
        let registers = |base: usize| {
            let range = text[1..].trim_matches(['[', ']']);
            let (first, last) = range.split_once(':').unwrap_or((range, range));
            let (first, last): (usize, usize) = (first.parse().ok()?, last.parse().ok()?);
            Some(Registers { first: base + first, count: last - first + 1 })
        };
        match text.as_bytes() {
            [b's', ..] => registers(0).map(Operand::Scalar),
            [b'v', ..] => registers(0).map(Operand::Vector),
            [b'a', ..] => registers(FIRST_ACCUMULATOR).map(Operand::Vector),
            [b'0', b'x', ..] => number(text)?.try_into().ok().map(Operand::Literal),
            _ if text.contains('.') => text.parse().ok().map(Operand::Float),
            _ => number(text).map(Operand::Integer),
        }
    }

    pub fn scalar(self) -> Result<Registers, Fault> {
        match self {
            Operand::Scalar(registers) => Ok(registers),
            Operand::Null => Ok(Registers { first: DISCARD, count: 1 }),
            _ => Err("expected a scalar register".into()),
        }
    }

    pub fn vector(self) -> Result<Registers, Fault> {
        match self {
            Operand::Vector(registers) => Ok(registers),
            _ => Err("expected a vector register".into()),
        }
    }

    /// The value of an operand that is the same in all lanes.
    #[inline]
    pub fn uniform(self, wave: &Wave) -> u64 {
        match self {
            Operand::Scalar(Registers { first, count: 1 }) => wave.scalars[first].into(),
            Operand::Scalar(registers) => wave.pair(registers.first),
            Operand::Integer(value) => value as u64,
            Operand::Literal(value) => value.into(),
            Operand::Null => 0,
            Operand::Vector(_) | Operand::Float(_) => unreachable!("not a typed, uniform operand"),
        }
    }

    /// Gives a constant the bits that it has as a `kind`.
    pub fn typed(self, kind: Kind) -> Self {
        let bits = match (self, kind) {
            (Operand::Float(value), Kind::Float(16)) => f16::from_f64(value).raw(),
            (Operand::Float(value), _) if kind.bits() == 64 => value.raw(),
            (Operand::Float(value), _) => (value as f32).raw(),
            (Operand::Literal(value), Kind::Float(64)) => u64::from(value) << 32,
            (Operand::Literal(value), Kind::Signed(64)) => value as i32 as u64,
            _ => return self,
        };
        Operand::Integer(bits as i64)
    }

    #[inline]
    pub fn read(self, wave: &Wave, into: &mut Lanes) {
        let into = &mut into[..wave.lanes];
        match self {
            Operand::Vector(Registers { first, count: 1 }) => {
                for (value, &low) in into.iter_mut().zip(&wave.vectors[first]) {
                    *value = low.into();
                }
            }
            Operand::Vector(Registers { first, .. }) => {
                let halves = wave.vectors[first].iter().zip(&wave.vectors[first + 1]);
                for (value, (&low, &high)) in into.iter_mut().zip(halves) {
                    *value = u64::from(low) | u64::from(high) << 32;
                }
            }
            _ => into.fill(self.uniform(wave)),
        }
    }
}

fn unwrap<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    text.strip_prefix(before)?.strip_suffix(after)
}

/// Part of a register.
#[derive(Clone, Copy, PartialEq)]
pub struct Field {
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub const LOW: Field = Field { shift: 0, bits: 16 };
    pub const HIGH: Field = Field { shift: 16, bits: 16 };
    pub const WHOLE: Field = Field { shift: 0, bits: 32 };

    /// Splits `v1.h` into `v1` and its high half.
    fn strip(text: &str) -> (&str, Option<Field>) {
        match text.rsplit_once('.') {
            Some((register, "l")) => (register, Some(Field::LOW)),
            Some((register, "h")) => (register, Some(Field::HIGH)),
            _ => (text, None),
        }
    }
}

/// An operand of a vector instruction, with its input modifiers.
#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub kind: Kind,
    pub field: Option<Field>,
    sign_extend: bool,
    absolute: bool,
    pub negate: bool,
}

impl Source {
    pub fn parse(text: &str, kind: Kind) -> Result<Self, Fault> {
        let mut rest = text;
        let mut peel = |before, after| {
            let constant = rest.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
            !constant && unwrap(rest, before, after).inspect(|inner| rest = inner).is_some()
        };
        let sign_extend = peel("sext(", ")");
        let negate = peel("-", "") || peel("neg(", ")");
        let absolute = peel("|", "|");
        let (name, field) = Field::strip(rest);
        let operand = Operand::parse(name)?.typed(kind);
        Ok(Source { operand, kind, field, sign_extend, absolute, negate })
    }

    #[inline]
    pub fn read(&self, wave: &Wave, into: &mut Lanes) {
        match self.kind {
            Kind::Flag => {
                let mask = self.operand.uniform(wave);
                *into = std::array::from_fn(|lane| mask >> lane);
            }
            Kind::LaneNumber => *into = std::array::from_fn(|lane| lane as u64),
            _ => self.operand.read(wave, into),
        }
        if let Some(Field { shift, bits }) = self.field {
            let kept = if self.sign_extend { u64::MAX } else { (1 << bits) - 1 };
            for value in &mut into[..wave.lanes] {
                *value = ((*value << (64 - shift - bits)) as i64 >> (64 - bits)) as u64 & kept;
            }
        }
        if self.absolute || self.negate {
            let sign = |wanted| u64::from(wanted) << (self.kind.bits() - 1);
            let (cleared, flipped) = (sign(self.absolute), sign(self.negate));
            into[..wave.lanes].iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
        }
    }
}

/// Where a vector result goes.
#[derive(Clone, Copy)]
pub struct Destination {
    pub registers: Registers,
    pub field: Field,
    /// Whether the rest of the register keeps its bits. If not, it is zeroed.
    pub preserve: bool,
}

impl Destination {
    pub fn parse(text: &str) -> Result<Self, Fault> {
        let (name, field) = Field::strip(text);
        let registers = Operand::parse(name)?.vector()?;
        Ok(Destination { registers, field: field.unwrap_or(Field::WHOLE), preserve: true })
    }

    /// Writes the lanes that are in `mask`.
    #[inline]
    pub fn write(&self, wave: &mut Wave, values: &Lanes, mask: u64) {
        let Field { shift, bits } = self.field;
        let written = u32::MAX >> (32 - bits) << shift;
        let kept = if self.preserve { !written } else { 0 };
        for word in 0..self.registers.count {
            let register = &mut wave.vectors[self.registers.first + word];
            for lane in 0..wave.lanes.min(MAX_LANES) {
                let value = ((values[lane] >> (32 * word)) as u32) << shift;
                let (old, active) = (register[lane], mask >> lane & 1 == 1);
                register[lane] = if active { value & written | old & kept } else { old };
            }
        }
    }
}
