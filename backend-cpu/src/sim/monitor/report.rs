//! The wording of faults in memory.

use std::ops::Range;

use super::{Monitor, Request};
use crate::host::memory::buffer_before;
use crate::sim::{
    check::{
        races::{Cause, Race, SHARED, Visit},
        shadow::Stamp,
        symbols::{Code, Symbols},
    },
    machine::STACK_BYTES,
    warp::Call,
};

/// What a thread did wrong.
pub(in crate::sim) struct Violation {
    pub block: [u32; 3],
    /// Its flat index in the block.
    pub thread: usize,
    pub what: String,
}

impl Monitor {
    fn violation(&self, stamp: Stamp, what: String) -> Violation {
        Violation { block: self.started[stamp.block as usize - 1], thread: stamp.thread(), what }
    }

    fn place(&self, code: Code) -> String {
        Symbols::place(self.library.symbols.as_ref(), code)
    }

    fn byte_at(&self, address: usize) -> String {
        let (dynamic, image) = (self.shared.dynamic(), &self.library.segments.image);
        let variable =
            |offset, is_shared| self.library.symbols.as_ref()?.byte_of_variable(offset, is_shared);
        if dynamic.contains(&address) {
            format!("byte {} of dynamic shared memory", address - dynamic.start)
        } else if self.shared.locate(address, 1).is_some() {
            let offset = address - self.shared.first_variable;
            variable(offset, true).unwrap_or("a static shared variable".into())
        } else if image.contains(&address) {
            variable(address - image.start, false).unwrap_or("a variable".into())
        } else {
            let (buffer, _) = buffer_before(address).unwrap_or_default();
            format!("byte {} of a buffer of {} bytes", address - buffer.start, buffer.len())
        }
    }

    pub fn describe_race(&self, &Race { cause, address, now, past, .. }: &Race) -> Violation {
        let memory = if self.shared.locate(address, 1).is_some() { "shared" } else { "global" };
        let this = format!(
            "this {} of {} {}",
            now.access().name(),
            self.byte_at(address),
            self.place(now.code)
        );
        let [x, y, z] = self.started[past.block as usize - 1];
        let (block, separator) = match past.block == now.block {
            true => (String::new(), "no barrier"),
            false => (format!(" of block ({x}, {y}, {z})"), "nothing"),
        };
        let (access, thread) = (past.access().name(), past.thread());
        let that = format!("the {access} by thread {thread}{block} {}", self.place(past.code));
        let why = match cause {
            Cause::Unordered => format!("{separator} separates {this} from {that}"),
            Cause::MissingFence => format!(
                "missing fence: only a flag or an atomic separates {this} from {that}. Put a fence \
                 before the flag is set, and one after it is seen"
            ),
            Cause::LostUpdate => format!(
                "{this} follows a read of it, and nothing separates the two from {that}, so an \
                 update can be lost. Use one atomic operation"
            ),
        };
        self.violation(now, format!("race on {memory} memory: {why}"))
    }

    pub fn describe_uninitialised(
        &self,
        &Visit { stamp, address, memory, .. }: &Visit,
    ) -> Violation {
        let what = format!(
            "read of uninitialised {} memory: nothing has written {} before this {} {}, and its \
             value changes the results",
            if memory == SHARED { "shared" } else { "global" },
            self.byte_at(address),
            stamp.access().name(),
            self.place(stamp.code)
        );
        self.violation(stamp, what)
    }

    pub fn describe_shuffle(&self, stamp: Stamp, &Call { members, from, .. }: &Call) -> Violation {
        let is_named = members.checked_shr(from as u32).is_some_and(|bits| bits & 1 != 0);
        let why = match is_named {
            true => "is past the end of the block".into(),
            false => format!("its mask {members:#x} leaves out"),
        };
        let what = format!(
            "shuffle from outside the mask: the shuffle {} reads lane {from}, which {why}, and its \
             value changes the results",
            self.place(stamp.code)
        );
        self.violation(stamp, what)
    }

    /// The access of a request: its kind, size and place.
    fn describe(&self, &Request { access, size, frame, closure, .. }: &Request) -> String {
        format!("the {} of {size} bytes {}", access.name(), self.place(self.code(frame, closure)))
    }

    #[cold]
    pub fn describe_misaligned(&self, request: Request, align: usize) -> String {
        let (access, this) = (request.access.name(), self.describe(&request));
        format!("misaligned {access}: {this} has an address that is no multiple of {align}")
    }

    /// `buffer` is the last that starts before the access.
    pub fn describe_overrun(&self, request: &Request, buffer: Option<Range<usize>>) -> String {
        let address = request.address;
        let why = match (self.shared.near_miss(address), buffer) {
            (Some(why), _) => why,
            (_, Some(buffer)) if address < buffer.end + 4096 => {
                let (offset, bytes) = (address - buffer.start, buffer.len());
                format!("offset {offset} is past a buffer of {bytes} bytes")
            }
            _ => format!(
                "{address:#x} is in no buffer, shared memory or local variable (a thread has {} KiB \
                 for those)",
                STACK_BYTES >> 10
            ),
        };
        format!("out of bounds: in {}, {why}", self.describe(request))
    }
}
