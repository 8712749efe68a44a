//! Schedules the threads of one block.
#![allow(unsafe_code)] // Starts fibers.

use std::mem::{self, MaybeUninit};

use anywarp_core::Result;

use super::{
    Violation,
    fiber::{Fiber, Place, Stacks, Stop},
    grid::Grid,
    lanes,
    races::Races,
    unflatten,
    warp::{self, Call, Collective, Warp},
    watch::Watch,
};

/// Room for one resident block. Blocks use it one after another.
pub(super) struct Block {
    pub index: [u32; 3],
    pub memory: Memory,
    /// Its shared memory and that memory's history, while another block runs.
    pub saved: Vec<MaybeUninit<u8>>,
    pub races: Races,
    /// The thread that last polled.
    pub poller: usize,
    width: usize,
    fibers: Vec<Fiber>,
    stacks: Stacks,
    calls: Vec<Call>,
    answers: Vec<u64>,
    warps: Vec<Warp>,
    ready: Vec<usize>,
    paused: Vec<usize>,
    at_barrier: Vec<usize>,
    running: usize,
}

/// Where the contents of a block's shared memory are.
pub(super) enum Memory {
    Fresh,
    InPlace,
    Saved,
}

/// How a block's turn ended.
pub(super) enum Turn {
    Finished,
    Interrupted,
}

impl Block {
    pub fn new(grid: &Grid, watch: &Watch) -> Result<Self> {
        let (threads, width) = (grid.places.len(), grid.width());
        let watched_bytes = if watch.checked { watch.shared.bytes() } else { 0 };
        Ok(Self {
            index: [0; 3],
            memory: Memory::Fresh,
            saved: Vec::new(),
            races: Races::new(watched_bytes, threads, width),
            poller: 0,
            width,
            fibers: Vec::with_capacity(threads),
            stacks: Stacks::take(threads)?,
            calls: vec![Call::NONE; threads],
            answers: vec![0; threads],
            warps: vec![Warp::default(); threads.div_ceil(width)],
            ready: Vec::with_capacity(threads),
            paused: Vec::new(),
            at_barrier: Vec::with_capacity(threads),
            running: 0,
        })
    }

    /// Becomes the block with this flat index. `grid` must outlive its run.
    pub fn start(&mut self, index: u64, grid: &Grid, watch: &Watch) {
        let threads = grid.places.len();
        self.index = unflatten(index, grid.shape.grid);
        let dynamic_shared = watch.shared.dynamic().start;
        self.fibers.clear();
        self.fibers.extend(grid.places.iter().zip(&self.stacks.0).map(|(&place, &stack)| {
            let place = Place { block: self.index, dynamic_shared, ..place };
            // SAFETY: the grid laid out its arguments for this kernel, and the stacks are ours.
            unsafe { Fiber::new(stack, grid.kernel.body, grid.arguments.as_ptr(), place) }
        }));
        for (i, warp) in self.warps.iter_mut().enumerate() {
            let count = self.width.min(threads - i * self.width);
            *warp = Warp { present: u64::MAX >> (64 - count), ..Warp::default() };
        }
        self.ready.extend((0..threads).rev());
        self.running = threads;
        self.memory = Memory::Fresh;
        self.races.sync_block();
    }

    /// Runs threads until the block ends or gives way to another.
    pub fn run(&mut self, watch: &mut Watch) -> Result<Turn, Violation> {
        self.ready.append(&mut self.paused);
        loop {
            while !self.ready.is_empty() {
                let count = self.ready.len();
                let pick = if watch.checked {
                    watch.random.below(count as u64) as usize
                } else {
                    count - 1
                };
                let thread = self.ready.swap_remove(pick);
                match self.fibers[thread].resume(self.answers[thread], watch) {
                    Stop::Collective => self.join_collective(thread, watch)?,
                    Stop::Barrier => self.join_barrier(thread, watch)?,
                    Stop::Exit => self.exit(thread, watch),
                    Stop::Converge => {
                        self.calls[thread] = watch.call;
                        self.warps[thread / self.width].converging |= 1 << (thread % self.width);
                    }
                    Stop::Yield if watch.checked => {
                        self.poller = thread;
                        self.ready.push(thread);
                        // The fewer threads can run, the likelier that they wait for another block.
                        if watch.random.one_in(count as u64 + 1) {
                            return Ok(Turn::Interrupted);
                        }
                    }
                    Stop::Yield | Stop::Pause => {
                        self.poller = thread;
                        self.paused.push(thread);
                    }
                    Stop::Violation => {
                        return Err(Violation { thread, what: mem::take(&mut watch.violation) });
                    }
                }
            }
            if self.running == 0 {
                return Ok(Turn::Finished);
            }
            self.release_converging();
            if self.ready.is_empty() {
                return if self.paused.is_empty() {
                    Err(self.stuck())
                } else {
                    Ok(Turn::Interrupted)
                };
            }
        }
    }

    #[inline(always)]
    fn warp_and_lane(&self, thread: usize) -> (usize, usize) {
        (thread >> self.width.trailing_zeros(), thread & (self.width - 1))
    }

    #[inline(always)]
    fn join_collective(&mut self, thread: usize, watch: &mut Watch) -> Result<(), Violation> {
        let (warp, lane) = self.warp_and_lane(thread);
        let call = watch.call;
        if call.members >> lane & 1 == 0 {
            let (call, mask) = (call.describe(), call.members);
            let what = format!(
                "collective with a missing lane: the mask {mask:#x} of {call} leaves out this lane, which makes the call"
            );
            return Err(Violation { thread, what });
        }
        self.calls[thread] = call;
        self.warps[warp].waiting |= 1 << lane;
        self.try_collective(warp, lane, watch);
        Ok(())
    }

    #[inline(always)]
    fn try_collective(&mut self, index: usize, lane: usize, watch: &mut Watch) {
        let first = index * self.width;
        let (warp, calls) = (&mut self.warps[index], &self.calls[first..]);
        if warp.missing(calls, lane) != 0 {
            return;
        }
        let members = calls[lane].members & warp.present;
        warp.waiting &= !members;
        match calls[lane].kind {
            Collective::SyncWarp if !watch.checked => {}
            Collective::SyncWarp if members == warp.present => watch.races.sync_whole_warp(index),
            Collective::SyncWarp => watch.races.sync_lanes(index, members),
            _ => warp::answer(calls, members, &mut self.answers[first..]),
        }
        self.ready.extend(lanes(members).map(|lane| first + lane));
    }

    fn join_barrier(&mut self, thread: usize, watch: &mut Watch) -> Result<(), Violation> {
        self.calls[thread] = watch.call;
        if let Some(&other) = self.at_barrier.first()
            && watch.checked
            && self.calls[other].site != watch.call.site
        {
            let (here, there) = (watch.call.describe(), self.calls[other].describe());
            let what =
                format!("divergent barrier: it waits in {here}, and thread {other} in {there}");
            return Err(Violation { thread, what });
        }
        self.at_barrier.push(thread);
        self.try_barrier(watch);
        Ok(())
    }

    /// A barrier's answer is the sum of the values brought to it.
    fn try_barrier(&mut self, watch: &mut Watch) {
        if self.at_barrier.len() == if watch.checked { self.fibers.len() } else { self.running } {
            let sum =
                self.at_barrier.iter().map(|&thread| u64::from(self.calls[thread].value)).sum();
            self.answers.fill(sum);
            self.ready.append(&mut self.at_barrier);
            watch.races.sync_block();
        }
    }

    /// Unchecked, nobody waits for a thread that has ended, as on most hardware.
    fn exit(&mut self, thread: usize, watch: &mut Watch) {
        let (warp, lane) = self.warp_and_lane(thread);
        watch.idle_polls = 0;
        self.running -= 1;
        self.warps[warp].exited |= 1 << lane;
        if !watch.checked {
            self.warps[warp].present &= !(1 << lane);
            for lane in lanes(self.warps[warp].waiting) {
                if self.warps[warp].waiting >> lane & 1 != 0 {
                    self.try_collective(warp, lane, watch);
                }
            }
            if !self.at_barrier.is_empty() {
                self.try_barrier(watch);
            }
        }
    }

    /// Once nothing else can run, the lanes that asked at one line are each other's active lanes.
    /// The earliest line goes first, so that lanes that took a branch catch up with the others.
    fn release_converging(&mut self) {
        for (index, warp) in self.warps.iter_mut().enumerate() {
            let first = index * self.width;
            let site = |lane: usize| self.calls[first + lane].site;
            let Some(earliest) = lanes(warp.converging).map(site).min_by_key(|site| site.line)
            else {
                continue;
            };
            let together = lanes(warp.converging).filter(|&lane| site(lane) == earliest);
            let active = together.fold(0, |mask, lane| mask | 1 << lane);
            warp.converging &= !active;
            lanes(active).for_each(|lane| self.answers[first + lane] = active);
            self.ready.extend(lanes(active).map(|lane| first + lane));
        }
    }

    /// Explains why no thread can run.
    #[cold]
    fn stuck(&self) -> Violation {
        let doing = |thread: usize| {
            let (warp, lane) = self.warp_and_lane(thread);
            match self.calls[thread] {
                _ if self.warps[warp].exited >> lane & 1 != 0 => "has returned".into(),
                call if call.kind == Collective::SyncBlock => {
                    format!("waits in {}", call.describe())
                }
                call => format!("waits in {} with mask {:#x}", call.describe(), call.members),
            }
        };
        if let Some(index) = self.warps.iter().position(|warp| warp.waiting != 0) {
            let (warp, first) = (&self.warps[index], index * self.width);
            let lane = warp.waiting.trailing_zeros() as usize;
            let absent = warp.missing(&self.calls[first..], lane).trailing_zeros() as usize;
            let (this, that) = (doing(first + lane), doing(first + absent));
            let what =
                format!("collective with a missing lane: it {this}, but lane {absent} {that}");
            return Violation { thread: first + lane, what };
        }
        let thread = self.at_barrier[0];
        let absent = (0..self.fibers.len()).find(|other| !self.at_barrier.contains(other));
        let absent = absent.expect("a full barrier opens");
        let (this, that) = (doing(thread), doing(absent));
        Violation {
            thread,
            what: format!("divergent barrier: it {this}, but thread {absent} {that}"),
        }
    }
}
