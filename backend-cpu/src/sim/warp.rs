//! Collectives: each lane waits until all the members that it names have made the same call.

use std::fmt;

use super::machine::Site;
use crate::host::memory::POISON;

/// Mirrors `anywarp::sim::Collective`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code)] // Made in C++.
pub(super) enum Collective {
    Shuffle,
    Ballot,
    Match,
    SyncWarp,
    SyncBlock,
    Converge,
}

/// One thread's part in a collective or a barrier.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub kind: Collective,
    pub members: u64,
    pub value: u32,
    pub from: i32,
    pub site: Site,
}

impl Call {
    pub const NONE: Self =
        Self { kind: Collective::SyncBlock, members: 0, value: 0, from: 0, site: Site::NONE };
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.kind {
            Collective::SyncBlock => return write!(f, "the barrier at {}", self.site),
            Collective::Shuffle => "shuffle",
            Collective::Ballot | Collective::Match | Collective::Converge => "vote",
            Collective::SyncWarp => "warp barrier",
        };
        write!(f, "the {name} at {} with mask {:#x}", self.site, self.members)
    }
}

/// The lanes of a mask, in order.
pub(super) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Masks of a warp's lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Warp {
    /// Those that a collective waits for. The last warp of a block may lack some.
    pub present: u64,
    pub ready: u64,
    pub exited: u64,
    /// Those that run again in the block's next turn.
    pub paused: u64,
    /// Those waiting in a collective.
    pub waiting: u64,
    /// Those waiting to learn who runs with them.
    pub converging: u64,
}

impl Warp {
    /// The members that have not joined the collective in which `lane` waits.
    #[inline(always)]
    pub fn missing(&self, calls: &[Call], lane: usize) -> u64 {
        let call = &calls[lane];
        let members = call.members & self.present;
        if members & !self.waiting != 0 {
            return members & !self.waiting;
        }
        let differs =
            |other: &Call| other.kind != call.kind || other.members & self.present != members;
        lanes(members).filter(|&lane| differs(&calls[lane])).fold(0, |mask, lane| mask | 1 << lane)
    }
}

/// Set above the 32 bits of a shuffle's result if their lane took no part.
pub(super) const FROM_OUTSIDE: u64 = 1 << 32;

/// Gives each of `members`, which have all made the same kind of call, its result.
pub(super) fn answer(calls: &[Call], members: u64, answers: &mut [u64]) {
    let holding = |value: u32| {
        lanes(members).fold(0, |mask, lane| mask | u64::from(calls[lane].value == value) << lane)
    };
    match calls[members.trailing_zeros() as usize].kind {
        Collective::Shuffle => lanes(members).for_each(|lane| {
            let from = calls[lane].from as usize;
            let is_member = from < 64 && members >> from & 1 != 0;
            let poison = FROM_OUTSIDE | u64::from(u32::from_ne_bytes([POISON; 4]));
            answers[lane] = if is_member { calls[from].value.into() } else { poison };
        }),
        Collective::Match => {
            lanes(members).for_each(|lane| answers[lane] = holding(calls[lane].value))
        }
        _ => {
            let votes = holding(1);
            lanes(members).for_each(|lane| answers[lane] = votes);
        }
    }
}
