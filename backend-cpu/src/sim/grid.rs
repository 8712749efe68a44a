//! Runs a launch: starts its blocks, and interleaves the few that are resident.
#![allow(unsafe_code)] // Follows a kernel's handle.

use std::{
    iter, mem,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anywarp_core::{Arg, Error, ErrorKind, Launch, RawKernel, Result};
use rayon::prelude::*;

use super::{
    arguments::Arguments,
    block::{Block, Memory, Threads, Turn},
    hooks::HOOKS,
    machine::{Place, Site, unflatten},
    module::Kernel,
    monitor::{Monitor, Violation},
    random::Random,
    shared::Shared,
};
use crate::host::{mode::Mode, stream::Task};

/// Polling is a deadlock once it has changed nothing for this many polls and then this long. The
/// time leaves the host and other streams a chance to be what the kernel waits for.
const DEADLOCK_POLLS: u64 = 1 << 20;
const DEADLOCK_TIME: Duration = Duration::from_secs(2);

/// The most blocks that the simulator keeps resident.
const MOST_RESIDENT: u64 = 4;

/// A kernel with its shape and arguments.
struct Grid {
    kernel: Kernel,
    shape: Launch,
    threads: Threads,
    mode: Mode,
    failed: AtomicBool,
}

/// The task that runs `kernel`.
///
/// # Safety
/// `kernel` is a handle of a live module, and it is sound to run it with `args`.
pub(crate) unsafe fn launch(
    kernel: RawKernel,
    shape: &Launch,
    args: &[Arg<'_>],
    mode: Mode,
) -> Result<Task> {
    // SAFETY: the handle points into its module.
    let kernel = unsafe { &*(kernel.0 as *const Kernel) }.clone();
    kernel.check(shape, args.len())?;
    // SAFETY: the caller lets the kernel run, and so the rest of its library.
    unsafe { kernel.library.install_hooks(HOOKS) };

    let arguments = Arc::new(Arguments::new(args, &kernel.sizes));
    let places = (0..shape.block.iter().product()).map(|flat_thread: u32| Place {
        thread: unflatten(flat_thread.into(), shape.block),
        block: [0; 3],
        block_dim: shape.block,
        grid_dim: shape.grid,
        flat_thread,
        dynamic_shared: 0,
    });
    let threads = Threads { body: kernel.body, arguments, places: places.collect() };
    let grid = Grid { kernel, shape: *shape, threads, mode, failed: false.into() };
    Ok(Arc::new(move |position| grid.run(position)))
}

impl Grid {
    fn width(&self) -> usize {
        self.kernel.library.warp_size
    }

    fn run(&self, position: u64) -> Result<()> {
        let blocks: u64 = self.shape.grid.iter().map(|&n| u64::from(n)).product();
        self.failed.store(false, Relaxed);
        if let Mode::Checked { seed, .. } = self.mode {
            let mut random = Random::new(seed, position);
            let (order, resident) = (random.permutation(blocks), 1 + random.below(MOST_RESIDENT));
            return self.run_blocks(order, resident as usize, random);
        }
        let next = AtomicU64::new(0);
        let order = || iter::from_fn(|| Some(next.fetch_add(1, Relaxed)).filter(|&i| i < blocks));
        let workers = blocks.min(rayon::current_num_threads() as u64);
        (0..workers)
            .into_par_iter()
            .try_for_each(|i| self.run_blocks(order(), 1, Random::new(0, i)))
    }

    /// Runs the blocks of `order` on this host thread, `resident` at a time.
    fn run_blocks(
        &self,
        mut order: impl Iterator<Item = u64>,
        resident: usize,
        random: Random,
    ) -> Result<()> {
        let (variables, array) = self.kernel.library.thread_locals();
        let shared = Shared::new(variables, array, self.shape.shared_bytes as usize);
        let arguments = Arc::clone(&self.threads.arguments);
        let monitor = &mut Monitor::new(&self.kernel.library, self.mode, random, shared, arguments);
        let mut blocks = Vec::new();
        for index in order.by_ref().take(resident) {
            let mut block = Block::new(self.threads.places.len(), self.width(), monitor)?;
            block.start(index, &self.threads, monitor);
            blocks.push(block);
        }

        let mut idle_since = None;
        while !blocks.is_empty() && !self.failed.load(Relaxed) {
            let (pick, alone) =
                (monitor.random.below(blocks.len() as u64) as usize, blocks.len() == 1);
            let block = &mut blocks[pick];
            match self.take_turn(block, monitor, alone).map_err(|fault| self.report(fault))? {
                Turn::Finished => match order.next() {
                    Some(index) => block.start(index, &self.threads, monitor),
                    None => drop(blocks.swap_remove(pick)),
                },
                Turn::Interrupted if monitor.idle_polls < DEADLOCK_POLLS => idle_since = None,
                Turn::Interrupted if !monitor.checked => std::thread::yield_now(),
                Turn::Interrupted => {
                    if idle_since.get_or_insert_with(Instant::now).elapsed() > DEADLOCK_TIME {
                        return Err(self.report(deadlock(block, monitor, resident)));
                    }
                }
            }
        }
        monitor.finish().map_or(Ok(()), |fault| Err(self.report(fault)))
    }

    /// Runs `block` with its own shared memory in place.
    fn take_turn(
        &self,
        block: &mut Block,
        monitor: &mut Monitor,
        alone: bool,
    ) -> Result<Turn, Violation> {
        monitor.swap_history(&mut block.history);
        match mem::replace(&mut block.memory, Memory::InPlace) {
            Memory::Fresh if monitor.checked => monitor.start_block(block.index),
            Memory::Saved => monitor.shared.restore(&block.saved),
            Memory::Fresh | Memory::InPlace => {}
        }
        let turn = block.run(monitor)?;
        monitor.swap_history(&mut block.history);
        if matches!(turn, Turn::Interrupted) && !alone {
            monitor.shared.save(&mut block.saved);
            block.memory = Memory::Saved;
        }
        Ok(turn)
    }

    fn report(&self, Violation { block, thread, what }: Violation) -> Error {
        self.failed.store(true, Relaxed);
        let (name, [x, y, z]) = (&self.kernel.name, block);
        let (warp, lane) = (thread / self.width(), thread % self.width());
        let mut message = format!(
            "{what}\n  in block ({x}, {y}, {z}), thread {thread} (warp {warp}, lane {lane}) of kernel {name}"
        );
        if let Mode::Checked { seed, .. } = self.mode {
            message += &format!("\n  on sim{} with seed {seed}", self.width());
        }
        Error::new(ErrorKind::Device, message)
    }
}

fn deadlock(block: &Block, monitor: &Monitor, resident: usize) -> Violation {
    let at = if monitor.paused_at == Site::NONE {
        String::new()
    } else {
        format!(" at {}", monitor.paused_at)
    };
    let what = format!(
        "deadlock: it polls{at} for a write that no running thread makes. Blocks start in any \
         order, here {resident} at a time, so a block may wait only for one that has started"
    );
    block.violation(block.poller, what)
}
