//! What a running fiber shares with its scheduler, and the check of each memory access.
#![allow(unsafe_code)] // Looks at the memory that a kernel is about to access.

mod report;
mod undefined;

use std::{
    hash::{DefaultHasher, Hasher},
    mem,
    ops::Range,
    ptr, slice,
    sync::Arc,
};

pub(super) use self::report::Violation;
use self::undefined::{Undefined, is_uninitialised};
use super::{
    arguments::Arguments,
    check::{
        order::Order,
        races::{Race, Races, SHARED, Visit},
        shadow::{Access, Shadow},
        symbols::Code,
    },
    machine::{Frame, Site},
    module::Library,
    random::Random,
    shared::{Shared, contains},
    warp::Call,
};
use crate::host::{
    memory,
    mode::{Check, Mode},
    written::Written,
};

/// With more cells than this, of 16 to 64 bytes each, global memory's history starts afresh.
const MOST_CELLS: usize = 1 << 25;

/// What the checker knows of one resident block.
#[derive(Default)]
pub(super) struct History {
    pub order: Order,
    shadow: Shadow,
    written: Written,
}

/// Global memory that the kernel is known to be allowed: a buffer, or its library.
struct Region {
    bytes: Range<usize>,
    written: Arc<Written>,
    shadow: Shadow,
    /// Whether the launch was given it to read. Reads of it go unnoted, unless it is changed after all.
    is_input: bool,
    is_changed: bool,
}

impl Region {
    fn new(bytes: Range<usize>, written: Arc<Written>, is_input: bool) -> Self {
        Self { bytes, written, shadow: Shadow::default(), is_input, is_changed: false }
    }
}

/// An access that a thread is about to make.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub thread: usize,
    pub address: usize,
    pub size: usize,
    pub access: Access,
    pub frame: Frame,
    /// The closure that makes it.
    pub closure: Option<Code>,
    /// Whether the old value goes into its result.
    pub reads: bool,
    /// See [`Visit::tests_a_guess`].
    pub tests_a_guess: bool,
}

pub(super) struct Monitor {
    /// Whether faults are looked for.
    pub checked: bool,
    /// Whether those include races on global memory, and undefined values.
    pub checks_global: bool,
    /// Whether the kernel is a user's C++, all of which is checked for those.
    pub is_program: bool,
    pub library: Arc<Library>,
    pub random: Random,
    pub shared: Shared,
    /// The running block's.
    pub history: Box<History>,
    /// The index of each block that has started.
    pub started: Vec<[u32; 3]>,
    races: Races,
    /// The bytes that a write is replacing, and their values, if it races unless it keeps them.
    replaced: (usize, Vec<u8>),
    /// The library comes first.
    regions: Vec<Region>,
    arguments: Arc<Arguments>,
    pub undefined: Undefined,
    /// The address of the last plain read, and how often in a row it was read.
    pub reread: (usize, u32),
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
    pub fn new(
        library: &Arc<Library>,
        mode: Mode,
        random: Random,
        shared: Shared,
        arguments: Arc<Arguments>,
    ) -> Self {
        // Only a library with symbols has the marks that the checks of global memory need.
        let symbols = library.symbols.as_ref().filter(|_| mode.check() > Some(Check::Shared));
        let is_program = symbols.is_some_and(|symbols| symbols.is_program);
        Self {
            checked: mode.is_checked(),
            checks_global: symbols.is_some(),
            is_program,
            library: Arc::clone(library),
            random,
            shared,
            history: Box::default(),
            started: Vec::new(),
            races: Races::new(!is_program),
            replaced: Default::default(),
            regions: vec![Region::new(library.segments.image.clone(), Arc::default(), false)],
            arguments,
            undefined: Undefined::default(),
            reread: (0, 0),
            idle_polls: 0,
            call: ptr::null_mut(),
            paused_at: Site::NONE,
            violation: String::new(),
        }
    }

    /// The history for a new place among the resident blocks.
    pub fn new_history(&self, threads: usize) -> Box<History> {
        let order = Order::new(if self.checked { threads } else { 0 }, self.library.warp_size);
        let written = Written::nothing(if self.is_program { self.shared.bytes() } else { 0 });
        Box::new(History { order, shadow: Shadow::default(), written })
    }

    /// Exchanges the running block's history for another's. Time goes on.
    pub fn swap_history(&mut self, other: &mut Box<History>) {
        other.order.now = self.history.order.now;
        mem::swap(&mut self.history, other);
    }

    /// Starts the history of the running block.
    pub fn start_block(&mut self, index: [u32; 3]) {
        self.shared.poison();
        self.started.push(index);
        self.history.order.start(self.started.len() as u32);
        self.history.written.forget();
        if self.regions.iter().map(|region| region.shadow.cells).sum::<usize>() > MOST_CELLS {
            self.regions.iter_mut().for_each(|region| region.shadow = Shadow::default());
        }
    }

    /// The code to name for what the kernel is doing in `frame`.
    #[inline(always)]
    pub fn code(&self, frame: Frame, closure: Option<Code>) -> Code {
        let (Some(symbols), start) = (&self.library.symbols, self.library.segments.image.start)
        else {
            return Code::default();
        };
        match closure {
            Some(closure) => closure,
            None => symbols.choose(frame.callers(start)),
        }
    }

    /// Whether the access may be made. If not, `violation` says why.
    #[inline(always)]
    pub fn permits(&mut self, request: &Request) -> bool {
        let &Request { thread, address, size, access, tests_a_guess, .. } = request;
        self.undefined.settle_read();
        // A copy announces its write, then its read, and only then is made.
        if access != Access::Read && !self.settle_write() {
            return false;
        }
        let (region, memory, offset, bytes) = match self.shared.locate(address, size) {
            Some((offset, window)) => (None, SHARED, offset, window),
            None => match self.regions.iter().rposition(|it| contains(&it.bytes, address, size)) {
                Some(i) => {
                    let bytes = self.regions[i].bytes.clone();
                    (Some(i), bytes.start, address - bytes.start, bytes)
                }
                None if self.arguments.contain(address, size) => return true,
                None => return self.look_up(*request),
            },
        };
        if region.is_some() && matches!(access, Access::Write | Access::Store) {
            self.idle_polls = 0;
        }

        let is_noted = region.is_none_or(|i| {
            let Region { is_input, is_changed, written, .. } = &self.regions[i];
            self.checks_global
                && (!is_input || *is_changed || access.writes() || !written.has(offset))
        });
        if is_noted {
            let code = self.code(request.frame, request.closure);
            let History { order, shadow, written } = &mut *self.history;
            let (shadow, written) = match region.map(|i| &mut self.regions[i]) {
                Some(region) => (&mut region.shadow, &*region.written),
                None => (shadow, &*written),
            };
            let stamp = order.stamp(thread, access, code);
            let visit = Visit { stamp, memory, offset, address, size, tests_a_guess };
            if let Err(race) = self.races.visit(order, shadow, &visit) {
                return self.refuse(&race);
            }
            if request.reads
                && (self.is_program || code.is_closure())
                && !written.has(offset)
                && is_uninitialised(written, &visit, bytes)
            {
                self.read_uninitialised(&visit);
            }
            if self.races.unless_same.is_some() && access.writes() {
                // SAFETY: the bytes were found to be the kernel's.
                self.replaced = (address, unsafe { peek(address..address + size) }.into());
            }
        }
        match region.map(|i| &mut self.regions[i]) {
            _ if !access.writes() => {}
            Some(region) => {
                region.is_changed = true;
                region.written.mark(offset..offset + size);
            }
            None => self.history.written.mark(offset..offset + size),
        }
        true
    }

    /// Finishes with the accesses of a thread that has stopped. Says whether they were allowed.
    #[inline(always)]
    pub fn settle(&mut self) -> bool {
        self.undefined.settle_read();
        self.settle_write()
    }

    /// Judges the last write, which has now been made, if its value decides whether it races.
    #[inline(always)]
    fn settle_write(&mut self) -> bool {
        self.races.unless_same.is_none() || self.compare_write()
    }

    fn compare_write(&mut self) -> bool {
        let (race, (address, old)) = (self.races.unless_same.take(), &self.replaced);
        // SAFETY: the kernel has just written these bytes.
        let is_changed = unsafe { peek(*address..address + old.len()) } != old;
        let raised = race.filter(|_| is_changed).map_or(Ok(()), |race| self.races.raise(race));
        raised.map_or_else(|race| self.refuse(&race), |()| true)
    }

    #[cold]
    fn refuse(&mut self, race: &Race) -> bool {
        self.violation = self.describe_race(race).what;
        false
    }

    /// [`Self::permits`], for memory that the launch has not met yet.
    #[cold]
    fn look_up(&mut self, request: Request) -> bool {
        let Request { address, size, access, .. } = request;
        let buffer = memory::buffer_before(address);
        if let Some((bytes, written)) = buffer.clone().filter(|it| contains(&it.0, address, size)) {
            let is_input = self.arguments.only_read(&bytes);
            self.regions.push(Region::new(bytes, written, is_input));
            return self.permits(&request);
        }
        // A number of one or two bytes is updated through the aligned word around it, which a GPU
        // can reach even where the buffer ends inside it.
        let is_word = size == 4 && access.is_strong() && access != Access::Store;
        if let Some((bytes, _)) = buffer.as_ref().filter(|it| is_word && it.0.contains(&address)) {
            return self.permits(&Request { size: bytes.end - address, ..request });
        }
        self.violation = self.describe_overrun(&request, buffer.map(|(bytes, _)| bytes));
        false
    }

    /// The fault, if any, that could be judged only once every block had ended.
    pub fn finish(&mut self) -> Option<Violation> {
        let undefined = mem::take(&mut self.undefined);
        let race = self.races.unexcused().map(|race| self.describe_race(&race));
        race.or_else(|| undefined.culprit(|| self.digest()))
    }

    /// A hash of the memory that the launch has changed.
    fn digest(&self) -> u64 {
        let buffers =
            self.regions[1..].iter().filter(|it| it.is_changed).map(|it| it.bytes.clone());
        let (mut changed, mut hasher) = (Vec::from_iter(buffers), DefaultHasher::new());
        changed.sort_by_key(|bytes| bytes.start);
        for bytes in changed.into_iter().chain([self.library.segments.variables.clone()]) {
            // SAFETY: the launch keeps its buffers and its library.
            hasher.write(unsafe { peek(bytes) });
        }
        hasher.finish()
    }
}

/// # Safety
/// The bytes are live, and no fiber runs while the result is used.
pub(super) unsafe fn peek<'a>(bytes: Range<usize>) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { slice::from_raw_parts(bytes.start as *const u8, bytes.len()) }
}
