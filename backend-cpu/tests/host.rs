//! The host backends' memory, streams and events, below the public API.
#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)] // Each test keeps its handles live.

use std::sync::{
    Arc, Barrier,
    atomic::{AtomicU32, Ordering::SeqCst},
};

use anywarp_core::{Backend, ErrorKind, Memory, RawStream, Result};
use anywarp_cpu::open_cpu;

fn finish(cpu: &dyn Backend, stream: RawStream) -> Result<()> {
    let event = cpu.create_event(false)?;
    unsafe { cpu.record(stream, event).and_then(|()| cpu.wait(event)) }
}

#[test]
fn memory_is_aligned_and_zeroed_and_can_run_out() -> Result<()> {
    let cpu = open_cpu()?;
    for bytes in [usize::MAX, usize::MAX / 4] {
        assert_eq!(cpu.allocate(Memory::Device, bytes).unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
    for bytes in [1, 1000, 1000, 1 << 20] {
        let address = cpu.allocate(Memory::Device, bytes)?;
        let memory = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, bytes) };
        assert!(address.is_multiple_of(256) && memory.iter().all(|&byte| byte == 0));
        memory.fill(1);
        unsafe { cpu.free(Memory::Device, address, bytes) };
    }
    Ok(())
}

#[test]
fn a_queued_wait_outlives_its_event_and_stream() -> Result<()> {
    let cpu = open_cpu()?;
    let (first, second, event) =
        (cpu.create_stream()?, cpu.create_stream()?, cpu.create_event(true)?);
    let (gate, steps) = (Arc::new(Barrier::new(2)), Arc::new(AtomicU32::new(0)));
    let step = |digit| {
        let steps = Arc::clone(&steps);
        Arc::new(move || steps.store(steps.load(SeqCst) * 10 + digit, SeqCst))
    };
    let held = Arc::clone(&gate);
    unsafe {
        cpu.run_on_host(first, Arc::new(move || _ = held.wait()))?;
        cpu.run_on_host(first, step(1))?;
        cpu.record(first, event)?;
        cpu.queue_wait(second, event)?;
        cpu.run_on_host(second, step(2))?;
        assert!(!cpu.is_done(event)? && cpu.elapsed(event, event).is_err());
        cpu.destroy_event(event);
        cpu.destroy_stream(first);
    }
    gate.wait();
    finish(&*cpu, second)?;
    assert_eq!(steps.load(SeqCst), 12);
    Ok(())
}

#[test]
fn a_failure_is_reported_once_and_only_after_its_place() -> Result<()> {
    let cpu = open_cpu()?;
    let (stream, before) = (cpu.create_stream()?, cpu.create_event(false)?);
    unsafe {
        cpu.record(stream, before)?;
        cpu.run_on_host(stream, Arc::new(|| panic!("on purpose")))?;
        cpu.wait(before)?;
    }
    assert!(finish(&*cpu, stream).unwrap_err().to_string().contains("on purpose"));
    finish(&*cpu, stream)
}

#[test]
fn captured_work_runs_only_when_replayed() -> Result<()> {
    let cpu = open_cpu()?;
    let (stream, runs) = (cpu.create_stream()?, Arc::new(AtomicU32::new(0)));
    let counted = Arc::clone(&runs);
    unsafe {
        cpu.begin_capture(stream)?;
        cpu.run_on_host(stream, Arc::new(move || _ = counted.fetch_add(1, SeqCst)))?;
        let graph = cpu.end_capture(stream)?;
        graph.launch(stream)?;
        finish(&*cpu, stream)?;
        graph.launch(cpu.inline_stream().unwrap())?;
    }
    assert_eq!(runs.load(SeqCst), 2);
    Ok(())
}
