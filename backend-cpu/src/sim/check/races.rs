//! Which unordered accesses are races.
//!
//! Two accesses to a byte race if neither happens before the other, one writes, and one is plain.
//! Correct kernels bend that rule in a few known ways, and volatile accesses break it in a few.
//! Some of those can be told only from what a line does elsewhere in the launch. Such a race is a
//! *doubt*, which is reported at the launch's end unless its line has earned an [`Excuse`].

use rustc_hash::FxHashMap;

use super::{
    clock::Clock,
    order::{Order, Signal},
    shadow::{Access, Cell, Last, Shadow, Stamp},
    symbols::Code,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unordered,
    /// A flag or a counter tells the later thread of the earlier access, but fences do not.
    MissingFence,
    /// A thread loads a value that another wrote, and stores a new one.
    LostUpdate,
}

#[derive(Clone, Copy)]
pub struct Race {
    pub cause: Cause,
    pub address: usize,
    pub now: Stamp,
    pub past: Stamp,
    /// What would clear it, if it is a doubt.
    excuse: Option<Claim>,
}

pub type Verdict = Result<(), Box<Race>>;

/// What the reads of a line may prove to be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Excuse {
    /// A first guess, which an atomic such as compare-and-swap then tests.
    Guess,
    /// A wait for a flag.
    Poll,
    /// Content with an old value or a new: nothing tells them when to read.
    Untimed,
    /// Reads of a value that several threads write, each ordered after one of those.
    Agreed,
}

/// An excuse for the reads of one line, in the memory that starts at an address.
type Claim = (Excuse, Code, usize);

/// Stands for shared memory, where a buffer's start is expected.
pub const SHARED: usize = 0;

/// An access, as it is about to be made.
pub struct Visit {
    pub stamp: Stamp,
    /// The start of its buffer, or [`SHARED`].
    pub memory: usize,
    pub offset: usize,
    pub address: usize,
    pub size: usize,
    /// Whether it is an atomic that is harmless after a stale read, as an addition is not.
    pub tests_a_guess: bool,
}

/// A block's last strong write to global memory.
#[derive(Clone, Copy, Default)]
struct Farewell {
    word: usize,
    time: u64,
    /// It tells of the block's accesses before this time.
    covers: u64,
}

#[derive(Default)]
pub struct Races {
    /// Whether a reader needs a fence of its own. CUDA's samples and manual leave that one out.
    reader_fences: bool,
    /// The clock at each word, by its address and, in shared memory, its block.
    released: FxHashMap<(usize, u32), Clock>,
    farewells: Vec<Farewell>,
    /// `None` where the excuse has been earned.
    doubts: FxHashMap<Claim, Option<Race>>,
    /// A race unless the write that is under way leaves the value as it was.
    pub unless_same: Option<Race>,
}

impl Races {
    pub fn new(reader_fences: bool) -> Self {
        Self { reader_fences, ..Self::default() }
    }

    /// Notes an access, unless it is certainly a race.
    #[inline(always)]
    pub fn visit(&mut self, order: &mut Order, shadow: &mut Shadow, visit: &Visit) -> Verdict {
        let (&Visit { offset, size, .. }, access) = (visit, visit.stamp.access());
        let mut judge = Judge { races: self, order, visit };
        match access {
            Access::Read => shadow.try_each(
                offset,
                size,
                #[inline(always)]
                |cell| judge.read(cell),
            ),
            Access::Write | Access::DependentWrite => shadow.try_each(
                offset,
                size,
                #[inline(always)]
                |cell| judge.write(cell),
            ),
            _ => judge.strong(shadow),
        }
    }

    /// Fails, unless `race` is only a doubt.
    pub fn raise(&mut self, race: Race) -> Verdict {
        self.doubts.entry(race.excuse.ok_or_else(|| Box::new(race))?).or_insert(Some(race));
        Ok(())
    }

    /// The first doubt that nothing has excused.
    pub fn unexcused(&self) -> Option<Race> {
        self.doubts.values().flatten().min_by_key(|race| race.now.time()).copied()
    }
}

/// Applies the rules to one access.
struct Judge<'a> {
    races: &'a mut Races,
    order: &'a mut Order,
    visit: &'a Visit,
}

impl Judge<'_> {
    #[inline(always)]
    fn is_shared(&self) -> bool {
        self.visit.memory == SHARED
    }

    #[inline(always)]
    fn thread(&self) -> usize {
        self.visit.stamp.thread()
    }

    /// Shared memory still has the stamps of the blocks that used it before.
    #[inline(always)]
    fn is_stale(&self, past: Stamp) -> bool {
        self.is_shared() && past.block != self.order.block
    }

    /// That access of `cell`, if it does not happen before this one.
    #[inline(always)]
    fn unordered(&self, cell: &Cell<'_>, last: Last) -> Option<Stamp> {
        let past = cell.get(last)?;
        if self.is_stale(past) || self.order.orders(past, self.thread()) {
            None
        } else {
            Some(past)
        }
    }

    /// The last strong write, unless it is ordered, or a read that is ordered has seen it.
    #[inline(always)]
    fn unseen_strong_write(&self, cell: &Cell<'_>) -> Option<Stamp> {
        let write = self.unordered(cell, Last::StrongWrite)?;
        let was_read = cell.get(Last::Read).is_some_and(|read| read.time() >= write.time());
        (!was_read || self.unordered(cell, Last::Read).is_some()).then_some(write)
    }

    fn own_read(&self, cell: &Cell<'_>, access: Access) -> Option<Stamp> {
        let reads = [Last::Read, Last::OtherRead].map(|last| cell.get(last));
        reads
            .into_iter()
            .flatten()
            .find(|read| read.is(access) && read.has_thread_of(self.visit.stamp))
    }

    #[inline(always)]
    fn read(&mut self, mut cell: Cell<'_>) -> Verdict {
        self.check_plain_write(&cell)?;
        if let Some(write) = self.unseen_strong_write(&cell) {
            self.read_during(write)?;
        }
        self.note_read(&mut cell);
        Ok(())
    }

    #[cold]
    fn read_during(&mut self, write: Stamp) -> Verdict {
        match write.is(Access::Atomic) {
            true => self.races.raise(self.doubt(self.race(write), Excuse::Guess, self.visit.stamp)),
            false => self.refuse(write),
        }
    }

    #[inline(always)]
    fn check_plain_write(&mut self, cell: &Cell<'_>) -> Verdict {
        match cell.get(Last::PlainWrite) {
            Some(write) if self.is_stale(write) => Ok(()),
            Some(write) if write.is(Access::SameWrite) => self.follow_same_writes(write),
            Some(write) if !self.order.orders(write, self.thread()) => self.refuse(write),
            _ => Ok(()),
        }
    }

    /// Only the last of the writes is remembered, and a reader may be ordered after another.
    #[cold]
    fn follow_same_writes(&mut self, last: Stamp) -> Verdict {
        let now = self.visit.stamp;
        match (self.order.orders(last, self.thread()), now.access().writes()) {
            (true, true) => {}
            (true, false) => self.excuse(Excuse::Agreed, now),
            (false, true) => self.refuse(last)?,
            (false, false) => self.races.raise(self.doubt(self.race(last), Excuse::Agreed, now))?,
        }
        Ok(())
    }

    /// Of the earlier readers it keeps the one that the fewest barriers could order.
    #[inline(always)]
    fn note_read(&self, cell: &mut Cell<'_>) {
        if let Some(last) = self.unordered(cell, Last::Read) {
            let distance = |read| self.order.distance(read, self.thread());
            match self.unordered(cell, Last::OtherRead) {
                Some(other) if distance(other) >= distance(last) => {}
                _ => cell.set(Last::OtherRead, last),
            }
        }
        cell.set(Last::Read, self.visit.stamp);
    }

    #[inline(always)]
    fn write(&mut self, mut cell: Cell<'_>) -> Verdict {
        if let Some(write) = self.unseen_strong_write(&cell) {
            return self.refuse(write);
        }
        let (now, last) = (self.visit.stamp, cell.get(Last::PlainWrite).unwrap_or_default());
        let repeats = last.is(Access::SameWrite)
            && last.has_thread_of(now)
            && last.time() >= self.order.barrier;
        let read = self.unordered(&cell, Last::Read).or(self.unordered(&cell, Last::OtherRead));
        let read = if now.is(Access::DependentWrite) { None } else { read };
        let stamp = match (self.unordered(&cell, Last::PlainWrite), read) {
            (None, None) if !repeats => now,
            (None, Some(read)) if !repeats => return self.refuse(read),
            (write, read) => {
                self.races.unless_same =
                    write.or(read).map(|past| self.race(past)).or(self.races.unless_same);
                now.with(Access::SameWrite)
            }
        };
        cell.set(Last::PlainWrite, stamp);
        Ok(())
    }

    #[inline(never)]
    fn strong(&mut self, shadow: &mut Shadow) -> Verdict {
        let &Visit { stamp, address, offset, size, .. } = self.visit;
        let (access, thread, word) = (stamp.access(), stamp.thread(), address & !3);
        let key = (word, if self.is_shared() { stamp.block } else { 0 });
        let found = self.races.released.get(&key).cloned().unwrap_or_default();
        shadow.try_each(offset, size, |mut cell| -> Verdict {
            self.check_plain_write(&cell)?;
            if access != Access::Store {
                self.strong_read(&cell, !found.is_empty())?;
            }
            match access.writes() {
                true => self.strong_write(&mut cell, !found.is_empty())?,
                false => self.note_read(&mut cell),
            }
            Ok(())
        })?;

        if access != Access::Store && !found.is_empty() {
            self.order.acquire(thread, &found, self.races.reader_fences);
        }
        if access.writes() && !self.order.visible(thread).is_empty() {
            self.races.released.insert(key, found.join(self.order.visible(thread)));
        }
        if access.writes() && !self.is_shared() {
            let (farewells, block, time) =
                (&mut self.races.farewells, stamp.block as usize, stamp.time());
            let covers = if access == Access::Atomic { time } else { self.order.barrier };
            farewells.resize(farewells.len().max(block + 1), Farewell::default());
            farewells[block] = Farewell { word, time, covers };
        }
        Ok(())
    }

    /// `is_released` says that a writer of this word had passed a fence, and so meant it as a flag.
    fn strong_read(&mut self, cell: &Cell<'_>, is_released: bool) -> Verdict {
        let now = self.visit.stamp;
        if now.is(Access::Load)
            && !now.code.is_closure()
            && let Some(read) = self.own_read(cell, Access::Load)
            && read.code == now.code
            && self.order.is_idle_since(read)
        {
            self.excuse(Excuse::Poll, now);
        }
        let Some(write) = self.unordered(cell, Last::StrongWrite) else { return Ok(()) };
        if now.is(Access::Load) && write.is(Access::Store) {
            let race = self.race(write);
            match (self.is_shared(), is_released) {
                // Volatile shared memory is the mark of code that trusts lanes to run in lockstep.
                (true, false) => self.races.raise(self.doubt(race, Excuse::Poll, now))?,
                (true, true) if self.order.distance(write, now.thread()) == 0 => {}
                (true, true) => self.excuse(Excuse::Poll, now),
                (false, _) if race.cause == Cause::MissingFence => {
                    return self.races.raise(self.doubt(race, Excuse::Untimed, now));
                }
                (false, _) => self.excuse(Excuse::Untimed, now),
            }
        }
        self.order.hear(now.thread(), Signal { word: self.visit.address & !3, write });
        Ok(())
    }

    fn strong_write(&mut self, cell: &mut Cell<'_>, is_released: bool) -> Verdict {
        let is_store = self.visit.stamp.is(Access::Store);
        if is_store {
            self.check_overwritten(cell, is_released);
        } else if self.visit.tests_a_guess
            && let Some(read) = self.own_read(cell, Access::Read)
        {
            self.excuse(Excuse::Guess, read);
        }
        for last in [Last::Read, Last::OtherRead] {
            if let Some(read) = self.unordered(cell, last) {
                let race = self.race(read);
                match (read.access(), is_store) {
                    (Access::Read, true) => return self.refuse(read),
                    (Access::Read, false) => {
                        self.races.raise(self.doubt(race, Excuse::Guess, read))?
                    }
                    (Access::Load, true) if self.is_shared() => {
                        self.races.raise(self.doubt(race, Excuse::Poll, read))?;
                    }
                    (Access::Load, true) => self.excuse(Excuse::Untimed, read),
                    _ => {}
                }
            }
            // Whoever is ordered after this write is after the strong reads of older values.
            if cell.get(last).is_some_and(|read| read.access().is_strong()) {
                cell.set(last, Stamp::default());
            }
        }
        cell.set(Last::StrongWrite, self.visit.stamp);
        Ok(())
    }

    /// A store may not undo an unordered write that its thread has read, nor any in shared memory.
    fn check_overwritten(&mut self, cell: &Cell<'_>, is_released: bool) {
        let own = cell
            .get(Last::StrongWrite)
            .filter(|&it| self.order.is_of_earlier_item(it, self.visit.stamp));
        let write = own.or(self.unordered(cell, Last::StrongWrite));
        let Some(write) = write.filter(|_| !is_released) else { return };
        let race = Race { cause: Cause::Unordered, ..self.race(write) };
        match self.own_read(cell, Access::Load).filter(|read| read.time() >= write.time()) {
            Some(read) => {
                let race = Race { cause: Cause::LostUpdate, ..race };
                self.races.unless_same = Some(self.doubt(race, Excuse::Poll, read));
            }
            None if self.is_shared() && write.is(Access::Store) => {
                self.races.unless_same = Some(race)
            }
            None => {}
        }
    }

    #[cold]
    fn refuse(&self, past: Stamp) -> Verdict {
        Err(Box::new(self.race(past)))
    }

    #[inline(never)]
    fn race(&self, past: Stamp) -> Race {
        let &Visit { stamp: now, address, .. } = self.visit;
        let cause = if self.has_heard_of(past) { Cause::MissingFence } else { Cause::Unordered };
        Race { cause, address, now, past, excuse: None }
    }

    /// Whether this thread has read another word that was written after `past`: by its thread, or
    /// by its block, as when all blocks count themselves off on one word.
    fn has_heard_of(&self, past: Stamp) -> bool {
        let farewell = self.races.farewells.get(past.block as usize).copied().unwrap_or_default();
        self.order.heard(self.thread()).into_iter().any(|Signal { word, write }| {
            let is_direct = write.has_thread_of(past) && past.time() < write.time();
            let is_relayed = farewell.word == word
                && past.time() < farewell.covers
                && farewell.time <= write.time();
            word != self.visit.address & !3 && (is_direct || is_relayed)
        })
    }

    fn doubt(&self, race: Race, excuse: Excuse, read: Stamp) -> Race {
        Race { excuse: Some((excuse, read.code, self.visit.memory)), ..race }
    }

    fn excuse(&mut self, excuse: Excuse, read: Stamp) {
        self.races.doubts.insert((excuse, read.code, self.visit.memory), None);
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Access::{self, Atomic, Read, Write},
        Code, Order, Races, SHARED, Shadow, Visit,
    };

    struct TwoWarps(Races, Order, Shadow);

    impl TwoWarps {
        fn new() -> Self {
            let mut order = Order::new(64, 32);
            order.start(1);
            Self(Races::default(), order, Shadow::default())
        }

        /// The thread with which the access may race.
        fn visit(
            &mut self,
            offset: usize,
            size: usize,
            access: Access,
            thread: usize,
        ) -> Option<usize> {
            let Self(races, order, shadow) = self;
            let stamp = order.stamp(thread, access, Code::default());
            let visit = Visit {
                stamp,
                memory: SHARED,
                offset,
                address: offset,
                size,
                tests_a_guess: false,
            };
            let race = races.visit(order, shadow, &visit).err().map(|race| *race);
            race.or(races.unless_same).or(races.unexcused()).map(|race| race.past.thread())
        }
    }

    #[test]
    fn bytes_of_one_word_are_separate() {
        let mut block = TwoWarps::new();
        assert!((0..4).all(|thread| block.visit(thread, 1, Write, thread).is_none()));
        assert_eq!(block.visit(0, 4, Read, 0), Some(1));
    }

    #[test]
    fn a_narrow_access_meets_an_earlier_wide_one() {
        let mut block = TwoWarps::new();
        assert_eq!(block.visit(1008, 32, Write, 5), None);
        assert_eq!([1007, 1040, 1039].map(|at| block.visit(at, 1, Read, 0)), [None, None, Some(5)]);
    }

    #[test]
    fn order_carries_through_barriers_of_a_few_lanes() {
        let mut block = TwoWarps::new();
        assert_eq!(block.visit(0, 4, Write, 0), None);
        block.1.sync_warp(0, 0b011, false);
        block.1.sync_warp(0, 0b110, false);
        assert_eq!([2, 3].map(|thread| block.visit(0, 4, Read, thread)), [None, Some(0)]);
    }

    #[test]
    fn a_warp_barrier_does_not_order_a_reader_in_another_warp() {
        for readers in [[0, 40, 1], [40, 0, 1], [0, 1, 40]] {
            let mut block = TwoWarps::new();
            assert!(readers.iter().all(|&thread| block.visit(0, 4, Read, thread).is_none()));
            block.1.sync_warp(0, u32::MAX.into(), true);
            assert_eq!(block.visit(0, 4, Write, 0), Some(40));
        }
    }

    #[test]
    fn atomics_race_only_with_plain_accesses() {
        for (barriers, expected) in [(0, Some(63)), (1, None)] {
            let mut block = TwoWarps::new();
            assert!((0..64).all(|thread| block.visit(4, 4, Atomic, thread).is_none()));
            (0..barriers).for_each(|_| block.1.sync_block());
            assert_eq!(block.visit(4, 4, Read, 0), expected);
        }
    }
}
