//! Runs one launch.
//!
//! Blocks start in a shuffled order, with a random number resident at once. A random wave then
//! takes a turn of random length, so that some waves run far ahead of their neighbours. Registers,
//! scratch and shared memory start as garbage. Every choice is drawn from `VIRTUAL_AMD_SEED`.

use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::Fault;
use crate::chip::{CHIP, SHARED_BYTES};
use crate::code::{CodeObject, Descriptor};
use crate::isa::{Buffers, Context, Flow, SHARED_OVERHANG};
use crate::memory::View;
use crate::wave::{EXEC, FIRST_ACCUMULATOR, SCC, Wave};

const MAX_RESIDENT_WAVES: usize = 256;

/// A launch in which no wave ends for this long is taken to hang.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Launch<'a> {
    pub code: &'a CodeObject,
    pub descriptor: Descriptor,
    /// The grid's size in threads.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
    pub scratch_bytes: usize,
    pub packet_address: u64,
    pub packet_index: u64,
    pub queue_address: u64,
    pub arguments_address: u64,
}

struct Block {
    coordinates: [u32; 3],
    shared: Vec<u8>,
    /// Waves that have not ended.
    live: usize,
    at_barrier: Vec<Resident>,
}

/// A wave, and where it belongs.
struct Resident {
    wave: Box<Wave>,
    /// Its block's place among the resident ones.
    slot: usize,
    index: usize,
}

/// What a queue keeps from launch to launch.
pub struct Scheduler {
    random: Rng,
    spare: Vec<Resident>,
    buffers: Box<Buffers>,
    user_registers: Vec<u32>,
}

impl Scheduler {
    pub fn new(seed: u64) -> Self {
        Scheduler {
            random: Rng::with_seed(seed),
            spare: Vec::new(),
            buffers: Buffers::new(),
            user_registers: Vec::new(),
        }
    }

    pub fn run(&mut self, launch: &Launch) -> Result<(), Fault> {
        if launch.shared_bytes > SHARED_BYTES {
            return Err(format!("{} bytes of shared memory do not fit", launch.shared_bytes));
        }
        self.user_registers = launch.user_registers()?;
        let mut waiting: Vec<u32> = (0..launch.blocks().iter().product()).collect();
        self.random.shuffle(&mut waiting);
        let waves = (launch.block.iter().product::<u32>() as usize).div_ceil(CHIP.lanes());
        let slots = (2 << self.random.usize(0..6)).min(MAX_RESIDENT_WAVES / waves);

        let (mut ready, mut blocks) = (Vec::new(), Vec::new());
        while blocks.len() < slots
            && let Some(number) = waiting.pop()
        {
            blocks.push(self.start_block(launch, number, blocks.len(), &mut ready));
        }
        let mut watchdog = Watchdog::new();
        while !ready.is_empty() {
            let mut resident = ready.swap_remove(self.random.usize(..ready.len()));
            let slot = resident.slot;
            let block = &mut blocks[slot];
            let flow = self.take_turn(launch.code, &mut resident.wave, &mut block.shared);
            match flow.and_then(|flow| watchdog.observe(flow)).map_err(|fault| {
                let instruction = launch.code.describe(resident.wave.pc);
                let (coordinates, index) = (block.coordinates, resident.index);
                format!("block {coordinates:?}, wave {index}, {instruction}: {fault}")
            })? {
                Flow::Barrier => block.at_barrier.push(resident),
                Flow::End => {
                    block.live -= 1;
                    self.spare.push(resident);
                }
                _ => ready.push(resident),
            }
            // As on the hardware, a barrier does not wait for waves that have ended.
            if block.at_barrier.len() == block.live {
                ready.append(&mut block.at_barrier);
            }
            if block.live == 0
                && let Some(number) = waiting.pop()
            {
                *block = self.start_block(launch, number, slot, &mut ready);
            }
        }
        Ok(())
    }

    /// Runs a wave until it must wait or its turn is over. A fault leaves `pc` at its instruction.
    fn take_turn(
        &mut self,
        code: &CodeObject,
        wave: &mut Wave,
        shared: &mut [u8],
    ) -> Result<Flow, Fault> {
        let mut context = Context { global: View::new(), shared, buffers: &mut self.buffers };
        for _ in 0..1 << self.random.u32(2..12) {
            let op = code.op(wave.pc)?;
            wave.pc += op.bytes;
            match (op.action)(wave, &mut context).inspect_err(|_| wave.pc -= op.bytes)? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    fn start_block(
        &mut self,
        launch: &Launch,
        number: u32,
        slot: usize,
        ready: &mut Vec<Resident>,
    ) -> Block {
        let coordinates = unflatten(number, launch.blocks());
        let size: [u32; 3] = std::array::from_fn(|axis| {
            launch.block[axis].min(launch.grid[axis] - coordinates[axis] * launch.block[axis])
        });
        let live = (size.iter().product::<u32>() as usize).div_ceil(CHIP.lanes());
        for index in 0..live {
            let mut wave = self.spare.pop().map_or_else(|| Wave::new().into(), |old| old.wave);
            self.fill_with_garbage(launch, &mut wave);
            wave.scalars[..self.user_registers.len()].copy_from_slice(&self.user_registers);
            launch.start_wave(&mut wave, coordinates, size, index);
            ready.push(Resident { wave, slot, index });
        }
        let mut shared = vec![0; launch.shared_bytes + SHARED_OVERHANG];
        self.random.fill(&mut shared);
        Block { coordinates, shared, live, at_barrier: Vec::new() }
    }

    fn fill_with_garbage(&mut self, launch: &Launch, wave: &mut Wave) {
        let garbage = std::array::from_fn(|_| self.random.u32(..));
        let used = launch.descriptor.vector_registers;
        wave.vectors[..used].fill(garbage);
        wave.vectors[FIRST_ACCUMULATOR..][..used.min(FIRST_ACCUMULATOR)].fill(garbage);
        wave.scalars.fill_with(|| self.random.u32(..));
        wave.scalars[SCC] &= 1;
        wave.scratch_per_lane = launch.scratch_bytes;
        wave.scratch.clear();
        wave.scratch.resize(launch.scratch_bytes * wave.lanes, self.random.u8(1..));
    }
}

impl Launch<'_> {
    fn blocks(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.grid[axis].div_ceil(self.block[axis]))
    }

    /// The registers that a kernel can ask to start with, under their bits in the descriptor.
    fn user_registers(&self) -> Result<Vec<u32>, Fault> {
        let values = [
            (1, self.packet_address, 2),
            (2, self.queue_address, 2),
            (3, self.arguments_address, 2),
            (4, self.packet_index, 2),
            (6, self.scratch_bytes as u64, 1),
        ];
        let asked = (values.into_iter())
            .filter(|(bit, ..)| self.descriptor.user_values >> bit & 1 == 1)
            .flat_map(|(_, value, words)| {
                (0..words).map(move |word| (value >> (32 * word)) as u32)
            });
        let preloaded = self.descriptor.preloaded.clone().map(|word| {
            let mut bytes = [0; 4];
            View::new().span(self.arguments_address + 4 * word, 4)?.read(&mut bytes);
            Ok(u32::from_le_bytes(bytes))
        });
        asked.map(Ok).chain(preloaded).collect()
    }

    fn start_wave(&self, wave: &mut Wave, block: [u32; 3], size: [u32; 3], index: usize) {
        let descriptor = &self.descriptor;
        wave.pc = descriptor.entry;
        let axes = (0..3).filter(|&axis| descriptor.wants_block_coordinate[axis]);
        for (register, axis) in (descriptor.first_system_register..).zip(axes) {
            wave.scalars[register] = block[axis];
        }
        let first = index * wave.lanes;
        let active = wave.lanes.min(size.iter().product::<u32>() as usize - first);
        wave.set_pair(EXEC, u64::MAX >> (64 - active));
        for lane in 0..active {
            let thread = unflatten((first + lane) as u32, size);
            let axes = 0..descriptor.thread_dimensions;
            wave.vectors[0][lane] = axes.map(|axis| thread[axis] << (10 * axis)).sum();
        }
    }
}

fn unflatten(number: u32, [x, y, _]: [u32; 3]) -> [u32; 3] {
    [number % x, number / x % y, number / x / y]
}

/// Notices a launch that only spins.
struct Watchdog {
    turns: u32,
    stalled_since: Option<Instant>,
}

impl Watchdog {
    const TURNS_BETWEEN_LOOKS: u32 = 1 << 14;

    fn new() -> Self {
        Watchdog { turns: 0, stalled_since: None }
    }

    fn observe(&mut self, flow: Flow) -> Result<Flow, Fault> {
        self.turns += 1;
        if flow == Flow::End {
            *self = Watchdog::new();
        } else if self.turns == Self::TURNS_BETWEEN_LOOKS {
            self.turns = 0;
            if self.stalled_since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return Err(format!("no wave has ended for {PATIENCE:?}"));
            }
            // The kernel may be waiting for the host, which needs a core to answer.
            std::thread::yield_now();
        }
        Ok(flow)
    }
}
