//! Memory pools, pinning and copies.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

use super::agent::{CPU, GPU};
use super::signal::Signal;
use super::{
    Handle, INVALID_ARGUMENT, OUT_OF_RESOURCES, Out, SUCCESS, Status, Visitor, ticks,
    unknown_attribute, visit,
};
use crate::chip::SHARED_BYTES;
use crate::fatal;
use crate::memory::{Allocation, CAPACITY, Mapping, PAGE, View};

const HOST_FINE: Handle = 1;
const HOST_ARGUMENTS: Handle = 2;
const HOST_COARSE: Handle = 3;
const DEVICE: Handle = 4;
const SHARED: Handle = 5;

static ALLOCATIONS: Mutex<BTreeMap<u64, Allocation>> = Mutex::new(BTreeMap::new());
static PINNED: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

pub fn allocated_bytes() -> u64 {
    ALLOCATIONS.lock().unwrap().values().map(|block| block.range().end - block.start()).sum()
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_iterate_memory_pools(
    agent: Handle,
    visitor: Visitor,
    data: *mut c_void,
) -> Status {
    let pools = if agent == GPU { DEVICE..=SHARED } else { HOST_FINE..=HOST_COARSE };
    visit(pools, |pool| visitor(pool, data))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_get_info(pool: Handle, attribute: u32, out: Out) -> Status {
    match (attribute, pool) {
        (0, SHARED) => out.put(3u32),         // the group segment
        (0, _) => out.put(0u32),              // the global segment
        (1, HOST_FINE) => out.put(2u32),      // fine-grained
        (1, HOST_ARGUMENTS) => out.put(3u32), // and fit for kernel arguments
        (1, _) => out.put(4u32),              // coarse-grained
        (2, SHARED) => out.put(SHARED_BYTES),
        (2, _) => out.put(CAPACITY),
        (6 | 7 | 18, _) => out.put(PAGE), // granules and alignment
        _ => unknown_attribute("pool", attribute),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_memory_pool_get_info(
    agent: Handle,
    pool: Handle,
    attribute: u32,
    out: Out,
) -> Status {
    match attribute {
        0 => out.put(u32::from(agent != CPU || pool < DEVICE)), // access
        1 => out.put(1u32),                                     // link hops
        2 => out.put([0u32, 0, 0, 0, 0x0101, 2, 20]),           // a PCIe link with atomics
        _ => unknown_attribute("link", attribute),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(_: Handle, len: usize, _: u32, out: Out) -> Status {
    let fits = allocated_bytes().saturating_add(len as u64) <= CAPACITY as u64;
    let Some(allocation) = fits.then(|| Allocation::new(len)).flatten() else {
        return OUT_OF_RESOURCES;
    };
    let start = allocation.start();
    ALLOCATIONS.lock().unwrap().insert(start, allocation);
    out.put(start)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(start: u64) -> Status {
    ALLOCATIONS.lock().unwrap().remove(&start).map_or(INVALID_ARGUMENT, |_| SUCCESS)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_lock_to_pool(
    start: u64,
    len: usize,
    _agents: *const Handle,
    _agent_count: i32,
    _pool: Handle,
    _flags: u32,
    out: Out,
) -> Status {
    // SAFETY: the caller keeps the range valid for as long as kernels use it.
    PINNED.lock().unwrap().push(unsafe { Mapping::new(start, len) });
    out.put(start)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_unlock(start: u64) -> Status {
    let mut pinned = PINNED.lock().unwrap();
    let found = pinned.iter().position(|mapping| mapping.range().start == start);
    found.map(|index| pinned.remove(index)).map_or(INVALID_ARGUMENT, |_| SUCCESS)
}

/// Calls every pointer unknown, which leaves HIP to its own records.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_pointer_info(_: u64, info: Out) -> Status {
    info.put([0u32; 2])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_memory_copy(to: *mut u8, from: *const u8, len: usize) -> Status {
    // SAFETY: the caller passes two ranges of `len` bytes.
    unsafe { to.copy_from(from, len) };
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_copy_engine_status(_: Handle, _: Handle, idle: Out) -> Status {
    idle.put(0b11u32)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy(
    to: u64,
    _to_agent: Handle,
    from: u64,
    _from_agent: Handle,
    len: usize,
    dependency_count: u32,
    dependencies: *const &'static Signal,
    done: &'static Signal,
) -> Status {
    // SAFETY: the caller passes that many signals.
    let dependencies = (0..dependency_count as usize).map(|i| unsafe { *dependencies.add(i) });
    Signal::after_all(dependencies.collect(), move || {
        let start = ticks();
        View::new()
            .copy(to, from, len)
            .unwrap_or_else(|fault| fatal(format!("in a copy: {fault}")));
        done.complete(start);
    });
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hsa_amd_memory_async_copy_on_engine(
    to: u64,
    to_agent: Handle,
    from: u64,
    from_agent: Handle,
    len: usize,
    count: u32,
    dependencies: *const &'static Signal,
    done: &'static Signal,
) -> Status {
    // SAFETY: the contract is the same. The arguments after these only choose an engine.
    unsafe {
        hsa_amd_memory_async_copy(to, to_agent, from, from_agent, len, count, dependencies, done)
    }
}
