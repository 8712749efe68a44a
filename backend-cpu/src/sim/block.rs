//! Schedules the threads of one block.
#![allow(unsafe_code)] // Starts fibers.

use std::{
    mem::{self, MaybeUninit},
    sync::Arc,
};

use anywarp_core::Result;

use super::{
    arguments::Arguments,
    fiber::{Fiber, Stacks, Stop},
    machine::{Body, Place, unflatten},
    monitor::{History, Monitor, Violation},
    warp::{self, Call, Collective, Warp, lanes},
};

/// What every block of a launch runs.
pub(super) struct Threads {
    pub body: Body,
    pub arguments: Arc<Arguments>,
    /// The place of each thread of a block.
    pub places: Vec<Place>,
}

/// Room for one resident block. Blocks use it one after another.
pub(super) struct Block {
    pub index: [u32; 3],
    pub memory: Memory,
    /// Its shared memory and that memory's history, while another block runs.
    pub saved: Vec<MaybeUninit<u8>>,
    pub history: Box<History>,
    /// The thread that last polled.
    pub poller: usize,
    width: usize,
    fibers: Vec<Fiber>,
    stacks: Stacks,
    calls: Vec<Call>,
    answers: Vec<u64>,
    warps: Vec<Warp>,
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
    pub fn new(threads: usize, width: usize, monitor: &Monitor) -> Result<Self> {
        Ok(Self {
            index: [0; 3],
            memory: Memory::Fresh,
            saved: Vec::new(),
            history: monitor.new_history(threads),
            poller: 0,
            width,
            fibers: Vec::with_capacity(threads),
            stacks: Stacks::take(threads)?,
            calls: vec![Call::NONE; threads],
            answers: vec![0; threads],
            warps: vec![Warp::default(); threads.div_ceil(width)],
            at_barrier: Vec::with_capacity(threads),
            running: 0,
        })
    }

    /// Becomes the block with this flat index. The arguments must outlive its run.
    pub fn start(
        &mut self,
        index: u64,
        Threads { body, arguments, places }: &Threads,
        monitor: &Monitor,
    ) {
        let threads = places.len();
        self.index = unflatten(index, places[0].grid_dim);
        let dynamic_shared = monitor.shared.dynamic().start;
        self.fibers.clear();
        self.fibers.extend(places.iter().zip(&self.stacks.0).map(|(&place, &stack)| {
            let place = Place { block: self.index, dynamic_shared, ..place };
            // SAFETY: the grid laid out its arguments for this kernel, and the stacks are ours.
            unsafe { Fiber::new(stack, *body, arguments.addresses.as_ptr(), place) }
        }));
        for (i, warp) in self.warps.iter_mut().enumerate() {
            let count = self.width.min(threads - i * self.width);
            let present = u64::MAX >> (64 - count);
            *warp = Warp { present, ready: present, ..Warp::default() };
        }
        self.running = threads;
        self.memory = Memory::Fresh;
    }

    /// Runs threads until the block ends or gives way to another.
    ///
    /// A warp runs for a random number of rounds before another is picked. That lets warps drift
    /// far apart, and keeps the running stacks in the cache.
    pub fn run(&mut self, monitor: &mut Monitor) -> Result<Turn, Violation> {
        self.warps.iter_mut().for_each(|warp| warp.ready |= mem::take(&mut warp.paused));
        loop {
            let (count, first) = (self.warps.len(), monitor.random.below(self.warps.len() as u64));
            let mut order = (first as usize..count).chain(0..first as usize);
            let Some(warp) = order.find(|&warp| self.warps[warp].ready != 0) else { break };
            loop {
                let yielded = self.run_round(warp, monitor)?;
                if self.warps[warp].ready == 0 {
                    self.release_converging(warp);
                }
                if yielded && monitor.random.one_in(4) {
                    return Ok(Turn::Interrupted);
                }
                if self.warps[warp].ready == 0 || monitor.random.one_in(16) {
                    break;
                }
            }
        }
        if self.running == 0 {
            Ok(Turn::Finished)
        } else if self.warps.iter().any(|warp| warp.paused != 0) {
            Ok(Turn::Interrupted)
        } else {
            Err(self.stuck())
        }
    }

    /// Runs each ready lane of a warp until it stops, upwards or downwards from a random one.
    /// Says whether any of them yielded.
    fn run_round(&mut self, warp: usize, monitor: &mut Monitor) -> Result<bool, Violation> {
        // With `start` 2 the order is 2, 3, ..., 63, 0, 1. `flip` maps each lane to 63 - lane.
        let order = if monitor.checked { monitor.random.below(128) as u32 } else { 0 };
        let (start, flip) = (order & 63, if order < 64 { 0 } else { 63 });
        let ready = mem::take(&mut self.warps[warp].ready);
        let mut yielded = false;
        for step in lanes(if flip == 0 { ready } else { ready.reverse_bits() }.rotate_right(start))
        {
            let lane = ((step + start as usize) & 63) ^ flip;
            let (thread, bit) = (warp * self.width + lane, 1 << lane);
            monitor.call = &raw mut self.calls[thread];
            let stop = self.fibers[thread].resume(self.answers[thread], monitor);
            match if monitor.settle() { stop } else { Stop::Violation } {
                Stop::Collective => {
                    self.warps[warp].waiting |= bit;
                    self.try_collective(warp, lane, monitor)?;
                }
                Stop::Barrier => self.join_barrier(thread, monitor)?,
                Stop::Exit => self.exit(warp, bit, monitor)?,
                Stop::Converge => self.warps[warp].converging |= bit,
                Stop::Yield => {
                    (self.poller, yielded) = (thread, true);
                    self.warps[warp].ready |= bit;
                }
                Stop::Pause => {
                    self.poller = thread;
                    self.warps[warp].paused |= bit;
                }
                Stop::Violation => {
                    return Err(self.violation(thread, mem::take(&mut monitor.violation)));
                }
            }
        }
        Ok(yielded)
    }

    /// Completes the collective in which `lane` waits, if all its members have come.
    #[inline(always)]
    fn try_collective(
        &mut self,
        index: usize,
        lane: usize,
        monitor: &mut Monitor,
    ) -> Result<(), Violation> {
        let first = index * self.width;
        let (warp, calls) = (&mut self.warps[index], &self.calls[first..]);
        if calls[lane].members >> lane & 1 == 0 {
            return Err(self.outside_mask(first + lane));
        }
        if warp.missing(calls, lane) != 0 {
            return Ok(());
        }
        let members = calls[lane].members & warp.present;
        warp.waiting &= !members;
        warp.ready |= members;
        match calls[lane].kind {
            Collective::SyncWarp if !monitor.checked => {}
            Collective::SyncWarp => {
                monitor.history.order.sync_warp(index, members, members == warp.present);
            }
            _ => warp::answer(calls, members, &mut self.answers[first..]),
        }
        Ok(())
    }

    fn join_barrier(&mut self, thread: usize, monitor: &mut Monitor) -> Result<(), Violation> {
        if let Some(&other) = self.at_barrier.first()
            && monitor.checked
            && self.calls[other].site != self.calls[thread].site
        {
            return Err(self.divergent(thread, other));
        }
        self.at_barrier.push(thread);
        self.try_barrier(monitor);
        Ok(())
    }

    fn try_barrier(&mut self, monitor: &mut Monitor) {
        if self.at_barrier.len() == if monitor.checked { self.fibers.len() } else { self.running } {
            self.at_barrier.clear();
            self.warps.iter_mut().for_each(|warp| warp.ready = warp.present);
            monitor.history.order.sync_block();
        }
    }

    /// Unchecked, nobody waits for a thread that has ended, as on most hardware.
    fn exit(&mut self, warp: usize, bit: u64, monitor: &mut Monitor) -> Result<(), Violation> {
        monitor.idle_polls = 0;
        self.running -= 1;
        self.warps[warp].exited |= bit;
        if !monitor.checked {
            self.warps[warp].present &= !bit;
            for lane in lanes(self.warps[warp].waiting) {
                if self.warps[warp].waiting >> lane & 1 != 0 {
                    self.try_collective(warp, lane, monitor)?;
                }
            }
            self.try_barrier(monitor);
        }
        Ok(())
    }

    /// Once no other lane can run, those in `__activemask` at one line form an active mask.
    /// The earliest line goes first, so that lanes that took a branch catch up with the others.
    fn release_converging(&mut self, index: usize) {
        let (warp, first) = (&mut self.warps[index], index * self.width);
        let site = |lane: usize| self.calls[first + lane].site;
        if let Some(earliest) = lanes(warp.converging).map(site).min_by_key(|site| site.line) {
            let together = lanes(warp.converging).filter(|&lane| site(lane) == earliest);
            let active = together.fold(0, |mask, lane| mask | 1 << lane);
            warp.converging &= !active;
            warp.ready |= active;
            lanes(active).for_each(|lane| self.answers[first + lane] = active);
        }
    }

    /// Explains why no thread can run.
    #[cold]
    fn stuck(&self) -> Violation {
        let Some(index) = self.warps.iter().position(|warp| warp.waiting != 0) else {
            let absent = (0..self.fibers.len()).find(|other| !self.at_barrier.contains(other));
            return self.divergent(self.at_barrier[0], absent.expect("a full barrier opens"));
        };
        let (warp, first) = (&self.warps[index], index * self.width);
        let lane = warp.waiting.trailing_zeros() as usize;
        let absent = warp.missing(&self.calls[first..], lane).trailing_zeros() as usize;
        let (this, that) = (self.doing(first + lane), self.doing(first + absent));
        let what = format!("collective with a missing lane: it {this}, but lane {absent} {that}");
        self.violation(first + lane, what)
    }

    #[cold]
    fn divergent(&self, thread: usize, other: usize) -> Violation {
        let (this, that) = (self.doing(thread), self.doing(other));
        self.violation(thread, format!("divergent barrier: it {this}, but thread {other} {that}"))
    }

    #[cold]
    fn outside_mask(&self, thread: usize) -> Violation {
        let this = self.doing(thread);
        let what = format!("collective with a missing lane: it {this}, which leaves it out");
        self.violation(thread, what)
    }

    pub fn violation(&self, thread: usize, what: String) -> Violation {
        Violation { block: self.index, thread, what }
    }

    fn doing(&self, thread: usize) -> String {
        match self.warps[thread / self.width].exited >> (thread % self.width) & 1 {
            0 => format!("waits in {}", self.calls[thread]),
            _ => "has returned".into(),
        }
    }
}
