//! The instruction set, after AMD's "CDNA 3" and "RDNA 3" references.
//!
//! Decoding turns an instruction's text into a closure. A decoder takes each operand and modifier
//! that it understands, and anything left over is a fault, so nothing is ever silently ignored.

mod atomic;
mod control;
mod cross_lane;
mod division;
mod float;
mod integer;
mod load_store;
mod operand;
mod operation;
mod packed;
mod scalar;
mod syntax;
mod vector;

pub use self::load_store::SHARED_OVERHANG;
pub use self::operation::Buffers;
use self::syntax::Instruction;
use crate::Fault;
use crate::memory::View;
use crate::wave::Wave;

/// What a wave can reach beyond its own registers.
pub struct Context<'a> {
    pub global: View,
    pub shared: &'a mut [u8],
    pub buffers: &'a mut Buffers,
}

/// What the scheduler does with a wave after an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Next,
    Sleep,
    Barrier,
    End,
}

/// Carries out one instruction. `Wave::pc` already points at the next.
pub type Action = Box<dyn Fn(&mut Wave, &mut Context) -> Result<Flow, Fault> + Send + Sync>;

/// A decoder's answer: `None` for an instruction of another family.
type Decoded = Result<Option<Action>, Fault>;

/// An instruction that cannot fault and is followed by the next.
fn plain(action: impl Fn(&mut Wave, &mut Buffers) + Send + Sync + 'static) -> Decoded {
    Ok(Some(Box::new(move |wave, context| {
        action(wave, context.buffers);
        Ok(Flow::Next)
    })))
}

pub fn decode(text: &str, encoding: &[u8]) -> Result<Action, Fault> {
    if let Some((first, second)) = text.split_once(" :: ") {
        return vector::decode_dual([first, second]);
    }
    let families = [
        control::decode,
        cross_lane::decode,
        load_store::decode,
        scalar::decode,
        packed::decode,
        vector::decode,
    ];
    let mut instruction = Instruction::parse(text, encoding);
    for family in families {
        if let Some(action) = family(&mut instruction)? {
            return instruction.finish().map(|()| action);
        }
    }
    Err(instruction.unknown())
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_unknown_is_ignored() {
        for (text, fault) in [
            ("v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0", "instruction v_mfma_f32_4x4x1_16b_f32"),
            ("global_load_dword v0, v[0:1], off lds", "modifier lds"),
            ("v_xor_b32_e64 v0, v1, v2 clamp", "modifier clamp"),
            ("v_xor_b32_e64 v0, v1, v2, v3", "operand v3"),
            ("s_mov_b32 s0, ttmp0", "operand ttmp0"),
        ] {
            assert_eq!(super::decode(text, &[0; 8]).err(), Some(format!("unknown {fault}")));
        }
    }
}
