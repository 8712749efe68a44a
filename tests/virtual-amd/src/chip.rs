//! The chip that the card poses as.

use std::sync::LazyLock;

use crate::fatal;

/// Bytes of shared memory that one block may use.
pub const SHARED_BYTES: usize = 64 << 10;

/// The chip named by `VIRTUAL_AMD_CHIP`.
pub static CHIP: LazyLock<Chip> =
    LazyLock::new(|| match std::env::var("VIRTUAL_AMD_CHIP").as_deref() {
        Ok("gfx942") => Chip::Gfx942,
        Ok("gfx1100") => Chip::Gfx1100,
        _ => fatal("set VIRTUAL_AMD_CHIP to gfx942 or gfx1100"),
    });

#[derive(Clone, Copy, PartialEq)]
pub enum Chip {
    /// CDNA 3, as in the Instinct MI300.
    Gfx942,
    /// RDNA 3, as in the Radeon RX 7900.
    Gfx1100,
}

impl Chip {
    pub fn name(self) -> &'static str {
        match self {
            Chip::Gfx942 => "gfx942",
            Chip::Gfx1100 => "gfx1100",
        }
    }

    /// The lanes in a wave.
    pub fn lanes(self) -> usize {
        match self {
            Chip::Gfx942 => 64,
            Chip::Gfx1100 => 32,
        }
    }
}
