//! The stream-ordered memory pool, the same on every backend.
//!
//! A dropped allocation becomes an idle block that remembers who was still using it. The stream
//! that used it can take it again at once, since its work runs in order; any other has to see that
//! work finished. So neither dropping nor allocating waits, and a warm call asks the driver nothing.
#![allow(unsafe_code)] // Frees the backend's memory.

use std::{collections::BTreeMap, ptr::NonNull, sync::Arc};

use anywarp_core::{Address, Memory, Properties};

use super::{
    Allocation, Context, StreamId,
    allocation::{Points, Source},
    context::State,
    lock,
};
use crate::{BackendKind, Error, ErrorKind, Result};

/// An application's own supply of device memory. See
/// [`Device::set_allocator`](crate::Device::set_allocator).
///
/// # Safety
/// `allocate` returns memory of the device that it was set on, aligned to 256 bytes, which no
/// queued work uses and nothing else touches until it is freed. On `cpu` it is initialised.
/// Neither method calls into anywarp.
pub unsafe trait Allocator: Send + Sync + 'static {
    /// At least `bytes` bytes, or `None` if there is no room.
    fn allocate(&self, bytes: usize) -> Option<NonNull<u8>>;

    /// Takes back an allocation of `bytes`. All work that used it has finished.
    ///
    /// # Safety
    /// `memory` came from `allocate(bytes)` on this allocator.
    unsafe fn free(&self, memory: NonNull<u8>, bytes: usize);
}

/// How much memory a device's pool holds, in bytes. Pinned host memory is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// In live buffers and scratch.
    pub in_use: usize,
    /// Kept for later calls; [`Device::trim`](crate::Device::trim) gives it back.
    pub idle: usize,
    /// The most that was in use at once since the last trim.
    pub peak: usize,
}

/// Memory that the pool got from the backend, or from the application.
pub(super) struct Block {
    pub address: Address,
    bytes: usize,
    memory: Memory,
    allocator: Option<Arc<dyn Allocator>>,
}

pub(crate) struct Pool {
    /// By kind of memory, then size: each block with the work that last used it.
    idle: [BTreeMap<usize, Vec<(Block, Points)>>; 2],
    usage: [MemoryUse; 2],
    /// Off on the simulator, where every allocation is exact and freshly poisoned.
    reuses: bool,
    /// Idle bytes above which a miss frees idle blocks first.
    keeps: usize,
    pub limit: usize,
    pub allocator: Option<Arc<dyn Allocator>>,
}

impl Pool {
    pub fn new(properties: &Properties) -> Self {
        let (reuses, keeps) = match properties.backend {
            BackendKind::Sim32 | BackendKind::Sim64 => (false, 0),
            BackendKind::Cpu => (true, properties.memory / 16),
            _ => (true, properties.memory / 4),
        };
        Self {
            idle: Default::default(),
            usage: Default::default(),
            reuses,
            keeps: usize::try_from(keeps).unwrap_or(usize::MAX),
            limit: usize::MAX,
            allocator: None,
        }
    }

    pub fn usage(&self) -> MemoryUse {
        self.usage[Memory::Device as usize]
    }

    /// Memory for work on `stream`, or for the host if that is `None`.
    pub fn allocate(
        context: &'static Context,
        state: &mut State,
        memory: Memory,
        bytes: usize,
        stream: Option<StreamId>,
    ) -> Result<Arc<Allocation>> {
        if bytes == 0 {
            return Ok(Allocation::empty(context));
        }
        let size = lock(&context.pool).block_size(bytes)?;
        let reuse = |state: &State| lock(&context.pool).take(state, memory, size, stream);
        let found = reuse(state).or_else(|| {
            // Blocks that other work held may have come free.
            let has_idle = lock(&context.pool).usage[memory as usize].idle > 0;
            has_idle.then(|| state.timelines.iter_mut().for_each(|timeline| timeline.refresh()))?;
            reuse(state)
        });
        let (block, uses) = match found {
            Some(found) => found,
            None => (Self::grow(context, state, memory, size)?, Points::new()),
        };
        let usage = &mut lock(&context.pool).usage[memory as usize];
        usage.in_use += block.bytes;
        usage.peak = usage.peak.max(usage.in_use);
        Ok(Allocation::new(context, block.address, Source::Pool(block), uses))
    }

    /// Rounds up by at most a sixteenth, so that near sizes share blocks.
    fn block_size(&self, bytes: usize) -> Result<usize> {
        let step = if self.reuses { (1 << bytes.ilog2() >> 4).clamp(256, 2 << 20) } else { 1 };
        let size = bytes.checked_next_multiple_of(step).filter(|&size| size <= isize::MAX as usize);
        size.ok_or_else(|| out_of_memory(format!("{bytes} bytes are more than any device has")))
    }

    fn take(
        &mut self,
        state: &State,
        memory: Memory,
        size: usize,
        stream: Option<StreamId>,
    ) -> Option<(Block, Points)> {
        if !self.reuses {
            return None;
        }
        let is_ready = |uses: &Points| {
            uses.iter().all(|&point| Some(point.stream) == stream || state.has_finished(point))
        };
        let mut fitting = self.idle[memory as usize].range_mut(size..=size + size / 16);
        let (block, uses) = fitting.find_map(|(_, blocks)| {
            Some(blocks.swap_remove(blocks.iter().rposition(|(_, uses)| is_ready(uses))?))
        })?;
        self.usage[memory as usize].idle -= block.bytes;
        Some((block, uses))
    }

    fn grow(context: &Context, state: &State, memory: Memory, bytes: usize) -> Result<Block> {
        let mut pool = lock(&context.pool);
        let (keeps, limit) = match memory {
            Memory::Device => (pool.keeps, pool.limit),
            Memory::Pinned => (pool.keeps / 16, usize::MAX),
        };
        let in_use = pool.usage[memory as usize].in_use;
        let room = limit.saturating_sub(in_use).checked_sub(bytes);
        if let Some(room) = room {
            pool.release(context, state, memory, keeps.min(room));
        }
        if room.is_none_or(|room| pool.usage[memory as usize].idle > room) {
            return Err(out_of_memory(format!(
                "{bytes} bytes beside the {in_use} in use would pass the pool's limit of {limit}; \
                 drop buffers or raise it with `Device::set_memory_limit`"
            )));
        }
        let allocator = pool.allocator.clone().filter(|_| memory == Memory::Device);
        drop(pool);
        let address = match &allocator {
            None => context.backend().allocate(memory, bytes)?,
            Some(allocator) => {
                allocator.allocate(bytes).map(|memory| memory.as_ptr() as Address).ok_or_else(
                    || out_of_memory(format!("the application's allocator refused {bytes} bytes")),
                )?
            }
        };
        Ok(Block { address, bytes, memory, allocator })
    }

    /// Takes back a block that `uses` may still be using.
    pub(super) fn put(&mut self, block: Block, uses: Points) {
        let usage = &mut self.usage[block.memory as usize];
        usage.in_use -= block.bytes;
        usage.idle += block.bytes;
        self.idle[block.memory as usize].entry(block.bytes).or_default().push((block, uses));
    }

    /// Frees idle blocks that nothing uses, largest first, until at most `keep` bytes are idle.
    fn release(&mut self, context: &Context, state: &State, memory: Memory, keep: usize) -> usize {
        let idle = &mut self.usage[memory as usize].idle;
        let before = *idle;
        for blocks in self.idle[memory as usize].values_mut().rev() {
            blocks.retain(|(block, uses)| {
                if *idle <= keep || !uses.iter().all(|&point| state.has_finished(point)) {
                    return true;
                }
                *idle -= block.bytes;
                // SAFETY: the block goes back whence it came, and all its uses have finished.
                unsafe {
                    match block.allocator.as_ref().zip(NonNull::new(block.address as *mut u8)) {
                        Some((allocator, start)) => allocator.free(start, block.bytes),
                        None => context.backend().free(memory, block.address, block.bytes),
                    }
                }
                false
            });
        }
        self.idle[memory as usize].retain(|_, blocks| !blocks.is_empty());
        before - *idle
    }

    /// Waits for the work that uses idle blocks, frees them, and says how many bytes that was.
    pub fn trim(context: &Context) -> Result<usize> {
        let uses: Points = {
            let pool = lock(&context.pool);
            let blocks = pool.idle.iter().flat_map(BTreeMap::values).flatten();
            blocks.flat_map(|(_, uses)| uses.iter().copied()).collect()
        };
        uses.into_iter().try_for_each(|point| context.wait(point))?;
        let state = context.state();
        let mut pool = lock(&context.pool);
        pool.usage.iter_mut().for_each(|usage| usage.peak = usage.in_use);
        let kinds = [Memory::Device, Memory::Pinned];
        Ok(kinds.into_iter().map(|memory| pool.release(context, &state, memory, 0)).sum())
    }
}

fn out_of_memory(cause: String) -> Error {
    Error::new(ErrorKind::OutOfMemory, format!("out of memory: {cause}"))
}
