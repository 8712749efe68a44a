//! The system: one CPU and one GPU, and what they say about themselves.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

use super::{Handle, Out, Status, TICKS_PER_SECOND, Visitor, ticks, unknown_attribute, visit};
use crate::chip::CHIP;
use crate::memory::CAPACITY;

pub const CPU: Handle = 1;
pub const GPU: Handle = 2;

/// Few, so that grids sized to fill the card stay cheap to interpret.
const COMPUTE_UNITS: u32 = 4;

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(attribute: u32, out: Out) -> Status {
    match attribute {
        2 => out.put(ticks()),
        3 => out.put(TICKS_PER_SECOND),
        0x201..=0x206 => out.put(false), // shared virtual memory, XNACK and other extras
        _ => unknown_attribute("system", attribute),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_extension_supported(_: u16, _: u16, _: u16, out: Out) -> Status {
    out.put(false)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_extension_supported(_: u16, _: Handle, _: u16, _: u16, out: Out) -> Status {
    out.put(false)
}

/// Only the loader extension is asked for, and only its first function is called.
#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_major_extension_table(_: u16, _: u16, _: usize, out: Out) -> Status {
    extern "C" fn query_host_address(device_address: u64, out: Out) -> Status {
        out.put(device_address)
    }
    out.put(query_host_address as extern "C" fn(u64, Out) -> Status)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(_: Status, out: Out) -> Status {
    out.put(c"refused by the virtual card".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_iterate_agents(visitor: Visitor, data: *mut c_void) -> Status {
    visit([CPU, GPU], |handle| visitor(handle, data))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_iterate_isas(_: Handle, visitor: Visitor, data: *mut c_void) -> Status {
    visit([1], |handle| visitor(handle, data))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_isa_get_info_alt(_: Handle, attribute: u32, out: Out) -> Status {
    // An MI300 reports these features, and HIP passes them on in the device's name.
    let features = if CHIP.lanes() == 64 { ":sramecc+:xnack-" } else { "" };
    let name = format!("amdgcn-amd-amdhsa--{}{features}", CHIP.name());
    match attribute {
        0 => out.put(name.len() as u32),
        1 => out.put_text(&name),
        _ => unknown_attribute("instruction set", attribute),
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_get_info(agent: Handle, attribute: u32, out: Out) -> Status {
    static FLUSH_REGISTER: AtomicU32 = AtomicU32::new(0);
    match attribute {
        0 => out.put_text(&format!("{}\0", CHIP.name())),
        4 => out.put(0u32),                           // the base profile
        6 => out.put(CHIP.lanes() as u32),            // wave size
        7 => out.put([1024u16; 3]),                   // block dimensions
        8 => out.put(1024u32),                        // block size
        14 => out.put(4096u32),                       // queue size
        17 => out.put(u32::from(agent == GPU)),       // device type
        18 => out.put([32u32 << 10, 4 << 20, 0, 0]),  // cache sizes
        20 => out.put([0u8; 128]),                    // extensions
        21 | 22 => out.put(1u16),                     // HSA version
        0xa001 => out.put(64u32),                     // cache line
        0xa002 | 0xa014 => out.put(COMPUTE_UNITS),    // all, and for cooperative launches
        0xa003 | 0xa007 | 0xa008 => out.put(1024u32), // clocks and bus width
        0xa009 => out.put_text(&format!("Virtual AMD {}\0", CHIP.name())),
        0xa00a => out.put(32u32), // waves per compute unit
        0xa00b => out.put(CHIP.lanes() as u32 / 16), // SIMDs per compute unit
        0xa00e => out.put([FLUSH_REGISTER.as_ptr(); 2]), // host data path registers
        0xa010 | 0xa013 => out.put(false), // cooperative queues, direct host access
        0xa011 => out.put_text("GPU-0000000000000001\0"),
        0xa015 => out.put(CAPACITY as u64 - super::pool::allocated_bytes()),
        0xa016 => out.put(TICKS_PER_SECOND),
        0xa10a => out.put(2u32),     // copy engines
        0xa114 => out.put([0u8; 8]), // memory properties
        0xa000 | 0xa004 | 0xa006 | 0xa00f | 0xa012 => out.put(1u32), // identifiers
        _ => unknown_attribute("agent", attribute),
    }
}
