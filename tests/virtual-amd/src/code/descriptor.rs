//! The kernel descriptor, which says how a kernel's waves start.
//! Its layout is in LLVM's "User Guide for AMDGPU Backend".

use std::ops::Range;

use crate::Fault;
use crate::chip::CHIP;
use crate::memory::View;

pub struct Descriptor {
    pub entry: u64,
    pub vector_registers: usize,
    /// Bit `i` asks for user value `i`: see `Launch::user_registers`.
    pub user_values: u32,
    /// The words of the arguments that follow the user values into registers.
    pub preloaded: Range<u64>,
    /// The register after the user values, where the block's coordinates begin.
    pub first_system_register: usize,
    pub wants_block_coordinate: [bool; 3],
    /// How many of a thread's coordinates are packed into `v0`.
    pub thread_dimensions: usize,
    pub has_dynamic_stack: bool,
}

impl Descriptor {
    pub fn read(address: u64) -> Result<Self, Fault> {
        let mut bytes = [0; 64];
        View::new().span(address, bytes.len())?.read(&mut bytes);
        let word = |at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
        let entry_offset = u64::from(word(16)) | u64::from(word(20)) << 32;
        let (resources1, resources2, properties) = (word(48), word(52), word(56));

        let lanes = if properties >> 10 & 1 == 1 { 32 } else { 64 };
        let refusals = [
            (lanes != CHIP.lanes(), "a wave size that is not the chip's own"),
            (resources1 >> 12 & 0xff != 0xf0, "flushed denormals or directed rounding"),
            (resources2 >> 10 & 1 == 1, "the workgroup information register"),
            (properties & 0b10_0001 != 0, "scratch that is not architected"),
        ];
        if let Some((_, what)) = refusals.iter().find(|(asked, _)| *asked) {
            return Err(format!("the kernel asks for {what}"));
        }
        let first_preloaded = u64::from(properties >> 23);
        let preloaded = first_preloaded..first_preloaded + u64::from(properties >> 16 & 0x7f);
        // A kernel that preloads starts with 256 bytes meant for firmware that cannot.
        let skipped = if preloaded.is_empty() { 0 } else { 256 };
        Ok(Descriptor {
            entry: address.wrapping_add(entry_offset) + skipped,
            preloaded,
            vector_registers: (resources1 as usize % 64 + 1) * 8,
            user_values: properties & 0x7f,
            first_system_register: (resources2 >> 1 & 31) as usize,
            wants_block_coordinate: [7, 8, 9].map(|bit| resources2 >> bit & 1 == 1),
            thread_dimensions: (resources2 >> 11 & 3) as usize + 1,
            has_dynamic_stack: properties >> 11 & 1 == 1,
        })
    }
}
