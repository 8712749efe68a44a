//! Mends a comparison that the LLVM of ROCm 6 turns round, in code for RDNA 2 and later.
//!
//! There a branch on an unsigned `<=` or `>=` becomes one `v_cmpx`. If neither operand is a vector
//! register, a late pass exchanges them, and looks up the opcode that goes with the new order. In
//! LLVM's table `v_cmpx_le_u32` is its own reverse, so the opcode stays, and `a >= b` becomes
//! `b >= a`. No option turns either step off, and any uniform comparison in any kernel may be hit.
//! So the opcode is put right here, if a probe shows that the compiler has the fault.

use std::ops::Range;

use crate::Result;

/// Branches on `x >= 24`, which it compares in the vector unit though it is uniform.
const PROBE: &str = r#"
extern "C" __attribute__((device)) bool in_mask(unsigned) __asm("llvm.amdgcn.inverse.ballot.i32");
extern "C" __attribute__((global)) void probe(volatile unsigned* out, unsigned x) {
  constexpr int unsigned_at_least = 35;
  if (in_mask(__builtin_amdgcn_uicmp(x, 24, unsigned_at_least))) *out = x;
}
"#;

/// An operand has nine bits. Scalar registers come first, then constants, then vector registers.
const OPERAND_BITS: u32 = 9;
const FIRST_CONSTANT: u32 = 128;
const FIRST_VECTOR: u32 = 256;

/// The first words of `v_cmpx_le_u32_e64` and `v_cmpx_ge_u32_e64`, where LLVM makes them.
fn opcodes(target: &str) -> Option<[u32; 2]> {
    match target.split(':').next()?.strip_prefix("gfx")?.as_bytes() {
        [b'1', b'0', b'3', _] => Some([0xd4d3_007e, 0xd4d6_007e]),
        [b'1', b'1' | b'2', _, _] => Some([0xd4cb_007e, 0xd4ce_007e]),
        _ => None,
    }
}

/// Reverses each comparison in `image` that the compiler has turned round. `compile` gives that
/// compiler's image of a source text, and is called only if there is such a comparison.
pub fn mend_amd_image(
    image: &mut [u8],
    target: &str,
    compile: &dyn Fn(&str) -> Result<Vec<u8>>,
) -> Result<()> {
    let Some(both @ [at_most, at_least]) = opcodes(target) else { return Ok(()) };
    let suspects = comparisons(image, both);
    let says_at_most = |it: &Comparison| (it.opcode == at_most) == (it.left < FIRST_CONSTANT);
    if !suspects.is_empty() && comparisons(&compile(PROBE)?, both).iter().any(says_at_most) {
        for Comparison { at, opcode, .. } in suspects {
            let reverse = if opcode == at_most { at_least } else { at_most };
            image[at..at + 4].copy_from_slice(&reverse.to_le_bytes());
        }
    }
    Ok(())
}

/// A `v_cmpx` of a scalar register with another, or with a constant.
struct Comparison {
    at: usize,
    opcode: u32,
    left: u32,
}

/// No instruction starts with a word as small as the second of these, so a literal is never taken
/// for the first.
fn comparisons(image: &[u8], opcodes: [u32; 2]) -> Vec<Comparison> {
    let comparison =
        |at: usize| {
            let opcode = Some(number::<4>(image, at)? as u32).filter(|it| opcodes.contains(it))?;
            let operands = number::<4>(image, at + 4)? as u32;
            let (left, right) = (operands % (1 << OPERAND_BITS), operands >> OPERAND_BITS);
            (left.max(right) < FIRST_VECTOR && left.min(right) < FIRST_CONSTANT)
                .then_some(Comparison { at, opcode, left })
        };
    code(image).flat_map(|bytes| bytes.step_by(4)).filter_map(comparison).collect()
}

/// Where the executable sections of an ELF file lie. Constants are in others.
fn code(image: &[u8]) -> impl Iterator<Item = Range<usize>> {
    const EXECUTABLE: usize = 4;
    let section = move |index: usize| {
        let header = number::<8>(image, 0x28)? + index * number::<2>(image, 0x3a)?;
        let [flags, start, len] = [0x08, 0x18, 0x20].map(|at| number::<8>(image, header + at));
        (flags? & EXECUTABLE != 0).then_some(start?..start? + len?)
    };
    (0..number::<2>(image, 0x3c).unwrap_or(0)).filter_map(section)
}

fn number<const BYTES: usize>(image: &[u8], at: usize) -> Option<usize> {
    let bytes = image.get(at..)?.first_chunk::<BYTES>()?;
    Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const LE: u32 = 0xd4cb_007e;
    const GE: u32 = 0xd4ce_007e;
    const S5: u32 = 5;
    const TWENTY_FOUR: u32 = FIRST_CONSTANT + 24;

    /// An ELF file with these comparisons as its code, after one that is only data.
    fn image(code: &[(u32, u32, u32)]) -> Vec<u8> {
        let mut words = vec![0; 32];
        (words[10], words[14], words[15]) = (64, 64 << 16, 1);
        (words[18], words[22], words[24]) = (4, 136, 8 * code.len() as u32);
        for (opcode, left, right) in [(GE, TWENTY_FOUR, S5)].iter().chain(code) {
            words.extend([*opcode, left | right << OPERAND_BITS]);
        }
        words.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    #[test]
    fn only_a_faulty_compilers_uniform_comparisons_are_reversed() {
        let code = [(GE, TWENTY_FOUR, S5), (LE, S5, 6), (LE, S5, FIRST_VECTOR)];
        let reversed = [(LE, TWENTY_FOUR, S5), (GE, S5, 6), code[2]];
        for (target, probe, expected) in [
            ("gfx1100", (LE, S5, TWENTY_FOUR), reversed),
            ("gfx1201", (GE, TWENTY_FOUR, S5), reversed),
            ("gfx1100", (GE, S5, TWENTY_FOUR), code),
            ("gfx1100", (LE, TWENTY_FOUR, S5), code),
            ("gfx942", (LE, S5, TWENTY_FOUR), code),
        ] {
            let mut found = image(&code);
            mend_amd_image(&mut found, target, &|_| Ok(image(&[probe]))).unwrap();
            assert_eq!(found, image(&expected), "{target}, {probe:x?}");
        }
    }
}
