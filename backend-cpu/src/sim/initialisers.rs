//! Finds the code that a shared library would run as it is loaded or unloaded.
//!
//! Compiling and loading are safe calls, and so must run none of a program's code. The library is
//! ELF, 64 bits wide and little-endian, as on both hosts that the simulator supports.

// The types of sections, and the tags of the dynamic section.
const RELOCATIONS: u64 = 4;
const DYNAMIC: u64 = 6;
const DYNAMIC_SYMBOLS: u64 = 11;
const INIT: u64 = 12;
const FINI: u64 = 13;
const FINI_ARRAY: u64 = 26;
const INIT_ARRAY_BYTES: u64 = 27;
const PREINIT_ARRAY: u64 = 32;

/// The kinds of symbol and relocation whose address the loader gets by calling a function.
const INDIRECT_SYMBOL: u64 = 10;
const INDIRECT_RELOCATION: u64 = if cfg!(target_arch = "x86_64") { 37 } else { 1032 };

/// `image`, if loading it runs nothing but `harmless` constructors. Those are turned off too, in
/// case one of them is the program's own.
pub(super) fn without_initialisers(mut image: Vec<u8>, harmless: u64) -> Option<Vec<u8>> {
    let field = |at: u64, bytes: usize| {
        let field = image.get(at as usize..)?.get(..bytes)?;
        Some(field.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    };
    let (sections, count) = (field(0x28, 8)?, field(0x3c, 2).filter(|&count| count > 0)?);
    let mut constructors = None;
    for section in (0..count).map(|index| sections + 64 * index) {
        let kind = field(section + 4, 4)?;
        if ![RELOCATIONS, DYNAMIC, DYNAMIC_SYMBOLS].contains(&kind) {
            continue;
        }
        let (start, bytes) = (field(section + 0x18, 8)?, field(section + 0x20, 8)?);
        for entry in (start..start + bytes).step_by(if kind == DYNAMIC { 16 } else { 24 }) {
            let runs = match kind {
                RELOCATIONS => field(entry + 8, 4)? == INDIRECT_RELOCATION,
                DYNAMIC_SYMBOLS => {
                    let is_defined = field(entry + 6, 2)? != 0;
                    is_defined && field(entry + 4, 1)? & 0xf == INDIRECT_SYMBOL
                }
                _ => match field(entry, 8)? {
                    INIT_ARRAY_BYTES => {
                        constructors = Some(entry as usize + 8);
                        field(entry + 8, 8)? > 8 * harmless
                    }
                    tag => [INIT, FINI, FINI_ARRAY, PREINIT_ARRAY].contains(&tag),
                },
            };
            if runs {
                return None;
            }
        }
    }
    if let Some(size) = constructors {
        image[size..][..8].fill(0);
    }
    Some(image)
}
