//! The registers of one wave.

use crate::chip::CHIP;

// Named registers, as indices into `Wave::scalars`.
pub const VCC: usize = 106;
pub const M0: usize = 124;
pub const EXEC: usize = 126;
pub const SCC: usize = 128;
/// Where writes to `null` go.
pub const DISCARD: usize = 130;

/// The index in `Wave::vectors` of the accumulation register `a0`.
pub const FIRST_ACCUMULATOR: usize = 256;

pub const MAX_LANES: usize = 64;

pub struct Wave {
    pub lanes: usize,
    /// The address of the next instruction.
    pub pc: u64,
    pub scalars: [u32; DISCARD + 2],
    pub vectors: Vec<[u32; MAX_LANES]>,
    /// Which vector operands are displaced by `m0`: bits 0 to 2 the sources, bit 3 the result.
    pub indexed_operands: u8,
    /// Each lane's private memory, one after another.
    pub scratch: Vec<u8>,
    pub scratch_per_lane: usize,
}

impl Wave {
    pub fn new() -> Self {
        Wave {
            lanes: CHIP.lanes(),
            pc: 0,
            scalars: [0; _],
            vectors: vec![[0; _]; 2 * FIRST_ACCUMULATOR],
            indexed_operands: 0,
            scratch: Vec::new(),
            scratch_per_lane: 0,
        }
    }

    pub fn pair(&self, index: usize) -> u64 {
        u64::from(self.scalars[index]) | u64::from(self.scalars[index + 1]) << 32
    }

    pub fn set_pair(&mut self, index: usize, value: u64) {
        self.scalars[index] = value as u32;
        self.scalars[index + 1] = (value >> 32) as u32;
    }

    /// A mask with one bit for each lane: one register in wave32, two in wave64.
    pub fn mask(&self, index: usize) -> u64 {
        self.pair(index) & self.all_lanes()
    }

    pub fn set_mask(&mut self, index: usize, mask: u64) {
        match self.lanes {
            32 => self.scalars[index] = mask as u32,
            _ => self.set_pair(index, mask),
        }
    }

    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (MAX_LANES - self.lanes)
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }
}

/// The lanes whose bits are set in `mask`, lowest first.
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
