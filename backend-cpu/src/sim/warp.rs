//! Collectives: each lane waits until all the members that it names have made the same call.

use super::{fiber::Site, lanes};
use crate::host::memory::POISON;

/// `anywarp::sim::Collective`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
#[allow(dead_code)] // Made in C++.
pub(super) enum Collective {
    Shuffle,
    Ballot,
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

    pub fn describe(&self) -> String {
        let name = match self.kind {
            Collective::Shuffle => "shuffle",
            Collective::Ballot => "vote",
            Collective::SyncWarp => "warp barrier",
            Collective::SyncBlock => "block barrier",
            Collective::Converge => "query of the active lanes",
        };
        format!("the {name} at {}", self.site)
    }
}

/// Masks of a warp's lanes.
#[derive(Clone, Copy, Default)]
pub(super) struct Warp {
    /// Those that a collective waits for. The last warp of a block may lack some.
    pub present: u64,
    pub exited: u64,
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

/// Gives each of `members`, which have all made the same kind of call, its result.
pub(super) fn answer(calls: &[Call], members: u64, answers: &mut [u64]) {
    if calls[members.trailing_zeros() as usize].kind == Collective::Shuffle {
        for lane in lanes(members) {
            let from = calls[lane].from as usize;
            let valid = from < 64 && members >> from & 1 != 0;
            answers[lane] =
                if valid { calls[from].value } else { u32::from_ne_bytes([POISON; 4]) }.into();
        }
    } else {
        let votes =
            lanes(members).fold(0, |votes, lane| votes | u64::from(calls[lane].value) << lane);
        lanes(members).for_each(|lane| answers[lane] = votes);
    }
}
