//! What a running fiber shares with its scheduler, and the check of each memory access.

use std::ops::Range;

use super::{
    machine::{STACK_BYTES, Site},
    races::{Access, Races},
    random::Random,
    shared::{Shared, contains},
    warp::Call,
};
use crate::host::memory::allocation_before;

pub(super) struct Monitor {
    /// Whether faults are looked for.
    pub checked: bool,
    pub random: Random,
    pub shared: Shared,
    /// The running block's.
    pub races: Races,
    /// Memory that the kernel is known to be allowed: its library, its arguments, buffers seen.
    pub allowed: Vec<Range<usize>>,
    /// Polls since a thread last ended or changed global memory.
    pub idle_polls: u64,
    /// Where the fiber describes the barrier or collective at which it stops.
    pub call: *mut Call,
    /// The last `pause()`.
    pub paused_at: Site,
    /// What the fiber did wrong.
    pub violation: String,
}

impl Monitor {
    /// Whether `thread` may make this access. If not, `violation` says why.
    #[inline(always)]
    pub fn permits(&mut self, thread: usize, address: usize, size: usize, access: Access) -> bool {
        if let Some(offset) = self.shared.offset(address, size) {
            let Err(past) = self.races.visit(offset, size, access, thread) else { return true };
            return self.refuse_race(address, access, past.access(), past.thread());
        }
        if access == Access::Write {
            self.idle_polls = 0;
        }
        self.allowed.iter().rev().any(|range| contains(range, address, size))
            || self.look_up(address, size, access)
    }

    #[cold]
    fn refuse_race(&mut self, address: usize, access: Access, past: Access, other: usize) -> bool {
        let dynamic = self.shared.dynamic();
        let place = match dynamic.contains(&address) {
            true => format!("byte {} of dynamic shared memory", address - dynamic.start),
            false => "a static shared variable".into(),
        };
        self.violation = format!(
            "race on shared memory: no barrier separates this {} of {place} from the {} by \
             thread {other}",
            access.name(),
            past.name()
        );
        false
    }

    #[cold]
    fn look_up(&mut self, address: usize, size: usize, access: Access) -> bool {
        let buffer = allocation_before(address);
        if let Some(buffer) = buffer.clone().filter(|buffer| contains(buffer, address, size)) {
            self.allowed.push(buffer);
            return true;
        }
        // A number of one or two bytes is updated through the aligned word around it, which a GPU
        // can reach even where the buffer ends inside it.
        let is_word = size == 4 && matches!(access, Access::Atomic | Access::AtomicRead);
        if is_word && buffer.as_ref().is_some_and(|buffer| buffer.contains(&address)) {
            return true;
        }
        let place = match (self.shared.near_miss(address), buffer) {
            (Some(place), _) => place,
            (_, Some(buffer)) if address < buffer.end + 4096 => {
                let (offset, bytes) = (address - buffer.start, buffer.len());
                format!("at offset {offset} is past a buffer of {bytes} bytes")
            }
            _ => format!(
                "at {address:#x} is in no buffer, shared memory or local variable (a thread has \
                 {} KiB for those)",
                STACK_BYTES >> 10
            ),
        };
        self.violation = format!("out of bounds: the {} of {size} bytes {place}", access.name());
        false
    }
}
