//! The chips that are checked, with the facts about each from its vendor's manuals.

/// What marks a memory instruction as coherent across the device.
#[derive(Clone, Copy)]
pub struct Scope {
    pub load: &'static str,
    /// Empty where every store goes through to a cache that the whole device shares.
    pub store: &'static str,
}

pub struct Chip {
    pub target: &'static str,
    pub warp_size: u64,
    /// The most that a block can have.
    pub shared_kib: u64,
    pub scope: Scope,
    /// How many of the probe's three fences write the L2 cache back.
    pub write_backs: usize,
}

const fn amd(
    target: &'static str,
    warp_size: u64,
    load: &'static str,
    store: &'static str,
) -> Chip {
    Chip { target, warp_size, shared_kib: 64, scope: Scope { load, store }, write_backs: 0 }
}

const fn nvidia(target: &'static str, shared_kib: u64) -> Chip {
    let scope = Scope { load: ".STRONG.GPU", store: ".STRONG.GPU" };
    Chip { target, warp_size: 32, shared_kib, scope, write_backs: 0 }
}

pub static AMD: [Chip; 6] = [
    Chip { write_backs: 1, ..amd("gfx90a", 64, " glc", "") },
    Chip { write_backs: 3, ..amd("gfx942", 64, " sc1", " sc1") },
    amd("gfx1030", 32, " glc dlc", ""),
    amd("gfx1100", 32, " glc", ""),
    amd("gfx1201", 32, " scope:SCOPE_DEV", " scope:SCOPE_DEV"),
    Chip { shared_kib: 160, write_backs: 3, ..amd("gfx950", 64, " sc1", " sc1") },
];

/// hipRTC 6.3 is older than gfx950.
pub static AMD_FOR_HIPRTC: &[Chip] = AMD.split_last().unwrap().1;

/// Chips for which nothing was written: new ones of known families, and one of no known family.
pub static UNLISTED: [Chip; 3] = [
    amd("gfx1036", 32, " glc dlc", ""),
    amd("gfx1250", 32, " scope:SCOPE_DEV", " scope:SCOPE_DEV"),
    amd("gfx803", 64, " glc", ""),
];

pub static NVIDIA: [Chip; 5] = [
    nvidia("sm_75", 64),
    nvidia("sm_80", 163),
    nvidia("sm_90", 227),
    nvidia("sm_100", 227),
    nvidia("sm_120", 99),
];

impl Chip {
    pub fn is_amd(&self) -> bool {
        self.target.starts_with("gfx")
    }
}
