//! Values that a GPU leaves undefined: those of uninitialised memory, and of lanes outside a mask.
//!
//! A line that gets one is a suspect, until a [trial](crate::sim::check::trial) has judged it.
#![allow(unsafe_code)] // A trial changes the bytes that a kernel is about to read.

use std::{mem, ops::Range};

use super::{Monitor, Violation, peek};
use crate::host::{memory::POISON, written::Written};
use crate::sim::{
    check::{
        races::Visit,
        shadow::{Access, Stamp},
        symbols::{Code, Owner},
        trial::Trials,
    },
    machine::Frame,
    warp::Call,
};

#[derive(Default)]
pub(in crate::sim) struct Undefined {
    trials: Trials,
    /// The first such value that each line got.
    suspects: Vec<(Code, Violation)>,
    /// The uninitialised bytes that a trial has zeroed for the read that is under way.
    zeroed: Range<usize>,
}

impl Undefined {
    /// Puts the poison back after the last read, which has now been made.
    #[inline(always)]
    pub fn settle_read(&mut self) {
        if !self.zeroed.is_empty() {
            let bytes = mem::take(&mut self.zeroed);
            // SAFETY: the kernel has just read these bytes, in a trial's own copy of them.
            unsafe {
                if peek(bytes.clone()).iter().all(|&byte| byte == 0) {
                    (bytes.start as *mut u8).write_bytes(POISON, bytes.len());
                }
            }
        }
    }

    /// The suspect that changes the `digest` of a launch that has ended.
    pub fn culprit(mut self, digest: impl FnOnce() -> u64) -> Option<Violation> {
        let codes = Vec::from_iter(self.suspects.iter().map(|(code, _)| *code));
        let culprit = self.trials.culprit(&codes, digest)?;
        Some(self.suspects.swap_remove(culprit).1)
    }
}

impl Monitor {
    #[cold]
    pub fn read_uninitialised(&mut self, visit: &Visit) {
        if self.suspect(visit.stamp, |monitor| monitor.describe_uninitialised(visit)) {
            // SAFETY: the bytes are the kernel's, in a trial's own copy of them.
            unsafe { (visit.address as *mut u8).write_bytes(0, visit.size) };
            if !visit.stamp.access().writes() {
                self.undefined.zeroed = visit.address..visit.address + visit.size;
            }
        }
    }

    /// Notes a shuffle from a lane that takes no part. Says whether it gives zero, and no poison.
    #[cold]
    pub fn shuffle_from_outside(&mut self, thread: usize, frame: Frame, call: &Call) -> bool {
        let Some(symbols) = self.library.symbols.as_ref().filter(|_| self.is_program) else {
            return false;
        };
        // The primitives do so all the time, and are tested to discard the value.
        let callers = frame.callers(self.library.segments.image.start);
        let owner =
            callers.map_while(|offset| symbols.owner(offset)).find(|&it| it > Owner::Library);
        let code = self.code(frame, None);
        let stamp = self.history.order.stamp(thread, Access::Read, code);
        owner != Some(Owner::Primitive)
            && self.suspect(stamp, |it| it.describe_shuffle(stamp, call))
    }

    fn suspect(&mut self, stamp: Stamp, describe: impl FnOnce(&Self) -> Violation) -> bool {
        if self.undefined.suspects.iter().all(|(code, _)| *code != stamp.code) {
            let violation = describe(self);
            self.undefined.suspects.push((stamp.code, violation));
        }
        self.undefined.trials.changes(stamp.code)
    }
}

/// Whether nothing has written any byte of an access, which lies in `memory`. A write that went
/// unseen, such as the host's, shows as a byte that is not poison: here, or else in a neighbour.
#[cold]
pub(super) fn is_uninitialised(written: &Written, visit: &Visit, memory: Range<usize>) -> bool {
    let &Visit { address, size, offset, .. } = visit;
    let around =
        (address & !7).max(memory.start)..(address + size).next_multiple_of(8).min(memory.end);
    // SAFETY: the bytes are in the same buffer or window as the access.
    let mut bytes = around.clone().zip(unsafe { peek(around) });
    bytes.all(|(at, &byte)| match written.has(offset + at - address) {
        true => !(address..address + size).contains(&at),
        false => byte == POISON,
    })
}
