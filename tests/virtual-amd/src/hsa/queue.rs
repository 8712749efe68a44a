//! Queues: rings of packets, each worked through in order by its own thread.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use super::executable::kernel_at;
use super::signal::{Condition, Signal};
use super::{Handle, Out, Status, ticks};
use crate::code::Descriptor;
use crate::dispatch::{Launch, Scheduler};
use crate::fatal;
use crate::memory::Allocation;

const PACKET_BYTES: usize = 64;

// Packet types. AMD's one vendor packet is a barrier on a signal's value.
const BARRIER_VALUE: u8 = 0;
const INVALID: u8 = 1;
const DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;

static SEED: LazyLock<u64> = LazyLock::new(|| match std::env::var("VIRTUAL_AMD_SEED") {
    Ok(text) => text.parse().unwrap_or_else(|_| fatal("VIRTUAL_AMD_SEED must be a whole number")),
    Err(_) => 0,
});

type Optional = Option<&'static Signal>;

#[repr(C)]
struct DispatchPacket {
    header: [u16; 2],
    block: [u16; 4],
    grid: [u32; 3],
    scratch_bytes: u32,
    shared_bytes: u32,
    descriptor_address: u64,
    arguments_address: u64,
}

#[repr(C)]
struct BarrierValuePacket {
    header: u64,
    signal: Optional,
    bound: i64,
    mask: i64,
    test: u32,
}

/// Every packet has its completion signal where this one does.
#[repr(C)]
struct BarrierAndPacket {
    header: u64,
    dependencies: [Optional; 5],
    reserved: u64,
    done: Optional,
}

/// Starts like `hsa_queue_t`. Never freed: HIP keeps a few queues and shares them among streams.
#[repr(C)]
struct Queue {
    kind: u32,
    features: u32,
    ring_address: u64,
    doorbell: &'static Signal,
    size: u32,
    reserved: u32,
    id: u64,
    write_index: AtomicU64,
    read_index: AtomicU64,
    ring: Allocation,
}

impl Queue {
    fn serve(&self) -> ! {
        let mut scheduler = Scheduler::new(*SEED);
        loop {
            let index = self.read_index.load(SeqCst);
            let packet = self.ring_address + index % u64::from(self.size) * PACKET_BYTES as u64;
            // SAFETY: the packet lies in the ring, and HIP stores its header atomically.
            let header = unsafe { AtomicU16::from_ptr(packet as _) };
            self.doorbell.wait(Duration::MAX, |_| header.load(SeqCst) as u8 != INVALID);

            let start = ticks();
            // SAFETY: a valid header hands us a whole packet of its type, until we invalidate it.
            let done = unsafe {
                let common = &*(packet as *const BarrierAndPacket);
                match header.load(SeqCst) as u8 {
                    DISPATCH => self.dispatch(&*(packet as *const _), index, &mut scheduler),
                    BARRIER_AND => wait_for_all(common),
                    BARRIER_VALUE => wait_for_value(&*(packet as *const _)),
                    kind => fatal(format!("unknown packet type {kind}")),
                }
                common.done
            };
            header.store(INVALID.into(), SeqCst);
            self.read_index.store(index + 1, SeqCst);
            done.inspect(|signal| signal.complete(start));
        }
    }

    fn dispatch(&self, packet: &DispatchPacket, packet_index: u64, scheduler: &mut Scheduler) {
        let Some((code, name)) = kernel_at(packet.descriptor_address) else {
            fatal("a launch names a kernel that is not loaded");
        };
        let outcome = Descriptor::read(packet.descriptor_address).and_then(|descriptor| {
            scheduler.run(&Launch {
                code: &code,
                descriptor,
                grid: packet.grid,
                block: [0, 1, 2].map(|axis| packet.block[axis].into()),
                shared_bytes: packet.shared_bytes as usize,
                scratch_bytes: packet.scratch_bytes as usize,
                packet_address: std::ptr::from_ref(packet) as u64,
                packet_index,
                queue_address: std::ptr::from_ref(self) as u64,
                arguments_address: packet.arguments_address,
            })
        });
        if let Err(fault) = outcome {
            let unknown = code.undecodable().into_iter().map(|line| format!("\n  missing: {line}"));
            fatal(format!("kernel {name}, seed {}, {fault}{}", *SEED, String::from_iter(unknown)));
        }
    }
}

fn wait_for_all(packet: &BarrierAndPacket) {
    for signal in packet.dependencies.iter().flatten() {
        signal.wait(Duration::MAX, |value| Condition::COMPLETE.holds(value));
    }
}

fn wait_for_value(packet: &BarrierValuePacket) {
    let condition = Condition(packet.test, packet.bound);
    if let Some(signal) = packet.signal {
        signal.wait(Duration::MAX, |value| condition.holds(value & packet.mask));
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    _agent: Handle,
    size: u32,
    kind: u32,
    _on_error: usize,
    _error_data: usize,
    _scratch_bytes: u32,
    _shared_bytes: u32,
    out: Out,
) -> Status {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let ring = Allocation::holding(&vec![INVALID; size as usize * PACKET_BYTES]);
    let queue: &Queue = Box::leak(Box::new(Queue {
        kind,
        features: 1,
        ring_address: ring.start(),
        doorbell: Signal::new(0),
        size,
        reserved: 0,
        id: NEXT_ID.fetch_add(1, SeqCst),
        write_index: 0.into(),
        read_index: 0.into(),
        ring,
    }));
    std::thread::spawn(|| queue.serve());
    out.put(queue)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(queue: &Queue, packets: u64) -> u64 {
    queue.write_index.fetch_add(packets, SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(queue: &Queue) -> u64 {
    queue.write_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(queue: &Queue) -> u64 {
    queue.read_index.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Queue) -> u64 {
    queue.read_index.load(SeqCst)
}
