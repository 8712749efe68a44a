//! Finds races on a block's shared memory.
//!
//! Each word remembers its last writer and two readers, with the time of each access. Time moves
//! at barriers. Two accesses are ordered if one thread made both, or a barrier that joins their
//! threads came between. A word that is accessed in part is split into bytes.

use super::warp::lanes;

/// What an access does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    AtomicRead,
    Atomic,
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::AtomicRead => "atomic read",
            Self::Atomic => "atomic update",
        }
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::Atomic)
    }
}

/// A past access: its time, kind and thread, from the high bits to the low.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp(u64);

impl Stamp {
    fn new(time: u64, access: Access, thread: usize) -> Self {
        Self(time << 12 | (access as u64) << 10 | thread as u64)
    }

    fn time(self) -> u64 {
        self.0 >> 12
    }

    pub fn access(self) -> Access {
        [Access::Read, Access::Write, Access::AtomicRead, Access::Atomic]
            [(self.0 >> 10 & 3) as usize]
    }

    pub fn thread(self) -> usize {
        (self.0 & 1023) as usize
    }
}

#[derive(Clone, Copy, Default)]
struct History {
    write: Stamp,
    reads: [Stamp; 2],
}

/// Which past accesses each thread is ordered after: those before the times held here.
#[derive(Default)]
struct Clocks {
    /// The base-2 logarithm of the warp's width.
    shift: u32,
    now: u64,
    block: u64,
    warps: Vec<u64>,
    /// For each thread, a time for each lane of its warp. Empty until part of a warp syncs.
    lanes: Vec<u64>,
}

impl Clocks {
    #[inline(always)]
    fn orders(&self, past: Stamp, thread: usize) -> bool {
        let (time, other) = (past.time(), past.thread());
        if time < self.block || other == thread {
            return true;
        }
        let (warp, lane) = (other >> self.shift, other & ((1 << self.shift) - 1));
        warp == thread >> self.shift
            && (time < self.warps[warp]
                || self.lanes.get(thread << self.shift | lane).is_some_and(|&known| time < known))
    }

    #[inline(always)]
    fn visit(&self, history: &mut History, access: Access, thread: usize) -> Result<(), Stamp> {
        let check = |past: Stamp| {
            let fine = self.orders(past, thread) || access.is_atomic() && past.access().is_atomic();
            if fine { Ok(()) } else { Err(past) }
        };
        check(history.write)?;
        let stamp = Stamp::new(self.now, access, thread);
        let [first, second] = history.reads;
        if matches!(access, Access::Write | Access::Atomic) {
            check(first)?;
            check(second)?;
            history.write = stamp;
        } else if self.orders(first, thread) {
            history.reads[0] = stamp;
        } else if self.orders(second, thread) || (first.thread() ^ thread) >> self.shift != 0 {
            // Readers of two warps are kept if there are any: no warp barrier orders both.
            history.reads[1] = stamp;
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Races {
    clocks: Clocks,
    words: Vec<History>,
    /// For each word, 0, or one more than its place in `bytes`.
    split: Vec<u32>,
    bytes: Vec<[History; 4]>,
}

impl Races {
    pub fn new(shared_bytes: usize, threads: usize, width: usize) -> Self {
        let warps = vec![0; threads.div_ceil(width)];
        let clocks = Clocks { shift: width.ilog2(), warps, ..Clocks::default() };
        let words = shared_bytes.div_ceil(4);
        Self {
            clocks,
            words: vec![History::default(); words],
            split: vec![0; words],
            bytes: vec![],
        }
    }

    /// Orders everything so far before everything to come, as does the start of a block.
    pub fn sync_block(&mut self) {
        self.clocks.now += 1;
        self.clocks.block = self.clocks.now;
    }

    pub fn sync_whole_warp(&mut self, warp: usize) {
        self.clocks.now += 1;
        self.clocks.warps[warp] = self.clocks.now;
    }

    /// Joins the members' vector clocks, so that order carries through a chain of barriers.
    pub fn sync_lanes(&mut self, warp: usize, members: u64) {
        let clocks = &mut self.clocks;
        let width = 1 << clocks.shift;
        clocks.now += 1;
        clocks.lanes.resize(clocks.warps.len() * width * width, 0);
        let row = |lane: usize| (warp * width + lane) * width..(warp * width + lane + 1) * width;
        let mut joined = [0; 64];
        for lane in lanes(members) {
            for (joined, &known) in joined.iter_mut().zip(&clocks.lanes[row(lane)]) {
                *joined = known.max(*joined);
            }
            joined[lane] = clocks.now;
        }
        for lane in lanes(members) {
            clocks.lanes[row(lane)].copy_from_slice(&joined[..width]);
        }
    }

    /// Notes an access. The error is an earlier one that it races with.
    #[inline]
    pub fn visit(
        &mut self,
        mut offset: usize,
        size: usize,
        access: Access,
        thread: usize,
    ) -> Result<(), Stamp> {
        let end = offset + size;
        while offset < end {
            let word = offset / 4;
            let next = end.min(word * 4 + 4);
            if self.split[word] == 0 && next - offset == 4 {
                self.clocks.visit(&mut self.words[word], access, thread)?;
            } else {
                if self.split[word] == 0 {
                    self.bytes.push([self.words[word]; 4]);
                    self.split[word] = self.bytes.len() as u32;
                }
                let bytes = &mut self.bytes[self.split[word] as usize - 1];
                for history in &mut bytes[offset % 4..next - word * 4] {
                    self.clocks.visit(history, access, thread)?;
                }
            }
            offset = next;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{
        Access::{Atomic, Read, Write},
        Races,
    };

    fn two_warps() -> Races {
        let mut races = Races::new(8, 64, 32);
        races.sync_block();
        races
    }

    #[test]
    fn bytes_of_one_word_are_separate() {
        let mut races = two_warps();
        assert!((0..4).all(|thread| races.visit(thread, 1, Write, thread).is_ok()));
        assert!(races.visit(0, 4, Read, 0).is_err_and(|past| past.thread() == 1));
    }

    #[test]
    fn order_carries_through_barriers_of_a_few_lanes() {
        let mut races = two_warps();
        assert!(races.visit(0, 4, Write, 0).is_ok());
        races.sync_lanes(0, 0b011);
        races.sync_lanes(0, 0b110);
        assert!(races.visit(0, 4, Read, 2).is_ok());
        assert!(races.visit(0, 4, Read, 3).is_err());
    }

    #[test]
    fn a_warp_barrier_does_not_order_a_reader_in_another_warp() {
        for readers in [[0, 40, 1], [40, 0, 1], [0, 1, 40]] {
            let mut races = two_warps();
            assert!(readers.iter().all(|&thread| races.visit(0, 4, Read, thread).is_ok()));
            races.sync_whole_warp(0);
            assert!(races.visit(0, 4, Write, 0).is_err_and(|past| past.thread() == 40));
        }
    }

    #[test]
    fn atomics_race_only_with_plain_accesses() {
        let mut races = two_warps();
        assert!((0..64).all(|thread| races.visit(4, 4, Atomic, thread).is_ok()));
        assert!(races.visit(4, 4, Read, 0).is_err());
        races.sync_block();
        assert!(races.visit(4, 4, Read, 0).is_ok());
    }
}
