//! Loads, stores and atomics, in global, shared and private memory. Every access is checked.

use super::operand::{Field, Operand, Registers};
use super::operation::Lanes;
use super::syntax::Instruction;
use super::{Context, Decoded, Flow, atomic};
use crate::Fault;
use crate::memory::{Span, View};
use crate::wave::{Wave, lanes_of};

// Where shared and private memory appear among flat addresses. No host address is this high.
pub const SHARED_APERTURE: u64 = 1 << 60;
pub const PRIVATE_APERTURE: u64 = 2 << 60;

/// Compilers read three bytes of shared memory as four, so a load of a word may end this far past
/// the last byte. `Context::shared` includes these bytes.
pub const SHARED_OVERHANG: usize = 1;

/// Hints for caches that this card does not have.
const CACHE_POLICIES: [&str; 6] = ["glc", "slc", "dlc", "sc0", "sc1", "nt"];

pub fn decode(instruction: &mut Instruction) -> Decoded {
    let Some((prefix, name)) = instruction.name.split_once('_') else { return Ok(None) };
    let (verb, shape) = name.split_once('_').unwrap_or((name, ""));
    let space = match (prefix, verb) {
        ("s", "load") => return decode_scalar_load(instruction),
        ("global", _) => Space::Global,
        ("flat", _) => Space::Flat,
        ("scratch", _) => Space::Private,
        ("ds", _) => Space::Shared,
        _ => return Ok(None),
    };
    let action = match verb {
        "atomic" => decode_atomic(instruction, space, shape),
        _ if verb == "load" || verb.starts_with("read") => decode_load(instruction, space, name),
        _ if verb == "store" || verb.starts_with("write") => decode_store(instruction, space, name),
        _ => decode_atomic(instruction, space, name),
    };
    CACHE_POLICIES.iter().for_each(|policy| _ = instruction.flag(policy));
    action
}

#[derive(Clone, Copy, PartialEq)]
enum Space {
    Global,
    Shared,
    Private,
    /// Any of the three, by the address's aperture.
    Flat,
}

/// Each lane's address: the sum of a vector, a scalar and a constant.
#[derive(Clone, Copy)]
struct Address {
    space: Space,
    vector: Operand,
    scalar: Operand,
    offset: i64,
}

impl Address {
    /// Takes the scalar part, which is the last operand where there is one, and the offset.
    fn decode(instruction: &mut Instruction, space: Space, vector: Operand) -> Result<Self, Fault> {
        let scalar = match space {
            Space::Global | Space::Private => instruction.operand()?,
            Space::Shared | Space::Flat => Operand::Null,
        };
        Ok(Address { space, vector, scalar, offset: instruction.number("offset")?.unwrap_or(0) })
    }

    /// The addresses as flat ones.
    fn read(&self, wave: &Wave, into: &mut Lanes) {
        self.vector.read(wave, into);
        let base = self.scalar.uniform(wave).wrapping_add_signed(self.offset);
        let (kept, aperture) = match self.space {
            Space::Shared => (u32::MAX.into(), SHARED_APERTURE),
            Space::Private => (u32::MAX.into(), PRIVATE_APERTURE),
            Space::Global | Space::Flat => (u64::MAX, 0),
        };
        into.iter_mut().for_each(|address| *address = address.wrapping_add(base) & kept | aperture);
    }
}

/// The memories that the lanes of one wave can address.
struct Memories<'a> {
    global: &'a mut View,
    shared: &'a mut [u8],
    scratch: &'a mut [u8],
    scratch_per_lane: usize,
}

impl Memories<'_> {
    #[inline(always)]
    fn span(&mut self, lane: usize, address: u64, len: usize) -> Result<Span<'_>, Fault> {
        let offset = address as u32 as usize;
        let (name, memory) = match address >> 32 << 32 {
            SHARED_APERTURE => ("shared", &mut *self.shared),
            PRIVATE_APERTURE => {
                let size = self.scratch_per_lane;
                ("private", &mut self.scratch[lane * size..][..size])
            }
            _ => return self.global.span(address, len),
        };
        match memory.get_mut(offset..offset + len) {
            Some(bytes) => Ok(bytes.into()),
            None => Err(past_the_end(name, offset, len)),
        }
    }
}

#[cold]
fn past_the_end(name: &str, offset: usize, len: usize) -> Fault {
    format!("{len} bytes at {offset} are past the end of {name} memory")
}

type VectorFile = [[u32; crate::wave::MAX_LANES]];

/// An instruction that does `access` for each active lane, at each of `addresses`.
fn for_each_lane<F>(addresses: Vec<Address>, len: usize, overhang: usize, access: F) -> Decoded
where
    F: Fn(Span, &mut VectorFile, usize, usize) -> Result<(), Fault> + Send + Sync + 'static,
{
    Ok(Some(Box::new(move |wave, Context { global, shared, buffers }| {
        for (address, lanes) in addresses.iter().zip(&mut buffers.sources) {
            address.read(wave, lanes);
        }
        let (exec, scratch_per_lane) = (wave.exec(), wave.scratch_per_lane);
        let reachable = shared.len() - SHARED_OVERHANG + overhang;
        let shared = &mut shared[..reachable];
        let mut memories =
            Memories { global, shared, scratch: &mut wave.scratch, scratch_per_lane };
        for (part, addresses) in buffers.sources[..addresses.len()].iter().enumerate() {
            for lane in lanes_of(exec) {
                (memories.span(lane, addresses[lane], len))
                    .and_then(|span| access(span, &mut wave.vectors, part, lane))
                    .map_err(|fault| format!("lane {lane}: {fault}"))?;
            }
        }
        Ok(Flow::Next)
    })))
}

/// What a load or store moves, from the words of its name in either spelling.
#[derive(Clone, Copy)]
struct Shape {
    bytes: usize,
    signed: bool,
    /// The part of the register that a narrow value occupies.
    field: Field,
    /// For an access at two addresses, how many items one step of each offset covers.
    pair_stride: Option<usize>,
}

impl Shape {
    fn parse(name: &str) -> Option<Self> {
        let mut shape = Shape { bytes: 0, signed: false, field: Field::WHOLE, pair_stride: None };
        for word in name.split('_') {
            shape.signed |= ["sbyte", "sshort", "i8", "i16"].contains(&word);
            match word {
                "load" | "store" | "read" | "write" => {}
                "read2" | "write2" | "2addr" => shape.pair_stride = Some(1),
                "read2st64" | "write2st64" | "stride64" => shape.pair_stride = Some(64),
                "d16" => shape.field = Field::LOW,
                "hi" => shape.field = Field::HIGH,
                "byte" | "ubyte" | "sbyte" | "b8" | "u8" | "i8" => shape.bytes = 1,
                "short" | "ushort" | "sshort" | "b16" | "u16" | "i16" => shape.bytes = 2,
                "dword" | "b32" => shape.bytes = 4,
                "dwordx2" | "b64" => shape.bytes = 8,
                "dwordx3" | "b96" => shape.bytes = 12,
                "dwordx4" | "b128" => shape.bytes = 16,
                _ => return None,
            }
        }
        Some(shape)
    }

    fn addresses(self, instruction: &mut Instruction, one: Address) -> Result<Vec<Address>, Fault> {
        let Some(stride) = self.pair_stride else { return Ok(vec![one]) };
        let at = |name| {
            let offset = instruction.number(name)?.unwrap_or(0) * (stride * self.bytes) as i64;
            Ok(Address { offset, ..one })
        };
        ["offset0", "offset1"].map(at).into_iter().collect()
    }
}

/// Calls `$function::<BYTES>`, so that each size gets a loop with a copy of fixed length.
macro_rules! with_size {
    ($bytes:expr, $function:ident $arguments:tt) => {
        match $bytes {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            4 => $function::<4> $arguments,
            8 => $function::<8> $arguments,
            12 => $function::<12> $arguments,
            16 => $function::<16> $arguments,
            _ => Ok(None),
        }
    };
}

fn decode_load(instruction: &mut Instruction, space: Space, name: &str) -> Decoded {
    let Some(shape) = Shape::parse(name) else { return Ok(None) };
    let (to, vector) = (instruction.operand()?.vector()?.first, instruction.operand()?);
    let address = Address::decode(instruction, space, vector)?;
    let addresses = shape.addresses(instruction, address)?;
    with_size!(shape.bytes, load(addresses, shape, to))
}

fn load<const BYTES: usize>(addresses: Vec<Address>, shape: Shape, to: usize) -> Decoded {
    let written = u32::MAX >> (32 - shape.field.bits) << shape.field.shift;
    let overhang = if BYTES == 4 { SHARED_OVERHANG } else { 0 };
    for_each_lane(addresses, BYTES, overhang, move |span, vectors, part, lane| {
        let mut bytes = [0; 16];
        span.read(&mut bytes[..BYTES]);
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        for (index, mut word) in words.take(BYTES.div_ceil(4)).enumerate() {
            let register = &mut vectors[to + part * BYTES / 4 + index][lane];
            if BYTES < 4 {
                let unused = if shape.signed { 32 - 8 * BYTES } else { 0 };
                let extended = ((word as i32) << unused >> unused) as u32;
                word = extended << shape.field.shift & written | *register & !written;
            }
            *register = word;
        }
        Ok(())
    })
}

fn decode_store(instruction: &mut Instruction, space: Space, name: &str) -> Decoded {
    let Some(shape) = Shape::parse(name) else { return Ok(None) };
    let vector = instruction.operand()?;
    let mut from = [instruction.operand()?.vector()?.first; 2];
    if shape.pair_stride.is_some() {
        from[1] = instruction.operand()?.vector()?.first;
    }
    let address = Address::decode(instruction, space, vector)?;
    let addresses = shape.addresses(instruction, address)?;
    with_size!(shape.bytes, store(addresses, shape, from))
}

fn store<const BYTES: usize>(addresses: Vec<Address>, shape: Shape, from: [usize; 2]) -> Decoded {
    for_each_lane(addresses, BYTES, 0, move |span, vectors, part, lane| {
        let mut bytes = [0; 16];
        for (index, word) in bytes.as_chunks_mut().0[..BYTES.div_ceil(4)].iter_mut().enumerate() {
            *word = (vectors[from[part] + index][lane] >> shape.field.shift).to_le_bytes();
        }
        span.write(&bytes[..BYTES]);
        Ok(())
    })
}

fn decode_atomic(instruction: &mut Instruction, space: Space, name: &str) -> Decoded {
    let Some((change, bytes)) = atomic::lookup(name) else { return Ok(None) };
    let words = bytes / 4;
    let returns = name.contains("_rtn") | instruction.flag("glc") | instruction.flag("sc0");
    let to = returns.then(|| instruction.operand()?.vector()).transpose()?;
    let (vector, first) = (instruction.operand()?, instruction.operand()?.vector()?.first);
    // The three compare-and-swaps each order their operands differently.
    let (data, expected) = match name.split('_').next() {
        Some("cmpswap") => (first, first + words),
        Some("cmpstore") => (first, instruction.operand()?.vector()?.first),
        Some("cmpst") => (instruction.operand()?.vector()?.first, first),
        _ => (first, first),
    };
    let address = Address::decode(instruction, space, vector)?;
    for_each_lane(vec![address], bytes, 0, move |span, vectors, _, lane| {
        let [data, expected] = [data, expected].map(|first| {
            (0..words).map(|word| u64::from(vectors[first + word][lane]) << (32 * word)).sum()
        });
        let old = span.update(|old| change(old, data, expected))?;
        if let Some(Registers { first, count }) = to {
            (0..count).for_each(|word| vectors[first + word][lane] = (old >> (32 * word)) as u32);
        }
        Ok(())
    })
}

/// Compilers widen scalar loads past the end of the data, so only the start must be allocated.
/// What lies beyond reads as garbage.
fn decode_scalar_load(instruction: &mut Instruction) -> Decoded {
    let shape = &instruction.name["s_load_".len()..];
    if !shape.starts_with("dword") && !shape.starts_with('b') {
        return Ok(None);
    }
    let to = instruction.operand()?.scalar()?;
    let (base, offset) = (instruction.operand()?, instruction.operand()?);
    let extra = instruction.number("offset")?.unwrap_or(0);
    instruction.flag("glc");
    Ok(Some(Box::new(move |wave, context| {
        let address = base.uniform(wave).wrapping_add(offset.uniform(wave));
        let address = address.wrapping_add_signed(extra) & !3;
        let mut bytes = [0xcd; 64];
        let len = context.global.bytes_from(address)?.min(4 * to.count as u64) as usize;
        context.global.span(address, len)?.read(&mut bytes[..len]);
        let registers = &mut wave.scalars[to.first..][..to.count];
        for (register, &word) in registers.iter_mut().zip(bytes.as_chunks().0) {
            *register = u32::from_le_bytes(word);
        }
        Ok(Flow::Next)
    })))
}
