//! Branches, calls, barriers, and the instructions that only concern timing or caches.

use super::syntax::Instruction;
use super::{Decoded, Flow, plain};
use crate::wave::{M0, SCC, VCC, Wave};

pub fn decode(instruction: &mut Instruction) -> Decoded {
    let name = instruction.name;
    let flow = match name {
        "s_endpgm" => Flow::End,
        "s_barrier" => Flow::Barrier,
        "s_sleep" => Flow::Sleep,
        // Every access completes at once and is seen by all, so these have nothing to do.
        "s_nop"
        | "v_nop"
        | "s_waitcnt"
        | "s_waitcnt_vscnt"
        | "s_waitcnt_depctr"
        | "s_waitcnt_lgkmcnt"
        | "s_clause"
        | "s_delay_alu"
        | "s_setprio"
        | "s_dcache_inv"
        | "s_set_inst_prefetch_distance"
        | "buffer_inv"
        | "buffer_wbl2"
        | "buffer_gl0_inv"
        | "buffer_gl1_inv" => Flow::Next,
        "s_sendmsg" if instruction.word()? == "sendmsg(MSG_DEALLOC_VGPRS)" => Flow::Next,
        "s_trap" => {
            instruction.discard_rest();
            return Ok(Some(Box::new(|_, _| Err("the kernel trapped".into()))));
        }
        _ => return decode_jump(instruction),
    };
    instruction.discard_rest();
    Ok(Some(Box::new(move |_, _| Ok(flow))))
}

fn decode_jump(instruction: &mut Instruction) -> Decoded {
    let taken: fn(&Wave) -> bool = match instruction.name {
        "s_branch" => |_| true,
        "s_cbranch_scc0" => |wave| wave.scalars[SCC] == 0,
        "s_cbranch_scc1" => |wave| wave.scalars[SCC] != 0,
        "s_cbranch_vccz" => |wave| wave.mask(VCC) == 0,
        "s_cbranch_vccnz" => |wave| wave.mask(VCC) != 0,
        "s_cbranch_execz" => |wave| wave.exec() == 0,
        "s_cbranch_execnz" => |wave| wave.exec() != 0,
        _ => return decode_state(instruction),
    };
    instruction.word()?;
    let distance = 4 * i64::from(instruction.immediate as i16);
    plain(move |wave, _| {
        if taken(wave) {
            wave.pc = wave.pc.wrapping_add_signed(distance);
        }
    })
}

/// Instructions that read or set the program counter or the indexing mode.
fn decode_state(instruction: &mut Instruction) -> Decoded {
    match instruction.name {
        "s_getpc_b64" => {
            let to = instruction.operand()?.scalar()?;
            plain(move |wave, _| wave.set_pair(to.first, wave.pc))
        }
        "s_setpc_b64" => {
            let target = instruction.operand()?.scalar()?;
            plain(move |wave, _| wave.pc = wave.pair(target.first))
        }
        "s_swappc_b64" => {
            let link = instruction.operand()?.scalar()?;
            let target = instruction.operand()?.scalar()?;
            plain(move |wave, _| {
                let target = wave.pair(target.first);
                wave.set_pair(link.first, wave.pc);
                wave.pc = target;
            })
        }
        "s_set_gpr_idx_on" => {
            let (index, mode) = (instruction.operand()?, instruction.word()?);
            let named = ["SRC0", "SRC1", "SRC2", "DST"].map(|name| u8::from(mode.contains(name)));
            let operands = (0..4).map(|bit| named[bit] << bit).sum();
            plain(move |wave, _| {
                wave.scalars[M0] = index.uniform(wave) as u32 & 0xff;
                wave.indexed_operands = operands;
            })
        }
        "s_set_gpr_idx_off" => plain(|wave, _| wave.indexed_operands = 0),
        _ => Ok(None),
    }
}
