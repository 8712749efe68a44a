//! Which past accesses happen before the present of each thread of a block.
//!
//! Time is one counter for the launch. Within a block, barriers order accesses. Beyond that a thread
//! has a vector clock of the accesses that are *visible* to it. A fence adds those that barriers
//! have ordered before it, a strong write leaves the clock at its word, a strong read of that word
//! takes it, and a barrier pools the clocks of its threads.

use std::{iter, mem};

use super::{
    clock::Clock,
    shadow::{Access, Stamp},
    symbols::Code,
};
use crate::sim::warp::lanes;

/// The threads to which a fence makes accesses visible. Mirrors `anywarp::sim::Scope`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Scope {
    Block,
    Device,
}

/// A block's entries in a clock are its threads, then its warps, then itself.
const FIRST_WARP: usize = 1024;
const WHOLE_BLOCK: usize = FIRST_WARP + 32;

fn key(block: u32, scope: Scope, entry: usize) -> u64 {
    u64::from(block) << 12 | (scope as u64) << 11 | entry as u64
}

/// A strong write to `word`.
#[derive(Clone, Copy, Default)]
pub struct Signal {
    pub word: usize,
    pub write: Stamp,
}

#[derive(Clone, Default)]
struct Thread {
    visible: Clock,
    /// What its next fence will make visible.
    awaiting_fence: Clock,
    /// The last that it read of another thread's.
    heard: Signal,
    /// The time of its last strong write.
    signalled: u64,
    /// The time at which it last entered a closure.
    entered: u64,
}

#[derive(Default)]
pub struct Order {
    pub now: u64,
    pub block: u32,
    /// The time of the block's last barrier.
    pub barrier: u64,
    /// The base-2 logarithm of the warp's width.
    shift: u32,
    /// The time of the last barrier of each whole warp.
    warps: Vec<u64>,
    /// For each thread, a time for each lane of its warp. Empty until part of a warp syncs.
    lanes: Vec<u64>,
    threads: Vec<Thread>,
    /// Whether any of `threads` has changed since the block started.
    has_communicated: bool,
    has_clocks: bool,
    has_block_fences: bool,
    /// The last signal that any thread heard, and the last before the barrier.
    heard: [Signal; 2],
}

impl Order {
    pub fn new(threads: usize, width: usize) -> Self {
        let warps = vec![0; threads.div_ceil(width)];
        let threads = vec![Thread::default(); threads];
        Self { shift: width.ilog2(), warps, threads, ..Self::default() }
    }

    /// Becomes that of a block that has just started.
    pub fn start(&mut self, block: u32) {
        if mem::take(&mut self.has_communicated) {
            self.threads.fill(Thread::default());
        }
        (self.block, self.has_clocks, self.has_block_fences) = (block, false, false);
        self.heard = Default::default();
        self.sync_block();
    }

    fn tick(&mut self) -> u64 {
        self.now += 1;
        self.now
    }

    /// Stamps an access. A strong write comes strictly after all before it.
    #[inline(always)]
    pub fn stamp(&mut self, thread: usize, access: Access, code: Code) -> Stamp {
        if matches!(access, Access::Store | Access::Atomic) {
            self.thread(thread).signalled = self.tick();
        }
        Stamp::new(self.now, access, self.block, thread, code)
    }

    fn thread(&mut self, thread: usize) -> &mut Thread {
        self.has_communicated = true;
        &mut self.threads[thread]
    }

    /// Whether `past` happens before the present of `thread`.
    #[inline(always)]
    pub fn orders(&self, past: Stamp, thread: usize) -> bool {
        past.block == self.block && self.barriers_order(past, thread)
            || self.has_clocks && self.fences_order(past, thread)
    }

    #[inline(always)]
    fn barriers_order(&self, past: Stamp, thread: usize) -> bool {
        let (time, other) = (past.time(), past.thread());
        if time < self.barrier || other == thread {
            return true;
        }
        let (warp, lane) = (other >> self.shift, other & ((1 << self.shift) - 1));
        warp == thread >> self.shift
            && (time < self.warps[warp]
                || self.lanes.get(thread << self.shift | lane).is_some_and(|&known| time < known))
    }

    fn fences_order(&self, past: Stamp, thread: usize) -> bool {
        let entries = [WHOLE_BLOCK, past.thread(), FIRST_WARP + (past.thread() >> self.shift)];
        let visible = &self.threads[thread].visible;
        let shows =
            |scope| entries.iter().any(|&it| past.time() < visible.get(key(past.block, scope, it)));
        shows(Scope::Device) || past.block == self.block && shows(Scope::Block)
    }

    /// How wide a barrier would have to be to order `past`: 0 for a warp, 1 for a block, else 2.
    #[inline(always)]
    pub fn distance(&self, past: Stamp, thread: usize) -> u8 {
        if past.block == self.block {
            u8::from((past.thread() ^ thread) >> self.shift != 0)
        } else {
            2
        }
    }

    /// Whether `read` was made since the last barrier, and since its thread's last strong write.
    pub fn is_idle_since(&self, read: Stamp) -> bool {
        read.time() >= self.barrier.max(self.threads[read.thread()].signalled)
    }

    pub fn enter_closure(&mut self, thread: usize) {
        self.thread(thread).entered = self.tick();
    }

    /// Whether one closure made both accesses in one thread, but for different items. Those could as
    /// well have fallen to two threads, unless fences say that the closure takes a lock.
    pub fn is_of_earlier_item(&self, past: Stamp, now: Stamp) -> bool {
        let Thread { entered, visible, .. } = &self.threads[now.thread()];
        past.code == now.code
            && past.has_thread_of(now)
            && past.time() < *entered
            && visible.is_empty()
    }

    pub fn sync_block(&mut self) {
        self.barrier = self.tick();
        self.heard[1] = self.heard[0];
        self.pool_clocks(0..self.threads.len());
    }

    /// `is_whole` says that `members` are all the lanes that the warp has.
    pub fn sync_warp(&mut self, warp: usize, members: u64, is_whole: bool) {
        let (width, now) = (1 << self.shift, self.tick());
        self.pool_clocks(lanes(members).map(|lane| warp * width + lane));
        if is_whole {
            self.warps[warp] = now;
            return;
        }
        // The members' rows are joined, so that order carries through a chain of barriers.
        self.lanes.resize(self.warps.len() * width * width, 0);
        let row = |lane: usize| (warp * width + lane) * width..(warp * width + lane + 1) * width;
        let mut joined = [0; 64];
        for lane in lanes(members) {
            for (joined, &known) in joined.iter_mut().zip(&self.lanes[row(lane)]) {
                *joined = known.max(*joined);
            }
            joined[lane] = now;
        }
        for lane in lanes(members) {
            self.lanes[row(lane)].copy_from_slice(&joined[..width]);
        }
    }

    fn pool_clocks(&mut self, members: impl Iterator<Item = usize> + Clone) {
        if self.has_clocks {
            let clocks = members.clone().map(|thread| &self.threads[thread].visible);
            let pooled = clocks.fold(Clock::default(), |pooled, clock| clock.join(&pooled));
            members.for_each(|thread| self.threads[thread].visible = pooled.clone());
        }
    }

    pub fn fence(&mut self, thread: usize, scope: Scope) {
        let (block, warp, now) = (self.block, thread >> self.shift, self.tick());
        let own = self.thread(thread);
        let mut visible = mem::take(&mut own.awaiting_fence).join(&own.visible);
        if scope == Scope::Device && self.has_block_fences {
            let warps = (0..self.warps.len()).map(|warp| FIRST_WARP + warp);
            for entry in (0..self.threads.len()).chain(warps) {
                visible
                    .raise(key(block, scope, entry), visible.get(key(block, Scope::Block, entry)));
            }
        }
        let row = self.lanes.chunks(1 << self.shift).nth(thread).unwrap_or_default();
        let synced = iter::zip(warp << self.shift.., row.iter().copied())
            .chain([(FIRST_WARP + warp, self.warps[warp])])
            .filter(|&(_, time)| time > self.barrier);
        for (entry, time) in synced.chain([(thread, now), (WHOLE_BLOCK, self.barrier)]) {
            visible.raise(key(block, scope, entry), time);
        }
        self.threads[thread].visible = visible;
        self.has_clocks = true;
        self.has_block_fences |= scope == Scope::Block;
    }

    /// What a strong write by `thread` leaves at its word.
    pub(super) fn visible(&self, thread: usize) -> &Clock {
        &self.threads[thread].visible
    }

    /// Takes the clock that a strong read found at its word.
    pub(super) fn acquire(&mut self, thread: usize, clock: &Clock, needs_fence: bool) {
        self.has_clocks = true;
        let Thread { visible, awaiting_fence, .. } = self.thread(thread);
        let own = if needs_fence { awaiting_fence } else { visible };
        *own = clock.join(own);
    }

    pub fn hear(&mut self, thread: usize, signal: Signal) {
        (self.thread(thread).heard, self.heard[0]) = (signal, signal);
    }

    /// The last signals that `thread` has heard itself, and by way of a barrier.
    pub fn heard(&self, thread: usize) -> [Signal; 2] {
        [self.threads[thread].heard, self.heard[1]]
    }
}
